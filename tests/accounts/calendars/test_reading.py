"""Files as real programs write them."""

import pytest

from assistant.accounts.calendars.folder import FolderCalendar
from assistant.accounts.calendars.ical import parser
from assistant.accounts.connecting import Unreadable
from tests.support.calendar_objects import overwrite, stored_of
from tests.support.ics_samples import OWNER, START, ics, march, meeting, month, titles, zone


@pytest.fixture
def calendar(tmp_path):
    (tmp_path / "calendar").mkdir()
    return FolderCalendar(tmp_path / "calendar", OWNER, tmp_path / "index.db")


def starts(calendar, content):
    (calendar.folder / "a.ics").write_bytes(content)
    listing = month(calendar)
    assert listing.unreadable == ()
    assert [calendar.find(event.id).event for event in listing.events] == list(listing.events)
    return [event.start for event in listing.events]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("DTSTART;VALUE=DATE:20270302", [(march(2), march(3), True, True)]),
        ("DTSTART:20270302\nDTEND:20270302", [(march(2), march(3), True, True)]),
        ("DTSTART;VALUE=DATE:20270301", []),
        ("DTSTART:20270302T003000\nSTATUS:CANCELLED", []),
        ("DTSTART:20270302T230000\nTRANSP:TRANSPARENT", [(march(2, 23),) * 2 + (False, False)]),
    ],
    ids=["all day", "no length", "the day before", "cancelled", "floating and free"],
)
def test_days_and_floating_times_are_the_owners(calendar, lines, expected):
    (calendar.folder / "a.ics").write_bytes(ics(lines))
    events = calendar.between(march(2), march(3)).events
    assert [(e.start, e.end, e.all_day, e.busy) for e in events] == expected


@pytest.mark.parametrize("end", ["\r\n", "\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("utf-8-sig", "Café"),
        ("utf-16", "Café"),
        ("utf-16-be", "Café"),
        ("cp1252", "Café mit Jürgen – Büro"),
        ("cp1251", "Совещание отдела продаж по итогам года"),
    ],
)
def test_any_encoding_and_line_end_is_read(calendar, encoding, title, end):
    text = meeting("a", title).decode().replace("\r\n", end)
    (calendar.folder / "A.ICS").write_bytes(text.encode(encoding))
    assert titles(calendar) == [title]


def test_a_fold_inside_a_character_is_mended(calendar):
    (calendar.folder / "a.ics").write_bytes(meeting("a", "é").replace(b"\xa9", b"\r\n \xa9"))
    assert titles(calendar) == ["é"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [(b"", "it is empty"), (b"not a calendar", "it is not valid iCalendar")],
)
def test_a_bad_file_is_named_with_its_cause_and_hides_no_other(calendar, text, cause):
    (calendar.folder / "bad.ics").write_bytes(text)
    (calendar.folder / "good.ics").write_bytes(ics(START))
    listing = calendar.between(march(2), march(3))
    assert (len(listing.events), listing.unreadable) == (1, (f"bad.ics ({cause})",))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("LOCATION:Secret", "it has no DTSTART"),
        ('DTSTART;TZID="Secret:20270302T100000', "its DTSTART is not valid"),
        ("DTSTART:secret", "its DTSTART is not valid"),
        (f"{START}\nDURATION:soon", "its DURATION is not valid"),
        (f"{START}\nRRULE:FREQ=DAILY;BYDAY=SECRET", "its RRULE is not valid"),
        (f"{START}\n{START}", "it has more than one DTSTART"),
        (f"{START}\nRRULE:W1 MO", "its RRULE is not valid"),
        (
            f"{START}\nRRULE:FREQ=HOURLY;BYMINUTE=1,2,3,4;BYSECOND=1,2,3,4",
            "an RRULE repeats every second or minute",
        ),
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
    (calendar.folder / "a.ics").write_bytes(text)
    listing = calendar.between(march(2), march(3))
    assert [event.title for event in listing.events] == ["Good"]
    assert f"“Secret plan” in a.ics ({cause})" in listing.caveat
    assert [record.cause for record in caplog.records] == [cause]
    assert "secret" not in caplog.text.lower()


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
    (calendar.folder / "a.ics").write_bytes(ics(f"{START}\nRRULE:{rule}"))
    listing = calendar.between(march(2), march(3))
    assert (len(listing.events), listing.caveat) == (1, None)


def test_an_unknown_zone_has_a_caveat_on_the_days_it_could_fall_on(calendar):
    (calendar.folder / "a.ics").write_bytes(
        ics("SUMMARY:Call\nDTSTART;TZID=Foo Standard:20270302T140000")
    )
    assert [event.start for event in calendar.between(march(2), march(3)).events] == [march(2, 14)]
    for day in (2, 3):
        caveat = calendar.between(march(day), march(day + 1)).caveat
        assert "“Call” in a.ics (its TZID is unknown" in caveat
    assert calendar.between(march(9), march(10)).caveat is None


