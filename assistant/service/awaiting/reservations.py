"""The reserved times, as the ledger has them: those of open offers, and those on cards."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from assistant.accounts.calendars.reservations import Reservation
from assistant.actions.calendar.offering import OfferTerms
from assistant.ledger import offers
from assistant.ledger.database import Ledger, Transaction


@dataclass(frozen=True)
class ReservedInLedger:
    ledger: Ledger

    def now(self) -> datetime:
        return self.ledger.clock()

    def every(self) -> list[Reservation]:
        with self.ledger.read() as tx:
            return every(tx)


def every(tx: Transaction) -> list[Reservation]:
    """Cards are read first: one that is carried out meanwhile has recorded its offer by then."""
    on_cards = {(each.offer_id, each.start): each for each in _on_cards(tx)}
    held = {(each.offer_id, each.start): each for each in _held(tx)}
    return [each for each in (on_cards | held).values() if each.start > tx.now]


def collides(tx: Transaction, offer: OfferTerms) -> bool:
    """Whether another card or offer has taken one of these times since they were picked."""
    others = [each for each in every(tx) if each.offer_id != offer.id]
    return any(start < it.end and it.start < end for start, end in offer.spans for it in others)


def _held(tx: Transaction) -> Iterator[Reservation]:
    for offer in offers.open_ones(tx):
        for start in offer.on_offer(tx.now):
            end = start.astimezone(UTC) + offer.length
            yield Reservation(offer.id, offer.title, tuple(offer.guests), start, end)


def _on_cards(tx: Transaction) -> Iterator[Reservation]:
    for action in tx.actions.open_with_term("offer"):
        offer = action.effect.terms["offer"]
        for start in map(datetime.fromisoformat, offer["times"]):
            end = start.astimezone(UTC) + timedelta(minutes=offer["minutes"])
            guests = tuple(offer["guests"])
            yield Reservation(offer["id"], offer["title"], guests, start, end, action.id)
