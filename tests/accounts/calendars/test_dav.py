import pytest

from assistant.accounts.connecting import AccountError, Login
from assistant.accounts.dav import Dav
from assistant.accounts.dav_discovery import ADDRESS_BOOKS, CALENDARS, discover
from tests.support.dav_servers import radicale, xandikos  # noqa: F401

SETTING = "THE_SETTING"


@pytest.fixture(params=["radicale", "xandikos"])
def user(request):
    return request.getfixturevalue(request.param).new_user()


def names(url, login, kind=CALENDARS):
    return [each.name for each in discover(Dav(url, login, SETTING), kind).collections]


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
    with pytest.raises(AccountError, match=f"No calendar was found .* {SETTING}"):
        names(f"{user.principal}typo/", user.login)


def test_a_wrong_password_is_named_and_not_shown(user):
    with pytest.raises(AccountError, match=f"user name and password for {SETTING}") as raised:
        names(user.url, Login(user.login.user, "hunter2"))
    assert raised.type is AccountError
    assert "hunter2" not in str(raised.value)
