"""Editing a calendar file with no account around it."""

from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from assistant.accounts.calendars.changes import Author, Cancel, Target, Update
from assistant.accounts.calendars.drafts import Draft, Snapshot
from assistant.accounts.calendars.editing import writing
from assistant.accounts.calendars.editing.applying import edit_for
from assistant.accounts.calendars.ical.blocks import split
from assistant.accounts.calendars.ical.occurrences import EARLIEST, Occurrences
from assistant.owner import Owner, WorkingHours

HOURS = WorkingHours(time(9), time(17), frozenset(range(5)))
OWNER = Owner("me@example.org", ZoneInfo("Europe/Berlin"), (), HOURS)
AUTHOR = Author.of(OWNER)
NOW = datetime(2027, 1, 6, tzinfo=UTC)


class File:
    """One series in a file. It is read back as the account would read it."""

    def __init__(self, content, uid="review", until=NOW + timedelta(days=365)):
        self.content, self.uid, self.until, self.messages = content, uid, until, []

    def instances(self):
        found = []
        for piece in split(self.content)[0] if self.content else []:
            if piece.uid == self.uid:
                found += Occurrences(piece.calendar, OWNER).between(EARLIEST, self.until)
        return sorted(found, key=lambda each: each.event.start)

    def times(self):
        return [f"{it.event.start:%m-%d %H:%M}-{it.event.end:%H:%M}" for it in self.instances()]

    @property
    def version(self):
        return writing.version_of(self.uid, *split(self.content))

    def target(self, number, whole):
        return Target("", "", self.uid, self.instances()[number].original, whole)

    def change(self, number=0, whole=False, by=timedelta(), **fields):
        target = self.target(number, whole)
        before = Snapshot.of(self.version, target, AUTHOR).details
        wanted = replace(before, start=before.start + by, end=before.end + by, **fields)
        return self.after(Update(AUTHOR, target, wanted))

    def cancel(self, number=0, whole=False):
        return self.after(Cancel(AUTHOR, self.target(number, whole)))

    def after(self, change):
        draft, edit = Draft.of(change, self.version), edit_for(change, "key", self.version)
        lines = writing.as_lines(writing.sealed(edit.after, edit.touched, "key"))
        entries, zones = lines.named("VEVENT"), lines.named("VTIMEZONE")
        after = File(writing.spliced(self.content, self.uid, entries, zones), self.uid, self.until)
        for place, message in enumerate(draft.messages):
            to = [address for address, _ in message.to]
            after.messages.append((message.method, to, draft.itip(place, "key", NOW)))
        return after
