"""Follow-ups: watching for the answer to a mail, and proposing a nudge if none comes."""

from datetime import datetime
from functools import partial

from assistant.features.follow_ups import store
from assistant.features.follow_ups.service import check_before_nudge, check_due
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action
from assistant.service import AskModel, Feature, Job, Service


class FollowUps(Feature):
    actor = store.FOLLOW_UP
    label = "a follow-up"

    def before_first_step(self, service: Service, action: Action) -> None:
        check_before_nudge(service, action)

    def tidy(self, tx: Transaction, before: datetime) -> None:
        store.delete_ended(tx, before)

    def jobs(self, service: Service, ask: AskModel | None) -> list[Job]:
        return [Job("follow-ups", 30, partial(check_due, service))]
