from datetime import datetime, timedelta

import icalendar
import pytest

from assistant.accounts.calendars import NotEditable
from assistant.accounts.calendars.changes import Details, Update
from assistant.accounts.calendars.editing.series import select
from tests.support.edited_file import AUTHOR, File
from tests.support.meetings import MINE, WEEKLY, berlin, entry, ics
from tests.support.rig import refused

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
OWN_ZONE = (
    "BEGIN:VTIMEZONE\r\nTZID:Head office\r\nBEGIN:STANDARD\r\nDTSTART:16010101T000000\r\n"
    "TZOFFSETFROM:+0530\r\nTZOFFSETTO:+0530\r\nEND:STANDARD\r\nEND:VTIMEZONE"
)
STARTS = {
    "floating": ("DTSTART:20270316T100000", "DURATION:PT1H"),
    "UTC": ("DTSTART:20270316T090000Z", "DTEND:20270316T100000Z"),
    "Windows name": ("DTSTART;TZID=Tokyo Standard Time:20270316T100000", "DURATION:PT1H"),
    "own zone": ("DTSTART;TZID=Head office:20270316T100000", "DURATION:PT1H"),
    "unknown zone": ("DTSTART;TZID=Atlantis:20270316T100000", "DURATION:PT1H"),
    "TZID of UTC": ("DTSTART;TZID=UTC:20270316T100000", "DURATION:PT1H"),
    "no end": ("DTSTART:20270316T090000Z",),
    "all day": ("DTSTART;VALUE=DATE:20270316",),
}


def exception(*lines, day="19", start="1000", end="1100", **fields):
    times = {"start": f"202701{day}T{start}", "end": f"202701{day}T{end}"}
    return entry(berlin("RECURRENCE-ID", f"202701{day}T1000"), *lines, **times, **fields)


def spans(file, by=timedelta()):
    return [(it.event.start + by, it.event.end + by) for it in file.instances()]


@pytest.mark.parametrize("head", [(), ("X-WR-TIMEZONE:Europe/Berlin",)])
@pytest.mark.parametrize("notation", STARTS)
def test_every_notation_of_time_can_be_cancelled_moved_and_shifted(notation, head):
    file = File(ics(*head, OWN_ZONE, entry(*STARTS[notation], WEEKLY, *MINE, start=None)))
    first, _, third, fourth = spans(file)
    edited = file.cancel(1).change(1, title="Kept").change(0, whole=True, by=2 * DAY)
    assert spans(edited, -2 * DAY) == [first, third, fourth]
    assert [it.event.title for it in edited.instances()] == ["Review", "Kept", "Review"]
    assert spans(file.change(3, by=DAY)) == [*spans(file)[:3], spans(file, DAY)[3]]
    [(_, _, invitation)] = edited.messages
    assert spans(File(invitation)) == spans(edited)


@pytest.mark.parametrize(
    ("lines", "by"),
    [
        (["RRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,SU;COUNT=9"], DAY),
        (["RRULE:FREQ=WEEKLY;BYDAY=TU;UNTIL=20270209"], 15 * HOUR),
        (["RRULE:FREQ=DAILY;UNTIL=20270115T090000Z", "EXDATE;VALUE=DATE:20270113"], -11 * HOUR),
        (["RRULE:FREQ=MONTHLY;BYMONTHDAY=12;COUNT=5"], 3 * DAY),
        (["RRULE:FREQ=MONTHLY;BYDAY=2TU;COUNT=5"], HOUR),
        (["RDATE:20270120T120000Z,20270501T120000Z"], 7 * DAY),
        (["RDATE;VALUE=PERIOD:20270120T120000Z/PT3H"], HOUR),
    ],
)
def test_every_occurrence_of_a_series_moves_by_the_same_amount(lines, by):
    file = File(ics(entry(*lines)))
    assert spans(file.change(whole=True, by=by)) == spans(file, by)


