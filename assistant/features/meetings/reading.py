"""Reading a guest's answer. A model says what it means, and code works out the times."""

from dataclasses import replace
from datetime import UTC, datetime
from importlib.resources import files
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from assistant import dates, untrusted
from assistant.accounts.mail import Message
from assistant.accounts.mail.quoting import own_words
from assistant.actions.fields import printable, printable_line
from assistant.dates.spans import resolve_search_period
from assistant.features.meetings.arrange_meeting import FURTHEST
from assistant.ledger.offers import Answer, Offer
from assistant.service import AskModel, Service
from assistant.team import tables

ACCEPTS, PROPOSES, DECLINES, UNCLEAR = "accepts", "proposes", "declines", "unclear"
MAX_READ, MAX_QUOTED = 3000, 600  # characters
MAX_PROPOSED = 5


class _Reading(BaseModel):
    """Say what the guest answers."""

    model_config = ConfigDict(title="read_answer")

    meaning: Literal["accepts", "proposes", "declines", "unclear"]
    numbers: list[int] | None = Field(None, description="Of the offered times that suit them.")
    proposed: list[str] | None = Field(None, description="The other days or times they suggest.")
    timezone: str | None = Field(None, description="Only if they name a zone or a city.")


def unread(service: Service, offer: Offer, message: Message, trouble: str) -> Answer:
    """An answer that only the owner can read."""
    sender = message.summary.sender
    guest = next(it for it in offer.guests if sender and it.lower() == sender.address.lower())
    words = printable_line(own_words(message.text), MAX_QUOTED)
    came = _arrival(service, offer, message).isoformat()
    return Answer(message.summary.id, guest, came, words, UNCLEAR, trouble=trouble)


def read(service: Service, ask: AskModel, offer: Offer, message: Message) -> Answer:
    """One model call. Raises CallFailed."""
    answer = unread(service, offer, message, "It does not clearly name a time.")
    came = _arrival(service, offer, message)
    offered = (
        f"{number}. {dates.describe_span(service.local(start), start + offer.length)}"
        for number, start in enumerate(offer.times, 1)
    )
    parts = (
        f"The offered times ({came.tzinfo}):\n" + "\n".join(offered),
        f"The guest wrote on {dates.describe_time(came)}:",
        untrusted.wrapped(printable(own_words(message.text)), MAX_READ),
    )
    task = files(__package__).joinpath("reading.txt").read_text("utf-8")
    found = ask(tables.TRIAGE, task, "\n\n".join(parts), _Reading, "reading of the answer")
    if found.meaning == PROPOSES:
        return _proposal(service, answer, found, came)
    if found.meaning == DECLINES:
        return replace(answer, meaning=DECLINES, trouble="")
    numbers = dict.fromkeys(found.numbers or [1] * (len(offer.times) == 1))
    if found.meaning == ACCEPTS and numbers and all(1 <= n <= len(offer.times) for n in numbers):
        times = [offer.times[number - 1].isoformat() for number in numbers]
        return replace(answer, meaning=ACCEPTS, times=times, trouble="")
    return answer


def _proposal(service: Service, answer: Answer, found: _Reading, came: datetime) -> Answer:
    """A phrase that cannot be read makes it unclear, unless another can."""
    phrases = [each[:100] for each in found.proposed or () if each.strip()][:MAX_PROPOSED]
    times, periods = [], []
    for phrase in phrases:
        try:
            start, end = _resolved(service, phrase, (found.timezone or "").strip()[:100], came)
        except (ValueError, OverflowError):
            continue
        if start == end:
            times.append(start.astimezone(UTC).isoformat())
        else:
            periods.append([start.isoformat(), end.isoformat()])
    if phrases and not (times or periods):
        return replace(answer, trouble="It names a time that could not be worked out.")
    return replace(answer, meaning=PROPOSES, times=times, periods=periods, trouble="")


def _resolved(
    service: Service, phrase: str, zone: str, came: datetime
) -> tuple[datetime, datetime]:
    if dates.is_bare_time(phrase):
        raise ValueError("It names no day.")
    phrase = dates.with_zone(phrase, dates.zone_named(zone) if zone else None)
    start, end = resolve_search_period(phrase, came, service.accounts.owner.hours)
    if start > came + FURTHEST:
        raise ValueError("It is more than a year away.")
    return start, end


def _arrival(service: Service, offer: Offer, message: Message) -> datetime:
    """What "tomorrow" is counted from. Anyone can write any date, so it is kept within bounds."""
    now = service.now()
    dated = message.received_at or message.summary.date or now
    return service.local(min(max(dated, offer.sent_at or dated), now))
