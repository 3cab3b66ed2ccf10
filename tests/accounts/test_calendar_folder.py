from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from assistant.accounts.calendars import Event
from assistant.accounts.calendars.folder import FolderCalendar
from assistant.accounts.calendars.free_time import gaps

BERLIN = ZoneInfo("Europe/Berlin")
START = "DTSTART:20270302T100000Z"


def march(day, hour=0):
    return datetime(2027, 3, day, hour, tzinfo=BERLIN)


def ics(*events, head=""):
    """Events share one UID, unless they begin with their own."""
    events = [lines if lines.startswith("UID:") else f"UID:u\n{lines}" for lines in events]
    body = "".join(f"BEGIN:VEVENT\n{lines}\nEND:VEVENT\n" for lines in events)
    return f"BEGIN:VCALENDAR\nVERSION:2.0\n{head}{body}END:VCALENDAR\n"


def zone(name, rule):
    return (
        f"BEGIN:VTIMEZONE\nTZID:{name}\nBEGIN:STANDARD\nDTSTART:19700101T000000\nRRULE:{rule}\n"
        "TZOFFSETFROM:+0300\nTZOFFSETTO:+0300\nEND:STANDARD\nEND:VTIMEZONE\n"
    )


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
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("not a calendar", "it is not valid iCalendar"),
        (ics(START).removesuffix("END:VCALENDAR\n"), "it is cut off before END:VCALENDAR"),
        (
            ics("DTSTART;TZID=Stuck:20270302T100000", head=zone("Stuck", "FREQ=YEARLY;INTERVAL=0")),
            "an RRULE has an INTERVAL below 1",
        ),
    ],
    ids=["empty", "text", "cut off", "endless zone"],
)
def test_a_bad_file_is_named_with_its_cause_and_hides_no_other(calendar, text, cause):
    (calendar.folder / "bad.ics").write_text(text)
    (calendar.folder / "good.ics").write_text(ics(START))
    listing = calendar.between(march(2), march(3))
    assert (len(listing.events), listing.unreadable) == (1, (f"bad.ics ({cause})",))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("LOCATION:Secret", "it has no DTSTART"),
        ('DTSTART;TZID="Secret:20270302T100000"', "its DTSTART is not valid"),
        ("DTSTART:secret", "its DTSTART is not valid"),
        (f"{START}\nDURATION:PT1W", "its DURATION is not valid"),
        (f"{START}\nRRULE:FREQ=DAILY;BYDAY=SECRET", "its RRULE is not valid"),
        (f"{START}\nRRULE:INTERVAL=2", "its RRULE is not valid"),
        (f"{START}\nRRULE:FREQ=SECONDLY", "an RRULE repeats every second or minute"),
        (f"{START}\nRRULE:FREQ=DAILY;INTERVAL=0", "an RRULE has an INTERVAL below 1"),
        (f"{START}\nRRULE:FREQ=WEEKLY;INTERVAL=-1", "an RRULE has an INTERVAL below 1"),
        (f"{START}\nRRULE:FREQ=HOURLY;BYMONTH=2;BYMONTHDAY=30", "its RRULE matches no date"),
        (f"{START}\nRRULE:FREQ=DAILY;INTERVAL=7;BYDAY=MO", "its RRULE matches no date"),
        (f"{START}\nRRULE:FREQ=DAILY;BYHOUR=9;BYSETPOS=2", "its RRULE matches no date"),
    ],
)
def test_a_bad_event_is_named_but_not_logged_and_hides_no_other(calendar, caplog, lines, cause):
    text = ics(f"UID:secret\nSUMMARY:Secret plan\n{lines}", f"SUMMARY:Good\n{START}")
    (calendar.folder / "a.ics").write_text(text)
    listing = calendar.between(march(2), march(3))
    assert [event.title for event in listing.events] == ["Good"]
    assert f"“Secret plan” in a.ics ({cause})" in listing.caveat
    assert [(record.message, record.cause) for record in caplog.records] == [
        ("calendar.unreadable", cause)
    ]


@pytest.mark.parametrize(
    "rule",
    [
        "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=29;BYDAY=MO",
        "FREQ=DAILY;INTERVAL=7;BYDAY=TU",
        "FREQ=YEARLY;INTERVAL=100",
        "FREQ=WEEKLY;UNTIL=20270303T000000Z",
    ],
)
def test_a_rule_that_seldom_matches_is_sound(calendar, rule):
    (calendar.folder / "a.ics").write_text(ics(f"{START}\nRRULE:{rule}"))
    listing = calendar.between(march(2), march(3))
    assert (len(listing.events), listing.caveat) == (1, None)


def test_an_unknown_zone_has_a_caveat_on_the_days_it_could_fall_on(calendar):
    (calendar.folder / "a.ics").write_text(
        ics("SUMMARY:Call\nDTSTART;TZID=Foo Standard:20270302T140000")
    )
    assert [event.start for event in calendar.between(march(2), march(3)).events] == [march(2, 14)]
    for day in (2, 3):
        caveat = calendar.between(march(day), march(day + 1)).caveat
        assert "“Call” in a.ics (its TZID is unknown" in caveat
    assert calendar.between(march(9), march(10)).caveat is None


@pytest.mark.parametrize(
    ("head", "start"),
    [
        (zone("Own", "FREQ=YEARLY"), "DTSTART;TZID=Own:20270302T140000"),
        ("", "DTSTART;TZID=Russian Standard Time:20270302T140000"),
        ("X-WR-TIMEZONE:Europe/Moscow\n", "DTSTART:20270302T140000"),
    ],
    ids=["defined in the file", "Windows", "the calendar's"],
)
def test_a_zone_that_can_be_found_is_used(calendar, head, start):
    (calendar.folder / "a.ics").write_text(ics(start, head=head))
    listing = calendar.between(march(2), march(3))
    assert ([event.start for event in listing.events], listing.caveat) == ([march(2, 12)], None)


def test_events_that_share_a_uid_or_have_none_get_distinct_ids(calendar):
    (calendar.folder / "a.ics").write_text(ics(START))
    (calendar.folder / "b.ics").write_text(ics(START) * 2)
    (calendar.folder / "c.ics").write_text(ics(START, START).replace("UID:u\n", ""))
    assert len({event.id for event in calendar.between(march(2), march(3)).events}) == 5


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
