"""Meetings by mail: free times are offered and held, and the answer becomes a booking."""

from datetime import datetime
from functools import partial

from assistant.features.meetings import progress
from assistant.features.meetings.next_card import MEETING_OFFER
from assistant.features.meetings.service import check_before
from assistant.ledger import offers
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action
from assistant.service import AskModel, Job, Service
from assistant.service.restore import OutlastsRestore


class Meetings(OutlastsRestore):
    actor = MEETING_OFFER
    label = "an offer of times"

    def before_first_step(self, service: Service, action: Action) -> None:
        check_before(service, action)

    def take_from(
        self, service: Service, tx: Transaction, backup: Transaction, made_at: datetime
    ) -> list[str]:
        """A restore does not change the calendar, so the offers since then keep their holds."""
        offers.note_restore(tx)
        for offer in offers.where(backup):
            if not offers.find(tx, offer.id):
                offers.put(tx, offer)
        for offer in offers.watched(tx):
            if offer.card_request_id and not tx.requests.named([offer.card_request_id]):
                offers.update(tx, offer.id, card_request_id=None, answers_met=0)  # it is made anew
        return []

    def tidy(self, tx: Transaction, before: datetime) -> None:
        offers.delete_ended(tx, before)

    def jobs(self, service: Service, ask: AskModel | None) -> list[Job]:
        return [
            Job("offers", 2, partial(progress.check_due, service, ask)),
            Job("holds", 3600, partial(progress.release_strays, service)),
        ]
