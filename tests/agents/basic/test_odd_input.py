from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.agents.basic.clause import NotUnderstood
from assistant.agents.basic.parser import interpret

NOW = datetime(2026, 12, 25, 10, 0, tzinfo=ZoneInfo("America/New_York"))
OPENINGS = [
    "",
    "book a call tomorrow at 2pm ",
    "book a call tomorrow at 2pm with a@x.org and remind him ",
    "email a@x.org ",
    "email a@x.org saying ",
    "ask a@x.org ",
    "find time tomorrow ",
]
VOCABULARY = (
    'and|then|with|at|in|to|for|about|that|saying|called|subject|cc|him|b@x.org|Sam|""|" "|"x"|"'
    "|'|:|,|.|?|-|\n|2|3pm|0 minutes|next week|Monday|book|invite|email|it|İ|\ue000|\ue001|\ue002"
)
TAILS = st.text() | st.lists(st.sampled_from(VOCABULARY.split("|")), max_size=7).map(" ".join)


@settings(derandomize=True, database=None, deadline=None, max_examples=1000)
@given(st.sampled_from(OPENINGS), TAILS)
@pytest.mark.slow
def test_any_text_gives_complete_steps_or_a_refusal(opening, tail):
    with suppress(NotUnderstood):
        steps = interpret(opening + tail, NOW)
        assert steps
        for step in steps:
            for name in {"title", "to", "subject", "body", "location"} & set(step.args):
                assert "".join(step.args[name]).strip()


@pytest.mark.parametrize("opening", ["", "book a call ", "tell a@x.org "])
@pytest.mark.parametrize(
    "unit", ["a", "a.", "a@", " ", "“", " 'a", "a@x.org, ", "and ", "please ", "and book x "]
)
def test_the_longest_run_of_noise_books_nothing(opening, unit):
    steps = []
    with suppress(NotUnderstood):
        steps = interpret(opening + unit * (100_000 // len(unit)), NOW)
    assert "create_calendar_event" not in [step.tool for step in steps]


def test_a_very_long_body_is_kept_whole():
    body = "One more line.\n" * 6000 + "End"
    [step] = interpret(f"email a@x.org saying {body}", NOW)
    assert step.args["body"] == body
