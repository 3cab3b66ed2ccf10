"""The events in the folder, read without Countersign's code."""

from pathlib import Path

from icalendar import Calendar

from benchmarks.chaos.evidence import Effect


def booked(folder: Path) -> list[Effect]:
    return [
        Effect(
            {
                "title": event.summary,
                "start_time": event.start.isoformat(),
                "end_time": event.end.isoformat(),
                "attendees": [attendee.email for attendee in event.attendees],
                "location": event.location or "",
            },
            path.stat().st_mtime,
        )
        for path in folder.glob("[!.]*.ics")
        for event in Calendar.from_ical(path.read_bytes()).events
    ]
