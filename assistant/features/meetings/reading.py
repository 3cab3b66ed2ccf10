"""Reading a guest's answer. A model says what it means, and code works out the times."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timezone, tzinfo
from importlib.resources import files
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from assistant import dates, untrusted
from assistant.accounts.connecting import Unreadable
from assistant.accounts.contacts.zones import zones_of
from assistant.accounts.mail import Message, Summary
from assistant.accounts.mail.quoting import own_words
from assistant.actions.fields import printable, printable_line
from assistant.dates.spans import resolve_search_period
from assistant.errors import NotFound
from assistant.features.meetings.arrange_meeting import FURTHEST
from assistant.ledger.offers import Answer, Offer
from assistant.service import AskModel, Service
from assistant.service.delegates.retelling import has_delegates_words
from assistant.team import tables

ACCEPTS, PROPOSES, DECLINES, UNCLEAR = "accepts", "proposes", "declines", "unclear"
MAX_READ, MAX_SENT, MAX_QUOTED = 3000, 1500, 600  # characters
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


def read(service: Service, ask: AskModel, offer: Offer, sent: Message, message: Message) -> Answer:
    """`sent` is the offer's own mail. It makes one model call, and raises CallFailed."""
    answer = unread(service, offer, message, "It does not clearly name a time.")
    came = _arrival(service, offer, message)
    home = service.accounts.owner.zone
    theirs = zones_of(service.accounts.contacts, [answer.guest]).get(answer.guest.lower(), home)
    came = came.astimezone(theirs)
    parts = (
        f"The offered times ({home}):\n" + "\n".join(_listed(offer, home, theirs)),
        *(
            f"The person wrote:\n{untrusted.wrapped(printable(own_words(each.text)), MAX_SENT)}"
            for each in _owners_mails(service, offer, sent, message)
        ),
        f"The guest wrote on {dates.describe_time(came)}:",
        untrusted.wrapped(printable(own_words(message.text)), MAX_READ),
    )
    task = files(__package__).joinpath("reading.txt").read_text("utf-8")
    found = ask(tables.TRIAGE, task, "\n\n".join(parts), _Reading, "reading of the answer")
    if found.meaning == PROPOSES:
        answer = _proposal(service, answer, found, came)
        named = found.timezone or any(map(dates.zone_in, found.proposed or ()))
        if answer.times and not named:
            return replace(answer, trouble=_doubt_about_zone(answer, message, home, theirs))
        return answer
    if found.meaning == DECLINES:
        return replace(answer, meaning=DECLINES, trouble="")
    numbers = dict.fromkeys(found.numbers or [1] * (len(offer.times) == 1))
    if found.meaning == ACCEPTS and numbers and all(1 <= n <= len(offer.times) for n in numbers):
        times = [offer.times[number - 1].isoformat() for number in numbers]
        return replace(answer, meaning=ACCEPTS, times=times, trouble="")
    return answer


def _listed(offer: Offer, home: tzinfo, theirs: tzinfo) -> Iterator[str]:
    for number, start in enumerate(offer.times, 1):
        here, there = (
            dates.describe_span(start.astimezone(zone), start + offer.length)
            for zone in (home, theirs)
        )
        yield f"{number}. {here}" + f" (for the guest: {there})" * (there != here)


def _owners_mails(service: Service, offer: Offer, sent: Message, message: Message) -> list[Message]:
    """An offer in a delegate's words is left out: the model reads mail that they may not."""
    with service.ledger.read() as tx:
        card = tx.actions.find(offer.action_id)
        delegated = card and has_delegates_words(tx, card)
    return [*[sent] * (not delegated), *_written_since(service, sent, message)]


def _written_since(service: Service, sent: Message, message: Message) -> list[Message]:
    """The owner's last mail to this guest between the offer and the answer, if there is one.

    They may have suggested other times by hand, and "the second" would then mean one of those.
    """
    accounts, guest = service.accounts, message.summary.sender

    def is_to_guest(mail: Summary) -> bool:
        own = mail.sender and accounts.owner.has_address(mail.sender.address)
        to = {each.address.lower() for each in (*mail.to, *mail.cc)}
        return bool(own and guest and guest.address.lower() in to)

    first, last = sent.summary.date, message.summary.date
    with suppress(NotFound, Unreadable):
        for mail in reversed(accounts.mailbox.thread(sent.summary.id)):
            between = first and last and mail.date and first <= mail.date <= last
            if between and mail.id != sent.summary.id and is_to_guest(mail):
                return [accounts.mailbox.read(mail.id)]
    return []


def _doubt_about_zone(answer: Answer, message: Message, home: tzinfo, theirs: tzinfo) -> str:
    """For hours that name no zone. It is empty unless the guest seems to keep another clock."""
    start, dated = datetime.fromisoformat(answer.times[0]), message.summary.date
    unnamed = f"{answer.guest} names no time zone, so the time is read as"
    if start.astimezone(theirs).utcoffset() != start.astimezone(home).utcoffset():
        return f"{unnamed} {dates.describe_zone(theirs)} time, which your address book gives."
    # Many servers date all mail in UTC, so that offset says nothing about the writer.
    if dated and (offset := dated.utcoffset()) and offset != dated.astimezone(home).utcoffset():
        return f"{unnamed} yours. But their mail is dated in {timezone(offset)}."
    return ""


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
    """The phrase is read in the zone that is named, or else in that of `came`."""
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
