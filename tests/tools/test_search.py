import json

import pytest

from tests.support import plans
from tests.support.model_server import call
from tests.support.search_server import HIT
from tests.support.toolbox import script

QUERY = "Lisbon & format=rss"
SEARCH = call("web_search", query=QUERY)


@pytest.mark.parametrize(
    ("provider", "method", "asked"),
    [
        ("searxng", "GET", {"q": QUERY, "format": "json"}),
        ("tavily", "POST", {"query": QUERY, "max_results": 8}),
    ],
)
def test_each_provider_is_asked_in_its_own_way(
    equipped, engine, model, monkeypatch, provider, method, asked
):
    monkeypatch.setenv("SEARCH_KEY", "the-key")
    script(model, SEARCH)
    assert (
        not equipped(["web_search"], engine.table('api_key_env = "SEARCH_KEY"', provider))
        .ask("Find out")
        .actions
    )
    assert engine.received == [(method, "/search", asked, "Bearer the-key")]
    assert model.last("clerk") == "\n".join(["<untrusted>", *HIT.values(), "</untrusted>"])


def test_the_model_is_told_why_a_search_failed(equipped, engine, model):
    rig = equipped(["web_search"], engine.table())
    for engine.status, engine.body, cause in (
        (403, "Forbidden", "Add json to search.formats"),
        (200, "<html>", "did not answer with search results"),
        (200, json.dumps({"results": []}), "Nothing was found"),
        (None, "", "gave no whole answer"),
    ):
        script(model, SEARCH)
        assert rig.ask("Find out").status == "done"
        assert cause in model.last("clerk")
    assert len(engine.received) == 4


def test_an_approved_search_that_is_refused_fails_with_its_cause(equipped, engine):
    rig, engine.status = equipped(["web_search"], engine.table()), 403
    [action] = plans.plan(rig, {"tool": "web_search", "query": "Lisbon"})
    action = rig.decide(action, "approve")
    assert (action.status, "HTTP 403" in action.receipt.summary) == ("failed", True)
