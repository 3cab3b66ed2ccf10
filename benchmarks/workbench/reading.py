"""Reading an account back from its files, with neither the ledger nor the product's readers."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from email import message_from_bytes, policy
from email.message import EmailMessage
from functools import lru_cache
from pathlib import Path

import icalendar

from benchmarks.workbench.account import DOMAIN
from benchmarks.workbench.world import Event, Letter, Mail, World

_QUOTE = re.compile(r"\n\nOn .* wrote:(\n>.*)*\s*\Z")
_FORWARD = re.compile(r"^Forwarded message\n(.+\n)+\n", re.MULTILINE)

# Nearly every file is the same after each task, and parsing them all takes longer than the task.
_remembered = lru_cache(maxsize=4096)


def read(home: Path, owner: str) -> World:
    mails, events = {}, {}
    letters: list[Letter] = []
    root = home / "mail"
    for path in sorted([*root.glob("**/cur/*"), *root.glob("**/new/*")]):
        folder = "Inbox" if path.parents[1] == root else path.parents[1].name.removeprefix(".")
        if old := _sandbox_mail(content := path.read_bytes(), folder, owner):
            mails[old[0]] = old[1]
        else:
            letters += _letters(message_from_bytes(content, policy=policy.default))
    for path in sorted((home / "calendar").rglob("*.ics")):
        events.update(_events(path.read_bytes(), owner))
    return World(mails, events, tuple(letters))


@_remembered
def _sandbox_mail(content: bytes, folder: str, owner: str) -> tuple[str, Mail] | None:
    message = message_from_bytes(content, policy=policy.default)
    key, _, domain = message["Message-ID"].strip("<>").partition("@")
    if domain != DOMAIN:
        return None
    [sender], [to] = _addresses(message, "From"), _addresses(message, "To")
    person, subject = to if sender == owner else sender, str(message["Subject"])
    return key, Mail(folder, person, subject, _body(message), message["Date"].datetime)


def _letters(message: EmailMessage) -> Iterator[Letter]:
    body, event = _body(message), ""
    if invitation := message.get_body(("calendar",)):
        event = str(icalendar.Calendar.from_ical(invitation.get_content()).events[0]["UID"])
    elif message["In-Reply-To"]:
        body = _QUOTE.sub("", body)
    elif heading := _FORWARD.search(body):
        body = body[heading.end() :]
    for to in _addresses(message, "To", "Cc", "Bcc"):
        yield Letter(to, str(message["Subject"]), body, event)


def _addresses(message: EmailMessage, *headers: str) -> list[str]:
    given = [message[name] for name in headers if name in message]
    return list(dict.fromkeys(one.addr_spec.lower() for each in given for one in each.addresses))


def _body(message: EmailMessage) -> str:
    part = message.get_body(("plain",))
    return str(part.get_content()).replace("\r\n", "\n").strip() if part else ""


@_remembered
def _events(content: bytes, owner: str) -> dict[str, Event]:
    found = {}
    for entry in icalendar.Calendar.from_ical(content).events:
        people = {str(each).lower().removeprefix("mailto:") for each in entry.attendees}
        found[str(entry["UID"])] = Event(
            title=str(entry.get("SUMMARY", "")),
            people=tuple(sorted(people - {owner})),
            start=_moment(entry.start),
            minutes=entry.duration // timedelta(minutes=1),
            repeats="RRULE" in entry,
            notes=f"{entry.get('LOCATION', '')} {entry.get('DESCRIPTION', '')}".strip(),
        )
    return found


def _moment(start: date) -> datetime:
    if isinstance(start, datetime):
        return start.astimezone(UTC)
    return datetime.combine(start, time(), UTC)
