"""No page and no route gives a model's claim without the outcome before it."""

import pytest

from assistant.features.routines import service as routines
from assistant.ledger import bulletins
from assistant.service import named_tokens
from assistant.service.requests.outcome import FORGOTTEN, NOTHING
from tests.support.model_server import Http
from tests.support.scripts import TO_EMAIL, mail

CLAIM = "Email sent."
REFUSED = "Mail “Agenda” could not be proposed. To: “nobody” is not in the address book"


@pytest.fixture
def rig(scripted):
    return scripted


def test_a_false_claim_comes_after_the_outcome(rig, model, owner, api):
    model.script(supervisor=[CLAIM])
    run = routines.run_now(rig.service, routines.add(rig.service, "Mail Bob", cron="0 7 * * *").id)
    rig.work()
    routines.fire_due(rig.service)
    pages = [owner.get(path) for path in (f"/threads/{run.thread_id}", "/", "/history.jsonl")]
    for page in (*pages, api.get("/api/v1/requests")):
        assert page.text.index(NOTHING) < page.text.index(CLAIM)
    assert NOTHING in owner.get("/requests?q=sent").text


def test_a_bulletin_that_outlasts_its_request_does_not_say_that_nothing_was_done(rig, owner):
    with rig.service.write() as tx:
        bulletins.post(tx, f"{bulletins.RUN}req_gone", "Ran", CLAIM, "/", answers="Mail Bob")
    page = owner.get("/").text
    assert (FORGOTTEN in page, NOTHING in page) == (True, False)


def test_a_refusal_is_with_the_cards_and_then_with_the_outcome(rig, model, owner, api):
    calls = [mail(), mail(to=["nobody"], subject="Agenda")]
    model.script(supervisor=[TO_EMAIL], email=[calls, Http(401)])
    request = rig.ask("Mail bob@example.com")
    [card], thread = request.actions, f"/threads/{request.thread_id}"
    for path in ("/", thread, f"/actions/{card.id}"):
        assert f"Part of this plan is missing: {REFUSED}" in owner.get(path).text
    rig.decide(card, "approve")

    shown = api.get(f"/api/v1/requests/{request.id}").json
    told = "Done: 1 mail. Could not be proposed: 1 mail."
    assert (shown["status"], shown["outcome"]) == ("failed", told)
    assert shown["refused"][0]["message"].startswith(REFUSED)
    page = owner.get(thread).text
    assert page.index(told) < page.index(REFUSED) < page.index("Retry")


def test_a_token_that_may_not_read_is_told_only_how_many(rig, model, app):
    _, secret = named_tokens.add(rig.service, "desktop", ["submit"])
    client, headers = app.test_client(), {"Authorization": f"Bearer {secret}"}
    model.script(supervisor=[TO_EMAIL, CLAIM], email=[mail(to=["nobody"]), CLAIM])
    made = client.post("/api/v1/requests", json={"text": "Mail Bob"}, headers=headers)
    rig.work()
    shown = client.get(made.location, headers=headers)
    assert shown.json["outcome"] == f"{NOTHING} Could not be proposed: 1 action."
    assert "nobody" not in shown.text
