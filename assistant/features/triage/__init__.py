"""Triage: new mail is taken in, given a verdict, and then told of or answered with a draft."""

from datetime import datetime
from functools import partial

from assistant.features.triage import drafts, entries, intake, mailboxes, store, work
from assistant.features.triage.watcher import Watcher
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action
from assistant.service import AskModel, Feature, Job, Service
from assistant.team import Team

KEPT_CORRECTIONS = 200


class Triage(Feature):
    actor = store.TRIAGE
    label = "triage"

    def team(self, usual: Team) -> Team:
        return drafts.team_of_one(usual)

    def owners_words(self, service: Service, tx: Transaction) -> list[str]:
        return [mailboxes.instructions_for(tx, each.name) for each in service.accounts.each]

    def on_proposed(self, service: Service, tx: Transaction, action: Action) -> Action:
        return drafts.take_proposal(service, tx, action)

    def before_first_step(self, service: Service, action: Action) -> None:
        """Mail may have come since the last look."""
        with service.ledger.read() as tx:
            answered = entries.oldest(tx, entries.table.c.request_id == action.request_id)
        for account in {entry.account for entry in answered} & mailboxes.of(
            service.accounts
        ).keys():
            intake.collect(service, account)

    def on_restore(self, tx: Transaction) -> None:
        """From the backup's cursors, it would sort old mail again."""
        mailboxes.begin_anew(tx)

    def tidy(self, tx: Transaction, before: datetime) -> None:
        """The latest corrections stay, to go on teaching."""
        kept = [entry.seq for entry in entries.last_corrected(tx, limit=KEPT_CORRECTIONS)]
        old = (entries.table.c.arrived_at < before) & entries.table.c.seq.not_in(kept)
        idle = entries.table.c.seq.not_in(
            [entry.seq for entry in entries.oldest(tx, entries.WITH_OPEN_DRAFT)]
        )
        entries.delete(tx, old, idle, entries.at(entries.Stage.DONE))

    def jobs(self, service: Service, ask: AskModel | None) -> list[Job]:
        """Each mailbox is watched apart, so that neither a slow model nor another delays it."""
        watchers = {name: Watcher(service, name) for name in mailboxes.of(service.accounts)}
        watches = [Job(f"mail of {name}", 1, it.run, it.rest) for name, it in watchers.items()]
        sorting = [Job("triage", 1, partial(work.run, service, ask))] if ask else []
        return [*watches, *sorting]