@pytest.mark.parametrize(
    ("head", "lines", "cause"),
    [
        (zone("Stuck", "FREQ=YEARLY;INTERVAL=0"), "DTSTART;TZID=Stuck:20270302T100000", "its TZID"),
        (zone("Slow", "FREQ=HOURLY"), "DTSTART;TZID=Slow:20270302T100000", "its TZID is unknown"),
        ("", "DTSTART;TZID=Europe:20270302T100000", "its TZID is unknown"),
        ("", 'DTSTART;TZID="(UTC+09:00) Berlin":20270302T100000', "its TZID is unknown"),
        ("X-WR-TIMEZONE:Nowhere\n", "DTSTART:20270302T100000", "its X-WR-TIMEZONE is unknown"),
        ("", f"{START}\nDTEND:20270302T090000Z", "it ends before it starts"),
        ("", f"{START}\nEXRULE:FREQ=SECONDLY", "its EXRULE is not valid"),
        ("", f"{START}\nEXRULE:weekends", "its EXRULE is not valid"),
    ],
)
def test_an_event_whose_time_is_in_doubt_is_shown_and_named(calendar, head, lines, cause):
    (calendar.folder / "a.ics").write_bytes(ics(f"SUMMARY:Call\n{lines}", head=head))
    assert titles(calendar) == ["Call"]
    assert f"“Call” in a.ics ({cause}" in month(calendar).caveat


@pytest.mark.parametrize(
    ("head", "start"),
    [
        (zone("Own"), "DTSTART;TZID=Own:20270302T140000"),
        (zone("A\\, B"), 'DTSTART;TZID="A, B":20270302T140000'),
        (zone("Europe/Moscow", offset="+0400"), "DTSTART;TZID=Europe/Moscow:20270302T140000"),
        ("", "DTSTART;TZID=Russian Standard Time:20270302T140000"),
        ("", 'DTSTART;TZID="Russian Standard Time:20270302T140000"'),
        ("", 'DTSTART;TZID="(UTC+03:00) Moscow, St. Petersburg":20270302T140000'),
        ("", 'DTSTART;TZID="(GMT-05:00) Eastern Time (US & Canada)":20270302T060000'),
        ("", "DTSTART;TZID=/vendor.example/2005/Europe/Moscow:20270302T140000"),
        ("", "DTSTART;TZID=Europe/Moscow:20270302T110000Z"),
        ("X-WR-TIMEZONE:Europe/Moscow\n", "DTSTART:20270302T140000"),
        ("X-WR-TIMEZONE:Russian Standard Time\n", "DTSTART:20270302T140000"),
    ],
)
def test_a_zone_that_can_be_found_is_used(calendar, head, start):
    (calendar.folder / "a.ics").write_bytes(ics(start, head=head))
    listing = calendar.between(march(2), march(3))
    assert ([event.start for event in listing.events], listing.caveat) == ([march(2, 12)], None)


def test_events_that_share_a_uid_or_have_none_get_distinct_ids(calendar):
    (calendar.folder / "a.ics").write_bytes(ics(START))
    (calendar.folder / "b.ics").write_bytes(ics(START) * 2)
    (calendar.folder / "c.ics").write_bytes(ics(START, START).replace(b"UID:u\r\n", b""))
    assert len({event.id for event in calendar.between(march(2), march(3)).events}) == 5


def test_two_files_may_define_one_zone_differently(calendar):
    for name, offset in (("a", "+0300"), ("b", "+0100")):
        event = f"UID:{name}\nDTSTART;TZID=Custom:20270302T140000"
        content = ics(event, head=zone("Custom", offset=offset))
        (calendar.folder / f"{name}.ics").write_bytes(content)
    assert [event.start for event in month(calendar).events] == [march(2, 12), march(2, 14)]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([f"{START}\nRRULE:FREQ=WEEKLY;COUNT=2;BYDAY=TU, TH"], [march(2, 11), march(4, 11)]),
        ([f"{START}\nRRULE:FREQ=DAILY\\;COUNT=2"], [march(2, 11), march(3, 11)]),
        ([f"{START}\nRRULE:FREQ=DAILY;UNTIL=20270303"], [march(2, 11), march(3, 11)]),
        ([f"{START}\nRRULE:\nSEQUENCE:x\nGEO:y\nno colon here"], [march(2, 11)]),
        (["DTSTART;TZID=Asia/Tokyo;VALUE=DATE:20270302"], [march(2)]),
        (["DTSTART:20270222\nDURATION:PT2W"], [march(22).replace(month=2)]),
        (
            [
                f"{START}\nRECURRENCE-ID;RANGE=THISANDFUTURE:20270302T100000Z\nRDATE:20270309T100000Z"
            ],
            [march(2, 11), march(9, 11)],
        ),
        (
            [
                f"{START}\nRRULE:FREQ=DAILY;COUNT=3",
                "RECURRENCE-ID;RANGE=THISANDFUTURE:20270303T100000Z\nDTSTART:20270313T100000Z",
            ],
            [march(2, 11), march(13, 11), march(14, 11)],
        ),
        (
            [
                "DTSTART;VALUE=DATE:20270302\nRRULE:FREQ=DAILY;UNTIL=20270303T230000Z\n"
                "X-MICROSOFT-CDO-ALLDAYEVENT:TRUE",
                "RECURRENCE-ID;TZID=Tokyo Standard Time:20270303T000000\nDTSTART:20270309",
            ],
            [march(2), march(4), march(9)],
        ),
    ],
    ids=[
        "spaces",
        "escapes",
        "until a day",
        "litter",
        "a day in a zone",
        "weeks",
        "Lotus",
        "all later ones",
        "Exchange",
    ],
)
def test_what_a_program_meant_is_understood(calendar, events, expected):
    assert starts(calendar, ics(*events)) == expected


