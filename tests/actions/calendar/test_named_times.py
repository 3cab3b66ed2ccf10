"""Which of the offered times a text names."""

from datetime import UTC, datetime

import pytest

from assistant.actions.calendar.named_times import names

OFFERED = [datetime(2027, 1, *each, tzinfo=UTC) for each in [(7, 9), (8, 9), (8, 14, 30)]]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("7 January 2027, 09:00–09:30\n8 January 2027, 09:00–09:30\n8 January, 14:30", "123"),
        ("7 January at 9:00, or 8 January at 9:00 or 14:30.", "123"),
        ("The 7th or the 8th, both at 9am.", "12"),
        ("9:00 on 7 January, or 2:30pm on 8 January", "13"),
        ("At 9:00, on:\n- 7 January\n- 8 January", "12"),
        ("Thursday 7 January\n  9:00\nFriday 8 January\n  14:30", "13"),
        ("Am 07.01. um 9.00 Uhr oder am 08.01.2027 um 14.30.", "13"),
        ("1月7日9:00，1月8日14:30", "13"),
        ("2027-01-07 09:00 ou le 8 janvier à 14h30", "13"),
        ("7 January at 9:00, or 8 January at 11:00", "1"),
        ("7 January at 9:00pm, or 8 January, 08:00–09:00", ""),
        ("17 January at 9:00, or 8 January at 19:00", ""),
    ],
)
def test_a_time_is_named_by_its_day_together_with_its_hour(text, named):
    assert "".join(str(n) for n, it in enumerate(OFFERED, 1) if names(text, it)) == named
