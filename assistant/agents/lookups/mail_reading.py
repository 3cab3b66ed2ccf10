"""Reading a mail, or its whole thread."""

from datetime import tzinfo
from typing import Annotated

from pydantic import Field

from assistant import untrusted
from assistant.accounts.mail import Message, Summary
from assistant.actions.fields import BlankAsDefault, printable, printable_line
from assistant.actions.lookups import lookup
from assistant.actions.mail import originals
from assistant.service.requests.turn import Turn

MAX_TEXT = 12_000
MAX_LISTED = 20


@lookup(reads="mail")
def read_email(
    turn: Turn,
    message_id: Annotated[str, Field(description="From search_email.")],
    part: Annotated[int, Field(ge=1, description="Of a long text."), BlankAsDefault] = 1,
) -> str:
    """Read a mail and list its thread. It stays unread."""
    accounts = turn.service.accounts
    zone, message = accounts.owner.zone, accounts.mailbox.read(message_id.strip())
    text = printable(message.text).strip()
    shown = text[(part - 1) * MAX_TEXT : part * MAX_TEXT]
    lines = [untrusted.wrapped(f"{_headers(message, zone)}\n\n{shown}", 2 * MAX_TEXT)]
    if len(text) > part * MAX_TEXT:
        lines.append(f"The text goes on in part {part + 1}.")
    thread = accounts.mailbox.thread(message.summary.id)
    if len(thread) > 1:
        latest = "\n".join(f"- {_line(each, zone)}" for each in thread[-MAX_LISTED:])
        lines.append(f"Its thread has {len(thread)} messages. The latest, oldest first:")
        lines.append(untrusted.wrapped(latest, MAX_TEXT))
    return "\n".join(lines)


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
