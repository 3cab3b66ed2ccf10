"""One look at the accounts for an offer, and the card or the bulletin that it calls for."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from assistant.accounts.calendars import Event
from assistant.accounts.mail import Message
from assistant.accounts.missing import passing_over
from assistant.accounts.naming import tag_of
from assistant.actions.calendar.offering import after_working_days
from assistant.actions.mail.reply_to_email import ReplyToEmail
from assistant.dates import describe_time
from assistant.errors import Invalid
from assistant.features.meetings import next_card, reading
from assistant.features.meetings.next_card import MEETING_OFFER
from assistant.ledger import bulletins, offers
from assistant.ledger.database import Transaction
from assistant.ledger.leases import Lease
from assistant.ledger.model_calls import Blame, CallFailed
from assistant.ledger.offers import Answer, Offer, Status
from assistant.ledger.records import Action, ActionStatus
from assistant.owner import Owner
from assistant.service import AskModel, Service
from assistant.service.awaiting import answers, cards, nudges, reservations
from assistant.service.awaiting.answers import Arrival, Meaning
from assistant.service.awaiting.offers import arrivals, sent_copy
from assistant.service.delegates import sources

PATIENCE = timedelta(minutes=15)  # with a model that is down, before the owner reads the answer
MAX_ANSWERS = 30  # to one offer; further mail costs no model call and makes no card
DAYS_TO_NUDGE = 2  # working days
_AFTER_NUDGE = timedelta(hours=12)  # the least that is left of the holds by then, if can be
_GLANCE_SECONDS = 5

ANSWERED, ENDED = "An answer has come.", "The offer has ended."


class MovedOn(Exception):
    """The person or a card has changed the offer during the look. The next one starts over."""


@dataclass
class Look:
    service: Service
    ask: AskModel | None
    lease: Lease
    offer: Offer  # as last read
    unread: Sequence[str] = ()  # a sentence for each other account whose mail could not be read

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """Raises MovedOn if the stored offer is no longer the one that this look has read."""
        with self.service.write(self.lease) as tx:
            stored = offers.get(tx, self.offer.id)
            if replace(stored, due_at=self.offer.due_at) != self.offer:
                raise MovedOn
            yield tx
            changed = offers.get(tx, self.offer.id)
        self.offer = changed

    def at_calendar(self) -> None:
        """End the offer if the meeting has been booked without its card.

        The owner may have asked the assistant, or accepted the guest's own invitation.
        """
        accounts, offer = self.service.accounts, self.offer
        if (end := offer.times[-1] + offer.length) <= self.service.now():
            return
        with passing_over(_GLANCE_SECONDS):  # nothing follows from not finding it
            events = accounts.calendar.between(offer.times[0], end).events
        if not (found := [it for it in events if _is_the_meeting(it, offer, accounts.owner)]):
            return
        note = f"Your calendar has this meeting on {describe_time(found[0].start)}."
        with self.write() as tx:
            card = open_card(tx, offer.card_request_id)
            if card and card.begun:
                return  # the event may be that card's own, and its journal will tell
            if card and not card.edited:
                cards.withdraw(tx, card, MEETING_OFFER, ENDED)
            offers.end(tx, offer.id, Status.BOOKED, note)
            released = " The held times are being released." * offer.is_open
            tell(tx, offer, "booked", "An offered time has been booked", note + released)

    def at_mail(self) -> None:
        """Raises NotFound while the mail is not in the mailbox, and any error of the accounts."""
        # This is decided first, so that a nudge rests on a look that began after its time.
        overdue = self.offer.is_open and nudge_at(self.service, self.offer) <= self.service.now()
        mail = sent_copy(self.service.accounts, self.offer)
        with passing_over() as missing:
            new = arrivals(self.service.accounts, self.offer, mail)
        self.unread = answers.unread_accounts(missing)
        if (self.offer.message_id, self.offer.note) != (mail.summary.id, "") and self.offer.is_open:
            with self.write() as tx:
                offers.update(tx, self.offer.id, message_id=mail.summary.id, note="")
        if not all(self._take_in(each, mail) for each in new):
            return
        if len(self.offer.answers) > self.offer.answers_met:
            self._meet_answers()
        elif overdue:
            self._nudge(mail)

    def _take_in(self, arrival: Arrival, sent: Message) -> bool:
        """Record what has come. Returns False if it is an answer that must wait for the model."""
        offer, summary = self.offer, arrival.summary
        to_read = arrival.meaning is Meaning.ANSWER and len(offer.answers) < MAX_ANSWERS
        answer = self._read(summary.id, sent) if to_read else None
        if to_read and not answer:
            return False
        told = answers.in_words(arrival, self.service.accounts.owner.zone)
        with self.write() as tx:
            offer = offers.update(tx, offer.id, seen=[*offer.seen, summary.id])
            if answer:
                offer = replace(offer, answers=[*offer.answers, answer])
                # What came in place of an answer matters only while someone has given none.
                doubts = offer.doubts if next_card.silent(offer) else ()
                offers.update(tx, offer.id, answers=offer.answers, doubts=doubts, unread_since=None)
                withdraw(tx, offer.nudge_request_id, ANSWERED)
            elif told:
                self._doubt(tx, told)
                if arrival.meaning is not Meaning.AUTO_REPLY:
                    bounced = arrival.meaning is Meaning.BOUNCE
                    title = "A mail may not have arrived" if bounced else "An offer has new mail"
                    key = f"{arrival.meaning.name}:{self.service.local(tx.now).date()}"
                    tell(tx, offer, key, title, told)
        return True

    def _read(self, message_id: str, sent: Message) -> Answer | None:
        service, offer = self.service, self.offer
        message = service.accounts.mailbox.read(message_id)
        if not self.ask:
            return reading.unread(service, offer, message, "No model is set to read it.")
        try:
            return reading.read(service, self.ask, offer, sent, message)
        except CallFailed as failure:
            since = offer.unread_since or service.now()
            if failure.blame is Blame.CALL or since + PATIENCE <= service.now():
                return reading.unread(service, offer, message, "The model could not read it.")
            with self.write() as tx:
                waits = f"An answer has come, and waits for the model. {failure}"
                note = waits if offer.is_open else offer.note
                offers.update(tx, offer.id, unread_since=since, note=note)
                withdraw(tx, offer.nudge_request_id, ANSWERED)
            return None

    def _meet_answers(self) -> None:
        """Make the card that the answers so far call for, or tell the owner why there is none."""
        service, offer, last = self.service, self.offer, self.offer.answers[-1]
        doubted = replace(offer, doubts=[*offer.doubts, *self.unread])
        try:
            with passing_over():  # the card says which calendar is missing
                proposal, trouble = next_card.after_answers(service, doubted), ""
        except Invalid as invalid:
            proposal, trouble = None, " ".join(invalid.fields.values())
        wrote, key = f"{last.guest} wrote: “{last.words}”", f"answer:{len(offer.answers)}"
        with self.write() as tx:
            offers.update(tx, offer.id, answers_met=len(offer.answers))
            card = open_card(tx, offer.card_request_id)
            # A card that the person has edited holds their choice, and stays.
            if card and (card.edited or not cards.withdraw(tx, card, MEETING_OFFER, ANSWERED)):
                self._doubt(tx, f"Since this was proposed, {wrote}")
                tell(tx, offer, key, "A guest has written again", wrote)
            elif not proposal:
                title = "An answer needs you" if trouble else "A guest declines to meet"
                rest = "The holds stay until they lapse, or you call the offer off." * offer.is_open
                tell(tx, offer, key, title, " ".join(filter(None, [wrote, trouble, rest])))
            elif proposal.offer and reservations.collides(tx, proposal.offer):
                raise MovedOn
            else:
                next_card.propose(service, tx, offer, proposal)

    def _doubt(self, tx: Transaction, words: str) -> None:
        offer = offers.update(tx, self.offer.id, doubts=answers.latest([*self.offer.doubts, words]))
        if card := open_card(tx, offer.card_request_id):
            cards.warn(tx, card, offer.doubts)
        if nudge := open_card(tx, offer.nudge_request_id):
            told = nudges.warnings(self.service, offer.doubts, tag_of(offer.account))
            cards.warn(tx, nudge, told)

    def _nudge(self, mail: Message) -> None:
        """Propose the offer's one nudge. One that an answer has withdrawn does not count."""
        service, offer, to = self.service, self.offer, next_card.silent(self.offer)
        with service.ledger.read() as tx:
            card = open_card(tx, offer.card_request_id)
            last = cards.of(tx, offer.nudge_request_id)[-1:]
        # A card without an answer is the owner's own choice of a time, as after a phone call.
        settled = card and (card.status is not ActionStatus.PENDING or not offer.answers)
        overtaken = any(
            it.status is ActionStatus.WITHDRAWN and it.message == ANSWERED for it in last
        )
        nudged = offer.nudge_request_id and not overtaken
        if nudged or settled or not to or not offer.on_offer(service.now()):
            return
        effect = nudges.draft(
            service, mail.summary.id, to, offer.nudge, [*offer.doubts, *self.unread]
        )
        with self.write() as tx:
            request_id = cards.propose(
                service,
                tx,
                MEETING_OFFER,
                ReplyToEmail.tool,
                sources.inherited(tx, effect, offer.action_id),
                title=f"Nudge to {', '.join(to)}: {offer.subject}",
                task="An offer of meeting times had no answer, and drafted a nudge.",
                answer="No answer to your offer has been seen, so the nudge was drafted.",
            )
            offers.update(tx, offer.id, nudge_request_id=request_id)


