from assistant.ledger.model_calls import Tokens
from assistant.service.requests.submit import retry
from tests.support.databases import database  # noqa: F401
from tests.support.models import WITH_FALLBACK, spare, spent_by, with_models  # noqa: F401
from tests.support.rig import OWNER
from tests.support.scripts import TO_EMAIL, mail


def test_the_budget_holds_across_a_restart_and_a_retry_gets_a_new_one(with_models, model, smtp):
    model.script(supervisor=[TO_EMAIL, "Sent."], email=[mail(), "Sent."])
    action = with_models(WITH_FALLBACK, max_tokens=300).proposal("Remind bob@example.com")

    rig = with_models(WITH_FALLBACK, max_tokens=300)
    rig.decide(action, "approve")
    request = rig.request_of(action)
    assert "used 360 tokens" in request.error
    assert "raise the budget" in request.error

    retry(rig.service, request.id, OWNER)
    rig.work()
    assert (rig.request(request).answer, len(smtp.mails)) == ("Sent.", 1)
    spent = spent_by(rig, request)
    assert [(call.agent, call.ending.tools) for call in spent.calls] == [
        ("supervisor", ("manage_email",)),
        ("email", ("send_email",)),
        ("email", ()),
        ("supervisor", ()),
    ]
    assert spent.tokens == Tokens(input=400, output=80, cached=240)
