import pytest

from assistant.accounts.calendars.folder import FolderCalendar
from assistant.accounts.calendars.importing import import_ics
from assistant.accounts.importing import Imported
from tests.support.calendar_objects import create
from tests.support.ics_samples import OWNER, START, ics, march, meeting, month, titles, zone
from tests.support.rig import refused

ADDED, THERE = Imported(added=True), Imported(added=False)
UPDATED = Imported(added=False, updated=True)
CANCEL = "METHOD:CANCEL\n"
SERIES = f"{START}\nRRULE:FREQ=DAILY;COUNT=3"
MOVED = "RECURRENCE-ID:20270303T100000Z\nDTSTART:20270303T140000Z"


@pytest.fixture
def calendar(tmp_path):
    return FolderCalendar(tmp_path / "calendar", OWNER, tmp_path / "index.db")


@pytest.fixture
def take(calendar, tmp_path):
    def take(content, *encoding):
        (tmp_path / "export.ics").write_bytes(content)
        return list(import_ics(calendar, tmp_path / "export.ics", *encoding))

    return take


def test_each_uid_gets_a_file_with_its_zones_and_all_its_lines(calendar, take):
    content = ics(
        "UID:a\nDTSTART;TZID=Own:20270302T140000\nRRULE:FREQ=DAILY;COUNT=2\nX-ODD;P=1:a,b;c",
        "UID:b\nDTSTART:20270305T140000",
        "UID:a\nRECURRENCE-ID;TZID=Own:20270303T140000\nDTSTART:20270304T100000Z",
        head=f"METHOD:PUBLISH\nX-WR-TIMEZONE:Europe/London\n{zone('Own')}{zone('Unused')}",
    )
    assert take(content) == [ADDED, ADDED]
    starts = [event.start for event in month(calendar).events]
    assert starts == [march(2, 12), march(4, 11), march(5, 15)]
    first, second = [path.read_text() for path in sorted(calendar.folder.iterdir())]
    assert "X-ODD;P=1:a,b;c" in first
    assert "Unused" not in first
    assert "METHOD" not in first
    assert "VTIMEZONE" not in second


def test_a_second_import_adds_nothing_even_without_uids_or_after_an_edit(calendar, take):
    content = ics(START, START, f"UID:a\n{START}").replace(b"UID:u\r\n", b"")
    assert take(content) == [ADDED] * 3
    (calendar.folder / "a.ics").unlink()
    (calendar.folder / "Work").mkdir()
    (calendar.folder / "Work/renamed.ics").write_bytes(meeting("a", "Edited"))
    *same, edited = take(content.replace(b"DTSTAMP:2027", b"DTSTAMP:2028"))
    assert (same, edited.added, edited.skipped) == ([THERE] * 2, False, "")
    assert edited.note.startswith("“a” in export.ics (the calendar has another version")
    assert titles(calendar) == ["(no title)", "(no title)", "Edited"]


def test_a_bad_event_is_named_and_skipped_and_a_doubtful_one_is_noted(calendar, take):
    content = ics("UID:Bad\nDTSTART:soon", "SUMMARY:Call\nDTSTART;TZID=Foo:20270302T140000")
    bad, call = take(content)
    assert bad == Imported(False, skipped="“Bad” in export.ics (its DTSTART is not valid)")
    assert call.added
    assert call.note.startswith("“Call” in export.ics (its TZID is unknown")
    assert [path.name for path in calendar.folder.iterdir()] == ["u.ics"]


def test_a_cancellation_does_not_become_an_event(calendar, take):
    [outcome] = take(ics(START, head="METHOD:CANCEL\n"))
    assert "it cancels an event that the calendar does not have" in outcome.skipped
    assert titles(calendar) == []


def test_an_event_whose_name_is_taken_overwrites_nothing(calendar, take):
    create(calendar, "", "a", meeting("other"))
    [outcome] = take(meeting("a"))
    assert "another entry has its UID or its file name" in outcome.skipped
    assert titles(calendar) == ["other"]


