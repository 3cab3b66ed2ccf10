"""The words of an invitation, a cancellation or an answer."""

from datetime import datetime
from zoneinfo import ZoneInfo

from assistant.accounts.calendars import repeat_rules
from assistant.accounts.calendars.drafts import Message
from assistant.actions.calendar.cards import describe_when, title_of
from assistant.actions.fields import MAX_LINE, printable, printable_line


def words(message: Message, heading: str, zone: ZoneInfo) -> tuple[str, str]:
    """The subject and the body, which reads well without a calendar program too."""
    details = message.details
    subject = f"{'Cancelled' if message.method == 'CANCEL' else heading}: {title_of(details)}"
    when = describe_when(details.start, details.end)
    lines = {
        "When": f"{when} ({zone.key})" if isinstance(details.start, datetime) else when,
        "Repeats": details.rule and repeat_rules.describe(details.rule, zone),
        "Applies to": "This occurrence only" if message.one_occurrence else "",
        "Where": printable_line(details.location, MAX_LINE),
    }
    paragraphs = [
        subject,
        "\n".join(f"{label}: {text}" for label, text in lines.items() if text),
        printable(details.description) if message.method == "REQUEST" else "",
    ]
    body = "\n\n".join(filter(None, paragraphs))
    return subject, body
