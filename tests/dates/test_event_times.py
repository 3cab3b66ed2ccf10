from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from assistant.dates import DateError, resolve_end_day, resolve_move

ZONE = ZoneInfo("Europe/Berlin")
NOW = datetime(2027, 1, 6, 10, tzinfo=ZONE)  # Wednesday
MEETING = datetime(2027, 3, 23, 9, 30, tzinfo=ZONE)


@pytest.mark.parametrize(
    ("text", "moved"),
    [
        ("3pm", "2027-03-23T15:00:00+01:00"),
        ("下午三点", "2027-03-23T15:00:00+01:00"),
        ("30 March", "2027-03-30T09:30:00+02:00"),
        ("2027-03-30", "2027-03-30T09:30:00+02:00"),
        ("tomorrow at 3pm", "2027-01-07T15:00:00+01:00"),
        ("2027-03-24T08:00Z", "2027-03-24T09:00:00+01:00"),
    ],
)
def test_a_move_keeps_the_day_or_the_time_that_it_does_not_name(text, moved):
    assert resolve_move(text, MEETING, NOW).isoformat() == moved


@pytest.mark.parametrize(
    ("text", "moved"),
    [
        ("1.5 hours later", "2027-03-23T11:00:00+01:00"),
        ("half an hour earlier", "2027-03-23T09:00:00+01:00"),
        ("a week later", "2027-03-30T09:30:00+02:00"),
    ],
)
def test_a_shift_counts_from_the_event(text, moved):
    assert resolve_move(text, MEETING, NOW).isoformat() == moved


def test_a_shift_must_say_which_way():
    with pytest.raises(DateError, match='Write "2 hours later" or "2 hours earlier"'):
        resolve_move("by 2 hours", MEETING, NOW)


@pytest.mark.parametrize("text", ["afternoon", "Friday afternoon"])
def test_a_move_to_a_part_of_the_day_needs_a_time(text):
    with pytest.raises(DateError, match="no time of day"):
        resolve_move(text, MEETING, NOW)


@pytest.mark.parametrize(
    ("text", "end"),
    [
        ("Wednesday", 14),
        ("until 13 January", 14),
        ("three days", 14),
        ("for a week", 18),
        ("2027-01-14", 14),
        ("2027-01-14T00:00", 14),
        ("2027-01-13T23:59", 14),
        ("2027-01-11", 12),
        ("Monday", 12),
    ],
)
def test_words_name_the_last_day_and_iso_8601_the_day_after(text, end):
    assert resolve_end_day(text, date(2027, 1, 11), NOW) == date(2027, 1, end)
