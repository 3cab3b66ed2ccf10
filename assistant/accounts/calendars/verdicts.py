"""What a scheduling message would do to the calendar, and whether it may. It asks no account."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from functools import lru_cache
from itertools import starmap
from typing import Literal

from assistant.accounts.calendars import Event, NotEditable
from assistant.accounts.calendars.changes import Author, Details
from assistant.accounts.calendars.editing import incoming, receiving, writing
from assistant.accounts.calendars.editing.cancellation import cancelled
from assistant.accounts.calendars.editing.comparing import RELAYS, Age, Comparison, head_of
from assistant.accounts.calendars.editing.differences import (
    asks_no_new_time,
    other_dates,
    takes_place,
    unshowable,
)
from assistant.accounts.calendars.editing.incoming import answer_of, is_range, party_in
from assistant.accounts.calendars.editing.records import ADDED
from assistant.accounts.calendars.editing.series import Selection, Series, is_cancelled
from assistant.accounts.calendars.ical.blocks import outline
from assistant.accounts.calendars.ical.entries import first
from assistant.accounts.calendars.ical.occurrences import Occurrences
from assistant.accounts.calendars.mailed import KEPT, KINDS, ODD, ODD_CAUSE, Kind
from assistant.accounts.connecting import Unreadable
from assistant.owner import Owner

Standing = Literal[
    "open",  # it waits for a decision
    "applied",  # the calendar shows it already
    "answered",  # the owner has answered by mail, and the calendar does not show it
    "removed",  # it was in the calendar, and has been taken out
    "older",  # than the calendar's version, or than another mail
    "stranger",  # it is not from whom it would have to be
    "own",  # the owner has sent it
    "unrelated",  # it is about no event of the calendar
    "unsupported",
    "unreadable",
]

_ANSWERS = ("ACCEPTED", "DECLINED", "TENTATIVE", "DELEGATED", "NEEDS-ACTION")
_NOT_THERE = "the event is not in your calendar"


@dataclass(frozen=True)
class OtherDate:
    """One occurrence that a message changes. None means that it does not take place."""

    before: Details | None
    after: Details | None


@dataclass(frozen=True)
class Verdict:
    kind: Kind
    standing: Standing
    cause: str = ""  # of a standing that needs one, as a clause
    details: Details | None = None  # the event as the message would leave it, or as it names it
    before: Details | None = None  # as the calendar holds it
    scope: Literal["event", "occurrence", "series"] = "event"
    originals: tuple[date, ...] = ()  # of the occurrences that it names; of a series, the first
    who: str = ""  # the organizer, or the guest who answers
    answer: str = ""  # that guest's PARTSTAT; for a request, the owner's in the calendar
    comment: str = ""
    invited: bool = True  # it names the owner as a guest, or cancels the event for everyone
    relayed: bool = False  # a calendar service has mailed it in that person's name
    moves: bool = False  # it asks for a time that the calendar does not have
    onwards: bool = False  # it is about the occurrence that it names, and all later ones
    other_dates: tuple[OtherDate, ...] = ()  # what it changes beyond `details`
    entries: str = field(default="", repr=False)  # those that it is about, as a calendar
    former: str = field(default="", repr=False)  # the stored series, if it may lose occurrences

    def occurrences(self, owner: Owner, start: datetime, end: datetime) -> Sequence[Event]:
        return _occurrences(self.entries, owner, start, end)

    def former_occurrences(self, owner: Owner, start: datetime, end: datetime) -> Sequence[Event]:
        return _occurrences(self.former, owner, start, end)


class _Barred(Exception):
    def __init__(self, standing: Standing, cause: str = "") -> None:
        self.standing, self.cause = standing, cause


@lru_cache(maxsize=KEPT)
def judge(text: str, version: str, sender: str, author: Author) -> Verdict:
    """`text` is that of a `Mailed`. `version` is the calendar's, or empty if it has none."""
    verdict = Verdict("other", "open")
    try:
        verdict = _as_it_reads(Comparison.of(text, "", sender, author))
        case = Comparison.of(text, version, sender, author)
        match case.message.method:
            case "REQUEST" | "PUBLISH":
                return _request(case, verdict)
            case "CANCEL":
                return _cancellation(case, verdict)
            case "REPLY" | "COUNTER":
                return _from_guest(case, verdict)
        if sender.lower() in author.own:
            raise _Barred("own")
        raise _Barred("unsupported", f"It is of the type {case.message.method[:20]}.")
    except _Barred as barred:
        return replace(verdict, standing=barred.standing, cause=barred.cause)
    except NotEditable as refusal:
        return replace(verdict, standing="unsupported", cause=str(refusal))
    except Unreadable as error:
        return replace(verdict, standing="unreadable", cause=str(error))
    except ODD:
        return Verdict(verdict.kind, "unreadable", ODD_CAUSE)