@pytest.mark.parametrize(
    ("rule", "by"),
    [
        ("FREQ=MONTHLY", 19 * DAY),
        ("FREQ=MONTHLY;BYMONTHDAY=12", 25 * DAY),
        ("FREQ=MONTHLY;BYDAY=2TU", DAY),
        ("FREQ=DAILY;BYHOUR=10", HOUR),
    ],
)
def test_a_move_that_would_scatter_a_series_is_refused(rule, by):
    with refused("not_editable"):
        File(ics(entry(f"RRULE:{rule}"))).change(whole=True, by=by)


@pytest.mark.parametrize(("named", "second"), [(0, "16:00-17:00"), (1, "11:00-12:00")])
def test_an_occurrence_that_was_moved_alone_stays_unless_it_is_the_one_named(named, second):
    file = File(ics(entry(WEEKLY), exception(start="1600", end="1700")))
    moved = file.change(named, whole=True, by=HOUR)
    assert moved.times()[:2] == ["01-12 11:00-12:00", f"01-19 {second}"]


def test_a_new_title_reaches_the_exceptions_that_had_the_old_one():
    file = File(ics(entry(WEEKLY), exception("LOCATION:Roof"), exception(day="26", title="Party")))
    titles = [it.event.title for it in file.change(whole=True, title="Audit").instances()]
    assert titles == ["Audit", "Audit", "Party", "Audit"]


def test_a_new_description_drops_another_programs_copy_of_the_old_one():
    file = File(ics(entry("DESCRIPTION;LANGUAGE=en:Old", "X-ALT-DESC;FMTTYPE=text/html:Old")))
    content = file.change(description="New").content
    assert (b"DESCRIPTION;LANGUAGE=en:New" in content, b"Old" in content) == (True, False)


def test_each_guest_hears_only_of_the_occurrences_that_they_are_invited_to():
    visitor = "ATTENDEE:mailto:dee@example.com"
    file = File(ics(entry(WEEKLY, *MINE), exception(*MINE[:2], visitor)))
    told = file.change(whole=True, location="Roof").messages
    days = {to: [time[:5] for time in File(content).times()] for _, [to], content in told}
    assert days == {
        "bob@example.com": ["01-12", "01-19", "01-26", "02-02"],
        "cy@example.com": ["01-12", "01-26", "02-02"],
        "dee@example.com": ["01-19"],
    }
    *_, (_, to, content) = file.cancel(whole=True).messages
    [cancelled] = icalendar.Calendar.from_ical(content).events
    assert (to, cancelled["RECURRENCE-ID"].dt.day) == (["dee@example.com"], 19)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (ics(entry(), entry(start="20270301T1000", end="20270301T1100")), "the same UID"),
        (ics(entry(), "BEGIN:VEVENT", "UID:cut"), "cut off"),
        (ics(entry(WEEKLY), entry("RECURRENCE-ID:soon")), "RECURRENCE-ID is not valid"),
        (ics(entry(WEEKLY), exception()).replace(b"-ID;", b"-ID;RANGE=THISANDFUTURE;"), "onwards"),
    ],
    ids=["twins", "cut off", "bad exception", "range"],
)
def test_a_file_that_writing_could_harm_is_refused(content, reason):
    with pytest.raises(NotEditable, match=reason):
        File(content).change(title="New")


def test_an_edit_leaves_the_cached_series_as_it_was():
    file = File(ics(entry(WEEKLY, *MINE[1:]), exception(*MINE[1:], start="1600", end="1700")))
    series = select(file.version, file.target(0, whole=True), AUTHOR).series
    before = [each.to_ical() for each in series.entries]
    file.change(1, by=HOUR, title="Audit")
    file.change(whole=True, by=DAY, attendees=("dee@example.com",))
    file.cancel()
    file.cancel(whole=True)
    assert select(file.version, file.target(0, whole=True), AUTHOR).series.entries is series.entries
    assert [each.to_ical() for each in series.entries] == before


def test_the_two_times_of_a_repeated_hour_are_different_changes():
    file = File(ics(entry()))
    first = datetime(2027, 10, 31, 2, 15, tzinfo=AUTHOR.zone)
    for start in (first, first.replace(fold=1)):
        details = Details("Review", start, first + 2 * HOUR)
        [moved] = file.after(Update(AUTHOR, file.target(0, whole=False), details)).instances()
        assert moved.event.start.timestamp() == start.timestamp()
