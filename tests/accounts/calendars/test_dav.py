import pytest

from assistant.accounts.connecting import AccountError, Login, SetIn
from assistant.accounts.dav import Dav
from assistant.accounts.dav.discovery import ADDRESS_BOOKS, CALENDARS, Discovery
from tests.support.dav_front import Front
from tests.support.dav_servers import radicale, xandikos  # noqa: F401
from tests.support.rig import refused

SETTING = SetIn("calendar", "in THE_URL", "in THE_PASSWORD", "in THE_NAME")


@pytest.fixture(params=["radicale", "xandikos"])
def user(request):
    return request.getfixturevalue(request.param).new_user()


def names(url, login, service=CALENDARS):
    discovery = Discovery(Dav(url, login, SETTING), service)
    return [each.name for each in discovery.collections(sync_tokens=False)]


def test_collections_are_found_from_any_address_of_the_account(user):
    work = user.make_calendar("Work & <play>")
    user.make_calendar("Home")
    user.make_address_book("Friends")
    for url in (user.url, f"{user.url}.well-known/caldav", user.principal):
        assert names(url, user.login) == ["Home", "Work & <play>"]
    assert names(work.rstrip("/"), user.login) == ["Work & <play>"]
    assert names(user.url, user.login, ADDRESS_BOOKS) == ["Friends"]


def test_a_mistyped_collection_does_not_become_the_whole_account(user):
    user.make_calendar()
    with refused("bad_address") as caught:
        names(f"{user.principal}typo/", user.login)
    caught.match(SETTING.address)


def test_a_wrong_password_is_named_and_not_shown(user):
    with refused("sign_in_refused") as raised:
        names(user.url, Login(user.login.user, "hunter2"))
    raised.match(f"password {SETTING.login}")
    assert raised.type is AccountError
    assert "hunter2" not in str(raised.value)


@pytest.fixture
def front(radicale):
    yield (front := Front(radicale))
    front.close()


def test_a_web_site_at_the_root_is_passed_over_for_the_well_known_address(radicale, front):
    user = radicale.new_user()
    user.make_calendar()
    answers = {
        "/": (200, {}, b"<html>"),
        "/.well-known/caldav": (301, {"Location": f"/{user.login.user}/"}, b""),
    }
    front.answer = lambda call: answers.get(call.path)
    assert names(front.url, user.login) == ["Personal"]


def test_a_redirect_to_another_server_is_not_followed(radicale, front):
    other = Front(radicale)
    front.answer = lambda call: (302, {"Location": other.url}, b"")
    with refused("bad_address"):
        Dav(front.url, Login("me", "secret"), SETTING).request("GET", front.url)
    other.close()
    assert other.calls == []


def test_redirects_without_end_are_given_up_on(front):
    front.answer = lambda call: (302, {"Location": "/again"}, b"")
    with refused("bad_address"):
        names(front.url, None)


@pytest.mark.parametrize(
    ("own", "target", "used"),
    [
        ("https://caldav.icloud.com/", "https://p7-caldav.icloud.com/1/", True),
        ("https://example.org/", "https://dav.example.org/", True),
        ("https://example.org:8443/", "http://example.org/a", "https://example.org:8443/a"),
        ("https://caldav.icloud.com/", "http://p7-caldav.icloud.com/", False),
        ("https://ann.example.org/", "https://bob.example.org/", False),
        ("https://example.org/", "https://notexample.org/", False),
        ("https://example.org/", "https://example.org@example.com/", False),
        ("http://example.org/", "http://example.org/", False),
        ("example.org", "example.org", False),
        ("https://example.org:port/", "https://example.org/", False),
    ],
)
def test_the_login_is_only_for_the_accounts_own_hosts_over_tls(own, target, used):
    dav = Dav(own, None, SETTING)  # `trusted` only compares text
    if used:
        assert dav.trusted(target) == (target if used is True else used)
    else:
        with pytest.raises(AccountError, match=SETTING.address):
            dav.trusted(target)


def test_a_token_is_asked_for_at_each_request_and_a_refused_one_means_signing_in_again(front):
    front.answer = lambda call: (200 if len(front.calls) == 1 else 401, {}, b"")
    dav = Dav(front.url, Login("me", "unused", iter(["one", "two"]).__next__), SETTING)
    dav.request("GET", front.url)
    with refused("sign_in_refused") as caught:
        dav.request("GET", front.url)
    caught.match("Sign in again")
    assert [call.headers["Authorization"] for call in front.calls] == ["Bearer one", "Bearer two"]


def test_a_server_that_wants_digest_gets_it(front):
    challenge = 401, {"WWW-Authenticate": 'Digest realm="dav", nonce="n", qop="auth"'}, b""
    front.answer = lambda call: (
        (200, {}, b"in") if "Digest" in call.headers.get("Authorization", "") else challenge
    )
    assert Dav(front.url, Login("me", "secret"), SETTING).request("GET", front.url).content == b"in"


def test_a_write_is_made_once_behind_a_digest_challenge(front):
    challenge = 401, {"WWW-Authenticate": 'Digest realm="dav", nonce="n", qop="auth"'}, b""
    made = []

    def answer(call):
        if "Digest" not in call.headers.get("Authorization", ""):
            return challenge
        made.append(call.body)
        return 201, {}, b""

    front.answer = answer
    Dav(front.url, Login("me", "secret"), SETTING).write("PUT", front.url, b"event", {}, ())
    assert made == [b"event"]


def test_a_login_in_netrc_is_not_picked_up(front, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    front.answer = lambda call: (200, {}, b"")
    Dav(front.url, None, SETTING).request("GET", front.url)
    assert "Authorization" not in front.calls[0].headers