def taken_in(text: str, version: str, sender: str, author: Author) -> str:
    """The version that a request makes of the event, before the owner has answered it."""
    edit = receiving.take_request(Comparison.of(text, version, sender, author))
    return _as_text(edit.after) if edit.touched else version


def _as_it_reads(case: Comparison) -> Verdict:
    """All that can be shown of a message, whatever comes of it."""
    message, entry = case.message, case.entries[0]
    series, by_guest = message.series, message.method in ("REPLY", "COUNTER")
    party = party_in(entry, case.guest) if by_guest else None
    # Google gives a guest's note as a parameter.
    note = first(entry, "COMMENT") or (party and party.params.get("X-RESPONSE-COMMENT"))
    for_all = message.method == "CANCEL" and (is_cancelled(entry) or not message.attendees)
    return Verdict(
        KINDS.get(message.method, "other"),
        "open",
        details=series.details(entry) if "DTSTART" in entry else None,
        scope="occurrence" if "RECURRENCE-ID" in entry else "series" if series.repeats else "event",
        who=case.guest if by_guest else message.organizer,
        answer=answer_of(party) if party and message.method == "REPLY" else "",
        comment=incoming.text_of(note),
        invited=for_all or bool(message.attendees & series.author.own),
        relayed=case.sender in RELAYS,
        onwards=is_range(entry) and not by_guest,
    )


def _request(case: Comparison, verdict: Verdict) -> Verdict:
    series, published = case.message.series, case.message.method == "PUBLISH"
    ages = [case.age_of_request(entry) for entry in case.entries]
    age = "older" if series.master and ages[0] == "older" else _of_all(ages)
    if not published:
        _check_organizer(case)
    elif case.stored and age != "applied":
        _check_source(case)
    if fault := unshowable(series):
        raise Unreadable(fault)
    after = receiving.take_request(case).after if age == "open" else case.stored
    if after is None or age == "older":
        raise _Barred("older", "your calendar has a later version")
    parts, old = receiving.asked_about(case, after), case.counterpart(case.subjects[0])
    verdict = _about(verdict, parts, age)
    if own := after.owner_in(head_of(parts[0])):
        verdict = replace(verdict, answer=answer_of(own[0]))
    if age == "applied":
        return verdict
    if old is None or not takes_place(old) or (series.master and not old.series.master):
        return replace(verdict, moves=True)
    is_wider = verdict.scope == "series" or verdict.onwards
    return replace(
        verdict,
        kind="update",
        before=old.details,
        moves=not asks_no_new_time(old.series, head_of(old), after, head_of(parts[0])),
        other_dates=tuple(starmap(OtherDate, other_dates(old.series, after, besides=parts[0]))),
        former=_as_text(old.series) if is_wider else "",
    )


def _cancellation(case: Comparison, verdict: Verdict) -> Verdict:
    if case.message.organizer:
        _check_organizer(case)
    if case.stored is None:
        raise _Barred("unrelated", _NOT_THERE)
    _check_source(case)
    parts = _counterparts(case)
    # An address such as a list's may stand for the owner, unless they were invited by their own.
    if not verdict.invited and ADDED not in head_of(parts[0]):
        raise _Barred("unrelated", "it takes only other guests off the event")
    verdict = _compared(verdict, parts, [case.age_of_cancellation(it) for it in case.entries])
    if verdict.onwards and verdict.standing == "open":
        cancelled(case)  # refuses a series that cannot be cut short
        return replace(verdict, former=_as_text(case.stored))
    return verdict


