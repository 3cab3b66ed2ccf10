"""The lines that earlier releases wrote into the history say what happened to which action."""

from lxml import html

from assistant.service.reading import finding, queries
from assistant.service.requests.state import state_of
from tests.releases.test_kept_homes import kept, start, upgraded  # noqa: F401
from tests.support.rig import TOKEN
from tests.support.visitor import Visitor


def test_old_lines_are_told_as_new_ones_are(kept, upgraded):
    owner = Visitor(upgraded.app)
    owner.post("/sign-in", token=TOKEN)

    def log(name):
        action = queries.action(upgraded.rig.service, kept.cards[name])
        page = html.fromstring(owner.get(f"/threads/{action.thread_id}").text)
        return " ".join(page.get_element_by_id("log").text_content().split())

    you = "by you through the API"
    assert f"Mail set for Friday 8 January 2027, 09:00 {you} Mail “Later”" in log("later")
    assert f"Mail released to be sent again {you} Mail “Maybe done”" in log("maybe done")
    assert f"Mail taken back with Undo {you} Mail “Maybe done”" in log("maybe done")
    assert f"Event edited and saved {you} Event “" in log("edited")
    assert "Event put off for another try Event “Cut off”" in log("event cut off")


def test_each_old_request_is_found_under_its_badge(upgraded):
    service = upgraded.rig.service
    everything = finding.find(service, limit=1000).items
    assert len({state_of(each) for each in everything}) > 4
    for state in finding.OUTCOMES:
        found = finding.find(service, outcome=state, limit=1000).items
        assert [each for each in everything if state_of(each) is state and each not in found] == []
