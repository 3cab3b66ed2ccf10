"""Searching and reading mail."""

from datetime import date, datetime, timedelta, tzinfo
from typing import Annotated

from langchain_core.tools import tool
from pydantic import Field

from assistant.accounts.mail import Message, Query, Summary
from assistant.actions.fields import printable, printable_line
from assistant.actions.mail import originals
from assistant.agents import untrusted
from assistant.agents.gate import current_turn
from assistant.dates.past import resolve_past_period

PAGE = 20
MAX_TEXT = 12_000
MAX_LIST = 12_000

_DAY = "A day: the person's own words, or ISO 8601."


@tool
def search_email(
    query: Annotated[str | None, Field(description="Words that must all appear.")] = None,
    sender: Annotated[str | None, Field(description="A name or an address.")] = None,
    recipient: Annotated[str | None, Field(description="A name or an address.")] = None,
    since: Annotated[str | None, Field(description=_DAY)] = None,
    until: Annotated[str | None, Field(description=f"{_DAY} It is included.")] = None,
    unread: bool | None = None,
    folder: Annotated[
        str | None, Field(description="inbox, sent, archive, trash or a name.")
    ] = None,
    page: Annotated[int, Field(ge=1, le=1000)] = 1,
) -> str:
    """Find mail, newest first. Leave out whatever should not narrow the search."""
    turn = current_turn()
    accounts = turn.service.accounts
    wanted = Query(
        words=printable_line(query or "", 500),
        sender=printable_line(sender or "", 500),
        recipient=printable_line(recipient or "", 500),
        since=_days(since, turn.anchor)[0] if since else None,
        before=_days(until, turn.anchor)[1] if until else None,
        unread=unread,
        folder=printable_line(folder or "", 500),
    )
    found = accounts.mailbox.search(wanted, (page - 1) * PAGE, PAGE)
    listed = [f"- {_line(each, accounts.owner.zone)}" for each in found.items]
    listed += [f"- Could not be read: {printable_line(e, 200)}" for e in found.unreadable[:5]]
    lines = ["Mail, newest first:" if found.items else "No mail matches."]
    if listed:
        lines.append(untrusted.marked("\n".join(listed), MAX_LIST))
    if found.more:
        lines.append(f"There is more on page {page + 1}.")
    return "\n".join(lines)


@tool
def read_email(
    message_id: Annotated[str, Field(description="From search_email.")],
    part: Annotated[int, Field(ge=1, description="A long text comes in parts.")] = 1,
) -> str:
    """Read a mail, and list the others in its thread. It stays unread for the person."""
    accounts = current_turn().service.accounts
    zone, message = accounts.owner.zone, accounts.mailbox.read(message_id.strip())
    text = printable(message.text).strip()
    shown = text[(part - 1) * MAX_TEXT : part * MAX_TEXT]
    lines = [untrusted.marked(f"{_headers(message, zone)}\n\n{shown}", 2 * MAX_TEXT)]
    if len(text) > part * MAX_TEXT:
        lines.append(f"The text goes on in part {part + 1}.")
    thread = accounts.mailbox.thread(message.summary.id)
    if len(thread) > 1:
        latest = "\n".join(f"- {_line(each, zone)}" for each in thread[-PAGE:])
        lines.append(f"Its thread has {len(thread)} messages. The latest, oldest first:")
        lines.append(untrusted.marked(latest, MAX_LIST))
    return "\n".join(lines)


def _days(phrase: str, anchor: datetime) -> tuple[date, date]:
    """The first day, and the day after the last."""
    start, end = resolve_past_period(phrase, anchor)
    return start.date(), max(end.date(), start.date() + timedelta(days=1))


def _line(mail: Summary, zone: tzinfo) -> str:
    parts = [
        f"“{printable_line(originals.subject(mail), 150)}” from {originals.author(mail)}",
        f"to {printable_line(', '.join(map(str, mail.to)), 100)}"
        if mail.folder.role == "sent"
        else "",
        f"in {printable_line(mail.folder.name, 60)}",
        "unread" if mail.unread else "",
    ]
    return f"{originals.sent_at(mail, zone)}: {', '.join(filter(None, parts))} [{mail.id}]"


def _headers(message: Message, zone: tzinfo) -> str:
    mail = message.summary
    headers = {
        "From": originals.author(mail),
        "Reply-To": ", ".join(map(str, message.reply_to)),
        "To": ", ".join(map(str, mail.to)),
        "Cc": ", ".join(map(str, mail.cc)),
        "Date": originals.sent_at(mail, zone),
        "Subject": originals.subject(mail),
        "Attached": ", ".join(each.name for each in message.attachments),
    }
    return "\n".join(f"{name}: {printable_line(v, 1000)}" for name, v in headers.items() if v)
