"""Mails and events as effects, read without Countersign's code."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from icalendar import Calendar, Event

from benchmarks.chaos.evidence import Content, Effect, Form
from tests.support.smtp_server import parse


def booked(folder: Path) -> list[Effect]:
    return [
        Effect(Form.EVENT, _arguments(event), path.stat().st_mtime, event.uid)
        for path in folder.glob("[!.]*.ics")
        for event in Calendar.from_ical(path.read_bytes()).events
    ]


def received(message: bytes, recipients: Sequence[str], at: float) -> Effect:
    mail = parse(message)
    for part in mail.walk():
        if part.get_content_type() == "text/calendar" and part.get_param("method") == "REQUEST":
            [event] = Calendar.from_ical(part.get_content()).events
            return Effect(Form.INVITATION, _arguments(event), at, event.uid, recipients)
    content = {
        "to": recipients,
        "cc": mail.get_all("Cc", []),
        "bcc": mail.get_all("Bcc", []),
        "subject": str(mail["Subject"]),
        "body": mail.get_body().get_content().removesuffix("\n"),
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
        "calendar": "",  # the run has only the default one
    }
