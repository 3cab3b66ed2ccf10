"""Putting back what one change altered, and the messages that this calls for.

Three versions take part: the event before that change, as the change wrote it, and as it is now.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from icalendar import Calendar, Component, Event, vInt

from assistant.accounts.calendars.changes import Author, Restore, Target
from assistant.accounts.calendars.editing import itip, records
from assistant.accounts.calendars.editing.differences import asks_no_new_time, gaps_of
from assistant.accounts.calendars.editing.edits import Edit
from assistant.accounts.calendars.editing.incoming import answer_of, party_in
from assistant.accounts.calendars.editing.likeness import Likeness, entry_of
from assistant.accounts.calendars.editing.moving import ask_again
from assistant.accounts.calendars.editing.notation import start_of
from assistant.accounts.calendars.editing.receiving import keep_server_out
from assistant.accounts.calendars.editing.series import (
    Selection,
    Series,
    address_of,
    attendees_of,
    clone,
    is_cancelled,
    select,
    sequence_of,
)
from assistant.accounts.calendars.ical.entries import each
from assistant.accounts.calendars.ids import original_of

UNANSWERED = "NEEDS-ACTION"
# These stand or fall together, and a server may write them in its own way.
_TIMES = ("DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "EXDATE", "EXRULE", "RECURRENCE-ID")


@dataclass(frozen=True, eq=False)
class Versions:
    """`written` and `now` are None if the event was or is gone."""

    change: Restore
    earlier: Series
    written: Series | None
    now: Series | None

    @staticmethod
    def of(change: Restore, version: str) -> "Versions":
        texts = (change.earlier, change.written, version)
        earlier, written, now = (series_in(text, change.author) for text in texts)
        assert earlier
        return Versions(change, earlier, written, now)

    @cached_property
    def occurrences(self) -> list[date]:
        """The original starts of those that the change altered. Empty if it altered the whole."""
        likeness, written = Likeness(self.change.guest), self.written
        if written is None or likeness.of_heads(self.earlier, written):
            return []
        return [which for which, _ in likeness.of_occurrences(self.earlier, written)]

    @property
    def reaches_guests(self) -> bool:
        return self.change.tells and self.earlier.is_own

    @cached_property
    def sequence(self) -> int:
        """Above all that the guests have. A cancellation was one above the earlier version."""
        mailed = max(map(sequence_of, self.earlier.entries)) + 1
        return max(mailed, *map(sequence_of, (self.now or self.earlier).entries)) + 1


def series_in(version: str, author: Author) -> Series | None:
    return select(version, Target("", "", "", None), author).series if version else None


def restore(change: Restore, version: str) -> Edit:
    """Whether the event is still as that change left it has been judged before."""
    versions = Versions.of(change, version)
    return _occurrences(versions) if versions.occurrences else _whole(versions)


def _whole(versions: Versions) -> Edit:
    earlier, now = versions.earlier, versions.now
    entries = [_restored(versions, it) for it in (*earlier.entries, *_singled_out(versions))]
    after = Series(_calendar(versions), entries, earlier.author)
    replaced = now.entries if now else []
    answered = [entry for entry in entries if _differs(after, entry, _twin(after, entry, now))]
    return Edit(after, entries, _messages(versions, after, entries, replaced, answered))


def _singled_out(versions: Versions) -> list[Event]:
    """The earlier state of each occurrence that has got an entry of its own since the change.

    That is where a guest's answer to one date is kept, so the restored series needs it too.
    """
    earlier, written, now = versions.earlier, versions.written, versions.now
    if not (written and now and earlier.master):
        return []
    starts = map(now.original_start, now.exceptions)
    new = (it for it in starts if not any(Selection(of, it).exception for of in (earlier, written)))
    return [entry for which in new if (entry := entry_of(earlier, which))]


def _occurrences(versions: Versions) -> Edit:
    """One about which somebody is told keeps an entry of its own, for its SEQUENCE and answers."""
    earlier, now, tells = versions.earlier, versions.now, versions.change.tells
    assert now
    after = replace(now, calendar=_calendar(versions))
    entries: list[Event] = []
    for which in versions.occurrences:
        part = Selection(earlier, which)
        old = part.exception or (entry_of(earlier, which) if tells else None)
        own = [_restored(versions, old)] if old else []
        after, entries = Selection(after, which).replaced_by(own), [*entries, *own]
    touched = entries
    if master := _master(versions, needed=not entries):
        after, touched = replace(after, entries=[master, *after.exceptions]), [master, *entries]
    replaced = [it for which in versions.occurrences if (it := entry_of(now, which))]
    return Edit(after, touched, _messages(versions, after, entries, replaced, entries))


def _master(versions: Versions, *, needed: bool) -> Event | None:
    """The present one with the earlier gaps at those occurrences, if it is to be written."""
    now, names = versions.now, set(map(original_of, versions.occurrences))
    assert now
    gaps = {name: it for name, it in gaps_of(versions.earlier).items() if name in names}
    if not now.master or (gaps.keys() == gaps_of(now).keys() & names and not needed):
        return None
    master = clone(now.master)
    others = [
        it for it in now.listed("EXDATE") if original_of(now.as_start(start_of(it))) not in names
    ]
    now.clock.set_listed(master, "EXDATE", [*others, *gaps.values()])
    if versions.reaches_guests:
        records.raise_unmailed(master, versions.sequence)
    return master


def _restored(versions: Versions, old: Event) -> Event:
    """The earlier entry, but for what the change left alone: that stays as it is now."""
    earlier, entry = versions.earlier, clone(old)
    written, now = (_twin(earlier, old, it) for it in (versions.written, versions.now))
    if written and now:
        kept = clone(now)
        for name in {*now, *written} - {*_TIMES, "ATTENDEE"}:
            if _lines(old, name) == _lines(written, name):
                entry.pop(name, None)
                entry.update({name: kept[name]} if name in kept else {})
        if "ORGANIZER" in kept and earlier.author.scheduled:  # in whose name the server cancels
            entry.setdefault("ORGANIZER", kept["ORGANIZER"])
        if _alarms(old) == _alarms(written):
            entry.subcomponents = kept.subcomponents
    _set_answers(versions, entry, now)
    if versions.reaches_guests:
        entry["SEQUENCE"] = vInt(versions.sequence)
    return entry


def _set_answers(versions: Versions, entry: Event, now: Event | None) -> None:
    """Guests keep their latest answers, unless they have been told that this time is off."""
    earlier, series = versions.earlier, versions.now
    stands = bool(series and now and asks_no_new_time(series, now, earlier, entry))
    if versions.reaches_guests:
        ask_again(earlier, entry)
        if not stands:
            return
    for guest in earlier.guests(entry):
        latest = party_in(now, address_of(guest)) if now else None
        if latest and address_of(guest) != versions.change.guest:
            guest.params = latest.params.copy()


def _messages(
    versions: Versions,
    after: Series,
    entries: Sequence[Event],
    replaced: Sequence[Event],
    answered: Sequence[Event],
) -> list[itip.Message]:
    """`entries` take the place of `replaced`. The organizer may have to hear of the `answered`."""
    if after.is_own:
        if not versions.change.tells:
            return []
        staying = {address_of(it) for entry in entries for it in attendees_of(entry)}
        leaving = itip.cancellations(versions.now or after, replaced, versions.sequence, staying)
        return [*itip.requests(after, entries), *leaving]
    given = [it for it in answered if versions.change.tells and not is_cancelled(it)]
    sent = [it for it in given if answer_in(after, it) != UNANSWERED]
    if sent and after.master in sent:  # an answer to a series is one to all of it
        sent = [it for it in entries if answer_in(after, it) != UNANSWERED]
    if not sent and (versions.now is None or _is_kept_from_server(versions.now)):
        keep_server_out(entries)
    return itip.replies(after, sent)


def answer_in(series: Series, entry: Event) -> str:
    return next(map(answer_of, series.owner_in(entry)), "")


def _differs(series: Series, entry: Event, twin: Event | None) -> bool:
    """Whether the organizer has another answer. Removing an event has declined it."""
    return answer_in(series, entry) != (answer_in(series, twin) if twin else "DECLINED")


def _is_kept_from_server(series: Series) -> bool:
    return bool(series.organizer and series.organizer.params.get("SCHEDULE-AGENT") == "CLIENT")


def _twin(series: Series, entry: Event, other: Series | None) -> Event | None:
    """What the other version has for that entry, if that takes place."""
    if other is None or "RECURRENCE-ID" not in entry:
        return other.master if other else None
    return entry_of(other, series.original_start(entry))


def _calendar(versions: Versions) -> Calendar:
    """With the zones of both versions."""
    calendar = copy(versions.earlier.calendar)
    present = versions.now.calendar.timezones if versions.now else []
    zones = {str(zone.get("TZID")): zone for zone in (*calendar.timezones, *present)}
    calendar.subcomponents = [*zones.values()]
    return calendar


def _lines(entry: Component, name: str) -> list[tuple[object, object]]:
    return [(value.to_ical(), dict(value.params)) for value in each(entry.get(name))]


def _alarms(entry: Event) -> list[bytes]:
    return [alarm.to_ical() for alarm in entry.subcomponents]
