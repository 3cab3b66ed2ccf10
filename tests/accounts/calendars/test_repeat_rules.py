from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from assistant.accounts.calendars import repeat_rules, rule_dates

ZONE = ZoneInfo("America/Los_Angeles")
START = datetime(2027, 1, 12, 10, tzinfo=ZONE)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("daily", "Every day, with no end"),
        (
            "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,TH;COUNT=6",
            "Every 2 weeks on Tuesday and Thursday, 6 times",
        ),
        (
            "FREQ=MONTHLY;BYDAY=-1FR;UNTIL=20270625",
            "Every month on the last Friday, until Friday 25 June 2027",
        ),
        (
            "FREQ=YEARLY;BYMONTH=1;BYMONTHDAY=12",
            "Every year on the 12th day of the month in January, with no end",
        ),
        (
            "FREQ=MONTHLY;BYDAY=MO,TU;BYSETPOS=2",
            "Every month on Monday and Tuesday, only the 2nd of those, with no end",
        ),
    ],
)
@pytest.mark.parametrize("start", [START, START.date()])
def test_a_rule_reads_the_same_twice_and_is_put_in_words(text, words, start):
    rule = repeat_rules.read(text, start)
    assert (repeat_rules.read(rule, start), repeat_rules.describe(rule, ZONE)) == (rule, words)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("FREQ=SECONDLY", "not a repeat rule"),
        ("COUNT=3", "not a repeat rule"),
        ("FREQ=DAILY;FREQ=WEEKLY", "not a repeat rule"),
        ("FREQ=DAILY;twice", "not a repeat rule"),
        ("FREQ=DAILY;BYDAY=XX", "not a repeat rule"),
        ("FREQ=DAILY;INTERVAL=0", "INTERVAL is out of range"),
        ("FREQ=DAILY;BYHOUR=9", "BYHOUR is not supported"),
        ("FREQ=DAILY;COUNT=2;UNTIL=20270301", "both COUNT and UNTIL"),
        ("FREQ=DAILY;UNTIL=20260301", "before the start"),
        ("FREQ=DAILY;UNTIL=00010101T000000", "not a usable date"),
        ("FREQ=DAILY;UNTIL=P1D", "not a usable date"),
        ("FREQ=WEEKLY;BYDAY=2TU", "numbered weekday"),
    ],
)
def test_a_bad_rule_is_refused_with_its_fault(text, reason):
    with pytest.raises(ValueError, match=reason):
        repeat_rules.read(text, START)


@pytest.mark.parametrize("rule", ["FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", "FREQ=MONTHLY;BYDAY=9TU"])
def test_a_rule_without_any_date_does_not_begin(rule):
    assert not rule_dates.begins_on(repeat_rules.read(rule, date(2027, 1, 12)), START)
