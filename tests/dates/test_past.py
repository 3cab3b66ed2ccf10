from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from assistant.dates import DateError, resolve_day
from assistant.dates.spans import resolve_past_period

WEDNESDAY = datetime(2027, 1, 6, 10, tzinfo=ZoneInfo("Europe/Berlin"))


@pytest.mark.parametrize(
    ("phrase", "first"),
    [
        ("Wednesday", "2027-01-06"),
        ("Thursday", "2026-12-31"),
        ("yesterday", "2027-01-05"),
        ("last week", "2026-12-28"),
        ("6 January", "2027-01-06"),
        ("Monday 28 December", "2026-12-28"),
        ("the 31st", "2026-12-31"),
        ("29 February", "2024-02-29"),
        ("2027-03-01", "2027-03-01"),
        ("March", "2026-03-01"),
        ("January", "2027-01-01"),
        ("3 months", "2026-10-06"),
        ("三个月", "2026-10-06"),
    ],
)
def test_a_day_without_its_week_or_year_is_the_latest_one(phrase, first):
    assert str(resolve_past_period(phrase, WEDNESDAY)[0].date()) == first


@pytest.mark.parametrize(
    ("phrase", "first", "end"),
    [
        ("the last 3 days", "2027-01-03", "2027-01-07"),
        ("in the past two weeks", "2026-12-23", "2027-01-07"),
        ("3 days ago", "2027-01-03", "2027-01-04"),
    ],
)
def test_days_are_counted_back_from_today(phrase, first, end):
    assert [str(each.date()) for each in resolve_past_period(phrase, WEDNESDAY)] == [first, end]


def test_the_last_days_are_not_one_day():
    with pytest.raises(DateError, match="covers several days"):
        resolve_day("the last 3 days", WEDNESDAY)
