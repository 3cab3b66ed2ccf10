import pytest

from assistant.ledger.model_calls import Tokens
from tests.support.model_server import USAGE, Http, Stream, delta
from tests.support.models import spare, spent_by, with_models  # noqa: F401
from tests.support.scripts import TO_EMAIL


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 0, "completion_tokens": 0}])
def test_where_a_server_counts_nothing_an_estimate_spends_the_budget(with_models, model, usage):
    model.usage = usage
    model.script(supervisor=[TO_EMAIL])
    rig = with_models(max_tokens=1000)
    request = rig.ask("word " * 1000)
    assert "raise the budget" in request.error
    assert spent_by(rig, request).tokens.estimated


def test_a_server_that_refuses_to_count_a_stream_is_asked_once_and_still_streams(scripted, model):
    refusal = Http(422, '{"error": {"message": "stream_options: Extra inputs are not permitted"}}')
    model.script(supervisor=[refusal, TO_EMAIL, "Hello."], email=["Nothing."])
    assert scripted.ask("Hello").answer == "Hello."
    asked = [(each["stream"], "stream_options" in each) for each in model.received["supervisor"]]
    assert asked == [(True, True), (True, False), (True, False)]


def test_the_answer_that_crosses_the_budget_is_kept(with_models, model):
    model.script(supervisor=["Hello."])
    rig = with_models(max_tokens=1)
    request = rig.ask("Hello")
    assert (request.answer, spent_by(rig, request).tokens) == ("Hello.", Tokens(100, 20, 60))


def test_an_answer_that_was_cut_off_is_counted_since_it_is_paid_for(with_models, model):
    model.script(supervisor=[Stream("I", delta("length") | {"usage": USAGE}, breaks_off=True)])
    rig = with_models()
    request = rig.ask("Hello")
    assert (request.status, spent_by(rig, request).tokens) == ("failed", Tokens(100, 20, 60))
