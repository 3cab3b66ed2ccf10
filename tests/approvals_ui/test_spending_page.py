import html
import re

from assistant.service.requests.submit import submit
from tests.support.model_server import Http, call
from tests.support.models import WITH_FALLBACK, spare, with_models  # noqa: F401
from tests.support.rig import MAIL, OWNER, TOKEN
from tests.support.scripts import TO_EMAIL
from tests.support.showcase import app_of
from tests.support.visitor import Visitor


def steps_on_page(rig, request):
    owner = Visitor(app_of(rig))
    owner.post("/sign-in", token=TOKEN)
    page = owner.get(f"/threads/{request.thread_id}").text
    [folded] = re.findall(r'<details class="spending".*?</details>', page, re.DOTALL)
    return " ".join(html.unescape(re.sub("<.*?>", " ", folded)).split())


def test_the_page_shows_each_step_and_nothing_that_was_said(with_models, model, spare):
    spare.usage = None
    refusal = Http(400, '{"error": {"message": "Cannot read: the merger"}}')
    model.script(supervisor=[TO_EMAIL, refusal], email=[call("the merger"), "Nothing."])
    spare.script(supervisor=["Done."])
    rig = with_models(WITH_FALLBACK)
    shown = steps_on_page(rig, rig.ask("Tell Bob of the merger"))
    assert shown.startswith("5 model calls · about ")
    assert "supervisor called manage_email first · 100 in (60 cached), 20 out · " in shown
    assert "email called an unknown tool" in shown
    assert "supervisor got no answer: the server refused the call first" in shown
    assert "supervisor answered second, as a fallback · about " in shown
    assert "estimated" in shown
    assert "merger" not in shown


def test_a_call_that_a_worker_did_not_see_through_is_shown_as_cut_off(scripted, model):
    def lose_the_lease():
        with scripted.ledger.write() as tx:
            scripted.ledger.release_leases(tx)
        return "Too late."

    model.script(supervisor=[lose_the_lease, "Hello."])
    request = submit(scripted.service, "Hello", OWNER)
    scripted.advance()
    scripted.clock.pass_(minutes=5)
    scripted.work()
    shown = steps_on_page(scripted, request)
    assert shown.startswith("2 model calls · 120 tokens")
    assert "was cut off" in shown
    assert "estimated" not in shown


def test_basic_mode_claims_no_model_and_no_tokens(rig):
    shown = steps_on_page(rig, rig.ask(MAIL))
    assert shown.startswith("2 steps, with no model")
    assert "token" not in shown.lower()
