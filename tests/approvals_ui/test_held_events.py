from tests.service.test_clashes import pushed_back
from tests.support.meetings import desk, open_desk  # noqa: F401
from tests.support.rig import TOKEN
from tests.support.showcase import app_of
from tests.support.visitor import Visitor, parsed, words


def test_the_queue_says_why_an_approved_event_waits(desk):
    *approved, last = pushed_back(desk)
    for action in approved:
        desk.rig.decide(action, "approve")
    owner = Visitor(app_of(desk.rig))
    queue = words(parsed(owner.post("/sign-in", token=TOKEN)))
    reason = f"Held until its time is free. First deal with this: {last.effect.headline}."
    assert queue.count(reason) == 2
