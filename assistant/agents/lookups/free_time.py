"""Looking for free time."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Annotated

from pydantic import BeforeValidator, Field

from assistant import dates
from assistant.accounts import Accounts, availability, calendar_mail
from assistant.accounts.availability import WAKING, Fit, FreeTime
from assistant.accounts.calendars import Span
from assistant.accounts.missing import left_out
from assistant.actions.fields import BlankAsDefault, Names, resolve_people
from assistant.actions.lookups import lookup, reading
from assistant.agents.lookups import calendar_words
from assistant.dates.spans import resolve_search_end, resolve_search_period
from assistant.errors import Invalid
from assistant.owner import Owner
from assistant.service.delegates import sources
from assistant.service.requests.turn import Turn

MAX_DAYS = 31
MAX_ZONES = 20
_ZONES_BESIDE_TIMES = 2
_AS_LIST = BeforeValidator(lambda value: [value] if isinstance(value, str) else value or [])
_AWAKE = f"{WAKING[0]:%H:%M}–{WAKING[1]:%H:%M}"
_APART = "Their working hours never overlap for that long"
_FALLBACKS = {
    Fit.OWNERS: f"{_APART}, so these times are outside someone else's, though within {_AWAKE} "
    "for them. Say so when offering one.",
    Fit.NOBODYS: f"{_APART}, so these times are OUTSIDE your working hours, and within {_AWAKE} "
    "for everyone. Agree on that before offering one.",
    Fit.NONE: f"{_APART}, and there is no time within {_AWAKE} for everyone. Choose who is to "
    "meet at night, or meet in two groups.",
}


@lookup(reads="calendar")
def get_available_time_slots(
    turn: Turn,
    date: Annotated[str, Field(description="A day, week or month.")],
    attendees: Names = [],  # noqa: B006
    duration_minutes: Annotated[int, Field(ge=1, le=24 * 60), BlankAsDefault] = 30,
    end: Annotated[str, Field(description="The last day."), BlankAsDefault] = "",
    timezones: Annotated[
        list[str], Field(description="The others' cities, only if said."), _AS_LIST
    ] = [],  # noqa: B006
) -> str:
    """Find free time within everyone's working hours."""
    accounts, now = turn.service.accounts, turn.service.now()
    owner, length = accounts.owner, timedelta(minutes=duration_minutes)
    days, notes = _days(turn, date, end)
    period = _midnight(days[0], owner), _midnight(days[-1] + timedelta(days=1), owner)
    waiting = calendar_mail.waiting(accounts, now)
    about_time = [
        (item, event)
        for item, event in waiting.between(*period)
        if item.asks_for_time or item.kind == "cancellation"
    ]
    turn.note_sources(sources.of_mails(turn.service, [item.mail for item, _ in about_time]))
    mailed = calendar_words.mailed(about_time, accounts)
    mailed += [calendar_words.HOW_TO_ANSWER] * bool(about_time)
    if not (working := [day for day in days if day.weekday() in owner.hours.weekdays]):
        verb = "is not a working day" if len(days) == 1 else "are not working days"
        off = f"{calendar_words.describe_period(*period)} {verb}, so no time is offered."
        return "\n".join([off, *mailed])
    with reading("attendees"):
        people = resolve_people(attendees, accounts)
    with reading("timezones"):
        zones = _zones(timezones, [each for each in people if not owner.has_address(each)])

    offered = _on_offer(accounts, period)
    free = availability.find(accounts, now, period, length, people, also_busy=offered, zones=zones)
    turn.note_sources(sources.of_unreadable(free.listing))
    lines = [*_times(free, owner, working, duration_minutes), *_assumed(free, owner)]
    if free.seen:
        lines.append(f"This takes in the busy times of {', '.join(free.seen)}.")
    if free.unseen:
        names = ", ".join(free.unseen)
        lines.append(f"Could not see the calendar of {names}, who may be busy then.")
    if offered:
        lines.append("Times that are on offer to someone else are left out.")
    return "\n".join([*lines, *notes, *mailed, *calendar_words.caveats(free.listing, waiting)])


