"""The words of an invitation, a cancellation or an answer."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from assistant.accounts.calendars.drafts import Message
from assistant.actions.calendar import cards
from assistant.actions.fields import MAX_LINE, printable, printable_line
from assistant.dates import describe_day, describe_span

REPLACED = "Series replaced"  # the heading for the end of a series that a new one continues


def words(
    message: Message, heading: str, zone: ZoneInfo, local_times: Sequence[str] = ()
) -> tuple[str, str]:
    """The subject and the body, which reads well without a calendar program too.

    `local_times` are the event's times for its readers, where those differ from its own zone's.
    """
    subject = _subject(message, heading)
    if message.ends_from:
        return subject, _body([subject, message.note, _ending(message, heading, zone)])
    description = printable(message.details.description) if message.method == "REQUEST" else ""
    return subject, _body([subject, message.note, _lines(message, zone, local_times), description])


def note(message: Message, heading: str, zone: ZoneInfo) -> tuple[str, str]:
    """The note alone, for those to whom the calendar server mails the change itself."""
    subject = _subject(message, heading)
    about = _ending(message, heading, zone) if message.ends_from else _lines(message, zone, ())
    return subject, _body([message.note, f"{subject}\n{about}"])


def _subject(message: Message, heading: str) -> str:
    if message.ends_from:
        what = REPLACED if heading == REPLACED else "Cancelled"
        heading = f"{what} from {describe_day(message.ends_from)}"
    elif message.method == "CANCEL":
        heading = "Cancelled"
    return f"{heading}: {cards.title_of(message.details)}"


def _ending(message: Message, heading: str, zone: ZoneInfo) -> str:
    text = "The earlier occurrences stay as they are."
    if heading == REPLACED:
        text += " If you are invited to the later ones, they come as an invitation of their own."
    return _body([text, _labelled({"Repeats": cards.repeats(message.details, zone)})])


def _lines(message: Message, zone: ZoneInfo, local_times: Sequence[str]) -> str:
    details, times = message.details, []
    start, end = details.start, details.end
    if isinstance(start, datetime) and isinstance(end, datetime):
        for each in dict.fromkeys([details.home(zone), zone]):
            times.append(f"{describe_span(start.astimezone(each), end)} ({each.key})")
    when, *also = [*times, *local_times] or [cards.describe_when(start, end)]
    return _labelled(
        {
            "When": "\nThat is: ".join([when, *also]),
            "Repeats": cards.repeats(details, zone),
            "Applies to": "This occurrence only" if message.one_occurrence else "",
            "Where": printable_line(details.location, MAX_LINE),
            "Video call": details.link if message.method == "REQUEST" else "",
        }
    )


def _labelled(lines: dict[str, str]) -> str:
    return "\n".join(f"{label}: {text}" for label, text in lines.items() if text)


def _body(paragraphs: Iterable[str]) -> str:
    return "\n\n".join(filter(None, paragraphs))
