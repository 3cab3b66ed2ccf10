import hmac
import json
from zoneinfo import ZoneInfo

import pytest
import sqlalchemy as sa

from assistant.access.sign_in import passes
from assistant.service.delegates import managing
from countersign.connecting.setup import Setup
from countersign.wiring import rewire
from tests.support.delegate_pages import delegates_token, signed_in_with, who_is
from tests.support.rig import OWNER, TOKEN
from tests.support.visitor import Visitor, parsed, words

PAT = "Pat Lee"


@pytest.fixture
def token(rig):
    return delegates_token(rig, PAT, until="2027-01-31")


@pytest.fixture
def link(rig, token):
    return rig.app.access.new_link("", PAT)


def test_a_link_waits_for_days_survives_a_preview_and_works_once(app, link, clock):
    preview, pat, latecomer = Visitor(app), Visitor(app), Visitor(app)
    late = latecomer.form(link, "Sign in")
    clock.pass_(days=6)
    assert f"signs this browser in as {PAT}" in words(parsed(preview.get(link)))
    pat.form(link, "Sign in").send()
    assert late.send().status_code == 401
    assert [who_is(each) for each in (preview, pat, latecomer)] == [None, PAT, None]
    assert pat.get(link).request.path == "/"  # they may well keep it as a bookmark


def test_a_link_can_be_pasted_where_there_is_no_address_bar(app, link):
    pat, latecomer = Visitor(app), Visitor(app)
    pat.form("/sign-in", "Sign in").send(token=f" https://example.org/desk{link} ")
    refused = latecomer.form("/sign-in", "Sign in").send(token=f"https://example.org/desk{link}")
    assert "That link has been used" in refused.text
    assert [who_is(each) for each in (pat, latecomer)] == [PAT, None]


@pytest.mark.parametrize("end", ["a week", "a new link", "revoking"])
def test_a_link_is_void_after(end, rig, stranger, link, clock):
    form = stranger.form(link, "Sign in")
    {
        "a week": lambda: clock.pass_(days=7),
        "a new link": lambda: rig.app.access.new_code(PAT),
        "revoking": lambda: managing.revoke(rig.service, PAT, OWNER),
    }[end]()
    assert (form.send().status_code, who_is(stranger)) == (401, None)


@pytest.mark.parametrize("end", ["the last day", "revoking"])
def test_an_open_stream_and_the_session_end_with(end, app, rig, token, clock):
    pat = signed_in_with(app, token)
    with pat.client.get("/live") as response:
        stream = iter(response.response)
        assert json.loads(next(stream).removeprefix(b"data:"))["delegate"] == PAT
        rig.ask("Schedule a review tomorrow at 2pm")
        assert json.loads(next(stream).removeprefix(b"data:"))["waiting"] == 1
        if end == "revoking":
            managing.revoke(rig.service, PAT, OWNER)
        else:
            clock.pass_(days=25, hours=14)
        assert list(stream) == []
    assert f"You were signed in as {PAT}" in words(parsed(pat.get("/")))
    assert pat.post("/sign-in", token=token).status_code == 401


def test_the_last_day_follows_a_change_of_the_time_zone(rig, token, clock):
    clock.pass_(days=25, hours=14)
    settings = rig.app.settings.model_copy(update={"timezone": ZoneInfo("America/New_York")})
    assert rig.app.access.identify(token, "here") is None
    assert rewire(rig.app, settings, lambda: False).access.identify(token, "here").name == PAT


def test_a_delegate_who_comes_and_goes_changes_nothing_of_the_owners(
    app, rig, owner, stranger, token, monkeypatch
):
    zones = []
    monkeypatch.setattr(Setup, "adopt_zone", lambda _, zone, **__: zones.append(zone))
    code, pat = rig.app.access.new_code(), Visitor(app)
    pat.post("/sign-in", token=token, zone="Asia/Tokyo")
    pat.post("/sign-out")
    stranger.post("/sign-in", code=code, zone="Europe/Paris")
    assert [who_is(each) for each in (pat, owner, stranger)] == [None, "owner", "owner"]
    assert zones == ["Europe/Paris"]


def test_the_owner_who_signs_out_leaves_a_delegates_link(owner, stranger, link):
    owner.post("/sign-out")
    stranger.form(link, "Sign in").send()
    assert who_is(stranger) == PAT


def test_anothers_link_says_who_is_signed_in_and_takes_a_press(app, rig, owner, stranger, link):
    stranger.client.set_cookie("countersign", owner.client.get_cookie("countersign").value)
    page = owner.get(link)
    assert "This browser is signed in as the owner" in words(parsed(page))
    assert who_is(owner) == "owner"
    owner.form(page, "Sign in").send()
    assert (who_is(owner), who_is(stranger)) == (PAT, None)

    owner.form(rig.app.access.new_link(""), "Sign in").send()
    assert who_is(owner) == "owner"
    used = words(parsed(owner.get(link)))
    assert "has been used" in used
    assert "Go on as the owner" in used


@pytest.mark.parametrize("by", ["link", "token"])
def test_a_sign_in_page_left_open_does_not_lead_on_as_another(by, stranger, link, token):
    form = stranger.form(link if by == "link" else "/sign-in", "Sign in")
    stranger.post("/sign-in", token=TOKEN)
    page = form.send(**{"token": token} if by == "token" else {})
    assert "This browser is signed in as the owner" in words(parsed(page))


@pytest.mark.parametrize(("comes", "gets_it"), [("owner", True), ("delegate", False)])
def test_a_kept_form_goes_back_only_to_who_wrote_it(owner, token, comes, gets_it):
    ask = owner.form("/", "Ask")
    owner.post("/sign-out")
    again = owner.form(ask.send(text="About my tumour"), "Sign in")
    page = again.send(token=TOKEN if comes == "owner" else token)
    assert (page.status_code, "tumour" in page.text) == (200, gets_it)


def test_a_form_of_the_one_before_is_neither_carried_out_nor_shown(rig, owner, link):
    ask, make = owner.form("/", "Ask"), owner.form("/settings/tokens", "Make the token")
    assert "cst_" in make.send(name="script").text
    owner.form(link, "Sign in").send()
    answers = [ask.send(text="About my tumour"), make.send()]
    assert [each.status_code for each in answers] == [400, 400]
    assert not any(word in each.text for each in answers for word in ("tumour", "cst_"))
    assert rig.rows("requests") == 0


def test_a_server_of_an_earlier_release_finds_no_pass_of_a_delegate(rig, token):
    """It may still run after a command has upgraded the database, and would let in the owner."""
    access = rig.app.access

    def is_found(purpose, secret):
        digest = hmac.new(TOKEN.encode(), f"{purpose}:{secret}".encode(), "sha256").hexdigest()
        with rig.ledger.read() as tx:
            return digest in tx.connection.scalars(sa.select(passes.c.digest)).all()

    assert is_found("code", access.new_code())
    assert is_found("session", access.sign_in(TOKEN, "here"))
    assert not is_found("code", access.new_code(PAT))
    assert not is_found("session", access.sign_in(token, "here"))


def test_a_session_of_an_earlier_release_is_the_owners(rig, stranger):
    held = rig.app.access.sign_in(TOKEN, "here")
    with rig.ledger.write() as tx:
        tx.connection.exec_driver_sql("UPDATE passes SET purpose = NULL")
    with stranger.client.session_transaction() as cookie:
        cookie["id"] = held
    assert who_is(stranger) == "owner"