def _days(turn: Turn, first: str, last: str) -> tuple[list[date], list[str]]:
    """The owner's days that the period touches. Of several, those that have passed are dropped."""
    now = turn.anchor
    with reading("date"):
        since, until = resolve_search_period(first, now, turn.service.accounts.owner.hours)
    if last:
        with reading("end"):
            until = resolve_search_end(dates.with_zone(last, dates.zone_in(first)), since, now)
    if until < since or (last and until == since):
        problem = f"It is before the first day, {dates.describe_day(since)}."
        raise Invalid({"end": f"{problem} Give a later one, or leave it out."})
    final = max(since, until - timedelta.resolution).date()
    start = min(max(since.date(), now.date()), final)
    count = (final - start).days + 1
    cut = [f"Only these {MAX_DAYS} days were searched. Ask again for the rest."]
    days = [start + timedelta(days=number) for number in range(min(count, MAX_DAYS))]
    return days, cut if count > MAX_DAYS else []


def _midnight(day: date, owner: Owner) -> datetime:
    return datetime.combine(day, time(), owner.zone)


def _zones(names: Sequence[str], people: Sequence[str]) -> dict[str, tzinfo]:
    """One for each person takes the place of the address book's. Any others come on top."""
    if len(names) > MAX_ZONES:
        raise ValueError(f"Give at most {MAX_ZONES}.")
    if len(names) == len(people):
        pairs = zip(people, names, strict=True)
        return {who.lower(): dates.read_zone(name) for who, name in pairs if name.strip()}
    zones = [dates.read_zone(name) for name in names if name.strip()]
    return {f"someone in {dates.describe_zone(zone)}": zone for zone in zones}


def _on_offer(accounts: Accounts, period: Span) -> list[Span]:
    """A hold may not be in the calendar yet, or may be in one that does not count as busy."""
    every = accounts.reservations.every() if accounts.reservations else []
    return [(it.start, it.end) for it in every if it.start < period[1] and period[0] < it.end]


def _times(free: FreeTime, owner: Owner, days: Sequence[date], minutes: int) -> list[str]:
    def on(day: date) -> str:
        spans = [_stretch(span, free.zones) for span in free.stretches if span[0].date() == day]
        return ", ".join(spans) or "no time is left"

    hours = owner.hours
    within = f"within working hours ({hours.start:%H:%M}–{hours.end:%H:%M})"
    if free.fit is Fit.NOBODYS:
        within = "outside working hours"
    lead = f"Free for {minutes} minutes or more"
    if left_out("calendar"):
        lead = f"Perhaps free, as a calendar is missing, for {minutes} minutes or more"
    if len(days) == 1:
        return [f"{lead} on {dates.describe_day(days[0])}, {within}: {on(days[0])}."]
    return [f"{lead}, {within}:", *(f"- {dates.describe_day(day)}: {on(day)}" for day in days)]


def _stretch(span: Span, zones: Mapping[str, tzinfo]) -> str:
    def clock(zone: tzinfo | None) -> str:
        start, end = (edge.astimezone(zone) for edge in span)
        day = f"{dates.describe_day(start).split()[0]} " * (start.date() != span[0].date())
        return f"{day}{start:%H:%M}–{end:%H:%M}"

    places = list(dict.fromkeys(zones.values()))[:_ZONES_BESIDE_TIMES]
    there = "; ".join(f"{clock(zone)} in {dates.describe_zone(zone)}" for zone in places)
    return clock(span[0].tzinfo) + (f" ({there})" if there else "")


def _assumed(free: FreeTime, owner: Owner) -> Iterator[str]:
    if not free.zones:
        return
    who = ", ".join(
        name if "@" not in name else f"{name} in {dates.describe_zone(zone)}"
        for name, zone in free.zones.items()
    )
    hours = f"{owner.hours.start:%H:%M}–{owner.hours.end:%H:%M}"
    yield f"Assumed to work {hours} on the same weekdays, in their own time: {who}."
    if free.unplaced:
        yield f"No time zone is known for {', '.join(free.unplaced)}."
    if free.fit in _FALLBACKS:
        yield _FALLBACKS[free.fit]
