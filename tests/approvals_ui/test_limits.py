from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from threading import Event

import pytest

from approvals_ui.api import MAX_NESTING
from approvals_ui.app import MAX_BODY_BYTES
from assistant.access import guesses
from assistant.access.guesses import MAX_FAILURES, MAX_WAITING
from assistant.actions.fields import MAX_PEOPLE
from assistant.service.requests import submit
from tests.support.rig import MAIL, TOKEN, Rig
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


@pytest.fixture
def guessed_at(open_rig):
    """The app of a home whose token is short, once an address has reached the limit."""
    app = app_of(open_rig(token="sesame"))
    for guess in range(MAX_FAILURES):
        assert client_for(app, f"wrong{guess}").get("/api/v1/actions").status_code == 401
    return app


def test_guesses_at_a_short_token_are_slowed_but_do_not_lock_it_out(guessed_at, monkeypatch):
    slept = []
    monkeypatch.setattr(guesses, "sleep", slept.append)
    monkeypatch.setattr(guesses, "monotonic", lambda: sum(slept))
    visitor = Visitor(guessed_at)
    for guess in range(MAX_FAILURES):
        assert visitor.post("/sign-in", token=f"more {guess}").status_code == 429
    visitor.post("/sign-in", token="sesame")
    assert (visitor.signed_in, sum(slept)) == (True, 60)
    assert client_for(guessed_at, "sesame").get("/api/v1/actions").status_code == 200
    assert sum(slept) == 60


def test_guesses_that_wait_take_only_some_threads_and_hold_up_no_link(
    guessed_at, open_rig, monkeypatch
):
    def status(guess):
        return client_for(guessed_at, guess).get("/api/v1/actions").status_code

    go_on, owner = Event(), Visitor(guessed_at)
    monkeypatch.setattr(guesses, "sleep", lambda _: go_on.wait(60))
    with ThreadPoolExecutor(MAX_WAITING + 1) as pool:
        sent = [pool.submit(status, f"more{guess}") for guess in range(MAX_WAITING + 1)]
        assert next(as_completed(sent)).result() == 429
        owner.post("/sign-in", code=open_rig(token="sesame").app.access.new_code())
        assert (owner.signed_in, sum(each.done() for each in sent)) == (True, 1)
        go_on.set()


def test_a_strangers_cookie_does_not_tell_whether_a_guess_is_right(open_rig, tmp_path, clock):
    ours, again = open_rig(token="sesame"), open_rig(token="sesame")
    with closing((guesser := Rig(tmp_path / "guesser", clock, token="sesame")).ledger):
        assert ours.app.access.cookie_key == again.app.access.cookie_key
        assert ours.app.access.cookie_key != guesser.app.access.cookie_key


def test_guessing_at_the_api_is_limited_but_one_old_token_shuts_nobody_out(api):
    def code(token):
        headers = {"Authorization": f"Bearer {token}"}
        return api.get("/api/v1/actions", headers=headers).json.get("code")

    assert {code("old") for _ in range(2 * MAX_FAILURES)} == {"unauthorized"}
    assert code(TOKEN) is None
    assert {code(guess) for guess in range(MAX_FAILURES - 1)} == {"unauthorized"}
    assert (code("another"), code(TOKEN)) == ("too_many_failures", None)
