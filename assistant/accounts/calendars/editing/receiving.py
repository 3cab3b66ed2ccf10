"""What a scheduling message that came by mail (RFC 5546) makes of an event."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from icalendar import Event, vDuration, vText

from assistant.accounts.calendars import NotEditable
from assistant.accounts.calendars.changes import Receive, Status
from assistant.accounts.calendars.editing import edits, itip
from assistant.accounts.calendars.editing.alarms import move_alarms
from assistant.accounts.calendars.editing.cancellation import cancelled
from assistant.accounts.calendars.editing.comparing import Comparison, head_of, whole
from assistant.accounts.calendars.editing.differences import (
    SHORTEST,
    asks_no_new_time,
    gaps_of,
    occurs,
)
from assistant.accounts.calendars.editing.edits import Edit
from assistant.accounts.calendars.editing.incoming import PERSONAL, answer_of, party_in
from assistant.accounts.calendars.editing.records import (
    ADDED,
    COUNTERED,
    DIGEST,
    PUBLISHER,
    RECEIVED,
    REPLIED,
    THEIR_GAPS,
    digest_of,
    mailed_sequence,
    organizers_stamp,
    record_of,
    set_record,
    stamp_of,
)
from assistant.accounts.calendars.editing.series import (
    Selection,
    Series,
    clone,
    is_cancelled,
    sequence_of,
    set_attendees,
)
from assistant.accounts.calendars.ical.entries import each, party_at
from assistant.accounts.calendars.ids import original_of
from assistant.accounts.calendars.privacy import is_private_class


def receive(change: Receive, version: str) -> Edit:
    """Whether the message may be taken in has been judged before, when its card was made."""
    case = Comparison.of(change.message, version, change.sender, change.author)
    match case.message.method:
        case "REQUEST" | "PUBLISH":
            edit = take_request(case)
            return _answer(case, edit, change.status) if change.status else edit
        case "CANCEL":
            after = cancelled(case)
            keep_server_out(after.entries)
            return Edit(after, after.entries, [])
        case "REPLY":
            return _record_reply(case)
        case "COUNTER" if change.status == "DECLINED":  # taking one is an ordinary update
            return _decline_counter(case)
    raise NotEditable("This kind of message cannot be taken into the calendar.")


def take_request(case: Comparison) -> Edit:
    """Each entry that is newer replaces its counterpart. Nobody is mailed."""
    theirs, stored = case.message.series, case.stored
    newer = _newer(case)
    if stored and not newer:
        return Edit(stored, [], [])
    taken = [_own_copy(case, entry) for entry in newer]
    kept = [clone(entry) for entry in _surviving(case, newer)]
    entries = sorted([*taken, *kept], key=lambda entry: "RECURRENCE-ID" in entry)
    calendar = copy(theirs.calendar)
    if stored:
        known = {str(zone.get("TZID")) for zone in stored.calendar.timezones}
        new = [it for it in theirs.calendar.timezones if str(it.get("TZID")) not in known]
        calendar = copy(stored.calendar)
        calendar.subcomponents = [*stored.calendar.timezones, *new]
    after = Series(calendar, entries, theirs.author)
    keep_server_out(entries)
    return Edit(after, taken, [])


def _newer(case: Comparison) -> list[Event]:
    """Each occurrence counts its SEQUENCE by itself, so a new master brings its exceptions."""
    master = case.message.series.master
    if master is None or case.age_of_request(master) != "open":
        return [entry for entry in case.entries if case.age_of_request(entry) == "open"]
    parts = ((entry, case.counterpart(entry)) for entry in case.entries)
    return [
        entry
        for entry, part in parts
        if not (part and part.one and part.exception and case.age_of_request(entry) == "older")
    ]


def _surviving(case: Comparison, newer: Sequence[Event]) -> list[Event]:
    """The stored entries that stay. Exceptions lapse with the times that they were made to."""
    stored = case.stored
    if stored is None:
        return []
    replaced = {id(part.exception) for e in newer if (part := case.counterpart(e)) and part.one}
    exceptions = [entry for entry in stored.exceptions if id(entry) not in replaced]
    master = next((entry for entry in newer if "RECURRENCE-ID" not in entry), None)
    if master is None:
        return [*filter(None, [stored.master]), *exceptions]
    theirs = replace(case.message.series, entries=[master])
    named = {id(it.exception) for e in case.entries if (it := case.counterpart(e)) and it.one}
    if not theirs.repeats:
        return [entry for entry in exceptions if id(entry) in named]
    if stored.master is None:
        return exceptions
    if is_cancelled(stored.master):
        return []
    return [
        entry
        for entry in exceptions
        if id(entry) in named
        or _is_later(entry, master)
        or occurs(theirs, stored.original_start(entry))
    ]


def _is_later(exception: Event, master: Event) -> bool:
    """An occurrence that was changed twice may have a higher SEQUENCE than a later master."""
    known, stamp = organizers_stamp(exception), stamp_of(master)
    return sequence_of(exception) > sequence_of(master) and not "" < known < stamp


def _own_copy(case: Comparison, theirs: Event) -> Event:
    """The organizer's entry, with the owner's alarms. Only the owner says whether they come."""
    entry, series, part = clone(theirs), case.message.series, case.counterpart(theirs)
    old = part and head_of(part)
    answer = "NEEDS-ACTION"
    if part and old:
        entry.subcomponents = [clone(alarm) for alarm in old.subcomponents]
        was, starts = part.series.details(old).start, series.details(entry).start
        move_alarms(entry, part.series.clock.moment(starts) - part.series.clock.moment(was))
        for name in (*PERSONAL, "TRANSP"):
            if name in old:
                entry[name] = old[name]
        if is_private_class(str(old.get("CLASS", ""))):  # the owner may have made it so
            entry["CLASS"] = old["CLASS"]
        if not is_cancelled(old) and asks_no_new_time(part.series, old, series, entry):
            answer = next(map(answer_of, part.series.owner_in(old)), answer)
            if theirs is series.master and part.series.master:
                _keep_gaps(part.series, series, entry)
    if theirs is series.master and series.repeats:
        set_record(entry, THEIR_GAPS, " ".join(gaps_of(series)))
    length = series.span(entry)[1]
    if not (length and entry.keys() & {"DTEND", "DURATION"}):  # Cyrus insists on a later end
        entry.pop("DTEND", None)
        entry["DURATION"] = vDuration(length or SHORTEST)
    if case.message.method == "REQUEST" and not series.owner_in(entry):
        # They were invited through a list, or under an address that is not known as theirs.
        entry.add("ATTENDEE", party_at(series.author.address))
        entry[ADDED] = vText("TRUE")
    for party in series.owner_in(entry):
        party.params["PARTSTAT"] = answer
    if stamp := stamp_of(theirs):
        entry[RECEIVED] = vText(stamp)
    else:
        entry[DIGEST] = vText(digest_of(theirs))
    if case.message.method == "PUBLISH" and not (case.stored and case.stored.organizer):
        # With people in it, a server could invite them in the owner's name.
        entry.pop("ORGANIZER", None)
        entry.pop("ATTENDEE", None)
        set_record(entry, PUBLISHER, case.sender)
    elif "ORGANIZER" not in entry and series.organizer:
        entry["ORGANIZER"] = copy(series.organizer)
    return entry


def _keep_gaps(stored: Series, theirs: Series, master: Event) -> None:
    """An occurrence that the owner has removed does not come back with the organizer's series."""
    excluded = record_of(stored.entries[0], THEIR_GAPS).split()
    changed = (original_of(theirs.original_start(entry)) for entry in theirs.exceptions)
    organizers = {*excluded, *gaps_of(theirs), *changed}
    for name, original in gaps_of(stored).items():
        if name not in organizers:
            theirs.exclude(master, original)


