"""How two versions of an event differ, for someone who is invited to it."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from itertools import islice

from icalendar import Event

from assistant.accounts.calendars import rule_dates
from assistant.accounts.calendars.changes import Author, Details
from assistant.accounts.calendars.clock import Clock
from assistant.accounts.calendars.editing import writing
from assistant.accounts.calendars.editing.notation import start_of
from assistant.accounts.calendars.editing.series import (
    Selection,
    Series,
    is_cancelled,
    rules_of,
)
from assistant.accounts.calendars.ical.entries import listed
from assistant.accounts.calendars.ical.occurrences import Occurrences
from assistant.accounts.calendars.ids import original_of
from assistant.owner import Owner, WorkingHours

# Cyrus refuses an event of no length, so a mailed one is stored as lasting this long.
SHORTEST = timedelta(seconds=1)
_COMPARED = 1000  # dates of a repeat rule
# Google adds this block to the description that it mails, and not to the one that it stores.
_BOILERPLATE = re.compile(r"-::~[:~]+::-.*-::~[:~]+::-", re.DOTALL)


def gist(series: Series, entry: Event) -> tuple[object, object]:
    """What the agenda shows of an entry, and then the rest of what the organizer has said."""
    details = series.details(entry)
    times = span_of(details), sorted(details.rule.split(";"))
    shown = times, details.title.split(), details.location.split()
    days = [set(map(start_of, listed(entry, name))) for name in ("EXDATE", "RDATE")]
    return (shown, is_cancelled(entry)), (days, words_of(details.description), details.link)


def words_of(description: str) -> list[str]:
    return _BOILERPLATE.sub("", description).split()


def asks_no_new_time(series: Series, entry: Event, later: Series, its_entry: Event) -> bool:
    """Whether an answer to the first holds for the second, as when a series only ends sooner."""
    old, new = series.details(entry), later.details(its_entry)
    if span_of(old) != span_of(new):
        return False
    if sorted(old.rule.split(";")) == sorted(new.rule.split(";")):
        return True
    return dates_by_rule(later, its_entry) <= dates_by_rule(series, entry)


def span_of(details: Details) -> tuple[date, date]:
    return details.start, max(details.end, details.start + SHORTEST)


def dates_by_rule(series: Series, entry: Event) -> set[datetime]:
    clock = series.clock_of(entry)
    start, ends_on = clock.wall(series.span(entry)[0]), Clock(UTC) if clock.all_day else clock
    dates = (it for rule in rules_of(entry) for it in rule_dates.dates(rule, start, ends_on))
    return {start, *islice(dates, _COMPARED)}


def gaps_of(series: Series) -> dict[str, date]:
    """The dates that the master excludes, by the names that ids have for them."""
    starts = (series.as_start(start_of(each)) for each in series.listed("EXDATE"))
    return {original_of(each): each for each in starts}


def other_dates(
    before: Series, after: Series, besides: Selection
) -> Iterator[tuple[Details | None, Details | None]]:
    """Each single occurrence that is moved, changed, cancelled or brought back, in both."""
    if not (before.master and after.master):
        return
    old, new = _special(before), _special(after)
    for name in sorted({*old, *new} - {original_of(besides.one)}):
        if old.get(name) == new.get(name):
            continue
        original = (new.get(name) or old[name])[0]
        was, becomes = (_as_held(Selection(it, original)) for it in (before, after))
        if was != becomes:
            yield was, becomes


def _special(series: Series) -> dict[str, tuple[date, object]]:
    """The occurrences that are not as the master's rule would have them."""
    found: dict[str, tuple[date, object]] = {}
    for entry in series.exceptions:
        original = series.original_start(entry)
        found[original_of(original)] = original, gist(series, entry)
    return {name: (original, None) for name, original in gaps_of(series).items()} | found


def _as_held(part: Selection) -> Details | None:
    return part.details if takes_place(part) else None


def takes_place(part: Selection) -> bool:
    series = part.series
    if series.master and is_cancelled(series.master):
        return False
    if not part.one:
        return not all(map(is_cancelled, series.entries))
    if part.exception:
        return not is_cancelled(part.exception)
    return occurs(series, part.one)


def occurs(series: Series, original: date) -> bool:
    """Whether the master's rule gives an occurrence that starts then."""
    start, master = series.clock.moment(original), series.entries[:1]
    reader = _reader(Series(series.calendar, master, series.author))
    found = reader.between(start, start + timedelta(seconds=1))
    return any(series.clock.same(each.event.start, start) for each in found)


def goes_on_from(series: Series, original: date) -> bool:
    """Whether that occurrence or a later one takes place. Even a yearly one would be found."""
    clock, cut = series.clock, series.clock.moment(original)
    found = _reader(series).between(cut - timedelta(366), cut + timedelta(800))
    return any(each.original and clock.moment(each.original) >= cut for each in found)


def is_over(series: Series) -> bool:
    """Whether all of it is cancelled."""
    lines = writing.as_lines(series)
    return not writing.has_occurrences(series, lines, _owner(series.author))


def unshowable(series: Series) -> str:
    """Why the agenda could not show it, or only at a time that may be wrong."""
    reader = _reader(series)
    reader.is_readable()
    return next((fault.cause for fault in (*reader.faults, reader.doubt) if fault), "")


def _reader(series: Series) -> Occurrences:
    return Occurrences(writing.as_lines(series), _owner(series.author))


def _owner(author: Author) -> Owner:
    """Of the owner, only the zone has a bearing on the times."""
    return Owner(author.address, author.zone, (), WorkingHours(time(), time(), frozenset()))
