from datetime import UTC, datetime, timedelta
from io import StringIO
from zoneinfo import ZoneInfo

import pytest
from dateutil.tz import tzical

from assistant.accounts.calendars.editing.zone_rules import definition_of


def lines(name, year=2026):
    return definition_of(ZoneInfo(name), name, year).to_ical().decode().splitlines()


def test_a_usual_zone_is_two_yearly_rules():
    assert [line for line in lines("America/Los_Angeles") if line.startswith(("DT", "R"))] == [
        "DTSTART:20260308T020000",
        "RRULE:FREQ=YEARLY;BYDAY=2SU;BYMONTH=3",
        "DTSTART:20261101T020000",
        "RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11",
    ]


@pytest.mark.parametrize(
    ("name", "year"),
    [
        *((name, 2026) for name in ("Europe/Berlin", "Europe/Dublin", "Australia/Lord_Howe")),
        *((name, 2026) for name in ("Asia/Shanghai", "America/Santiago", "Asia/Jerusalem")),
        *((name, 2026) for name in ("Africa/Cairo", "Africa/Casablanca")),
        ("America/New_York", 2004),  # its rules changed in 2007
        ("America/Mexico_City", 2020),  # it gave up summer time in 2022
    ],
)
def test_another_reader_gets_the_zones_own_offsets(name, year):
    written = lines(name, year)
    assert not any(line.startswith("RDATE") for line in written)
    read, zone = tzical(StringIO("\n".join(written))).get(), ZoneInfo(name)
    for days in range(0, 10 * 365, 3):
        noon = datetime(year + 1, 1, 1, 12, tzinfo=UTC) + timedelta(days)
        assert noon.replace(tzinfo=read).utcoffset() == noon.replace(tzinfo=zone).utcoffset(), noon