def _from_guest(case: Comparison, verdict: Verdict) -> Verdict:
    own, guest, organizer = case.message.series.author.own, case.guest, case.message.organizer
    if case.sender in own and guest in own:
        raise _Barred("own")
    if guest not in case.message.attendees or not case.is_from(guest):
        named = guest if guest in case.message.attendees else "a guest that it names"
        raise _Barred("stranger", f"it comes from {case.sender or 'nobody'}, not from {named}")
    if case.stored is None:
        raise _Barred("unrelated", _NOT_THERE)
    if not case.stored.is_own or (organizer and organizer not in own):
        raise _Barred("unrelated", "you are not the organizer of the event")
    parts = _counterparts(case)
    if not all(party_in(head_of(part), guest) for part in parts):
        raise _Barred("stranger", f"{guest} is not a guest of the event")
    if not all(map(takes_place, parts)):
        raise _Barred("unrelated", "the event no longer takes place at that time")
    if verdict.kind == "reply" and verdict.answer not in _ANSWERS:
        raise Unreadable("its PARTSTAT is not valid")
    ages = [case.age_of_answer(entry) for entry in case.entries]
    if verdict.kind == "reply":
        return _compared(verdict, parts, ages)
    compared = _compared(verdict, parts[:1], ages[:1])
    if compared.standing != "open":
        return replace(compared, details=verdict.details)
    if fault := unshowable(case.message.series):
        raise Unreadable(fault)
    assert verdict.details
    assert compared.details
    if isinstance(verdict.details.start, datetime) != isinstance(compared.details.start, datetime):
        raise NotEditable("It switches between all-day and timed. Change the event yourself.")
    # Only its time is taken, whatever else it proposes.
    moved = replace(compared.details, start=verdict.details.start, end=verdict.details.end)
    entries = _as_text(replace(case.message.series, entries=case.entries[:1]))
    return replace(compared, details=moved, moves=True, entries=entries)


def _check_organizer(case: Comparison) -> None:
    organizer, own = case.message.organizer, case.message.series.author.own
    if organizer in own and case.sender in own:
        raise _Barred("own")
    if organizer in own or not case.is_from(organizer):
        sender = case.sender or "nobody"
        raise _Barred("stranger", f"it comes from {sender}, not from {organizer}")
    if case.stored and case.source != organizer:
        raise _Barred("stranger", f"the event in your calendar is not organized by {organizer}")


def _check_source(case: Comparison) -> None:
    """A service may write for anyone, so its message must at least name the right organizer."""
    assert case.stored
    is_named = case.sender not in RELAYS or case.source in (case.message.organizer, case.sender)
    is_owners = bool(case.stored.organizer) and case.stored.is_own
    if is_owners or not (case.is_from(case.source) and is_named):
        sender = case.sender or "nobody"
        raise _Barred("stranger", f"the event in your calendar is not organized by {sender}")


def _counterparts(case: Comparison) -> list[Selection]:
    parts = [part for entry in case.entries if (part := case.counterpart(entry))]
    if len(parts) < len(case.entries):
        raise _Barred("unrelated", "that occurrence is not in your calendar")
    return parts


def _compared(verdict: Verdict, parts: Sequence[Selection], ages: Sequence[Age]) -> Verdict:
    if (age := _of_all(ages)) == "older":
        verdict = replace(verdict, cause="your calendar has a later version")
    return replace(_about(verdict, parts, age), before=parts[0].details)


def _about(verdict: Verdict, parts: Sequence[Selection], standing: Standing) -> Verdict:
    series, head = parts[0].series, parts[0]
    entries = [entry for part in parts for entry in part.entries]
    return replace(
        verdict,
        standing=standing,
        details=head.details,
        scope="occurrence" if head.one else "series" if series.repeats else "event",
        originals=tuple(_plain(part.named) for part in parts if part.named),
        entries=_as_text(replace(series, entries=entries)) if standing == "open" else "",
    )


def _of_all(ages: Sequence[Age]) -> Age:
    return "open" if "open" in ages else "older" if "older" in ages else "applied"


def _plain(original: date) -> date:
    """A zone that a file defines belongs to one thread."""
    if isinstance(original, datetime) and original.tzinfo:
        return original.astimezone(UTC)
    return original


def _as_text(series: Series) -> str:
    return writing.as_lines(series).to_ical().decode()


@lru_cache(maxsize=KEPT)
def _occurrences(entries: str, owner: Owner, start: datetime, end: datetime) -> tuple[Event, ...]:
    found = Occurrences(outline(entries.encode())[0], owner).between(start, end) if entries else ()
    return tuple(each.event for each in found)