def test_spaces_at_the_ends_of_lines_change_nothing(calendar):
    content = ics("SUMMARY:Call\nDTSTART;TZID=Own:20270302T140000", head=zone("Own"))
    (calendar.folder / "a.ics").write_bytes(content)
    clean = month(calendar)
    (calendar.folder / "a.ics").write_bytes(content.replace(b"\r\n", b" \r\n"))
    assert month(calendar) == clean


def test_an_event_needs_no_calendar_around_it(calendar):
    assert starts(calendar, f"BEGIN:VEVENT\n{START}\nEND:VEVENT".encode()) == [march(2, 11)]


def test_a_bad_exception_does_not_hide_its_series(calendar):
    series = f"SUMMARY:Good\n{START}\nRRULE:FREQ=DAILY;COUNT=2"
    (calendar.folder / "a.ics").write_bytes(ics(series, "SUMMARY:Bad\nRECURRENCE-ID:x"))
    assert titles(calendar) == ["Good", "Good"]
    assert month(calendar).unreadable == ("“Bad” in a.ics (its RECURRENCE-ID is not valid)",)


def test_an_event_that_is_hidden_by_another_with_its_uid_is_named(calendar):
    (calendar.folder / "a.ics").write_bytes(ics(START, "DTSTART:20270309T100000Z"))
    assert "other events have its UID" in month(calendar).caveat


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        (b"END:VEVENT", "“Bad” in a.ics (it is cut off before END:VEVENT)"),
        (b"BEGIN:VEVENT", "a.ics (an event in it has no BEGIN:VEVENT)"),
        (b"END:VCALENDAR", "a.ics (it is cut off before END:VCALENDAR)"),
    ],
)
def test_a_file_that_lacks_a_line_shows_its_whole_events_but_cannot_be_edited(
    calendar, line, fault
):
    content = ics(f"UID:bad\nSUMMARY:Bad\n{START}", f"SUMMARY:Good\n{START}").replace(line, b"", 1)
    (calendar.folder / "a.ics").write_bytes(content)
    assert "Good" in titles(calendar)
    assert month(calendar).unreadable == (fault,)
    with pytest.raises(Unreadable):
        parser.parse(content)


def test_what_is_not_understood_is_written_back_as_it_was():
    lines = [
        "DTSTART;TZID=Foo Standard:20270302T140000",
        "DTEND;TZID=Russian Standard Time:20270302T150000",
        "X-PLACE;VALUE=URI:geo:1\\,2;3",
        "RESOURCES:Chair,Table",
        "CREATED:the day; before",
        "BEGIN:X-PART\r\nX-A:b\r\nEND:X-PART",
    ]
    [calendar] = parser.parse(ics("\n".join([*lines, "stray words"]).replace("\r", "")))
    written = calendar.to_ical().decode()
    assert [line for line in [*lines, "stray words"] if f"{line}\r\n" not in written] == []


def test_an_event_without_a_uid_keeps_its_id_when_it_is_edited(calendar):
    (calendar.folder / "a.ics").write_bytes(ics(START).replace(b"UID:u\r\n", b""))
    found = calendar.find(month(calendar).events[0].id)
    [parsed] = parser.parse(stored_of(calendar, found.event.id).content)
    assert parsed.events[0]["UID"] == found.target.uid
    parsed.events[0].add("summary", "Named")
    overwrite(calendar, stored_of(calendar, found.event.id), parsed.to_ical())
    assert calendar.find(found.event.id).event.title == "Named"


@pytest.mark.parametrize(
    ("start", "rule", "days"),
    [
        (START, "FREQ=WEEKLY;BYDAY=SA,SU", [2, 3, 4, 5, 8]),
        ("DTSTART;VALUE=DATE:20270302", "FREQ=WEEKLY;BYDAY=SA,SU", [2, 3, 4, 5, 8]),
        ("DTSTART;TZID=Asia/Tokyo:20270303T070000", "FREQ=WEEKLY;BYDAY=SU,MO", [2, 3, 4, 5, 8]),
        (START, "FREQ=DAILY;INTERVAL=2;COUNT=2", [3, 5, 6, 7, 8]),
        (START, "FREQ=DAILY;UNTIL=20270305T100000Z", [6, 7, 8]),
        (START, "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", [2, 3, 4, 5, 6, 7, 8]),
    ],
)
def test_an_exrule_takes_its_dates_out_of_the_series(calendar, start, rule, days):
    content = ics(f"{start}\nRRULE:FREQ=DAILY;COUNT=7\nEXRULE:{rule}")
    assert [each.day for each in starts(calendar, content)] == days
