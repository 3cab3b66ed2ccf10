import os
from contextlib import closing

import pytest

from assistant.accounts.connecting import Login, Unreachable
from assistant.accounts.contacts import carddav, vcard
from assistant.accounts.contacts.carddav import CardDav
from tests.support.dav_front import Front
from tests.support.dav_servers import Radicale, radicale  # noqa: F401
from tests.support.rig import refused
from tests.support.vcards import card


@pytest.fixture
def user(radicale):
    return radicale.new_user()


def names(contacts):
    return [contact.name for contact in contacts.read().contacts]


def test_every_address_book_is_read_unless_the_url_names_one(user):
    contacts = CardDav(user.url, user.login)
    home = user.make_address_book("Home")
    user.put(f"{home}a.vcf", card("Ann"))
    assert names(contacts) == ["Ann"]
    user.put(f"{user.make_address_book('Work')}a.vcf", card("Bob"))
    assert contacts.check() == "Address books: Home, Work. Contacts: 2. Groups: 0."
    assert names(CardDav(home, user.login)) == ["Ann"]


def test_reading_an_unchanged_address_book_again_takes_two_requests(radicale, user):
    user.put(f"{user.make_address_book()}a.vcf", card("Ann"))
    with closing(Front(radicale)) as front:
        contacts = CardDav(front.url, user.login)
        contacts.read()
        front.calls.clear()
        assert (names(contacts), len(front.calls)) == (["Ann"], 2)


def test_only_a_changed_card_is_fetched_again(radicale, user, monkeypatch):
    monkeypatch.setattr(carddav, "_BATCH", 2)
    url, contacts = user.make_address_book(), CardDav(user.url, user.login)
    for name in ("Ann", "Bob", "Cy"):
        user.put(f"{url}{name}.vcf", card(name, uid=name))
    for path in radicale.folder.glob(f"data/*/{user.login.user}/**/*"):
        os.utime(path, (0, 0))  # so that the change below also changes the address book's date
    assert names(contacts) == ["Ann", "Bob", "Cy"]
    fetched, read_all = [], vcard.read_all
    monkeypatch.setattr(vcard, "read_all", lambda *it: fetched.append(it[1]) or read_all(*it))
    user.put(f"{url}Bob.vcf", card("Bobby", uid="Bob"))
    assert (names(contacts), fetched) == (["Ann", "Bobby", "Cy"], ["Bob.vcf in Contacts"])


def test_a_control_character_in_one_card_hides_no_card(user):
    url = user.make_address_book()
    user.put(f"{url}a.vcf", card("Ann", "NOTE:one\x0btwo"))
    user.put(f"{url}b.vcf", card("Bob"))
    assert names(CardDav(user.url, user.login)) == ["Ann", "Bob"]


def test_a_wrong_password_names_the_setting(user):
    with refused("sign_in_refused") as caught:
        CardDav(user.url, Login(user.login.user, "wrong")).read()
    caught.match("password under Contacts in Settings")


def test_an_outage_is_an_error_and_not_an_old_book_and_then_it_passes(tmp_path):
    server = Radicale(tmp_path)
    try:
        user = server.new_user()
        user.put(f"{user.make_address_book()}a.vcf", card("Ann"))
        contacts = CardDav(user.url, user.login)
        assert names(contacts) == ["Ann"]
        server.stop()
        with pytest.raises(Unreachable):
            contacts.read()
        server.start()
        assert names(contacts) == ["Ann"]
    finally:
        server.stop()
