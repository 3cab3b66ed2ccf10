import pytest

from tests.support.rig import TOKEN
from tests.support.rules_and_tokens import add_token
from tests.support.visitor import Visitor


def test_a_named_token_does_not_sign_in(stranger, rig):
    _, secret = add_token(rig, scopes=["submit", "read"])
    assert stranger.post("/sign-in", token=secret).status_code == 401
    assert stranger.post("/sign-in", code=secret).status_code == 401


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


def test_opening_the_address_for_signing_out_signs_nobody_out(owner):
    assert (owner.get("/sign-out").status_code, owner.signed_in) == (405, True)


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
