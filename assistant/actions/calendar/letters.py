"""A scheduling message as a mail that reads well without a calendar program too."""

from collections.abc import Sequence
from datetime import datetime

from assistant.accounts.calendars.editing.itip import Message
from assistant.accounts.calendars.editing.series import Details
from assistant.accounts.calendars.editing.wording import describe_rule, describe_when
from assistant.accounts.mail.compose import Itip, Letter
from assistant.actions.fields import MAX_LINE, printable, printable_line


def title_of(details: Details) -> str:
    return printable_line(details.title, MAX_LINE) or "(no title)"


def letter(message: Message, heading: str, sender: str, to: Sequence[str], now: datetime) -> Letter:
    series, entry = message.series, message.entries[0]
    details = series.details(entry)
    subject = f"{heading}: {title_of(details)}"
    when = describe_when(details.start, details.end)
    lines = {
        "When": f"{when} ({series.zone.key})" if isinstance(details.start, datetime) else when,
        "Repeats": details.rule and describe_rule(details.rule, series.zone),
        "Applies to": "This occurrence only" if "RECURRENCE-ID" in entry else "",
        "Where": printable_line(details.location, MAX_LINE),
    }
    paragraphs = [
        subject,
        "\n".join(f"{label}: {text}" for label, text in lines.items() if text),
        printable(details.description) if message.method == "REQUEST" else "",
    ]
    body = "\n\n".join(filter(None, paragraphs))
    return Letter(
        sender, to, subject, body, itip=Itip(message.method, message.content(sender, now))
    )
