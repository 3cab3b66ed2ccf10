from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from assistant.dates.past import resolve_past_period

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
    ],
)
def test_a_day_without_its_week_or_year_is_the_latest_one(phrase, first):
    assert str(resolve_past_period(phrase, WEDNESDAY)[0].date()) == first
