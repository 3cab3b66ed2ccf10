"""Whether two versions of an event say the same, whatever a server has stamped or reworded."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from icalendar import Event

from assistant.accounts.calendars.editing.differences import (
    dates_by_rule,
    gaps_of,
    span_of,
    takes_place,
    words_of,
)
from assistant.accounts.calendars.editing.incoming import answer_of, party_in
from assistant.accounts.calendars.editing.records import RETOLD, record_of
from assistant.accounts.calendars.editing.series import Selection, Series, is_cancelled
from assistant.accounts.calendars.editing.texts import text_of
from assistant.accounts.calendars.ical.entries import each
from assistant.accounts.calendars.ids import original_of

# Servers add some of these to a new event, and Exchange keeps no others. So only more is a change.
_ADDITIONS = ("attachments", "categories")
_SERVERS_DEFAULTS = ("reminders", "video link")


@dataclass(frozen=True)
class Likeness:
    """Guests' answers make no difference, but for that of `guest`."""

    guest: str = ""
    is_new: bool = False  # the first version has never been read back from the server

    def of_heads(self, one: Series, other: Series) -> list[str]:
        """What differs between two single events, or between the masters of two series."""
        if not (one.master and other.master):
            return ["dates"] * (one.master is not other.master)
        found = self._of_entries(one, one.master, other, other.master)
        if not _repeat_alike(one, other) and "time" not in found:
            found.append("dates")
        if not _same_clock(one, other) and "time" not in found:
            found.append("time zone")
        return found

    def of_occurrences(self, one: Series, other: Series) -> Iterator[tuple[date, list[str]]]:
        """Each occurrence that differs by itself, by its original start, with what differs."""
        special = _special(one) | _special(other)
        for which in (special[name] for name in sorted(special)):
            first, second = entry_of(one, which), entry_of(other, which)
            if first is None or second is None:
                found = ["dates"] * (first is not second)
            else:
                found = self._of_entries(one, first, other, second)
            if found:
                yield which, found

    def _of_entries(self, one: Series, first: Event, other: Series, second: Event) -> list[str]:
        was, now = self._gist(one, first), self._gist(other, second)
        return [
            name
            for name, value in was.items()
            if value != now.get(name)
            and not (name in _ADDITIONS and set(now.get(name, ())) <= set(value))
            and not (name in _SERVERS_DEFAULTS and self.is_new and not value)
        ]

    def _gist(self, series: Series, entry: Event) -> dict[str, tuple[object, ...]]:
        details = series.details(entry)
        gist: dict[str, tuple[object, ...]] = {
            "time": tuple(map(original_of, span_of(details))),
            "title": (*details.title.split(),),
            "place": (*details.location.split(),),
            "description": (*words_of(details.description),),
            "video link": (*details.link.split(),),
            "reminders": (*sorted(details.reminders),),
            "privacy": (text_of(entry, "CLASS").upper() or "PUBLIC",),
            "status": (is_cancelled(entry),),
        }
        if not series.is_own:
            return gist | {"answer": (*map(answer_of, series.owner_in(entry)),)}
        party = party_in(entry, self.guest) if self.guest else None
        retold = {*record_of(entry, RETOLD).split()} & {"attachments"}
        return gist | {
            "guests": (*sorted(details.attendees),),
            "answer": (party and answer_of(party),),
            "attachments": (*_values(entry, "ATTACH"), *retold),
            "categories": _values(entry, "CATEGORIES"),
        }


def entry_of(series: Series, which: date) -> Event | None:
    """The occurrence with that original start, if it takes place."""
    part = Selection(series, which)
    if not part.exception and (not series.master or original_of(which) in gaps_of(series)):
        return None
    return part.entry if takes_place(part) else None


def _special(series: Series) -> dict[str, date]:
    originals = map(series.original_start, series.exceptions)
    return gaps_of(series) | {original_of(each): each for each in originals}


def _repeat_alike(one: Series, other: Series) -> bool:
    """By the dates, since Exchange gives a rule back in its own words."""
    first, second = one.entries[0], other.entries[0]
    if set(one.listed("RDATE")) != set(other.listed("RDATE")):
        return False
    same_words = one.details(first).rule == other.details(second).rule
    return same_words or dates_by_rule(one, first) == dates_by_rule(other, second)


def _same_clock(one: Series, other: Series) -> bool:
    """Two series that start together drift apart if their zones change the clocks on other days.

    It goes by a year's offsets, since a server may give a zone another name.
    """
    if not (one.repeats and other.repeats) or one.clock.all_day or other.clock.all_day:
        return True
    start = one.clock.moment(one.span(one.entries[0])[0])
    weeks = (start + timedelta(weeks=count) for count in range(53))
    zones = (one.clock.zone, other.clock.zone)
    return all(len({week.astimezone(zone).utcoffset() for zone in zones}) == 1 for week in weeks)


def _values(entry: Event, name: str) -> tuple[object, ...]:
    return tuple(value.to_ical() for value in each(entry.get(name)))