def _is_the_meeting(event: Event, offer: Offer, owner: Owner) -> bool:
    """Whether it begins at an offered time, with just the offer's guests, and the owner goes."""
    people = filter(None, (event.organizer, *event.attendees))
    others = {each.lower() for each in people if not owner.has_address(each)}
    goes = event.busy and event.answer in ("", "accepted") and not event.recurring
    offered = event.start.timestamp() in map(datetime.timestamp, offer.times)
    return offered and goes and others == {*map(str.lower, offer.guests)}


def nudge_at(service: Service, offer: Offer) -> datetime:
    sent_at = offer.sent_at or service.now()
    usual = after_working_days(service.accounts.owner, sent_at, DAYS_TO_NUDGE)
    halfway = sent_at + (offer.lapse_at - sent_at) / 2
    return usual if usual + _AFTER_NUDGE <= offer.lapse_at else halfway


def open_card(tx: Transaction, request_id: str | None) -> Action | None:
    return next((each for each in cards.of(tx, request_id)[-1:] if cards.is_open(each)), None)


def withdraw(tx: Transaction, request_id: str | None, reason: str) -> None:
    cards.withdraw(tx, open_card(tx, request_id), MEETING_OFFER, reason)


def tell(tx: Transaction, offer: Offer, key: str, title: str, text: str) -> None:
    about = f"“{offer.title}” with {', '.join(offer.guests)}"
    bulletins.post(tx, f"offer:{offer.id}:{key}", title, f"{about}. {text}", offer.path)
