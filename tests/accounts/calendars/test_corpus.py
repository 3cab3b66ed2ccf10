"""Public samples, where they are present."""

from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from assistant.accounts.calendars.folder import FolderCalendar
from assistant.accounts.calendars.ical import parser
from assistant.accounts.calendars.importing import import_ics
from tests.support.calendar_objects import create
from tests.support.ics_samples import OWNER
from tests.support.samples import samples

pytestmark = pytest.mark.slow

PERIOD = datetime(2000, 1, 1, tzinfo=UTC), datetime(2026, 9, 1, tzinfo=UTC)
# How many occurrences the awkward ones have, and when the first and the last start, in UTC.
EXPECTED = {
    "ical__office_360_nz_tz": (53, "2025-10-07 20:00", "2026-06-01 03:00"),
    "ical__office_365_extended_timezone": (1, "2024-04-26 12:00", "2024-04-26 12:00"),
    "icalendar__issue_156_RDATE_with_PERIOD_TZID_khal_2": (
        4,
        "2021-11-01 15:00",
        "2022-02-07 15:00",
    ),
    "icalendar__issue_165_missing_event": (14, "2015-07-03 08:00", "2015-07-22 08:00"),
    "icalendar__timezone_same_start": (1, "2017-02-24 20:00", "2017-02-24 20:00"),
    "nodeical__Office-2012-owa": (90, "2020-10-28 02:30", "2021-08-27 17:30"),
    "nodeical__exchange_whole_day_moved_recurrence": (52, "2026-02-19 00:00", "2026-08-18 00:00"),
    "nodeical__ms_timezones": (372, "2020-06-09 07:00", "2021-03-09 20:00"),
    "nodeical__sabredav-school-holidays": (1, "2018-07-02 00:00", "2018-07-02 00:00"),
    "vobject__ruby_rrule": (10, "2003-01-01 07:00", "2003-01-10 07:00"),
}


@pytest.mark.parametrize("path", samples("ics"), ids=lambda path: path.stem)
def test_a_sample_reads_the_same_as_it_is_imported_and_rewritten(path, tmp_path):
    owner = replace(OWNER, zone=ZoneInfo("UTC"))
    copied, rewritten, imported = (
        FolderCalendar(tmp_path / name, owner, tmp_path / f"{name}.db") for name in "abc"
    )
    create(copied, "", "a", path.read_bytes())
    create(rewritten, "", "a", b"".join(each.to_ical() for each in parser.parse(path.read_bytes())))
    assert all(outcome.added for outcome in import_ics(imported, path))
    assert not any(outcome.added for outcome in import_ics(imported, path))
    listing = copied.between(*PERIOD)
    assert listing == rewritten.between(*PERIOD) == imported.between(*PERIOD)
    assert listing.unreadable == ()
    first, last = listing.events[0], listing.events[-1]
    assert copied.find(last.id).event == last
    if path.stem in EXPECTED:
        starts = [f"{event.start:%Y-%m-%d %H:%M}" for event in (first, last)]
        assert (len(listing.events), *starts) == EXPECTED[path.stem]
