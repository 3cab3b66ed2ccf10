"""Events that an earlier release proposed, or began to write, are taken back."""

import pytest

from assistant.service.reading import queries
from tests.releases.test_kept_homes import kept, start, upgraded, work  # noqa: F401
from tests.support.reversals import reverse

CARDS = (
    *("event", "series", "all day", "edited", "change of guests", "moved occurrence"),
    *("cancelled occurrence", "cancellation"),
)


@pytest.mark.slow
def test_the_calendar_is_as_before_each_of_them(kept, upgraded):
    rig = upgraded.rig

    def carry_out(action):
        rig.record(action, "approve")
        work(upgraded, minutes=1)
        assert rig.action(action).status == "done"

    def agenda():
        return [(it.id, it.title, it.start, it.end, it.attendees) for it in rig.events()]

    for _ in range(3):
        work(upgraded, minutes=10)
    before = agenda()
    for name in CARDS:
        carry_out(action := queries.action(rig.service, kept.cards[name]))
        assert agenda() != before
        carry_out(reverse(rig, action))
        assert agenda() == before

    carry_out(reverse(rig, queries.action(rig.service, kept.cards["killed event"])))
    assert [each[1] for each in before if each not in agenda()] == ["Interrupted"]
