"""A series in two parts: before one of its occurrences, and from that one on.

An exception belongs to the part that has its original start, as with RANGE=THISANDFUTURE.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from itertools import islice

from icalendar import Event, vRecur

from assistant.accounts.calendars import NotEditable, rule_dates
from assistant.accounts.calendars.changes import Author, Target
from assistant.accounts.calendars.clock import Clock
from assistant.accounts.calendars.editing.notation import Listed, start_of
from assistant.accounts.calendars.editing.series import (
    Selection,
    Series,
    check_separable,
    clone,
    is_cancelled,
    rules_of,
    select,
)

_COMPARED = 60
_UNDIVIDABLE = "The repeat rule of this series cannot be divided. Use your calendar program."


@dataclass(frozen=True, eq=False)
class Division:
    meant: Selection
    earlier: Series | None = None  # what stays of the series, if the target leaves any of it
    last: date | None = None  # when the last of that starts


def divide(version: str, target: Target, author: Author) -> Division:
    """Only a target with `and_following` has an earlier part. Raises NotEditable."""
    selection = select(version, target, author)
    if not target.and_following or selection.named is None:
        return Division(selection)
    series, named = selection.series, selection.named
    if series.master is None:
        raise NotEditable("The calendar has only single occurrences of this series. Name each one.")
    cut, start = _wall(series, named), series.span(series.master)[0]
    extra = [start, *series.listed("RDATE"), series.as_start(named)]
    if all(
        _wall(series, it) >= cut for it in (*extra, *map(series.original_start, series.exceptions))
    ):
        return Division(Selection(series, named, whole_series=True))
    check_separable(series)
    passed, coming, rule_before, rule_after = _divide_rule(series, series.master, cut)
    earlier = _part(series, lambda at: at < cut, rule_before, series.clock.wall(start), extra)
    later = _part(series, lambda at: at >= cut, rule_after, coming, extra)
    last = _last_start(earlier, passed) if earlier else None
    assert later is not None
    return Division(Selection(later, named, whole_series=True), earlier if last else None, last)


def _wall(series: Series, value: Listed) -> datetime:
    return series.clock.wall(series.as_start(start_of(value)))


def _divide_rule(
    series: Series, master: Event, cut: datetime
) -> tuple[list[datetime], datetime, vRecur | None, vRecur | None]:
    """The rule's dates before the cut, its next one, and a rule for each part that has dates."""
    rules, clock = rules_of(master), series.clock
    if len(rules) > 1 or "EXRULE" in master:
        raise NotEditable(_UNDIVIDABLE)
    if not rules:
        return [], cut, None, None
    [rule], passed = rules, []
    dates = rule_dates.dates(
        rule, clock.wall(series.span(master)[0]), Clock(UTC) if clock.all_day else clock
    )
    for coming in dates:
        if coming >= cut:
            break
        passed.append(coming)
    else:
        return passed, cut, rule if passed else None, None
    # A rule takes from its start what it leaves unsaid, so a later start could alter it.
    ahead = [each - coming for each in (coming, *islice(dates, _COMPARED))]
    if rule_dates.offsets(rule, coming, len(ahead)) != ahead:
        raise NotEditable(_UNDIVIDABLE)
    if not passed:
        return passed, coming, None, rule
    before, after = vRecur(rule), vRecur(rule)
    if (count := before.pop("COUNT", [0])[0]) > 0:
        after["COUNT"] = [count - len(passed)]
    before["UNTIL"] = [replace(clock, tzid="").as_written(clock.at(passed[-1]))]
    return passed, coming, before, after


def _part(
    series: Series,
    has: Callable[[datetime], bool],
    rule: vRecur | None,
    start: datetime,
    extra: list[Listed],
) -> Series | None:
    """`start` is that of the rule. `extra` are the dates that a rule may not give."""
    master, clock = clone(series.entries[0]), series.clock
    exceptions = [it for it in series.exceptions if has(_wall(series, series.original_start(it)))]
    dates: dict[datetime, Listed] = {}
    for value in extra:
        if has(at := _wall(series, value)) and (at not in dates or isinstance(value, tuple)):
            dates[at] = value if isinstance(value, tuple) else clock.at(at)
    master.pop("RRULE", None)
    if rule:
        master.add("RRULE", rule)
        dates = {at: it for at, it in dates.items() if at != start or isinstance(it, tuple)}
    elif dates:
        start = min(dates)  # it stays listed too, so that even one date is still a series
    else:
        return replace(series, entries=exceptions) if exceptions else None
    if "DTEND" in master:
        clock.set_span(master, clock.at(start), series.span(master)[1])
    else:
        master["DTSTART"] = clock.write(clock.at(start))
    clock.set_listed(master, "RDATE", dates.values())
    gaps = (it for it in series.listed("EXDATE") if has(_wall(series, it)))
    clock.set_listed(master, "EXDATE", gaps)
    return replace(series, entries=[master, *exceptions])


def _last_start(series: Series, by_rule: list[datetime]) -> date | None:
    """None if all of its occurrences are cancelled."""
    clock, own = series.clock, [series.span(series.master)[0]] if series.master else []
    planned = [*by_rule, *(_wall(series, it) for it in (*own, *series.listed("RDATE")))]
    starts = dict(zip(planned, planned, strict=True))
    for entry in series.exceptions:
        original = _wall(series, series.original_start(entry))
        starts[original] = clock.wall(series.span(entry)[0])
        if is_cancelled(entry):
            del starts[original]
    for gap in series.listed("EXDATE"):
        starts.pop(_wall(series, gap), None)
    return clock.at(max(starts.values())) if starts else None
