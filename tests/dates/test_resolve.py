from datetime import date, datetime, time
from zoneinfo import ZoneInfo

import pytest

from assistant.dates import (
    DateError,
    UnclearHour,
    resolve_day,
    resolve_end,
    resolve_period,
    resolve_time,
)
from assistant.owner import WorkingHours

NEW_YORK = ZoneInfo("America/New_York")
FRIDAY = datetime(2026, 12, 25, 10, 0, tzinfo=NEW_YORK)


def wall(moment):
    assert moment.tzinfo is NEW_YORK
    return f"{moment:%Y-%m-%d %H:%M}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-12-29 14:00", "2026-12-29 14:00"),
        ("2026-12-29T14:00", "2026-12-29 14:00"),
        ("2026-12-29T02:00:00", "2026-12-29 02:00"),
        ("2026-12-29T14:00Z", "2026-12-29 09:00"),
        ("2026-12-29T14:00:00.000+08:00", "2026-12-29 01:00"),
        ("2026-12-29 14:00-08:00", "2026-12-29 17:00"),
        ("20261229T140000Z", "2026-12-29 09:00"),
        ("2026-12-29 at 2pm", "2026-12-29 14:00"),
        ("next Tuesday at 2pm", "2026-12-29 14:00"),
        ("2pm tomorrow", "2026-12-26 14:00"),
        ("tomorrow 14:30", "2026-12-26 14:30"),
        ("tomorrow at 14", "2026-12-26 14:00"),
        ("Tomorrow, 2 P.M.", "2026-12-26 14:00"),
        ("Jan 5 at noon", "2027-01-05 12:00"),
        ("5th January 2027 9.30am", "2027-01-05 09:30"),
        ("on the 5th of January at 12am", "2027-01-05 00:00"),
        ("Friday morning at 9", "2026-12-25 09:00"),
        ("tonight at 8", "2026-12-25 20:00"),
        ("tonight at 8:30", "2026-12-25 20:30"),
        ("tonight at 12", "2026-12-26 00:00"),
        ("Monday at midnight", "2026-12-29 00:00"),
        ("three o'clock in the afternoon", "2026-12-25 15:00"),
        ("half past two this afternoon", "2026-12-25 14:30"),
        ("quarter to 12pm", "2026-12-25 11:45"),
        ("in 2 hours", "2026-12-25 12:00"),
        ("in an hour and a half", "2026-12-25 11:30"),
        ("in 3 days at 9am", "2026-12-28 09:00"),
        ("day after tomorrow at 10am", "2026-12-27 10:00"),
        ("Tuesday next week at 3pm", "2026-12-29 15:00"),
        ("Tue 29 Dec 2pm", "2026-12-29 14:00"),
        ("Tuesday 29 December 2026, 14:00", "2026-12-29 14:00"),
        ("now", "2026-12-25 10:00"),
        ("08:00", "2026-12-25 08:00"),
        ("10:30", "2026-12-25 10:30"),
        ("07:30", "2026-12-25 07:30"),
        ("明天下午2点", "2026-12-26 14:00"),
        ("明天 下午 2:30", "2026-12-26 14:30"),
        ("下周一上午10点", "2026-12-28 10:00"),
        ("下周一十点", "2026-12-28 10:00"),
        ("后天晚上八点半", "2026-12-27 20:30"),
        ("後天晚上八點半", "2026-12-27 20:30"),
        ("1月5日14:30", "2027-01-05 14:30"),
        ("１月５日１４：３０", "2027-01-05 14:30"),
        ("二〇二七年一月五号下午两点一刻", "2027-01-05 14:15"),
        ("周五中午12点", "2026-12-25 12:00"),
        ("中午1点零五分", "2026-12-25 13:05"),
        ("今晚12点", "2026-12-26 00:00"),
        ("明天凌晨12点", "2026-12-26 00:00"),
        ("半小时后", "2026-12-25 10:30"),
    ],
)
def test_a_phrase_resolves_to_a_moment_in_the_owners_zone(text, expected):
    assert wall(resolve_time(text, FRIDAY)) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "No date or time"),
        ("tomorrow", "no time of day"),
        ("tomorrow morning", "no time of day"),
        ("2026-12-29", "no time of day"),
        ("30 Feb at 2pm", "no day 30 in February"),
        ("29 Feb 2027 at 2pm", "no day 29 in February 2027"),
        ("13月1日10点", "no month 13"),
        ("2027-02-30T10:00", "not a real date"),
        ("tomorrow at 25:00", "not a time on the clock"),
        ("13pm", "not a time on the clock"),
        ("tomorrow at 8:30", "08:30 or 20:30"),
        ("9:75am", "not a time on the clock"),
        ("Monday 29 Dec 2pm", "Tuesday 29 December 2026, not a Monday"),
        ("tomorrow Jan 5 2pm", "names both"),
        ("at 2", "02:00 or 14:00"),
        ("at 9", "am or pm"),
        ("2:30", "am or pm"),
        ("7:59", "am or pm"),
        ("Friday 15", "ambiguous"),
        ("Friday 10", "ambiguous"),
        ("March at 2pm", "several days"),
        ("in 9999 years at 2pm", "1900 to 2200"),
        ("明天3点", "03:00 or 15:00"),
        ("01/02/2027 2pm", "1 February or 2 January"),
        ("1 Jan 1899 2pm", "1900 to 2200"),
        ("9999-12-31T23:59-23:00", "1900 to 2200"),
        ("tomorrow morning at 3pm", "does not fit"),
        ("tonight at 1", "does not fit"),
        ("2pm sharpish", '"sharpish" cannot be read'),
        ("last Tuesday at 2pm", "cannot be read"),
        ("2pm 3pm", "more than one"),
        ("09:00-10:00", "cannot be read"),
        ("2026-12-29 09:00-10:00", "range or a time with an offset"),
        ("next week at 2pm", "several days"),
        ("tomorrow in 2 hours", "counts from now"),
        ("14 March 2027 2:30am", "does not exist in America/New_York"),
        ("2027-11-07 01:30", "2027-11-07T01:30-04:00 for the first, or 2027-11-07T01:30-05:00"),
    ],
)
def test_a_time_without_exactly_one_reading_is_refused_with_its_cause(text, cause):
    with pytest.raises(DateError, match=cause):
        resolve_time(text, FRIDAY)


