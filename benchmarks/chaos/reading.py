"""Mails and events as effects, read without Countersign's code."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from icalendar import Calendar, Event

from benchmarks.chaos.evidence import Content, Effect, Form
from benchmarks.chaos.plan import OWNER
from tests.support.smtp_server import parse


def booked(content: bytes, at: float) -> list[Effect]:
    """An event counts once for each time that it was changed, which its SEQUENCE tells."""
    return [
        Effect(Form.EVENT, _arguments(event), at, event.uid)
        for event in Calendar.from_ical(content).events
        for _ in range(max(event.sequence, 1))
    ]


def received(message: bytes, recipients: Sequence[str], at: float) -> Effect:
    """A copy in Sent has no envelope, so with no `recipients` its header is read."""
    mail = parse(message)
    recipients = recipients or [each.addr_spec for each in mail["To"].addresses]
    for part in mail.walk():
        if part.get_content_type() == "text/calendar":
            [event] = Calendar.from_ical(part.get_content()).events
            cancels = part.get_param("method") == "CANCEL"
            about = {"title": event.summary} if cancels else _arguments(event)
            return Effect(Form.INVITATION, about, at, event.uid, recipients)
    sender = mail["From"].addresses[0].addr_spec
    content = {
        "to": recipients,
        "cc": mail.get_all("Cc", []),
        "bcc": mail.get_all("Bcc", []),
        "subject": str(mail["Subject"]),
        "body": mail.get_body().get_content().removesuffix("\n"),
        "sender": "" if sender == OWNER else sender,
        "attachments": [each.get_filename() for each in mail.iter_attachments()],
        "draft": False,
        "no_signature": False,
    }
    return Effect(Form.MAIL, content, at)


def _arguments(event: Event) -> Content:
    return {
        "title": event.summary,
        "all_day": not isinstance(event.start, datetime),
        "start_time": event.start.isoformat(),
        "end_time": event.end.isoformat(),
        "attendees": [attendee.email for attendee in event.attendees],
        "location": event.location or "",
        "description": event.description or "",
        "repeat": event.get("RRULE", ""),
        "timezone": event["DTSTART"].params.get("TZID", ""),
        "reminders": [-alarm.TRIGGER // timedelta(minutes=1) for alarm in event.walk("VALARM")],
        "video_link": str(event.get("CONFERENCE", "")),
        "calendar": "",  # the run has only the default one
    }
