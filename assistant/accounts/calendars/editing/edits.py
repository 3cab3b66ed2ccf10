"""What each change makes of a series, and which messages it calls for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from icalendar import Calendar, Event, vInt, vRecur, vText

from assistant.accounts.calendars import changes, scheduling
from assistant.accounts.calendars.changes import Author, Details, Status
from assistant.accounts.calendars.editing import itip, moving, records
from assistant.accounts.calendars.editing.alarms import set_reminders
from assistant.accounts.calendars.editing.notation import Notation
from assistant.accounts.calendars.editing.series import (
    Selection,
    Series,
    address_of,
    attendees_of,
    check_separable,
    clone,
    is_cancelled,
    sequence_of,
    set_attendees,
)
from assistant.accounts.calendars.editing.texts import set_texts
from assistant.accounts.calendars.ical.entries import HOLD, party_at

# What an exception shares with its series, unless it was given its own.
_INHERITED = ("title", "location", "description", "link", "reminders")


@dataclass(frozen=True, eq=False)
class Edit:
    after: Series
    touched: Sequence[Event]  # among its entries
    messages: Sequence[itip.Message]
    dropped: Sequence[Event] = ()  # the exceptions for which a new rule has no date


def create(change: changes.Create, uid: str) -> Edit:
    author, details = change.author, change.details
    entry = Event(UID=vText(uid))
    clock = Notation.of(details, author)
    if not (details.rule or details.zone):  # a series needs its zone when the clocks change
        clock = replace(clock, tzid="")
    entry["DTSTART"], entry["DTEND"] = clock.write(details.start), clock.write(details.end)
    set_texts(entry, Details("", details.start, details.end), details)
    set_reminders(entry, clock.moment(details.start), details.reminders)
    if details.rule:
        entry.add("RRULE", vRecur.from_ical(details.rule))
    if change.hold:
        entry.add("STATUS", "TENTATIVE")
        entry.add(HOLD, change.hold)
    if details.attendees:
        entry.add("ORGANIZER", party_at(author.address))
    for address in details.attendees:
        _invite(entry, address, author)
    entry["SEQUENCE"] = _first_sequence(entry, author)
    series = Series(Calendar(), [entry], author)
    return Edit(series, [entry], itip.requests(series, [entry]))


def update(selection: Selection, wanted: Details) -> Edit:
    """An exception keeps what was special to it, unless it is the occurrence that was named."""
    series, before, sequence = selection.series, selection.details, _next_sequence(selection)
    entries, named = [], None
    for old in selection.entries:
        entries.append(entry := clone(old))
        if selection.one or old is selection.exception:
            named = entry
        _set_inherited(series, entry, before, wanted, insist=entry is named or old is series.master)
    if wanted.same_for_guests(before):
        return Edit(selection.replaced_by(entries), entries, [])
    for entry in entries:
        _set_guests(entry, before, wanted, series.author)
        entry["SEQUENCE"] = vInt(sequence)
    originals = list(zip(selection.entries, map(id, entries), strict=True))
    remaining = entries
    if not before.same_time(wanted) or (wanted.zone, wanted.rule) != (before.zone, before.rule):
        check_separable(series)
        remaining = moving.retime(selection, entries, wanted, named)
    after, clones = selection.replaced_by(remaining), set(map(id, remaining))
    staying = _guests_of(series, remaining)
    if staying and series.organizer is None:
        after = replace(after, entries=[e if id(e) in clones else clone(e) for e in after.entries])
        for entry in after.entries:
            entry.add("ORGANIZER", party_at(series.author.address))
    kept = [old for old, twin in originals if twin in clones]
    dropped = [old for old, twin in originals if twin not in clones and not is_cancelled(old)]
    # Whoever is, or was, invited to the whole series learns of a dropped exception from that.
    informed = _guests_of(series, [kept[0], remaining[0]])
    messages = [
        *itip.requests(after, remaining),
        *itip.cancellations(series, kept, sequence, staying),
        *itip.cancellations(series, dropped, sequence, informed),
    ]
    return Edit(after, remaining, messages, dropped)


def continued(later: Selection, wanted: Details, uid: str) -> Edit:
    """The later part of a series as an event of its own, which nobody has answered yet."""
    edit = update(later, wanted)
    series = edit.after
    for entry in series.entries:
        entry["UID"], entry["SEQUENCE"] = vText(uid), _first_sequence(entry, series.author)
        entry.pop("CREATED", None)
        moving.ask_again(series, entry)
        for guest in series.guests(entry):
            guest.params.pop("SCHEDULE-STATUS", None)
            agent = str(guest.params.get("SCHEDULE-AGENT", "SERVER")).upper()
            if agent == "SERVER" and not scheduling.server_invites(entry, series.author):
                guest.params["SCHEDULE-AGENT"] = "CLIENT"
    return replace(edit, messages=itip.requests(series, series.entries))


def end_series(earlier: Series, later: Selection) -> Edit:
    """The guests get the shorter series, since few programs know a cancellation of a range."""
    sequence = max(map(sequence_of, (*earlier.entries, *later.series.entries))) + 1
    head = clone(earlier.entries[0])
    head["SEQUENCE"] = vInt(sequence)
    after = replace(earlier, entries=[head, *earlier.entries[1:]])
    ends_from = later.details.start
    shorter = [
        replace(message, ends_from=ends_from)
        for message in itip.requests(after, after.entries)
        if "RECURRENCE-ID" not in message.entries[0]
    ]
    gone = [entry for entry in later.series.exceptions if not is_cancelled(entry)]
    visitors = itip.cancellations(later.series, gone, sequence, _guests_of(after, [head]))
    return Edit(after, [head], [*shorter, *visitors])


def invite_some(selection: Selection, change: changes.Invite) -> Edit:
    """SEQUENCE stays, or the answers of those who are not told would count as out of date."""
    before, entries = selection.details, [clone(entry) for entry in selection.entries]
    for entry in entries:
        _set_guests(entry, before, replace(before, attendees=change.attendees), change.author)
    after = selection.replaced_by(entries)
    messages = [
        replace(message, to=to)
        for message in itip.requests(after, entries)
        if (to := tuple(guest for guest in message.to if address_of(guest) in change.invited))
    ]
    if former := [party_at(each, {"SCHEDULE-AGENT": "CLIENT"}) for each in change.uninvited]:
        theirs = [clone(entry) for entry in entries]
        for entry in theirs:
            set_attendees(entry, former)
        messages += itip.cancellations(after, theirs, sequence_of(entries[0]), staying=set())
    return Edit(after, entries, messages)


def cancel(selection: Selection) -> Edit:
    series, sequence = selection.series, _next_sequence(selection)
    messages: Sequence[itip.Message]
    if series.is_own:
        messages = itip.cancellations(series, selection.entries, sequence)
    else:
        messages = answer(selection, "DECLINED").messages
    after = selection.replaced_by([])
    if selection.one and series.master:
        master = clone(series.master)
        series.exclude(master, selection.one)
        if series.is_own:
            records.raise_unmailed(master, sequence)
        after = replace(after, entries=[master, *after.exceptions])
    return Edit(after, after.entries[:1], messages)


def answer(selection: Selection, status: Status) -> Edit:
    entries = [clone(entry) for entry in selection.entries]
    for entry in entries:
        for party in selection.series.owner_in(entry):
            party.params["PARTSTAT"] = status
            party.params.pop("RSVP", None)
    after = selection.replaced_by(entries)
    return Edit(after, entries, itip.replies(after, entries))


def _first_sequence(entry: Event, author: Author) -> vInt:
    """Cyrus mails 0 as 1, and the first change would then be no newer than the invitation."""
    return vInt(1 if "ATTENDEE" in entry and scheduling.server_invites(entry, author) else 0)


def _next_sequence(selection: Selection) -> int:
    return max(map(sequence_of, selection.series.entries)) + 1


def _guests_of(series: Series, entries: Sequence[Event]) -> set[str]:
    return {address_of(guest) for entry in entries for guest in series.guests(entry)}


def _set_inherited(
    series: Series, entry: Event, before: Details, wanted: Details, *, insist: bool
) -> None:
    changed = [name for name in _INHERITED if getattr(wanted, name) != getattr(before, name)]
    if not changed:
        return
    own = series.details(entry)
    taken = {
        name: getattr(wanted, name)
        for name in changed
        if insist or getattr(own, name) == getattr(before, name)
    }
    set_texts(entry, own, replace(own.with_link(taken.get("link", own.link)), **taken))
    if "reminders" in taken:
        set_reminders(entry, series.clock.moment(own.start), wanted.reminders)


def _set_guests(entry: Event, before: Details, wanted: Details, author: Author) -> None:
    removed = set(before.attendees) - {address.lower() for address in wanted.attendees}
    set_attendees(entry, (each for each in attendees_of(entry) if address_of(each) not in removed))
    for address in wanted.attendees:
        if address.lower() not in before.attendees:
            _invite(entry, address, author)


def _invite(entry: Event, address: str, author: Author) -> None:
    if address.lower() in map(address_of, attendees_of(entry)):
        return
    params = {"ROLE": "REQ-PARTICIPANT", "PARTSTAT": "NEEDS-ACTION", "RSVP": "TRUE"}
    if not scheduling.server_invites(entry, author):
        # A folder may be synced to a server that would invite them a second time.
        params["SCHEDULE-AGENT"] = "CLIENT"
    entry.add("ATTENDEE", party_at(address, params))