def test_a_file_that_is_no_calendar_is_refused_by_name(calendar, take, tmp_path):
    with refused("unreadable") as caught:
        take(b"<html>Sign in</html>")
    caught.match("export.ics")
    with refused("file_error") as caught:
        list(import_ics(calendar, tmp_path / "gone.ics"))
    caught.match("gone.ics")


@pytest.mark.parametrize("files", [[ics(MOVED), ics(SERIES)], [ics(MOVED) + ics(SERIES)]])
def test_a_series_joins_an_occurrence_that_came_first(calendar, take, files):
    assert [outcome for content in files for outcome in take(content)] == [ADDED] * 2
    assert [outcome for content in files for outcome in take(content)] == [THERE] * 2
    starts = [event.start for event in month(calendar).events]
    assert starts == [march(2, 11), march(3, 15), march(4, 11)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (SERIES, MOVED),
        (MOVED, MOVED.replace("T14", "T15")),
        (MOVED, f"{SERIES}\nORGANIZER:mailto:other@example.com"),
        (f"{MOVED}\nX-COUNTERSIGN-ACTION:a", MOVED.replace("0303", "0304")),
    ],
)
def test_what_could_overrule_the_calendar_is_named_and_not_taken(calendar, take, first, second):
    take(ics(first))
    before = month(calendar)
    [outcome] = take(ics(second))
    assert (outcome.added, outcome.skipped, month(calendar)) == (False, "", before)
    assert "has another version" in outcome.note


@pytest.mark.parametrize(
    ("cancelled", "left"),
    [
        ("SEQUENCE:1", []),
        ("RECURRENCE-ID:20270303T100000Z", [march(2, 11), march(4, 11)]),
        ("RECURRENCE-ID;TZID=Europe/Berlin:20270304T110000", [march(2, 11), march(3, 15)]),
        ("SEQUENCE:1\nRECURRENCE-ID;RANGE=THISANDFUTURE:20270303T100000Z", [march(2, 11)]),
    ],
    ids=["the series", "a moved occurrence", "an occurrence", "a range"],
)
def test_a_cancellation_takes_the_event_off_the_agenda_for_good(calendar, take, cancelled, left):
    take(ics(SERIES, MOVED))
    assert take(ics(cancelled, head=CANCEL)) == [UPDATED]
    assert take(ics(cancelled, head=CANCEL)) == [THERE]
    take(ics(SERIES, MOVED))
    listing = month(calendar)
    assert ([event.start for event in listing.events], listing.caveat) == (left, None)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("SEQUENCE:1", "older than"),
        ("SEQUENCE:3\nORGANIZER:mailto:other@example.com", "someone other than"),
    ],
)
def test_a_cancellation_that_does_not_hold_is_named_and_changes_nothing(
    calendar, take, lines, cause
):
    take(ics(f"{SERIES}\nSEQUENCE:2"))
    [outcome] = take(ics(lines, head=CANCEL))
    assert cause in outcome.skipped
    assert len(month(calendar).events) == 3


@pytest.mark.parametrize("uid", [b"UID:u\r\n", b""])
def test_a_code_page_is_read_and_told_and_naming_it_corrects_an_import(calendar, take, uid):
    written = ics(f"SUMMARY:Łukasz Żółć\n{START}").replace(b"UID:u\r\n", uid)
    content = written.decode().encode("cp1250")
    take(content, "cp1252")
    [guess] = take(content)
    assert "It was read as cp1250: Łukasz, Żółć." in guess.note
    assert "again with --encoding cp1250" in guess.note
    assert titles(calendar) == ["£ukasz ¯ó³æ"]
    assert [outcome.updated for outcome in take(content, "cp1250")] == [True]
    assert titles(calendar) == ["Łukasz Żółć"]
