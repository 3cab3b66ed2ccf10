"""Triage: new mail is taken in, given a verdict, and then told of or answered with a draft."""

from datetime import datetime
from functools import partial

from assistant.features.triage import drafts, entries, intake, store, work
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
        drafts.check_proposal(service, tx, action)
        return action

    def on_restore(self, tx: Transaction) -> None:
        """From the backup's cursors, it would sort old mail again."""
        store.update(tx, inbox_cursor=None, sent_cursor=None)

    def tidy(self, tx: Transaction, before: datetime) -> None:
        """The latest corrections stay, to go on teaching."""
        kept = [entry.seq for entry in entries.last_corrected(tx, limit=KEPT_CORRECTIONS)]
        old = (entries.table.c.arrived_at < before) & entries.table.c.seq.not_in(kept)
        entries.delete(tx, old, entries.at(entries.Stage.DONE))

    def jobs(self, service: Service, ask: AskModel | None) -> list[Job]:
        """The mailbox is watched apart, so that a slow model delays no withdrawal."""
        watch = Job("mail", 5, partial(intake.collect, service))
        return [watch, Job("triage", 1, partial(work.run, service, ask))] if ask else [watch]
