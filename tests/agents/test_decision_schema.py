from assistant.agents import decision_schema
from tests.support.rig import MAIL


def test_langgraph_takes_the_schema_that_was_built_before(rig):
    action = rig.proposal(MAIL)
    before = decision_schema._Adapter.cache_info()
    rig.decide(action, "approve")
    after = decision_schema._Adapter.cache_info()
    assert (after.hits > before.hits, after.misses) == (True, before.misses)
