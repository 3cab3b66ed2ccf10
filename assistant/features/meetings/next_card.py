"""What the answers so far call for: a booking or a new offer. A mail can lead to nothing else."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from assistant.accounts.calendars import Span
from assistant.accounts.calendars.changes import Details
from assistant.accounts.connecting import Unreadable
from assistant.accounts.missing import left_out
from assistant.actions.calendar import offerable
from assistant.actions.calendar.offering import OfferTerms
from assistant.actions.calendar.time_warnings import outside_hours
from assistant.actions.fields import MAX_LINE
from assistant.actions.kind import Kind
from assistant.actions.mail import answering
from assistant.dates import describe_time
from assistant.errors import Invalid, NotFound
from assistant.features.meetings.book_meeting import ABOUT_ANSWERS, BookMeeting
from assistant.features.meetings.offer_other_times import OfferOtherTimes
from assistant.features.meetings.reading import ACCEPTS, DECLINES, PROPOSES, UNCLEAR
from assistant.features.meetings.said import Said
from assistant.ledger import offers
from assistant.ledger.database import Transaction
from assistant.ledger.offers import Answer, Offer
from assistant.ledger.records import Actor, Caution, Effect
from assistant.service import Service
from assistant.service.awaiting import cards
from assistant.service.decisions import review
from assistant.service.delegates import sources

MEETING_OFFER = Actor("meeting-offer", "mail")
_WEEK = timedelta(weeks=1)
_OTHER_TIMES = "Thank you for your answer. Would one of these times suit you instead?"


@dataclass(frozen=True)
class Proposal:
    tool: str
    effect: Effect
    why: str  # it quotes no mail
    offer: OfferTerms | None = None  # the new one, if it is one


def standing_answers(offer: Offer) -> dict[str, Answer]:
    """Each guest's latest answer. One that is unclear counts only if they have given no other."""
    ordered = sorted(offer.answers, key=lambda each: each.meaning != UNCLEAR)
    return {each.guest: each for each in ordered}


def silent(offer: Offer) -> list[str]:
    return [guest for guest in offer.guests if guest not in standing_answers(offer)]


def after_answers(service: Service, offer: Offer) -> Proposal | None:
    """None if all who have answered decline. Raises Invalid if no time is left to offer."""
    answers = standing_answers(offer).values()
    if all(each.meaning == DECLINES for each in answers):
        return None
    willing = [each for each in answers if each.meaning in (ACCEPTS, PROPOSES)]
    named = [time for each in willing for time in _times(each)] if willing else offer.times
    agreed = [time for time in named if all(_suits(each, time, offer) for each in willing)]
    for start in agreed:
        if _is_free(service, offer, start):
            return booking(service, offer, start, _why_booking(offer, start, willing))
    if agreed:
        why = " ".join(_why_not(service, offer, each) for each in dict.fromkeys(agreed))
    else:
        why = "No time suits everyone." if named else "They want other times."
    return _new_offer(service, offer, willing, why)


def booking(service: Service, offer: Offer, start: datetime, why: str) -> Proposal:
    start = start.astimezone(UTC)
    args = {
        "title": offer.title,
        "attendees": list(offer.guests),
        "start_time": service.local(start).isoformat(),
        "end_time": service.local(start + offer.length).isoformat(),
        "offer_id": offer.id,
        "offered": list(offer.times),
        "offered_by": offer.account,
        "held_in": offer.calendar_account,
    }
    kind, found = review.look(service, BookMeeting.resolve(args, service.now()))
    return Proposal(kind.tool, _effect(service, offer, kind, found), why)


def propose(service: Service, tx: Transaction, offer: Offer, proposal: Proposal) -> Offer:
    what, effect = "Book", proposal.effect
    if proposal.tool != BookMeeting.tool:  # a booking has only the title, which the holds show
        what, effect = "Offer other times for", sources.inherited(tx, effect, offer.action_id)
    request_id = cards.propose(
        service,
        tx,
        MEETING_OFFER,
        proposal.tool,
        effect,
        title=f"{what} “{offer.title}” with {', '.join(offer.guests)}",
        task="An offer of meeting times has led to this card.",
        answer=proposal.why,
    )
    return offers.update(tx, offer.id, card_request_id=request_id)


def _why_booking(offer: Offer, start: datetime, willing: Sequence[Answer]) -> str:
    if not willing:
        return "An answer has come. Read it, and choose the time."
    if start in offer.times:
        return "One of the offered times was chosen."
    if left_out("calendar"):
        return "Another time was proposed. It is free in the accounts that could be read."
    return "Another time was proposed. You are free then, and it is within your working hours."


