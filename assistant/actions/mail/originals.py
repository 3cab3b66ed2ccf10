"""Using the words of a received mail, which anyone may have written."""

import re
from collections.abc import Sequence
from datetime import tzinfo

from assistant.accounts.mail import Flag, Summary
from assistant.accounts.mail.html_embedding import as_html, embedded
from assistant.actions.fields import MAX_LINE, printable, printable_line
from assistant.dates import describe_time


def author(message: Summary) -> str:
    """The address comes last and whole, however long the name is that claims to be its owner's."""
    if not (sender := message.sender):
        return "an unnamed sender"
    name, address = printable_line(sender.name, 80), printable_line(sender.address, 320)
    return f"{name} <{address}>" if name else address


def sent_at(message: Summary, zone: tzinfo) -> str:
    return describe_time(message.date.astimezone(zone)) if message.date else "an unknown date"


def subject(message: Summary, prefix: str = "", already: str = "") -> str:
    """With the prefix, unless it begins with one of the `already` patterns."""
    line = printable_line(message.subject, MAX_LINE)
    if prefix and not re.match(rf"({already})\s*[:：]", line, re.IGNORECASE):
        line = f"{prefix}: {line}".strip()
    return line or "(no subject)"


def state(message: Summary) -> list[str]:
    facts = {
        "a draft that has not been sent": Flag.DRAFT in message.flags
        or message.folder.role == "drafts",
        "unread": message.unread,
        "flagged": message.flagged,
        "answered": message.answered,
        "forwarded": Flag.FORWARDED in message.flags,
        "bulk": message.bulk,
    }
    return [word for word, holds in facts.items() if holds]


def forward_html(note: str, header_lines: Sequence[str], html: str) -> str:
    """The owner's note, and below it the original as it looked. Nothing if that has no HTML."""
    if not html:
        return ""
    above = [as_html(text) for text in (note.rstrip(), "\n".join(header_lines)) if text]
    body = "<br>\n".join([*above, embedded(html)])
    return (
        f'<!DOCTYPE html>\n<html><head><meta charset="utf-8"></head><body>\n{body}\n</body></html>'
    )


def excerpt(text: str, limit: int) -> str:
    text = printable(text).strip()
    return text if len(text) <= limit else f"{text[:limit]}\n[…]"
