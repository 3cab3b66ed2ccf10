"""It is Friday 25 December 2026, 10:00 in New York, and so Saturday, 00:00 in Tokyo."""

from datetime import date, datetime, time
from zoneinfo import ZoneInfo, available_timezones

import pytest

from assistant import dates
from assistant.dates import DateError, UnclearTime
from assistant.dates.spans import resolve_past_days, resolve_search_period
from assistant.owner import WorkingHours

NEW_YORK, BERLIN = ZoneInfo("America/New_York"), ZoneInfo("Europe/Berlin")
NOW = datetime(2026, 12, 25, 10, tzinfo=NEW_YORK)
HOURS = WorkingHours(time(9), time(17), frozenset(range(5)))


def at_home(moment):
    assert moment.tzinfo is NEW_YORK
    return f"{moment:%m-%d %H:%M}"


@pytest.mark.parametrize(
    ("phrase", "moment", "zone"),
    [
        ("9am New York time", "12-25 09:00", "America/New_York"),
        ("2pm PST", "12-25 17:00", "America/Los_Angeles"),
        ("8 July 2pm PST", "07-08 17:00", "America/Los_Angeles"),
        ("2pm (Pacific Standard Time) on Monday", "12-28 17:00", "America/Los_Angeles"),
        ("6pm in Berlin", "12-25 12:00", "Europe/Berlin"),
        ("16 March 6pm Munich time", "03-16 13:00", "Europe/Berlin"),
        ("Monday at 3 Berlin time", "12-28 09:00", "Europe/Berlin"),
        ("2pm Germany time", "12-25 08:00", "Europe/Berlin"),
        ("2pm GMT", "12-25 09:00", "UTC"),
        ("15:00 UTC+2", "12-25 08:00", "Etc/GMT-2"),
        ("15:00 GMT-3", "12-25 13:00", "Etc/GMT+3"),
        ("2pm UTC+5:30", "12-25 03:30", "Asia/Kolkata"),
        ("2pm São Paulo", "12-25 12:00", "America/Sao_Paulo"),
        ("2pm St. Louis time", "12-25 15:00", "America/Chicago"),
        ("2pm CST (Chicago)", "12-25 15:00", "America/Chicago"),
        ("2pm Portland, Oregon", "12-25 17:00", "America/Los_Angeles"),
        ("2027-01-05T18:00 Europe/Berlin", "01-05 12:00", "Europe/Berlin"),
        ("2027-01-05T18:00+01:00[Europe/Berlin]", "01-05 12:00", "Europe/Berlin"),
        ("北京时间明天下午3点", "12-26 02:00", "Asia/Shanghai"),
        ("下周二北京時間上午9点", "12-28 20:00", "Asia/Shanghai"),
        ("Tuesday 9am Tokyo time", "12-28 19:00", "Asia/Tokyo"),
        ("9am Tokyo time", "12-25 19:00", "Asia/Tokyo"),
        ("11pm PST", "12-26 02:00", "America/Los_Angeles"),
        ("midnight Boston time", "12-26 00:00", "America/New_York"),
        ("today 9am Tokyo time", "12-25 19:00", "Asia/Tokyo"),
        ("tomorrow 9pm Tokyo time", "12-26 07:00", "Asia/Tokyo"),
        ("2pm my time", "12-25 14:00", None),
        ("2027-01-05T18:00+01:00", "01-05 12:00", None),
    ],
)
def test_a_time_in_another_zone_is_given_in_the_owners(phrase, moment, zone):
    assert at_home(dates.resolve_time(phrase, NOW, HOURS)) == moment
    assert dates.zone_in(phrase) == (zone and ZoneInfo(zone))


@pytest.mark.parametrize(
    ("phrase", "question"),
    [
        ("2pm IST", "Dublin time, Israel time or India time"),
        ("2pm CST", "Chicago time or China time"),
        ("2pm BST", "London time or Dhaka time"),
        ("2pm in Portland", "Los Angeles time or New York time"),
        ("2pm US time", "Which city"),
        ("8 July 2pm GMT", "UTC time or London time"),
        ("2027-07-08T14:00 MST", "Denver time or Phoenix time"),
        ("Monday at 9 Berlin time", "09:00 or 21:00"),
        ("tomorrow 9am Tokyo time", "Saturday 26 December 2026, 09:00 there .* or Sunday 27"),
    ],
)
def test_what_has_two_readings_is_a_question(phrase, question):
    with pytest.raises(UnclearTime, match=question):
        dates.resolve_time(phrase, NOW, HOURS)


def test_eastern_time_is_a_question_for_someone_in_australia():
    with pytest.raises(UnclearTime, match="New York time or Sydney time"):
        dates.resolve_time("2pm EST", NOW.astimezone(ZoneInfo("Australia/Sydney")))


@pytest.mark.parametrize(
    ("phrase", "cause"),
    [
        ("2pm Smallville time", "must not be left out"),
        ("下午2点火星时间", "must not be left out"),
        ("2pm Paris, Texas", "more than one time zone"),
        ("2pm UTC+15", "from UTC-12 to UTC\\+14"),
        ("2027-01-05T18:00+02:00 Berlin", "not that of Berlin"),
        ("28 March 2027 2:30am Berlin time", "does not exist in Europe/Berlin"),
        ("Christmas 9am", "cannot be read"),
        ("Berlin", "No date or time"),
    ],
)
def test_a_zone_that_cannot_be_honoured_is_refused(phrase, cause):
    with pytest.raises(DateError, match=cause):
        dates.resolve_time(phrase, NOW, HOURS)


def test_a_day_that_stands_for_an_hour_of_the_owners_takes_no_zone():
    with pytest.raises(DateError, match="no time of day"):
        dates.resolve_period("Monday Berlin time", NOW)


def test_every_iana_name_is_read_as_a_zone_with_its_clocks():
    for key in available_timezones() - {"localtime", "Factory", "MET"}:
        assert dates.zone_named(key).utcoffset(NOW) == ZoneInfo(key).utcoffset(NOW), key


@pytest.mark.parametrize(
    ("end", "moment"),
    [("7pm", "03-09 13:00"), ("1am", "03-09 19:00"), ("90 minutes", "03-09 13:30")],
)
def test_an_end_is_read_in_the_zone_given(end, moment):
    start = dates.resolve_time("9 March 6pm Berlin time", NOW)
    assert at_home(dates.resolve_end(dates.with_zone(end, BERLIN), start, NOW)) == moment


@pytest.mark.parametrize(
    ("phrase", "moment"),
    [
        ("5pm", "03-09 11:00"),
        ("a week later", "03-16 13:00"),  # New York's clocks have changed, and Berlin's have not
        ("16 March", "03-16 13:00"),
        ("2pm PST", "03-09 17:00"),
        ("2027-03-10T09:00-05:00", "03-10 09:00"),
    ],
)
def test_a_move_is_read_in_the_zone_given_unless_it_has_its_own(phrase, moment):
    current = datetime(2027, 3, 9, 18, tzinfo=BERLIN)
    assert at_home(dates.resolve_move(dates.with_zone(phrase, BERLIN), current, NOW)) == moment


def test_a_search_covers_the_day_as_it_is_there():
    span = resolve_search_period("Monday Tokyo time", NOW)
    assert [*map(at_home, span)] == ["12-27 10:00", "12-28 10:00"]
    assert resolve_past_days("yesterday Tokyo time", NOW) == (date(2026, 12, 23), NOW.date())
