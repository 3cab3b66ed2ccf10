"""A calendar kept as a folder of .ics files, the layout that khal and vdirsyncer use."""

import logging
from collections.abc import Iterable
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
            name = path.name.encode(errors="replace").decode()
            found: Iterable[Event | ical.Fault]
            try:
                found = ical.read(path.read_bytes(), name, start, end, self.zone)
            except OSError as error:
                found = [ical.Fault(f"it cannot be opened: {error.strerror}")]
            for item in found:
                if isinstance(item, Event):
                    events.append(item)
                    continue
                log.warning("calendar.unreadable", extra={"file": str(path), "cause": item.cause})
                where = f"“{item.event}” in {name}" if item.event else name
                unreadable.append(f"{where} ({item.cause})")
        events.sort(key=lambda event: (event.start.timestamp(), event.title))
        return Listing(tuple(events), tuple(unreadable))

    def create(self, event: Event, organizer: str, now: datetime) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        create_once(self.folder / f"{event.id}.ics", ical.write(event, organizer, now))