def working(start, end):
    return WorkingHours(time(start), time(end), frozenset(range(5)))


@pytest.mark.parametrize(
    ("text", "hours", "expected"),
    [
        ("tomorrow at 10", (9, 17), "10:00"),
        ("tomorrow at 10", (14, 23), "22:00"),
        ("tomorrow at 12", (9, 17), "12:00"),
        ("tomorrow at 5", (9, 17), "17:00"),
        ("tomorrow 2:30", (9, 17), "14:30"),
        ("quarter to one tomorrow", (9, 17), "12:45"),
        ("tomorrow evening at 10", (9, 17), "22:00"),
        ("明天3点", (9, 17), "15:00"),
    ],
)
def test_working_hours_settle_am_or_pm(text, hours, expected):
    assert wall(resolve_time(text, FRIDAY, working(*hours))) == f"2026-12-26 {expected}"


@pytest.mark.parametrize("hours", [(9, 17), (7, 21)], ids=["neither", "both"])
def test_an_hour_that_working_hours_do_not_settle_is_a_question(hours):
    with pytest.raises(UnclearHour, match="08:00 or 20:00"):
        resolve_time("tomorrow at 8", FRIDAY, working(*hours))


@pytest.mark.parametrize("text", ["2027-11-07T01:30-04:00", "2027-11-07T01:30-05:00"])
def test_an_offset_picks_one_of_a_repeated_hour(text):
    assert resolve_time(text, FRIDAY).isoformat(timespec="minutes") == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("today", "2026-12-25"),
        ("Friday", "2026-12-25"),
        ("this Tuesday", "2026-12-29"),
        ("Tuesday this week", "2026-12-22"),
        ("next Sunday", "2027-01-03"),
        ("next Friday", "2027-01-01"),
        ("Dec 25", "2026-12-25"),
        ("Dec 24", "2027-12-24"),
        ("Feb 29", "2028-02-29"),
        ("the 3rd", "2027-01-03"),
        ("the 28th of next month", "2027-01-28"),
        ("13/01/2027", "2027-01-13"),
        ("1/13/2027", "2027-01-13"),
        ("02/02/2027", "2027-02-02"),
        ("in two weeks", "2027-01-08"),
        ("tomorrow at 2pm", "2026-12-26"),
        ("2026-12-29T02:00Z", "2026-12-28"),
        ("周二", "2026-12-29"),
        ("本周二", "2026-12-22"),
        ("這禮拜天", "2026-12-27"),
        ("下下周三", "2027-01-06"),
        ("三天后", "2026-12-28"),
        ("下个月5号", "2027-01-05"),
        ("in 2 months", "2027-02-25"),
        ("a year ago", "2025-12-25"),
        ("半年后", "2027-06-25"),
        ("明年12月30日", "2027-12-30"),
        ("tomorrow at 8", "2026-12-26"),
    ],
)
def test_a_phrase_resolves_to_a_day(text, expected):
    assert resolve_day(text, FRIDAY) == date.fromisoformat(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 hour", "2026-12-29 15:00"),
        ("for 90 minutes", "2026-12-29 15:30"),
        ("half an hour", "2026-12-29 14:30"),
        ("1h30", "2026-12-29 15:30"),
        ("1.5 hours", "2026-12-29 15:30"),
        ("2 hours and 15 minutes", "2026-12-29 16:15"),
        ("一个半小时", "2026-12-29 15:30"),
        ("四十五分钟", "2026-12-29 14:45"),
        ("3pm", "2026-12-29 15:00"),
        ("8", "2026-12-29 20:00"),
        ("next Tuesday at 8", "2026-12-29 20:00"),
        ("3点", "2026-12-29 15:00"),
        ("until 16:30", "2026-12-29 16:30"),
        ("下午4点", "2026-12-29 16:00"),
        ("2am", "2026-12-30 02:00"),
        ("next Wednesday at 5pm", "2026-12-30 17:00"),
        ("2026-12-29T21:00Z", "2026-12-29 16:00"),
    ],
)
def test_an_end_is_a_length_or_a_time(text, expected):
    start = datetime(2026, 12, 29, 14, 0, tzinfo=NEW_YORK)
    assert wall(resolve_end(text, start, FRIDAY)) == expected


