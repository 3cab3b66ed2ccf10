from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from assistant.dates import describe_day, describe_span, describe_time

START = datetime(2026, 12, 29, 14, 0, tzinfo=ZoneInfo("America/New_York"))


def test_a_day_is_written_with_its_weekday():
    assert describe_day(date(2027, 1, 5)) == "Tuesday 5 January 2027"


def test_a_time_is_written_on_the_24_hour_clock():
    assert describe_time(START) == "Tuesday 29 December 2026, 14:00"


def test_a_span_within_a_day_names_it_once_in_the_zone_of_its_start():
    end = datetime(2026, 12, 29, 20, 0, tzinfo=UTC)
    assert describe_span(START, end) == "Tuesday 29 December 2026, 14:00–15:00"


def test_a_span_past_midnight_names_both_days():
    assert (
        describe_span(START, START.replace(day=30, hour=1))
        == "Tuesday 29 December 2026, 14:00 – Wednesday 30 December 2026, 01:00"
    )
