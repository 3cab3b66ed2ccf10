"""Triage: new mail is taken in, given a verdict, and then told of or answered with a draft."""

from datetime import datetime
from functools import partial

from assistant.features.triage import drafts, entries, intake, store, work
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

    def on_proposed(self, service: Service, tx: Transaction, action: Action) -> Action:
        return drafts.take_proposal(service, tx, action)

    def before_first_step(self, service: Service, action: Action) -> None:
        """Mail may have come since the last look."""
        with service.ledger.read() as tx:
            is_draft = entries.count(tx, entries.table.c.request_id == action.request_id)
        if is_draft:
            intake.collect(service)

    def on_restore(self, tx: Transaction) -> None:
        """From the backup's cursors, it would sort old mail again."""
        store.update(tx, inbox_cursor=None, sent_cursor=None)

    def tidy(self, tx: Transaction, before: datetime) -> None:
        """The latest corrections stay, to go on teaching."""
        kept = [entry.seq for entry in entries.last_corrected(tx, limit=KEPT_CORRECTIONS)]
        old = (entries.table.c.arrived_at < before) & entries.table.c.seq.not_in(kept)
        idle = entries.table.c.seq.not_in(
            [entry.seq for entry in entries.oldest(tx, entries.WITH_OPEN_DRAFT)]
        )
        entries.delete(tx, old, idle, entries.at(entries.Stage.DONE))

    def jobs(self, service: Service, ask: AskModel | None) -> list[Job]:
        """The mailbox is watched apart, so that a slow model delays no withdrawal."""
        watcher = Watcher(service)
        watch = Job("mail", 1, watcher.run, watcher.rest)
        return [watch, Job("triage", 1, partial(work.run, service, ask))] if ask else [watch]
