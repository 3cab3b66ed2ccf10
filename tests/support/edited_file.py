"""Editing a calendar file with no account around it."""

from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from assistant.accounts.calendars import series as reading
from assistant.accounts.calendars.editing import changing, edits, objects
from assistant.accounts.calendars.editing.series import Series
from assistant.accounts.calendars.editing.target import Target
from assistant.accounts.calendars.splitting import split
from assistant.owner import Owner, WorkingHours

HOURS = WorkingHours(time(9), time(17), frozenset(range(5)))
OWNER = Owner("me@example.org", ZoneInfo("Europe/Berlin"), (), HOURS)
NOW = datetime(2027, 1, 6, tzinfo=UTC)


class File:
    """One series in a file. It is read back as the account would read it."""

    def __init__(self, content, uid="review", until=NOW + timedelta(days=365)):
        self.content, self.uid, self.until, self.messages = content, uid, until, []

    def instances(self):
        found = []
        for piece in split(self.content)[0] if self.content else []:
            if piece.uid == self.uid:
                found += reading.Series(piece.calendar, OWNER).between(reading.EARLIEST, self.until)
        return sorted(found, key=lambda each: each.event.start)

    def times(self):
        return [f"{it.event.start:%m-%d %H:%M}-{it.event.end:%H:%M}" for it in self.instances()]

    def target(self, number=0, whole=False):
        calendar = objects.parse(objects.extract(self.content, self.uid))
        series = Series(calendar, OWNER.zone, frozenset([OWNER.email]))
        return Target(series, self.instances()[number].original, whole)

    def change(self, number=0, whole=False, by=timedelta(), **fields):
        target = self.target(number, whole)
        before = target.details
        wanted = replace(before, start=before.start + by, end=before.end + by, **fields)
        edits.check_separable(target.series)
        changing.check_movable(target, wanted)
        return self._after(changing.change(target, wanted, OWNER.email, by_server=False))

    def cancel(self, number=0, whole=False):
        target = self.target(number, whole)
        edits.check_separable(target.series)
        return self._after(edits.cancel(target))

    def _after(self, edit):
        edit.seal("key", NOW)
        content = objects.spliced(self.content, self.uid, edit.after.entries)
        after = File(content, self.uid, self.until)
        for message in edit.messages:
            to = [party.email for party in message.to]
            after.messages.append((message.method, to, message.content(OWNER.email, NOW)))
        return after
