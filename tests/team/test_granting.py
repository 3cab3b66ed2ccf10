"""Which agents and tools of the owner's team work for a delegate."""

import pytest

import countersign.wiring  # noqa: F401
from assistant.team import Agent, Team, checks
from assistant.team.granting import granted
from assistant.team.loading import built_in_team

CALENDAR = {
    *("create_calendar_event", "update_calendar_event", "cancel_calendar_event", "list_events"),
    *("get_available_time_slots", "arrange_meeting", "answer_invitation"),
}
MAIL = {
    *("send_email", "reply_to_email", "forward_email", "send_draft", "file_email", "mark_email"),
    *("unsubscribe", "search_email", "read_email", "read_thread", "read_attachment"),
}
AIDS = {"ask_user", "find_contact", "take_back", "list_undoable"}


@pytest.mark.parametrize(
    ("areas", "members", "tools"),
    [
        (["calendar"], ["schedule_event"], CALENDAR),
        (["mail"], ["manage_email"], MAIL),
        (
            ["calendar", "mail"],
            ["schedule_event", "manage_email"],
            {*CALENDAR, *MAIL, "apply_calendar_mail"},
        ),
    ],
)
def test_the_built_in_team_keeps_only_the_tools_of_the_grant(areas, members, tools):
    team = granted(built_in_team(), areas)
    assert [*team.members("supervisor")] == members
    assert {tool for agent in team.agents.values() for tool in agent.tools} == tools | AIDS


def team_of(**agents):
    texts = {"description": "Ask it.", "prompt": "Work."}
    made = {name: Agent(**texts, **keys) for name, keys in {"supervisor": {}, **agents}.items()}
    return Team(made, mcp={"files": None}, skills=["a skill"])


BOOKS, WRITES, SEARCHES = ({"tools": [it]} for it in ("list_events", "send_email", "web_search"))


@pytest.mark.parametrize(
    ("agents", "left"),
    [
        ({"a": BOOKS, "b": WRITES, "c": {"tools": ["files.*", "ask_user"]}, "d": {}}, "a"),
        ({"lead": {"members": ["a", "b"]}, "a": BOOKS, "b": WRITES}, "lead a"),
        ({"lead": {"members": ["b"]}, "a": BOOKS, "b": WRITES}, "a"),
        ({"a": {**BOOKS, "handoffs": ["b"]}, "b": {**WRITES, "handoffs": ["supervisor"]}}, "a"),
        ({"a": BOOKS, "b": {"handoffs": ["c"]}, "c": {"handoffs": ["b"]}}, "a"),
        ({"a": BOOKS, "desk": {"handoffs": ["a"]}}, "a desk"),
        # A step that never had a tool stays. One that loses its work takes all the steps with it.
        ({"chain": {"steps": ["a", "words"]}, "a": BOOKS, "words": {}}, "chain a words"),
        ({"chain": {"steps": ["check", "a"]}, "check": SEARCHES, "a": BOOKS, "b": BOOKS}, "b"),
        ({"chain": {"steps": ["words"]}, "words": {}, "b": BOOKS}, "b"),
    ],
)
def test_an_agent_that_is_left_with_nothing_goes(agents, left):
    team = granted(team_of(**agents), ["calendar"])
    assert set(team.agents) == {"supervisor", *left.split()}
    assert (list(checks.faults(team)), team.mcp, team.skills) == ([], {}, ())


def test_a_team_with_no_work_in_the_grant_is_none():
    assert granted(team_of(b=WRITES, supervisor={"tools": ["remember"]}), ["calendar"]) is None
