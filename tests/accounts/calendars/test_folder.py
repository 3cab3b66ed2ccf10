import os
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from zoneinfo import ZoneInfo

import pytest

from assistant.accounts.calendars.folder import FolderCalendar, FolderStore
from tests.support.calendar_objects import create, overwrite, stored_of
from tests.support.ics_samples import OWNER, START, ics, march, meeting, month, titles
from tests.support.rig import refused
from tests.support.waiting import wait_for


@pytest.fixture
def calendar(tmp_path):
    (tmp_path / "calendar").mkdir()
    return FolderCalendar(tmp_path / "calendar", OWNER, tmp_path / "index.db")


def test_a_new_folder_is_empty_until_an_event_is_filed_under_its_uid(tmp_path):
    calendar = FolderCalendar(tmp_path / "new/calendar", OWNER, tmp_path / "index.db")
    assert (month(calendar).events, calendar.schedules()) == ((), False)
    create(calendar, calendar.names()[0], "act_1", meeting("act_1"))
    assert [path.name for path in calendar.folder.iterdir()] == ["act_1.ics"]


def replace_in(folder, stored, content):
    overwrite(FolderCalendar(folder, OWNER, folder.parent / "index.db"), stored, content)


def test_of_many_processes_that_replace_one_version_one_succeeds(calendar):
    create(calendar, "", "a", meeting("a"))
    stored = stored_of(calendar, month(calendar).events[0].id)
    with ProcessPoolExecutor(4, get_context("fork")) as processes:
        tries = {
            it: processes.submit(replace_in, calendar.folder, stored, meeting("a", it))
            for it in "wxyz"
        }
    assert [title for title, it in tries.items() if not it.exception()] == titles(calendar)


def test_in_a_large_folder_only_an_edit_in_place_waits_and_not_for_long(calendar, monkeypatch):
    monkeypatch.setattr("assistant.accounts.calendars.index.LARGE", 1)
    (calendar.folder / "Work").mkdir()
    (calendar.folder / "a.ics").write_bytes(meeting("a"))
    store = FolderStore(calendar.folder)
    wait_for(lambda: store.stamp() == store.stamp())
    assert titles(calendar) == ["a"]
    (calendar.folder / "a.ics").write_bytes(meeting("a", "b"))
    assert titles(calendar) == ["a"]
    later = time.time() + store.trust_seconds
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        assert titles(calendar) == ["b"]
    assert titles(calendar) == ["b"]
    (calendar.folder / "Work/c.ics").write_bytes(meeting("c"))
    assert titles(calendar) == ["b", "c"]


def test_an_index_made_for_another_zone_or_address_is_not_used(calendar, tmp_path):
    lines = "DTSTART:20270302T100000\nATTENDEE;PARTSTAT=DECLINED:mailto:new@example.org"
    (calendar.folder / "a.ics").write_bytes(ics(lines))
    assert [(it.start, it.busy) for it in month(calendar).events] == [(march(2, 10), True)]
    abroad = replace(OWNER, zone=ZoneInfo("Europe/London"))
    for owner, busy in ((abroad, True), (replace(abroad, email="new@example.org"), False)):
        again = FolderCalendar(calendar.folder, owner, tmp_path / "index.db")
        assert [(it.start, it.busy) for it in month(again).events] == [(march(2, 11), busy)]


def test_a_series_is_followed_into_any_year_and_back(calendar):
    (calendar.folder / "a.ics").write_bytes(ics(f"{START}\nRRULE:FREQ=YEARLY"))
    for year in (2027, 2028, 2127, 2027):
        listing = calendar.between(march(1).replace(year=year), march(9).replace(year=year))
        assert [event.start for event in listing.events] == [march(2, 11).replace(year=year)]


def test_a_long_event_is_seen_from_its_middle(calendar):
    (calendar.folder / "a.ics").write_bytes(ics("DTSTART:20200101T000000Z\nDURATION:P9999D"))
    assert len(month(calendar).events) == 1


def test_a_name_that_is_not_utf8_is_read_changed_and_shown_as_text(calendar):
    (calendar.folder / os.fsdecode(b"caf\xe9 %41.ics")).write_bytes(meeting("a"))
    (calendar.folder / os.fsdecode(b"b\xe9d.ics")).touch()
    assert month(calendar).unreadable == ("b\ufffdd.ics (it is empty)",)
    overwrite(calendar, stored_of(calendar, month(calendar).events[0].id), meeting("a", "b"))
    assert titles(calendar) == ["b"]


def test_what_is_not_a_file_is_named_and_not_waited_for(calendar):
    os.mkfifo(calendar.folder / "pipe.ics")
    assert month(calendar).unreadable == ("pipe.ics (it cannot be opened: it is not a file)",)


def test_a_folder_or_an_index_that_cannot_be_used_is_named_with_the_fix(tmp_path):
    (file := tmp_path / "file").touch()
    calendar = FolderCalendar(file, OWNER, tmp_path / "index.db")
    for attempt in (lambda: month(calendar), lambda: create(calendar, "", "a", meeting("a"))):
        with refused("storage_error"):
            attempt()
    calendar = FolderCalendar(tmp_path / "calendar", OWNER, file / "index.db")
    assert create(calendar, "", "a", meeting("a"))
    with refused("storage_error"):
        month(calendar)
