import pytest

from approvals_ui.api import MAX_NESTING
from approvals_ui.app import MAX_BODY_BYTES
from assistant.access.sign_in import MAX_FAILURES
from assistant.actions.fields import MAX_PEOPLE
from assistant.service.requests import submit
from tests.support.rig import MAIL, TOKEN
from tests.support.rules_and_tokens import add_token, client_for
from tests.support.showcase import app_of
from tests.support.visitor import Visitor


def test_a_body_that_is_too_large(api):
    response = api.post("/api/v1/requests", json={"text": "x" * MAX_BODY_BYTES})
    assert (response.status_code, response.json["code"]) == (413, "too_large")
    assert "100,000 characters" in response.json["detail"]


@pytest.mark.parametrize(
    ("levels", "code"),
    [(MAX_NESTING, "invalid"), (MAX_NESTING + 1, "bad_request"), (100_000, "bad_request")],
)
def test_json_that_is_nested_too_deeply(api, levels, code):
    body = '{"text": ' + "[" * (levels - 1) + "]" * (levels - 1) + "}"
    response = api.post("/api/v1/requests", data=body, content_type="application/json")
    assert response.json["code"] == code


def test_too_many_recipients(api, rig):
    url = f"/api/v1/actions/{rig.proposal(MAIL).id}/decision"
    people = [f"person{number}@example.com" for number in range(MAX_PEOPLE + 1)]
    refused = api.post(url, json={"type": "edit", "revision": 1, "args": {"to": people}})
    assert list(refused.json["errors"]) == ["to"]
    taken = api.post(url, json={"type": "edit", "revision": 1, "args": {"to": people[1:]}})
    assert taken.json["status"] == "approved"


def test_too_many_queued_requests(api, owner, rig, monkeypatch):
    monkeypatch.setattr(submit, "MAX_QUEUED", 2)

    def post(key):
        return api.post("/api/v1/requests", json={"text": MAIL}, headers={"Idempotency-Key": key})

    assert [post(key).status_code for key in "abca"] == [202, 202, 429, 202]
    assert (post("c").json["code"], post("c").headers["Retry-After"]) == ("queue_full", "30")
    page = owner.post("/requests", text="My own words")
    assert (page.status_code, "My own words</textarea>" in page.text) == (429, True)
    rig.work()
    assert post("c").status_code == 202


def test_wrong_tokens_from_the_same_address_never_lock_out_a_right_one(app, stranger, api, rig):
    _, named = add_token(rig, "script", ["submit"])
    for guess in range(MAX_FAILURES):
        assert stranger.post("/sign-in", token=f"wrong {guess}").status_code == 401
    assert stranger.post("/sign-in", token="one more").status_code == 429

    owner = Visitor(app)
    owner.post("/sign-in", token=TOKEN)
    assert owner.signed_in
    for client in (api, client_for(app, named)):
        assert client.get("/api/v1/actions").status_code == 200


def test_a_token_short_enough_to_guess_stays_behind_the_limit(open_rig, clock):
    rig = open_rig(token="sesame")
    app, (_, named) = app_of(rig), add_token(rig, "script", ["submit"])
    owner, stranger = Visitor(app), Visitor(app)
    owner.post("/sign-in", token="sesame")
    for _ in range(MAX_FAILURES):
        assert stranger.post("/sign-in", token="wrong").status_code == 401
    refused = stranger.post("/sign-in", token="sesame")
    assert (refused.status_code, "16 characters" in refused.text) == (429, True)
    assert client_for(app, "sesame").get("/api/v1/actions").status_code == 429
    assert client_for(app, named).get("/api/v1/actions").status_code == 200

    elsewhere, with_link = Visitor(app), Visitor(app)
    elsewhere.client.environ_base["REMOTE_ADDR"] = "192.0.2.1"
    elsewhere.post("/sign-in", token="sesame")
    with_link.post("/sign-in", code=rig.app.access.new_code())
    assert (owner.signed_in, elsewhere.signed_in, with_link.signed_in) == (True, True, True)

    clock.pass_(seconds=int(refused.headers["Retry-After"]))
    stranger.post("/sign-in", token="sesame")
    assert stranger.signed_in


def test_guessing_at_the_api_is_limited_but_one_old_token_shuts_nobody_out(api):
    def code(token):
        headers = {"Authorization": f"Bearer {token}"}
        return api.get("/api/v1/actions", headers=headers).json.get("code")

    assert {code("old") for _ in range(2 * MAX_FAILURES)} == {"unauthorized"}
    assert code(TOKEN) is None
    assert {code(guess) for guess in range(MAX_FAILURES - 1)} == {"unauthorized"}
    assert (code("another"), code(TOKEN)) == ("too_many_failures", None)