@pytest.mark.parametrize("text", ["1pm", "2pm", "2:01am", "0 minutes", "tomorrow at 3pm"])
def test_an_end_that_is_not_after_the_start_is_refused(text):
    with pytest.raises(DateError, match="not after the start"):
        resolve_end(text, datetime(2026, 12, 29, 14, 0, tzinfo=NEW_YORK), FRIDAY)


@pytest.mark.parametrize(
    ("start", "text", "expected"),
    [
        ("2027-03-14T01:30", "1 hour", "2027-03-14T03:30:00-04:00"),
        ("2027-11-07T01:30-04:00", "1 hour", "2027-11-07T01:30:00-05:00"),
        ("2027-11-07T01:30-04:00", "2027-11-07T01:15-05:00", "2027-11-07T01:15:00-05:00"),
        ("2027-03-13T20:00", "9am", "2027-03-14T09:00:00-04:00"),
    ],
)
def test_an_end_counts_elapsed_time_across_a_clock_change(start, text, expected):
    assert resolve_end(text, resolve_time(start, FRIDAY), FRIDAY).isoformat() == expected


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("tomorrow", "2026-12-26 00:00", "2026-12-27 00:00"),
        ("tomorrow morning", "2026-12-26 00:00", "2026-12-27 00:00"),
        ("2027-03-14", "2027-03-14 00:00", "2027-03-15 00:00"),
        ("this week", "2026-12-21 00:00", "2026-12-28 00:00"),
        ("本周", "2026-12-21 00:00", "2026-12-28 00:00"),
        ("next week", "2026-12-28 00:00", "2027-01-04 00:00"),
        ("下周", "2026-12-28 00:00", "2027-01-04 00:00"),
        ("this weekend", "2026-12-26 00:00", "2026-12-28 00:00"),
        ("下周末", "2027-01-02 00:00", "2027-01-04 00:00"),
        ("this month", "2026-12-01 00:00", "2027-01-01 00:00"),
        ("next month", "2027-01-01 00:00", "2027-02-01 00:00"),
        ("the next 3 months", "2026-12-25 00:00", "2027-03-25 00:00"),
        ("the coming week", "2026-12-25 00:00", "2027-01-01 00:00"),
        ("the past month", "2026-11-25 00:00", "2026-12-26 00:00"),
        ("未来三个月", "2026-12-25 00:00", "2027-03-25 00:00"),
        ("March", "2027-03-01 00:00", "2027-04-01 00:00"),
        ("December", "2026-12-01 00:00", "2027-01-01 00:00"),
        ("March 2026", "2026-03-01 00:00", "2026-04-01 00:00"),
        ("2026-03", "2026-03-01 00:00", "2026-04-01 00:00"),
        ("明年三月", "2027-03-01 00:00", "2027-04-01 00:00"),
        ("2027", "2027-01-01 00:00", "2028-01-01 00:00"),
        ("last year", "2025-01-01 00:00", "2026-01-01 00:00"),
        ("the next 3 days", "2026-12-25 00:00", "2026-12-28 00:00"),
        ("tomorrow at 2pm", "2026-12-26 14:00", "2026-12-26 14:00"),
        ("2026-12-26T14:00", "2026-12-26 14:00", "2026-12-26 14:00"),
    ],
)
def test_a_period_runs_from_its_first_midnight_to_the_one_after_it(text, start, end):
    assert [wall(edge) for edge in resolve_period(text, FRIDAY)] == [start, end]


def test_a_day_whose_midnight_is_skipped_starts_at_its_first_real_moment():
    start, _ = resolve_period("2027-03-14", FRIDAY.astimezone(ZoneInfo("America/Havana")))
    assert start.isoformat() == "2027-03-14T01:00:00-04:00"
