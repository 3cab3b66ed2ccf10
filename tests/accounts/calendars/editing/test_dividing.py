"""A series that is divided has the same occurrences as before, for the owner and for the guests."""

from dataclasses import replace
from datetime import timedelta

import pytest

from assistant.accounts.calendars.changes import Cancel, Create
from assistant.accounts.calendars.drafts import Snapshot
from assistant.accounts.calendars.editing.applying import edit_for
from assistant.accounts.calendars.editing.writing import calendar_of
from tests.support.edited_file import AUTHOR, File
from tests.support.meetings import MINE, WEEKLY, berlin, entry, ics
from tests.support.rig import refused


def exception(day, to, *lines, guests=MINE):
    times = {"start": f"2027{to}T1500", "end": f"2027{to}T1600"}
    return entry(berlin("RECURRENCE-ID", f"2027{day}T1000"), *guests, *lines, **times)


def series(*lines):
    return entry(*lines, *MINE, **({"start": None} if lines[0].startswith("DTSTART") else {}))


SERIES = {
    "count": [series("RRULE:FREQ=WEEKLY;BYDAY=TU,FR;COUNT=5")],
    "until a day": [series("RRULE:FREQ=DAILY;UNTIL=20270115")],
    "until a moment": [series("RRULE:FREQ=MONTHLY;UNTIL=20270412T080000Z")],
    "no end": [series("RRULE:FREQ=MONTHLY;INTERVAL=3;BYDAY=2TU")],
    "every other week": [series("RRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=SU,TU;WKST=SU;COUNT=5")],
    "gaps": [series("RRULE:FREQ=WEEKLY;COUNT=6", "EXDATE:20270119T090000Z,20270209T090000Z")],
    "listed dates": [series("RDATE:20270120T120000Z", "RDATE;VALUE=PERIOD:20270501T120000Z/PT3H")],
    "rule and dates": [series(WEEKLY, "RDATE:20270110T120000Z,20270121T120000Z,20270501T120000Z")],
    "start off its rule": [series("RRULE:FREQ=WEEKLY;BYDAY=TH;UNTIL=20270129T000000Z")],
    "exceptions": [series(WEEKLY), exception("0119", "0120"), exception("0202", "0203")],
    "all day": [series("DTSTART;VALUE=DATE:20270112", WEEKLY, "EXDATE:20270125T230000Z")],
    "all day until": [series("DTSTART;VALUE=DATE:20270112", "RRULE:FREQ=DAILY;UNTIL=20270114")],
    "floating": [series("DTSTART:20270316T100000", "DURATION:PT1H", WEEKLY)],
    "UTC": [series("DTSTART:20270316T090000Z", WEEKLY)],
    "west": [series("DTSTART;TZID=America/Los_Angeles:20270302T180000", "DURATION:P1D", WEEKLY)],
}


def following(file, number):
    return replace(file.target(number, whole=False), and_following=True)


def continued(file, target, **fields):
    """The new series, as it is stored."""
    details = replace(Snapshot.of(file.version, target, AUTHOR).details, **fields)
    new = edit_for(Create(AUTHOR, "", details, continues=target), "new", file.version).after
    return File(calendar_of(new.entries, new.calendar).to_ical(), "new", file.until)


@pytest.mark.parametrize("name", SERIES)
def test_the_two_parts_have_each_occurrence_once_wherever_it_is_divided(name):
    file = File(ics(*SERIES[name]))
    times = file.times()
    assert len(times) > 2
    for number in range(1, len(times)):
        target = following(file, number)
        ended = file.after(Cancel(AUTHOR, target))
        [(method, _, letter)] = ended.messages
        assert (ended.times(), method, File(letter).times()) == (
            times[:number],
            "REQUEST",
            ended.times(),
        )
        assert continued(file, target, title="New").times() == times[number:]
        last = Snapshot.of(file.version, target, AUTHOR).last_kept
        assert f"{last:%m-%d}" == times[number - 1][:5]


@pytest.mark.parametrize(
    "parts",
    [
        [series(WEEKLY)],
        [series(WEEKLY, berlin("EXDATE", "20270112T1000"))],
        [series(WEEKLY), exception("0112", "0112", "STATUS:CANCELLED")],
    ],
)
def test_from_the_first_occurrence_that_is_left_it_is_the_whole_series(parts):
    file = File(ics(*parts))
    assert Snapshot.of(file.version, following(file, 0), AUTHOR).scope == "series"
    ended = file.after(Cancel(AUTHOR, following(file, 0)))
    assert (ended.content, [method for method, *_ in ended.messages]) == (None, ["CANCEL"])


def test_a_guest_of_one_occurrence_hears_of_the_end_only_if_it_takes_theirs():
    def visit(day, name):
        return exception(day, day, guests=(*MINE, f"ATTENDEE:mailto:{name}@example.com"))

    file = File(ics(series(WEEKLY), visit("0119", "early"), visit("0202", "late")))
    told = file.after(Cancel(AUTHOR, following(file, 2))).messages
    assert [(method, to) for method, to, _ in told] == [
        ("REQUEST", ["bob@example.com", "cy@example.com"]),
        ("CANCEL", ["late@example.com"]),
    ]
    assert b"RECURRENCE-ID;TZID=Europe/Berlin:20270202T100000" in told[1][2]


def test_the_later_part_moves_with_its_gaps_and_its_end():
    rule = "RRULE:FREQ=WEEKLY;BYDAY=TU;UNTIL=20270209T090000Z"
    file = File(ics(series(rule, berlin("EXDATE", "20270202T1000"))))
    start = file.instances()[1].event.start + timedelta(days=2)
    new = continued(file, following(file, 1), start=start, end=start + timedelta(hours=2))
    assert new.times() == ["01-21 10:00-12:00", "01-28 10:00-12:00", "02-11 10:00-12:00"]


@pytest.mark.parametrize(
    "parts",
    [
        [series(WEEKLY, "RRULE:FREQ=MONTHLY;COUNT=2")],
        [series(WEEKLY, "EXRULE:FREQ=MONTHLY;BYMONTHDAY=26")],
        [exception("0119", "0119"), exception("0126", "0126")],
    ],
)
def test_a_series_that_cannot_be_divided_safely_is_refused(parts):
    file = File(ics(*parts))
    with refused("not_editable"):
        file.after(Cancel(AUTHOR, following(file, 1)))