def _new_offer(service: Service, offer: Offer, willing: Sequence[Answer], why: str) -> Proposal:
    replying = re.match(r"re\s*:", offer.subject, re.IGNORECASE)
    args = {
        "title": offer.title,
        "attendees": list(offer.guests),
        "duration_minutes": offer.minutes,
        "body": _OTHER_TIMES,
        "nudge": offer.nudge,
        "offer_id": offer.id,
        "thread_subject": (offer.subject if replying else f"Re: {offer.subject}")[:MAX_LINE],
        "tried": [*_tried_before(service, offer), *offer.times],
        "sender": offer.account if service.accounts.several else "",
    }
    for start, end in _spans(service, offer, willing):
        span = {"start": start.isoformat(), "end": end.isoformat()}
        with suppress(Invalid):
            kind, found = review.look(service, OfferOtherTimes.resolve(args | span, service.now()))
            effect = _effect(service, offer, kind, found, why, references=_thread(service, offer))
            return Proposal(kind.tool, effect, why, kind.terms.offer)
    raise Invalid({"start": f"{why} You have no other free time in the weeks after."})


def _tried_before(service: Service, offer: Offer) -> list[str]:
    """The times of the offers that came before this one, while its card is in the history."""
    with service.ledger.read() as tx, suppress(NotFound):
        return list(tx.actions.get(offer.action_id).effect.args.get("tried", ()))
    return []


def _spans(service: Service, offer: Offer, willing: Sequence[Answer]) -> Iterator[Span]:
    """Where to look for other times, the likeliest to suit first."""
    periods = [period for each in willing for period in _periods(each)]
    yield from periods
    named = [*(start for start, _ in periods), *(it for each in willing for it in _times(each))]
    first = max(service.local(min(named or offer.times)), service.now())
    day = first.replace(hour=0, minute=0, second=0, microsecond=0)
    yield day, day + _WEEK
    yield day, day + 6 * _WEEK


def _thread(service: Service, offer: Offer) -> tuple[str, ...]:
    for message_id in filter(None, [offer.answers[-1].message_id, offer.message_id]):
        with suppress(NotFound, Unreadable):
            return tuple(answering.references(service.accounts.mailbox.read(message_id)))
    return ()


def _effect(
    service: Service, offer: Offer, kind: Kind, found: Effect, *remarks: str, **terms: object
) -> Effect:
    """Add the guests' words to the card, and warnings of what is in doubt about their answers."""
    latest = {each.guest: each for each in offer.answers}
    shown = [
        it for it in offer.answers if it in (latest[it.guest], standing_answers(offer)[it.guest])
    ]
    said = tuple(Said.of(each, service.accounts.owner.zone) for each in shown)
    quoting = kind.terms.model_copy(update={"said": said, **terms}).model_dump(mode="json")
    about = (Caution(ABOUT_ANSWERS, words) for words in (*remarks, *_remarks(offer, shown)))
    effect = replace(found, terms=quoting, warnings=(*about, *found.warnings))
    return cards.with_warnings(effect, offer.doubts)


def _remarks(offer: Offer, shown: Sequence[Answer]) -> Iterator[str]:
    for answer in shown:
        if answer.meaning == UNCLEAR:
            yield (
                f"Read the mail from {answer.guest} yourself, as the time here does not come from "
                f"it. {answer.trouble}"
            )
        elif answer.meaning == DECLINES:
            yield f"{answer.guest} declines. Edit the attendees to leave them out."
        elif answer.trouble:
            yield answer.trouble
    if waiting := silent(offer):
        yield f"No answer has come from {', '.join(waiting)}."


def _is_free(service: Service, offer: Offer, start: datetime) -> bool:
    accounts, span = service.accounts, (start, start + offer.length)
    if start <= service.now():
        return False
    if start in offer.times:
        return offerable.is_untaken(accounts, span, [offer.id])
    return bool(offerable.free_time(accounts, span, offer.length, own=[offer.id]).stretches)


def _why_not(service: Service, offer: Offer, start: datetime) -> str:
    when, meeting = describe_time(service.local(start)), Details("", start, start + offer.length)
    if start <= service.now():
        return f"{when} has passed."
    if start not in offer.times and outside_hours(meeting, service.accounts.owner):
        return f"{when} is outside your working hours."
    return f"{when} is not free."


def _suits(answer: Answer, start: datetime, offer: Offer) -> bool:
    return start in _times(answer) or offerable.fits(start, offer.length, _periods(answer))


def _times(answer: Answer) -> list[datetime]:
    return [*map(datetime.fromisoformat, answer.times)]


def _periods(answer: Answer) -> list[Span]:
    return [(datetime.fromisoformat(a), datetime.fromisoformat(b)) for a, b in answer.periods]
