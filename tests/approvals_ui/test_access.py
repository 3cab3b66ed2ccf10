import re

import pytest

from tests.support.inbox import deliver, received
from tests.support.rig import MAIN_JOB, TOKEN
from tests.support.visitor import Visitor

PUBLIC = {"static", "openapi", "sign_in.form", "sign_in.sign_in", "sign_in.sign_out"}
PUBLIC |= {"operations.healthz", "operations.readyz"}


@pytest.fixture
def routes(app, rig):
    """Every route that is not public, with real ids filled in."""
    request = rig.ask(MAIN_JOB)
    ids = {"threads": request.thread_id, "requests": request.id, "actions": request.actions[0].id}
    mail = received(attachments=[("a.txt", "text/plain", b"a")])
    ids |= dict.fromkeys(["messages", "mail"], deliver(rig, mail))
    ids |= {"attachments": 0, "connect": "mail", "disconnect": "mailbox"}
    return [
        (
            "POST" if "POST" in rule.methods else "GET",
            re.sub(r"(\w+)/<[\w:]+>", lambda found: f"{found[1]}/{ids[found[1]]}", rule.rule),
        )
        for rule in app.url_map.iter_rules()
        if rule.endpoint not in PUBLIC
    ]


def dump(rig):
    with rig.ledger.read() as tx:
        return list(tx.connection.connection.iterdump())


def test_a_stranger_sees_and_changes_nothing(routes, stranger, rig):
    before = dump(rig)
    for method, path in routes:
        fields = {"text": "Hello", "type": "approve", "revision": 1}
        response = stranger.post(path, **fields) if method == "POST" else stranger.get(path)
        assert response.status_code == 401 or response.request.path == "/sign-in", path
    assert dump(rig) == before


def test_no_get_changes_anything(routes, owner, api, rig):
    code = rig.app.access.new_code()
    before = dump(rig)
    for path in [path for _, path in routes] + ["/sign-in", "/sign-out"]:
        url = f"{path}?type=approve&revision=1&text=Hello&code={code}"
        response = api.get(url) if path.startswith(("/api/", "/metrics")) else owner.get(url)
        assert response.status_code in (200, 405), path
    assert dump(rig) == before


def test_a_form_without_its_csrf_token_is_refused(routes, owner, rig):
    before = dump(rig)
    for method, path in routes:
        if method == "POST" and not path.startswith("/api/"):
            fields = {"text": "Hello", "type": "approve", "revision": 1}
            assert owner.client.post(path, data=fields).status_code == 400, path
    assert dump(rig) == before


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Bearer é", f"Token {TOKEN}"])
def test_the_api_takes_the_token_and_not_the_cookie(owner, header):
    response = owner.client.get("/api/v1/actions", headers={"Authorization": header})
    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_a_link_survives_a_preview_and_works_once(app, rig):
    code = rig.app.access.new_code()
    preview, person, latecomer = Visitor(app), Visitor(app), Visitor(app)
    preview.get(f"/sign-in?code={code}")
    person.post("/sign-in", code=code)
    assert "has been used or has expired" in latecomer.post("/sign-in", code=code).text
    assert (preview.signed_in, person.signed_in, latecomer.signed_in) == (False, True, False)


def test_a_code_expires_and_is_no_api_token(stranger, rig, clock):
    code = rig.app.access.new_code()
    headers = {"Authorization": f"Bearer {code}"}
    assert stranger.client.get("/api/v1/actions", headers=headers).status_code == 401
    clock.pass_(minutes=16)
    assert stranger.post("/sign-in", code=code).status_code == 401


def test_signing_out_ends_the_session_for_a_copied_cookie_too(owner, stranger):
    cookie = owner.client.get_cookie("countersign")
    assert (cookie.http_only, cookie.same_site) == (True, "Lax")
    stranger.client.set_cookie("countersign", cookie.value)
    assert stranger.signed_in
    owner.post("/sign-out")
    assert not stranger.signed_in


def test_a_new_token_ends_every_session(rig, open_rig):
    session = rig.app.access.sign_in(TOKEN, "127.0.0.1")
    assert open_rig().app.access.is_session(session)
    assert not open_rig(token="another").app.access.is_session(session)


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:8765", 200), ("127.0.0.1", 200), ("[::1]:8765", 200), ("other.example", 400)],
)
def test_only_known_host_names_are_answered(api, host, status):
    for path in ("/api/v1/actions", "/sign-in"):
        assert api.get(path, headers={"Host": host}).status_code == status
