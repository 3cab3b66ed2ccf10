"""Listing offers, booking one of their times by hand, calling one off, and the last check."""

from contextlib import suppress
from dataclasses import dataclass

from assistant.accounts.missing import passing_over
from assistant.accounts.naming import tag_of
from assistant.actions.mail.reply_to_email import ReplyToEmail
from assistant.errors import Conflict, Invalid, NotFound
from assistant.features.meetings import next_card, watching
from assistant.features.meetings.book_meeting import BookMeeting
from assistant.features.meetings.next_card import MEETING_OFFER
from assistant.features.meetings.offer_other_times import OfferOtherTimes
from assistant.ledger import offers
from assistant.ledger.database import Transaction
from assistant.ledger.offers import Offer, Status
from assistant.ledger.records import Action, Actor
from assistant.service import Service
from assistant.service.awaiting import answers, cards, nudges
from assistant.service.awaiting.answers import Arrival, Meaning
from assistant.service.awaiting.offers import arrivals, sent_copy
from assistant.service.decisions import setbacks
from assistant.service.delegates import authority

ENDED_LISTED = 20


@dataclass(frozen=True)
class Standing:
    offer: Offer
    card: Action | None  # its booking, its new offer or its nudge, while that is open


def every(service: Service) -> list[Standing]:
    authority.owner_only(service)
    with service.ledger.read() as tx:
        found = [*offers.open_ones(tx), *offers.last_ended(tx, ENDED_LISTED)]
        return [_standing(tx, each) for each in found]


def choose(service: Service, offer_id: str, number: int, by: Actor) -> Action:
    """The card that books the offered time with this number, as when the guest has phoned."""
    authority.owner_only(service, by)
    with service.ledger.read() as tx:
        offer = _still_watched(tx, offer_id)
    if not 1 <= number <= len(offer.times):
        raise Invalid({"number": f"Give the number of an offered time, 1 to {len(offer.times)}."})
    proposal = next_card.booking(service, offer, offer.times[number - 1], "You chose this time.")
    with service.write() as tx:
        offer = _still_watched(tx, offer_id)
        _withdraw_cards(tx, offer, by, "Another time was chosen.")
        offer = next_card.propose(service, tx, offer, proposal)
        return cards.of(tx, offer.card_request_id)[0]


def cancel(service: Service, offer_id: str, by: Actor) -> Standing:
    """The holds are released by a worker. Nobody is mailed."""
    authority.owner_only(service, by)
    with service.write() as tx:
        offer = _still_watched(tx, offer_id)
        _withdraw_cards(tx, offer, by, "The offer was called off.")
        with suppress(NotFound):
            setbacks.stop_in(service, tx, tx.actions.get(offer.action_id), by)
        return _standing(tx, offers.end(tx, offer_id, Status.CANCELLED, "You called it off."))


def check_before(service: Service, action: Action) -> None:
    """Withdraw a card that is about to be carried out, or send it back, if mail has come.

    Whatever keeps its mailbox from being asked is raised, so that none goes unchecked.
    """
    is_nudge = action.tool == ReplyToEmail.tool
    if not is_nudge and action.tool not in (BookMeeting.tool, OfferOtherTimes.tool):
        return
    with service.ledger.read() as tx:
        if tx.threads.origin(action.thread_id) != MEETING_OFFER.name:
            return
        named = offers.find(tx, action.effect.args.get("offer_id", ""))
        if not (offer := named or offers.behind(tx, action.request_id)):
            return
    accounts, new = service.accounts, list[Arrival]()
    with passing_over() as missing, suppress(NotFound):
        new = arrivals(accounts, offer, sent_copy(accounts, offer)) if offer.is_watched else []
    with service.write() as tx:
        offer, card = offers.get(tx, offer.id), tx.actions.get(action.id)
        news = [answers.in_words(each, accounts.owner.zone) for each in new]
        news += [f"{it.guest} has written again." for it in offer.answers[offer.answers_met :]]
        news += answers.unread_accounts(missing)
        if new:
            offers.update(tx, offer.id, due_at=tx.now)
        answered = any(each.meaning is Meaning.ANSWER for each in new)
        if is_nudge and (answered or not offer.is_open or _went_to_answerer(card, offer)):
            reason = watching.ANSWERED if offer.is_open else watching.ENDED
            cards.withdraw(tx, card, MEETING_OFFER, reason)
        elif is_nudge:
            doubts = answers.latest([*offer.doubts, *news])
            cards.warn(tx, card, nudges.warnings(service, doubts, tag_of(offer.account)))
        elif not card.begun:
            settled = offer.status in (Status.BOOKED, Status.CANCELLED)
            ended = [f"This offer has ended. {offer.note}"] * settled
            cards.warn(tx, card, answers.latest([*offer.doubts, *news, *ended]))


def _went_to_answerer(nudge: Action, offer: Offer) -> bool:
    return any(answer.guest in nudge.effect.args["to"] for answer in offer.answers)


def _still_watched(tx: Transaction, offer_id: str) -> Offer:
    if not (offer := offers.get(tx, offer_id)).is_watched:
        raise Conflict(f"This offer has ended as {offer.status}, so nothing was changed.")
    return offer


def _withdraw_cards(tx: Transaction, offer: Offer, by: Actor, reason: str) -> None:
    if not cards.withdraw(tx, watching.open_card(tx, offer.card_request_id), by, reason):
        raise Conflict("Its card is being carried out, so it is too late for that.", code="begun")
    cards.withdraw(tx, watching.open_card(tx, offer.nudge_request_id), by, reason)


def _standing(tx: Transaction, offer: Offer) -> Standing:
    found = (watching.open_card(tx, it) for it in (offer.card_request_id, offer.nudge_request_id))
    return Standing(offer, next(filter(None, found), None) if offer.is_watched else None)
