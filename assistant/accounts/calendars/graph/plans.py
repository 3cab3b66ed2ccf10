"""What Exchange must be asked to do, so that an event becomes what an edit makes of it.

There is no I/O here, so whatever Exchange cannot do is refused before there is a card.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from itertools import pairwise, takewhile

from icalendar import Event

from assistant.accounts.calendars import NotEditable, rule_dates, scheduling
from assistant.accounts.calendars.clock import Clock
from assistant.accounts.calendars.editing.differences import gaps_of
from assistant.accounts.calendars.editing.itip import Message
from assistant.accounts.calendars.editing.records import HIDES_GUESTS, RETOLD, record_of
from assistant.accounts.calendars.editing.series import (
    Selection,
    Series,
    address_of,
    check_separable,
    is_cancelled,
    rules_of,
)
from assistant.accounts.calendars.graph.fields import Fields, answer_in, left_to_exchange
from assistant.accounts.calendars.graph.reading import ATTACHMENTS, INVITED, ONLINE
from assistant.accounts.calendars.ical.extras import link_of
from assistant.accounts.calendars.ids import original_of
from assistant.dates import describe_day

_MOST_SPECIAL = 200  # changed or cancelled occurrences in one change, each of which is a call
_MOST_MAILED_AGAIN = 10
_UNSEEN = {"isReminderOn", "reminderMinutesBeforeStart", "showAs"}  # by guests
_BY_ITSELF = (
    "Exchange takes this into the calendar by itself. If it has not, open the mail in Outlook."
)
_SINGLE_DATES = (
    "Exchange lets other programs add a whole series, or one occurrence of it, but not several "
    "single ones. Open the mail in Outlook."
)


@dataclass(frozen=True)
class Put:
    """Each call is about an occurrence, named by its original start, or else about the whole."""

    which: date | None
    fields: Fields


@dataclass(frozen=True)
class Remove:
    which: date | None


@dataclass(frozen=True)
class Respond:
    which: date | None
    status: str
    sends: bool


Call = Put | Remove | Respond


def has(series: Series, trait: str) -> bool:
    return any(trait in record_of(entry, RETOLD).split() for entry in series.entries)


def adding(series: Series, messages: Sequence[Message] = ()) -> list[Call]:
    """The first call makes the event."""
    if has(series, ATTACHMENTS):
        raise NotEditable(
            "Exchange would have to copy this event, and the copy would lack its attachments. "
            "Make the change in Outlook."
        )
    _check_mailers(series, messages)
    head = Put(None, Fields.of(series, series.entries[0], invited=False))
    return [head, *_occurrences(None, series, invited=False)]


def copying(series: Series) -> list[Call]:
    """Graph cannot move an event, so a copy is made and the first one is removed."""
    has_guests = any(left_to_exchange(series, entry) for entry in series.entries)
    if has_guests or has(series, INVITED) or has(series, ONLINE):
        raise NotEditable(
            "Exchange lets other programs move a meeting to another calendar only by cancelling "
            "it and inviting everyone again. Move it in Outlook."
        )
    return adding(series)


def changing(before: Series, after: Series | None, messages: Sequence[Message] = ()) -> list[Call]:
    """`after` is None if nothing is left. The first call is one that alters the event."""
    invited, by_exchange = has(before, INVITED), bool(scheduling.left_to_server(messages))
    if invited and before.is_own:
        raise NotEditable("Another of your accounts organises this event. Change it there.")
    _check_mailers(before, messages)
    if after is None:
        is_open = invited and not is_cancelled(before.entries[0])
        return _declining([Remove(None)], sends=by_exchange) if is_open else [Remove(None)]
    _check_mailers(after, messages)
    was, becomes = before.entries[0], after.entries[0]
    if has(before, ONLINE) and before.is_own:
        _check_link(before, after)
    if (before.master is None) != (after.master is None) or (invited and is_cancelled(was)):
        raise NotEditable(_BY_ITSELF if invited else _SINGLE_DATES)
    old, new = Fields.of(before, was, invited=invited), Fields.of(after, becomes, invited=invited)
    changed = new.changed_since(old)
    calls: list[Call] = [Put(None, new)] if changed or new.notes != old.notes else []
    # Exchange may forget a series' exceptions when its times change, so all are seen to again.
    anew = bool(changed.keys() & {"start", "recurrence"})
    single = _occurrences(None if anew else before, after, invited=invited)
    if anew:
        _check_retiming(before, single, is_reset=not _only_ends_otherwise(old, new))
    if by_exchange and not invited and not (single or changed.keys() - _UNSEEN):
        raise NotEditable("In Exchange this changes nothing for the guests, so none would be told.")
    calls += single
    if not invited:
        return calls
    calls = _declining(calls, sends=by_exchange)
    return [*calls, *_responses(before, after, messages, sends=by_exchange)]


def check_continuable(before: Series, later: Series) -> None:
    """For a new series that takes over from this one, with a copy of its body."""
    if has(before, INVITED):
        raise NotEditable("Exchange cannot divide a series that someone else organises.")
    if has(before, ONLINE):
        _check_link(before, later)


def check_restorable(present: Series | None, after: Series, messages: Sequence[Message]) -> None:
    """Exchange keeps more of an event than its version holds, and has erased that with it."""
    way = "Look for it in Outlook, under Deleted Items."
    if present is None and has(after, INVITED):
        raise NotEditable(
            f"Exchange lets no other program bring back someone else's meeting. {way}"
        )
    if present is None and (has(after, ONLINE) or HIDES_GUESTS in after.entries[0]):
        lost = "its online meeting" if has(after, ONLINE) else "its hidden list of guests"
        raise NotEditable(f"The event would come back without {lost}. {way}")
    if _with_attachments(after) > (_with_attachments(present) if present else 0):
        raise NotEditable(f"The event would come back without its attachments. {way}")
    for reply in (it for it in messages if it.method == "REPLY" and has(after, INVITED)):
        if len({answer_in(after, entry) for entry in reply.entries}) > 1:
            raise NotEditable(
                "Its occurrences had different answers, and Exchange takes one for a whole series. "
                "Answer them anew."
            )


def _with_attachments(series: Series) -> int:
    return sum(ATTACHMENTS in record_of(entry, RETOLD).split() for entry in series.entries)


def _occurrences(before: Series | None, after: Series, *, invited: bool) -> list[Call]:
    """For those that are not as they were. Without `before`, for all that are special."""
    check_separable(after)
    if after.master is None:
        if len(after.entries) > 1 or after.entries[0].keys() & {"RRULE", "RDATE"}:
            raise NotEditable(_BY_ITSELF if invited else _SINGLE_DATES)
        return []
    gaps, old_gaps = _gaps(after), _gaps(before) if before else {}
    special = {**_exceptions(before), **_exceptions(after)}
    if not before and len(gaps) + len(special) > _MOST_SPECIAL:
        raise NotEditable("This series has too many changed or cancelled dates. Use Outlook.")
    planned = _planned(after, [*gaps.values(), *old_gaps.values(), *special.values()])
    if any(name in planned and name not in gaps for name in old_gaps):
        raise NotEditable(
            "Exchange cannot bring back an occurrence that was cancelled or declined."
        )
    if not _exceptions(after).keys() - gaps.keys() <= planned.keys():
        raise NotEditable("Exchange cannot add a date to a series that its rule does not give.")
    removed = [Remove(it) for name, it in gaps.items() if name in planned and name not in old_gaps]
    puts = []
    for which in (it for name, it in special.items() if name in planned and name not in gaps):
        fields = Fields.of(after, Selection(after, which).entry, invited=invited)
        if not before or fields != Fields.of(
            before, Selection(before, which).entry, invited=invited
        ):
            puts.append(Put(which, fields))
    _check_order(after, [it for name, it in planned.items() if name not in gaps], puts)
    return [*removed, *sorted(puts, key=lambda put: _turn(after, put))]


def _gaps(series: Series) -> dict[str, date]:
    cancelled = (series.original_start(it) for it in series.exceptions if is_cancelled(it))
    return gaps_of(series) | {original_of(each): each for each in cancelled}


def _exceptions(series: Series | None) -> dict[str, date]:
    originals = [series.original_start(it) for it in series.exceptions] if series else []
    return {original_of(each): each for each in originals}


def _planned(series: Series, through: Sequence[date]) -> dict[str, date]:
    """The rule's dates up to the last of these, and one more."""
    master, clock = series.entries[0], series.clock
    if not through or not (rules := rules_of(master)):
        return {}
    start, last = clock.wall(series.span(master)[0]), max(map(clock.wall, through))
    walls: list[datetime] = []
    dates = rule_dates.dates(rules[0], start, Clock(UTC) if clock.all_day else clock)
    try:
        walls.extend(takewhile(lambda _: not walls or walls[-1] <= last, dates))
    except ValueError as error:  # there are too many
        raise NotEditable(str(error)) from None
    starts = (series.as_start(clock.at(wall)) for wall in walls)
    return {original_of(each): each for each in starts}


