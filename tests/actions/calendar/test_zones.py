"""Events that live in another zone. In March 2027 America changes its clocks two weeks earlier."""

from zoneinfo import ZoneInfo

import pytest

from tests.support.meetings import MINE, entry
from tests.support.rig import codes

CREATE, UPDATE = "create_calendar_event", "update_calendar_event"
BERLIN, HOME = ZoneInfo("Europe/Berlin"), ZoneInfo("America/Los_Angeles")
SERIES = {"title": "Call", "repeat": "FREQ=WEEKLY;COUNT=4"}


@pytest.fixture
def desk(open_desk):
    return open_desk(timezone=HOME.key)


def starts(desk, zone=BERLIN):
    return [f"{event.start.astimezone(zone):%a %d %H:%M}" for event in desk.events()]


def form(desk, action):
    return {field.name: field for field in desk.kind(action).form(HOME)}


@pytest.mark.parametrize(
    "times",
    [
        {"start_time": "9 March 6pm Berlin time", "end_time": "7pm"},
        {"start_time": "9 March 6pm", "end_time": "7pm Berlin time"},
        {"start_time": "9 March 6pm", "timezone": "Europe/Berlin"},
        {"start_time": "2027-03-09T18:00", "end_time": "2027-03-09T19:00", "timezone": "berlin"},
        {"start_time": "2027-03-09T17:00Z", "timezone": "Europe/Berlin"},
        {
            "start_time": "9 March noon New York time",
            "end_time": "1pm",
            "timezone": "Europe/Berlin",
        },
    ],
)
def test_a_series_keeps_its_hour_in_its_own_zone(desk, times):
    action = desk.do(CREATE, **SERIES, **times)
    assert starts(desk) == [f"Tue {day} 18:00" for day in ("09", "16", "23", "30")]
    assert [time[6:] for time in desk.times()] == [
        "09:00-10:00",
        *["10:00-11:00"] * 2,
        "09:00-10:00",
    ]
    assert desk.card(action) == {
        "When": "Tuesday 9 March 2027, 09:00–10:00",
        "Time zone": "18:00–19:00 in Berlin",
        "Repeats": "Every week, 4 times, by the clock in Berlin",
    }


@pytest.mark.parametrize("phrase", ["Tuesdays 6pm Berlin time", "every Tuesday at 6pm in Berlin"])
def test_a_start_that_names_every_tuesday_repeats(desk, phrase):
    card = desk.card(desk.propose(CREATE, title="Call", start_time=phrase))
    assert card["When"] == "Tuesday 12 January 2027, 09:00–10:00"
    assert card["Repeats"] == "Every week, with no end, by the clock in Berlin"


def test_the_days_and_the_end_of_a_rule_are_those_of_its_zone(desk):
    rule = "FREQ=WEEKLY;BYDAY=WE;UNTIL=20270317"
    action = desk.do(CREATE, title="Call", start_time="10 March 8am Tokyo time", repeat=rule)
    assert starts(desk, HOME) == ["Tue 09 15:00", "Tue 16 16:00"]
    assert desk.card(action)["Time zone"] == "Wednesday 10 March 2027, 08:00–09:00 in Tokyo"
    assert "on Wednesday, until Wednesday 17 March" in desk.card(action)["Repeats"]


@pytest.mark.parametrize(
    ("changes", "first"),
    [
        ({"title": "Sync"}, "Wed 10 02:00"),
        ({"start_time": "3am"}, "Wed 10 03:00"),
        ({"start_time": "2027-03-11 04:00"}, "Thu 11 04:00"),
        ({"start_time": "10 March 9am New York time"}, "Wed 10 15:00"),
        ({"timezone": "London"}, "Wed 10 03:00"),
        ({"timezone": ""}, "Wed 10 11:00"),
    ],
)
@pytest.mark.parametrize("tool", [CREATE, UPDATE])
def test_an_edit_means_what_its_form_shows(desk, tool, changes, first):
    args = {"title": "Call"} if tool == CREATE else {"event_id": desk.add(entry())}
    action = desk.propose(tool, **args, start_time="10 March 2am Berlin time", end_time="2 hours")
    start = form(desk, action)["start_time"]
    assert start.text == "2027-03-10 02:00"
    assert start.hint == "That is Tuesday 9 March 2027, 17:00 in Los Angeles."
    desk.rig.decide(desk.rig.record(action, "save", args=changes), "approve")
    [event] = desk.events()
    assert (starts(desk), (event.end - event.start).seconds) == ([first], 7200)


def test_a_series_goes_to_another_zone_with_its_weekday_gaps_and_exceptions(desk):
    def at(name, day, hour=17):
        return f"{name};TZID={HOME.key}:202703{day}T{hour}0000"

    rule = "RRULE:FREQ=WEEKLY;BYDAY=TU;UNTIL=20270331T000000Z"
    event_id = desk.add(
        entry(at("DTSTART", "09"), rule, at("EXDATE", 16), start=None),
        entry(at("RECURRENCE-ID", 23), at("DTSTART", 23), title="Party", start=None),
    )
    action = desk.do(UPDATE, event_id=event_id, whole_series=True, timezone="Europe/Berlin")
    assert starts(desk) == ["Wed 10 02:00", "Wed 24 02:00", "Wed 31 02:00"]
    assert [event.title for event in desk.events()] == ["Review", "Party", "Review"]
    assert "→ Every week on Wednesday" in desk.card(action)["Repeats"]


@pytest.mark.parametrize(
    ("phrase", "start"),
    [
        ("a week later", "Tue 16 18:00"),
        ("17 March", "Wed 17 18:00"),
        ("17 March 9am", "Wed 17 17:00"),
        ("11am", "Tue 09 20:00"),
        ("7pm Berlin time", "Tue 09 19:00"),
    ],
)
def test_a_move_is_in_the_owners_hours_and_without_an_hour_keeps_the_events(desk, phrase, start):
    event_id = desk.add(entry(start="20270309T1800", end="20270309T1900"))
    desk.do(UPDATE, event_id=event_id, start_time=phrase)
    assert (starts(desk), desk.events()[0].zone) == ([start], BERLIN.key)


def test_a_letter_gives_both_zones(desk, smtp):
    desk.do(UPDATE, event_id=desk.add(entry(*MINE)), start_time="6pm Berlin time")
    lines = smtp.mails[0].get_body(("plain",)).get_content().splitlines()
    assert lines[2:4] == [
        "When: Tuesday 12 January 2027, 18:00–19:00 (Europe/Berlin)",
        "That is: Tuesday 12 January 2027, 09:00–10:00 (America/Los_Angeles)",
    ]


def test_an_all_day_event_has_no_zone(desk):
    action = desk.do(
        CREATE, title="Fair", all_day=True, start_time="9 March", timezone="Asia/Tokyo"
    )
    assert (desk.times(), codes(action)) == (["03-09 00:00-00:00"], [])
    desk.do(UPDATE, event_id=desk.events()[0].id, start_time="10 March", timezone="Asia/Tokyo")
    assert (desk.times(), "TZID" in desk.text()) == (["03-10 00:00-00:00"], False)


def test_an_unknown_zone_goes_back_to_the_model(desk):
    refusal = desk.refusal(CREATE, **SERIES, start_time="tomorrow 6pm", timezone="Mars/Olympus")
    assert "not a known time zone" in refusal
