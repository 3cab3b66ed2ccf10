from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from assistant.accounts.calendars import Event
from assistant.accounts.calendars.folder import FolderCalendar
from assistant.accounts.calendars.free_time import gaps

BERLIN = ZoneInfo("Europe/Berlin")


def march(day, hour=0):
    return datetime(2027, 3, day, hour, tzinfo=BERLIN)


def ics(*events):
    body = "".join(f"BEGIN:VEVENT\nUID:u\n{lines}\nEND:VEVENT\n" for lines in events)
    return f"BEGIN:VCALENDAR\nVERSION:2.0\n{body}END:VCALENDAR\n"


@pytest.fixture
def calendar(tmp_path):
    return FolderCalendar(tmp_path, BERLIN)


def test_an_event_reads_back_as_written_and_is_created_once(calendar):
    title = "Q1; plan, \\ 评审 END:VEVENT"
    event = Event("act_1", title, march(2, 14), march(2, 15), "Room 4, left", ("bob@example.com",))
    for _ in range(2):
        calendar.create(event, "me@example.org", march(1))
    [found] = calendar.between(march(2), march(3)).events
    assert (found.title, found.location, found.attendees) == (
        title,
        event.location,
        event.attendees,
    )
    assert (found.start, found.end) == (event.start, event.end)
    assert calendar.between(march(2, 15), march(3)).events == ()


def test_a_series_keeps_its_hour_over_a_clock_change_and_follows_its_exceptions(calendar):
    (calendar.folder / "a.ics").write_text(
        ics(
            "DTSTART;TZID=Europe/Berlin:20270308T090000\nDURATION:PT1H\nRRULE:FREQ=WEEKLY\n"
            "EXDATE;TZID=Europe/Berlin:20270315T090000",
            "RECURRENCE-ID;TZID=Europe/Berlin:20270322T090000\nDTSTART:20270323T100000Z",
        )
    )
    events = calendar.between(march(1), march(31)).events
    assert [event.start for event in events] == [march(8, 9), march(23, 11), march(29, 9)]
    assert len({event.id for event in events}) == 3


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("DTSTART;VALUE=DATE:20270302", [(march(2), march(3), True, True)]),
        ("DTSTART;VALUE=DATE:20270301", []),
        ("DTSTART:20270302T003000\nSTATUS:CANCELLED", []),
        ("DTSTART:20270302T230000\nTRANSP:TRANSPARENT", [(march(2, 23),) * 2 + (False, False)]),
    ],
    ids=["all day", "the day before", "cancelled", "floating and free"],
)
def test_days_and_floating_times_are_the_owners(calendar, lines, expected):
    (calendar.folder / "a.ics").write_text(ics(lines))
    events = calendar.between(march(2), march(3)).events
    assert [(e.start, e.end, e.all_day, e.busy) for e in events] == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(calendar, encoding):
    text = ics("DTSTART:20270302T100000Z\nSUMMARY:Café").replace("\n", "\r\n")
    (calendar.folder / "A.ICS").write_bytes(text.encode(encoding))
    assert [event.title for event in calendar.between(march(2), march(3)).events] == ["Café"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "not a calendar",
        ics("DTSTART:20270302T100000Z")[:-30],
        ics("DTSTART:tomorrow"),
        ics("SUMMARY:No start"),
        ics("DTSTART:20000101T000000Z\nRRULE:FREQ=SECONDLY"),
    ],
    ids=["empty", "text", "cut off", "bad time", "no time", "endless"],
)
def test_a_bad_file_is_named_and_hides_no_other(calendar, text):
    (calendar.folder / "bad.ics").write_text(text)
    (calendar.folder / "good.ics").write_text(ics("DTSTART:20270302T100000Z"))
    listing = calendar.between(march(2), march(3))
    assert (len(listing.events), listing.unreadable) == (1, ("bad.ics",))


def test_gaps_allow_for_overlapping_free_and_overhanging_events():
    events = [
        Event("a", "", march(1, 20), march(2, 10)),
        Event("b", "", march(2, 11), march(2, 14)),
        Event("c", "", march(2, 12), march(2, 13)),
        Event("d", "", march(2, 14), march(2, 15), busy=False),
        Event("e", "", march(2, 16), march(2, 20)),
    ]
    found = gaps(events, march(2, 9), march(2, 17), timedelta(hours=1))
    assert [(start.hour, end.hour) for start, end in found] == [(10, 11), (14, 16)]