def _start_of(series: Series, which: date) -> datetime:
    return series.clock.wall(series.span(Selection(series, which).entry)[0])


def _check_order(series: Series, originals: Sequence[date], puts: Sequence[Put]) -> None:
    """Exchange would refuse with ErrorOccurrenceCrossingBoundary."""
    moved = {original_of(put.which) for put in puts}
    for pair in pairwise(originals) if moved else ():
        if moved.isdisjoint(map(original_of, pair)):
            continue
        earlier, later = (_start_of(series, each).date() for each in pair)
        if later <= earlier:
            day = later if original_of(pair[0]) in moved else earlier
            raise NotEditable(
                "Exchange cannot move an occurrence to or past the day of its neighbour in the "
                f"series, which is {describe_day(day)}. Cancel it, and add a single event instead."
            )


def _turn(series: Series, put: Put) -> tuple[bool, int]:
    """An occurrence makes way before its neighbour moves towards it."""
    assert put.which
    original = series.clock.wall(put.which)
    is_later, place = _start_of(series, put.which) > original, original.toordinal()
    return is_later, -place if is_later else place


def _declining(calls: Sequence[Call], *, sends: bool) -> list[Call]:
    """A guest's removal alone would leave it to Exchange whether the organizer is told."""
    made: list[Call] = []
    for call in calls:
        made += [Respond(call.which, "DECLINED", sends)] if isinstance(call, Remove) else []
        made.append(call)
    return made


