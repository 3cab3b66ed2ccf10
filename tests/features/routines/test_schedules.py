from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from assistant.errors import Invalid
from assistant.features.routines import schedules

BERLIN, LORD_HOWE = "Europe/Berlin", "Australia/Lord_Howe"
NOW = datetime(2027, 1, 6, 10, tzinfo=ZoneInfo(BERLIN))


@pytest.mark.parametrize(
    ("zone", "cron", "now", "expected"),
    [
        (BERLIN, "0 7 * * *", "03-27 06:00+01", "03-27 07:00+0100, 03-28 07:00+0200"),
        (BERLIN, "30 2 * * *", "03-27 12:00+01", "03-28 03:00+0200, 03-29 02:30+0200"),
        (BERLIN, "0 2,3 * * *", "03-27 12:00+01", "03-28 03:00+0200, 03-29 02:00+0200"),
        (BERLIN, "30 2 * * *", "10-30 12:00+02", "10-31 02:30+0200, 11-01 02:30+0100"),
        (BERLIN, "30 2 * * *", "10-31 02:10+01", "11-01 02:30+0100, 11-02 02:30+0100"),
        (BERLIN, "0 */2 * * *", "10-31 01:00+02", "10-31 02:00+0200, 10-31 04:00+0100"),
        (BERLIN, "0 * * * *", "10-31 01:30+02", "10-31 02:00+0200, 10-31 02:00+0100"),
        (LORD_HOWE, "*/20 7 * * *", "10-02 12:00+10:30", "10-03 07:00+1100, 10-03 07:20+1100"),
        (LORD_HOWE, "0 * * * *", "10-03 01:10+10:30", "10-03 02:30+1100, 10-03 03:00+1100"),
        (LORD_HOWE, "0 * * * *", "04-04 01:10+11", "04-04 02:00+1030, 04-04 03:00+1030"),
        (LORD_HOWE, "45 * * * *", "04-04 01:10+11", "04-04 01:45+1100, 04-04 01:45+1030"),
        (BERLIN, "30 * * * *", "03-28 01:10+01", "03-28 01:30+0100, 03-28 03:30+0200"),
        (BERLIN, "*/30 * * * *", "10-31 02:40+02", "10-31 02:00+0100, 10-31 02:30+0100"),
        ("America/Santiago", "0 0 * * *", "09-04 12:00-04", "09-05 01:00-0300, 09-06 00:00-0300"),
    ],
)
def test_a_schedule_keeps_to_the_owners_clock_when_it_changes(zone, cron, now, expected):
    now = datetime.fromisoformat(f"2027-{now}").astimezone(ZoneInfo(zone))
    times = islice(schedules.read(cron, None, now).after(now), 2)
    assert ", ".join(f"{each.astimezone(now.tzinfo):%m-%d %H:%M%z}" for each in times) == expected


@pytest.mark.parametrize(
    ("cron", "cause"),
    [
        ("every day", "five fields, not 2"),
        ("0 0 7 * * *", "five fields, not 6"),
        ("61 7 * * *", "minute"),
        ("0 7 * * ²L", "no schedule"),
        ("0 7 30 2 *", "day-of-month"),
        ("0 7 */31 2 1#5", "never run"),
        ("1," * 200 + "1 * * * *", "longer than"),
        ("", "either"),
    ],
)
def test_a_bad_schedule_is_refused_with_an_example(cron, cause):
    with pytest.raises(Invalid, match=rf"cron: .*{cause}.*0 7 \* \* 1-5"):
        schedules.read(cron, None, NOW)


@pytest.mark.parametrize("at", ["2027-01-06T10:00", "yesterday at 9am", "tomorrow", "whenever"])
def test_a_past_or_unclear_time_is_refused_with_an_example(at):
    with pytest.raises(Invalid, match=r"at: .*tomorrow at 9am"):
        schedules.read(None, at, NOW)


def test_a_schedule_that_names_a_zone_keeps_that_zones_clock():
    schedule = schedules.read("0 9 * * 1 New York time", None, NOW)
    runs = islice(schedule.after(NOW.replace(month=3)), 2)
    assert [f"{run:%m-%d %H:%M}" for run in runs] == ["03-08 14:00", "03-15 13:00"]
    assert schedule.expression == "0 9 * * 1 America/New_York"
    assert schedule.describe(NOW) == "At 09:00 on Monday, New York time"
    with pytest.raises(Invalid, match="Chicago time or China time"):
        schedules.read("0 9 * * 1 CST", None, NOW)
