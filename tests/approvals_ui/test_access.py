import re

import pytest

from assistant.features.preferences import service as preferences
from assistant.features.routines import service as routines
from tests.support.ics_samples import meeting
from tests.support.inbox import deliver, received
from tests.support.rig import MAIN_JOB, OWNER, TOKEN, by_tool
from tests.support.rules_and_tokens import add_token, client_for
from tests.support.visitor import Visitor

PUBLIC = {"static", "openapi", "sign_in.form", "sign_in.sign_in", "sign_in.sign_out"}
PUBLIC |= {"operations.healthz", "operations.readyz", "a2a.agent_card"}
# To a GET, the word "approve" is an id; and no sign-in at a provider is under way.
NOTHING_TO_SHOW = {"/settings/accounts/remove", "/api/v1/actions/approve", "/settings/consent"}


@pytest.fixture
def routes(app, rig):
    """Every route that is not public, with real ids filled in."""
    request = rig.ask(MAIN_JOB)
    event, _ = by_tool(request)
    ids = {"threads": request.thread_id, "requests": request.id, "actions": event.id}
    mail = received(html='<img src="cid:1@x">')
    mail.get_body().add_related(b"\x89PNG\r\n\x1a\n", "image", "png", cid="<1@x>")
    mail.add_attachment("a", filename="a.txt")
    ids |= dict.fromkeys(["messages", "mail", "originals"], deliver(rig, mail))
    ids |= {"pictures": 0, "connect": "mail", "disconnect": "mailbox", "new": "mail"}
    (rig.home / "calendar").mkdir(exist_ok=True)
    (rig.home / "calendar/a.ics").write_bytes(meeting("a"))
    ids["agenda"] = rig.events()[0].id
    ids["files"] = f"{ids['mail']}.1"
    ids["routines"] = routines.add(rig.service, "Brief me", cron="0 7 * * *").id
    ids["preferences"] = preferences.add(rig.service, "Sign as Sam", OWNER).seq
    ids |= {"triage": ids["mail"], "bulletins": "1-1", "parts": "mailbox"}
    return [
        (method, re.sub(r"(\w+)/<[^/]+>", lambda found: f"{found[1]}/{ids[found[1]]}", rule.rule))
        for rule in app.url_map.iter_rules()
        for method in sorted(rule.methods - {"HEAD", "OPTIONS"})
        if rule.endpoint not in PUBLIC
    ]


def dump(rig):
    with rig.ledger.read() as tx:
        return list(tx.connection.connection.iterdump())


def test_a_stranger_sees_and_changes_nothing(routes, stranger, rig):
    before = dump(rig)
    for method, path in routes:
        fields = {"text": "Hello", "type": "approve", "revision": 1}
        if method == "POST":
            response = stranger.post(path, **fields)
        else:
            response = stranger.client.open(path, method=method, follow_redirects=True)
        assert response.status_code == 401 or response.request.path == "/sign-in", path
    assert dump(rig) == before


FOLLOWING = {"GET requests", "GET requests/ID", "GET actions", "GET actions/ID"}
OPENED_BY = {
    "submit": FOLLOWING
    | {"POST requests", "POST requests/ID/cancel", "POST requests/ID/retry"}
    | {"POST files"},
    "read": FOLLOWING
    | {"GET events", "GET messages", "GET messages/ID", "GET contacts"}
    | {"GET files/ID", "GET invitations"},
    "metrics": {"GET /metrics"},
}


def test_a_named_token_opens_only_the_routes_of_its_scope(routes, app, stranger, rig):
    secrets = {scope: add_token(rig, f"may-{scope}", [scope])[1] for scope in OPENED_BY}
    before = dump(rig)
    for scope, secret in secrets.items():
        client, opened = client_for(app, secret), set()
        for method, path in routes:
            response = client.open(path, method=method, json={"type": "approve", "revision": 1})
            if not path.startswith(("/api/", "/metrics")):
                assert response.status_code == 400 or "/sign-in" in response.location, path
            elif response.status_code != 403:
                route = re.sub(r"(?<=s/)(?!approve$)[^/]+", "ID", path.removeprefix("/api/v1/"))
                opened.add(f"{method} {route}")
        assert opened == OPENED_BY[scope]
        assert stranger.post("/sign-in", token=secret).status_code == 401
        assert stranger.post("/sign-in", code=secret).status_code == 401
    assert dump(rig) == before


@pytest.mark.parametrize("signed_in", [False, True])
def test_signing_in_leads_to_the_page_asked_for_and_never_away(stranger, signed_in):
    def lands(asked):
        if signed_in:
            return stranger.client.get("/sign-in", query_string={"next": asked}).location
        stranger.post("/sign-out")
        return stranger.post("/sign-in", token=TOKEN, next=asked).history[0].location

    stranger.post("/sign-in", token=TOKEN)
    assert lands("/history?q=a%20b") == "/history?q=a%20b"
    for asked in ("//example.com", "/\\example.com", "http://example.com", "/a/%2e./b", "/../a"):
        assert lands(asked) == "/"
    assert lands("/history\r\nA: b") == "/"


def test_a_mistyped_token_keeps_the_page_asked_for(stranger):
    field = 'name="next" value="/mail?q=tea"'
    assert field in stranger.get("/mail?q=tea").text
    assert field in stranger.post("/sign-in", token="wrong", next="/mail?q=tea").text


def test_no_get_changes_anything(routes, owner, api, rig):
    code = rig.app.access.new_code()
    before = dump(rig)
    for path in [path for _, path in routes] + ["/sign-in", "/sign-out"]:
        url = f"{path}?type=approve&revision=1&text=Hello&code={code}"
        response = api.get(url) if path.startswith(("/api/", "/metrics")) else owner.get(url)
        assert response.status_code in (200, 405) or path in NOTHING_TO_SHOW, path
        response.close()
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


def test_signing_out_voids_an_unused_link_but_not_another_browsers_session(app, owner, rig):
    elsewhere, finder, code = Visitor(app), Visitor(app), rig.app.access.new_code()
    elsewhere.post("/sign-in", token=TOKEN)
    owner.post("/sign-out")
    assert finder.post("/sign-in", code=code).status_code == 401
    assert (finder.signed_in, elsewhere.signed_in) == (False, True)


def test_a_stranger_who_signs_out_voids_no_link(stranger, rig):
    code = rig.app.access.new_code()
    stranger.post("/sign-out")
    stranger.post("/sign-in", code=code)
    assert stranger.signed_in


def test_a_new_token_ends_every_session(rig, open_rig):
    session = rig.app.access.sign_in(TOKEN, "127.0.0.1")
    assert open_rig().app.access.whose_session(session)
    assert not open_rig(token="another").app.access.whose_session(session)


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:8765", 200), ("127.0.0.1", 200), ("[::1]:8765", 200), ("other.example", 400)],
)
def test_only_known_host_names_are_answered(api, host, status):
    for path in ("/api/v1/actions", "/sign-in"):
        assert api.get(path, headers={"Host": host}).status_code == status