def _responses(
    before: Series, after: Series, messages: Sequence[Message], *, sends: bool
) -> Iterator[Respond]:
    """An answer to a series is one to all of it. Nothing can take an answer back."""

    def which(entry: Event) -> date | None:
        return after.original_start(entry) if after.master and "RECURRENCE-ID" in entry else None

    staying = {original_of(which(entry)): entry for entry in after.entries}
    answered = {original_of(which(it)) for message in messages for it in message.entries}
    for name, entry in staying.items():
        answer = answer_in(after, entry)
        earlier = answer_in(before, Selection(before, which(entry)).entry)
        if name in answered and not (name and "" in answered):
            yield Respond(which(entry), answer, sends)
        elif "" not in answered and not is_cancelled(entry) and answer != earlier:
            raise NotEditable(_BY_ITSELF)


def _check_mailers(series: Series, messages: Sequence[Message]) -> None:
    """Exchange has no off switch, so none of its guests may be down for a mail of ours."""
    theirs = {address_of(it) for entry in series.entries for it in left_to_exchange(series, entry)}
    about_it = (it for it in messages if it.method in ("REQUEST", "CANCEL"))
    if any(
        to in theirs and by != "server" for it in about_it for to, by in scheduling.recipients(it)
    ):
        raise NotEditable("Exchange mails these guests by itself, so they would be told twice.")


def _only_ends_otherwise(old: Fields, new: Fields) -> bool:
    before, after = (it.properties.get("recurrence") or {} for it in (old, new))
    return "start" not in new.changed_since(old) and before.get("pattern") == after.get("pattern")


def _check_retiming(series: Series, single: Sequence[Call], *, is_reset: bool) -> None:
    """`single` are the calls that put back what Exchange forgets if the series `is_reset`."""
    guests, *others = ({*map(address_of, left_to_exchange(series, it))} for it in series.entries)
    if any(each - guests for each in others):
        raise NotEditable(
            "Some people are invited to single occurrences of this series only, and it is not "
            "known what Exchange would mail them. Make the change in Outlook."
        )
    if is_reset and any(ATTACHMENTS in record_of(it, RETOLD).split() for it in series.exceptions):
        raise NotEditable("Exchange would drop the attachments of single occurrences. Use Outlook.")
    if is_reset and guests and len(single) > _MOST_MAILED_AGAIN:
        raise NotEditable(
            f"Exchange would mail every guest again about each of the {len(single)} changed or "
            "cancelled occurrences. Change the series from one occurrence on instead."
        )


def _check_link(before: Series, after: Series) -> None:
    if not {link_of(entry) for entry in after.entries} <= set(map(link_of, before.entries)):
        raise NotEditable(
            "This is an online meeting of Exchange, which keeps its link. Change that in Outlook."
        )
