from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from assistant.agents.basic.clause import Call, NotUnderstood
from assistant.agents.basic.parser import interpret

THURSDAY = datetime(2026, 12, 17, 10, 0, tzinfo=ZoneInfo("America/New_York"))
BOB = "bob@example.com"


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("what's on my calendar tomorrow", 18, 19),
        ("show my agenda", 17, 18),
        ("what do I have next week", 21, 28),
        ("What does my day look like?", 17, 18),
        ("what’s tomorrow’s schedule", 18, 19),
        ("schedule for tomorrow", 18, 19),
        ("Do I have any meetings on Monday?", 21, 22),
        ("what am I doing this weekend?", 19, 21),
        ("can you show me my schedule for the rest of the week please", 14, 21),
        ("list my upcoming events", 17, 24),
        ("am I free tomorrow at 2pm?", 18, 19),
    ],
)
def test_an_agenda_question_lists_whole_days(text, start, end):
    args = {"start": f"2026-12-{start}T00:00:00-05:00", "end": f"2026-12-{end}T00:00:00-05:00"}
    assert interpret(text, THURSDAY) == [Call("list_events", args)]


@pytest.mark.parametrize(
    ("text", "attendees", "days", "minutes"),
    [
        ("when am I free on Friday", [], [18], 30),
        (f"find 45 minutes with {BOB} tomorrow", [BOB], [18], 45),
        (f"When are {BOB} and I both free next Tuesday?", [BOB], [22], 30),
        ("find an hour-long slot on Monday", [], [21], 60),
        ("when am I free this week", [], [17, 18], 30),
        (f"find a time with {BOB} next week", [BOB], [21, 22, 23, 24, 25], 30),
        ("am I free this weekend?", [], [19, 20], 30),
    ],
)
def test_a_free_time_question_searches_each_day_not_yet_past(text, attendees, days, minutes):
    args = {"attendees": attendees, "date": f"2026-12-{days[0]}", "duration_minutes": minutes}
    end = {"end": f"2026-12-{days[-1]}"} if days[1:] else {}
    assert interpret(text, THURSDAY) == [Call("get_available_time_slots", args | end)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("when am I free", "which day"),
        ("when am I free yesterday", "still to come"),
        ("find 0 minutes tomorrow", "length"),
        ("find time with Sam tomorrow", '"Sam"'),
        ("find a time tomorrow and book it", '"book"'),
        ("what's on my calendar tomorow", '"tomorow"'),
        (f"what's on {BOB}'s calendar tomorrow", "unclear"),
        ("what's the weather tomorrow", "complete request"),
    ],
)
def test_an_uncertain_question_is_refused_with_its_cause(text, cause):
    with pytest.raises(NotUnderstood, match=cause):
        interpret(text, THURSDAY)
