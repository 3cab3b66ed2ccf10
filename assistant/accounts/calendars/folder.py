"""A calendar kept as a folder of .ics files, the layout that khal and vdirsyncer use."""

import logging
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from assistant.accounts.calendars import Event, Listing, ical
from assistant.files import create_once

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FolderCalendar:
    folder: Path
    zone: ZoneInfo

    def between(self, start: datetime, end: datetime) -> Listing:
        events: list[Event] = []
        unreadable = []
        for path in sorted(self.folder.glob("[!.]*.[iI][cC][sS]")):
            try:
                events += list(ical.read(path.read_bytes(), start, end, self.zone))
            # The parsers raise many kinds of error, and one bad file must not hide the rest.
            except Exception as error:
                log.warning("Cannot read %s (%s)", path, type(error).__name__)
                unreadable.append(path.name.encode(errors="replace").decode())
        events.sort(key=lambda event: (event.start.timestamp(), event.title))
        return Listing(tuple(events), tuple(unreadable))

    def create(self, event: Event, organizer: str, now: datetime) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        create_once(self.folder / f"{event.id}.ics", ical.write(event, organizer, now))