def keep_server_out(entries: Sequence[Event]) -> None:
    """A server that schedules would answer too, or refuse a guest's change (RFC 6638, 3.2.2)."""
    for organizer in (it for entry in entries for it in each(entry.get("ORGANIZER"))):
        organizer.params["SCHEDULE-AGENT"] = "CLIENT"


def asked_about(case: Comparison, series: Series) -> list[Selection]:
    """The parts of a series that the owner's answer to the message is about."""
    if case.subjects[0] is case.message.series.master:
        return [whole(series)]
    return [Selection(series, series.original_start(entry)) for entry in case.subjects]


def _answer(case: Comparison, edit: Edit, status: Status) -> Edit:
    after, answered = edit.after, list[Event]()
    for part in asked_about(case, after):
        step = edits.answer(replace(part, series=after), status)
        after, answered = step.after, [*answered, *step.touched]
    return Edit(after, answered, itip.replies(after, answered))


def _record_reply(case: Comparison) -> Edit:
    """SEQUENCE stays, so that nobody is told, and the other guests' replies stay valid."""
    assert case.stored
    after, touched = case.stored, list[Event]()
    for reply in case.entries:
        part, said = case.counterpart(reply), party_in(reply, case.guest)
        if not (part and said and case.age_of_answer(reply) == "open"):
            continue
        part = replace(part, series=after)
        entries = [clone(entry) for entry in part.entries]
        parties = [party_in(entry, case.guest) for entry in entries]
        before = parties[0] and answer_of(parties[0])
        for entry, party in zip(entries, parties, strict=True):
            # An exception keeps an answer of its own, and one that was moved since needs one.
            is_current = mailed_sequence(entry) <= sequence_of(reply)
            if party and answer_of(party) == before and is_current:
                party.params.update({"PARTSTAT": answer_of(said), REPLIED: stamp_of(reply) or "0"})
                party.params.pop("RSVP", None)
                touched.append(entry)
        after = part.replaced_by(entries)
    return Edit(after, touched, [])


def _decline_counter(case: Comparison) -> Edit:
    """The event notes that it was declined, or the mail would stay open."""
    proposal = case.entries[0]
    part = case.counterpart(proposal)
    assert part
    entries = [clone(entry) for entry in part.entries]
    party = party_in(entries[0], case.guest)
    assert party
    party.params[COUNTERED] = stamp_of(proposal) or "0"
    # No server sends this message.
    guest, named = party_at(case.guest, {"SCHEDULE-AGENT": "CLIENT"}), clone(entries[0])
    set_attendees(named, [guest])
    after = part.replaced_by(entries)
    return Edit(after, entries[:1], [itip.Message("DECLINECOUNTER", (guest,), after, (named,))])
