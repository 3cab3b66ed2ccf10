"""What every address book does, wherever it is kept."""

from types import SimpleNamespace

import pytest

from assistant.accounts.contacts import Book, Contact
from assistant.accounts.contacts.carddav import CardDav
from assistant.accounts.contacts.folder import FolderContacts
from tests.support.dav_servers import radicale, xandikos  # noqa: F401
from tests.support.vcards import card, group


@pytest.fixture(params=["folder", "radicale", "xandikos"])
def account(request, tmp_path):
    """The address book under test, and another program that changes it."""
    if request.param == "folder":
        return SimpleNamespace(
            contacts=FolderContacts(tmp_path),
            put=lambda name, text: (tmp_path / f"{name}.vcf").write_bytes(text.encode()),
            delete=lambda name: (tmp_path / f"{name}.vcf").unlink(),
        )
    user = request.getfixturevalue(request.param).new_user()
    url = user.make_address_book()
    return SimpleNamespace(
        contacts=CardDav(user.url, user.login),
        put=lambda name, text: user.put(f"{url}{name}.vcf", text),
        delete=lambda name: user.request("DELETE", f"{url}{name}.vcf"),
    )


def test_an_empty_book_has_nobody(account):
    assert account.contacts.read() == Book(())


def test_contacts_come_by_name_with_the_preferred_address_first(account):
    account.put("a", card("Zoë Ray", "z@example.org", "item1.EMAIL;TYPE=pref:zoe@example.org"))
    account.put("b é+@", card("Émile", "e@example.org", "NICKNAME:Em", "CATEGORIES:Design,Choir"))
    assert account.contacts.read().contacts == (
        Contact("Émile", ("e@example.org",), ("Em",), ("Design", "Choir")),
        Contact("Zoë Ray", ("zoe@example.org", "z@example.org"), preferred=True),
    )


def test_what_another_program_adds_changes_and_removes_shows_at_once(account):
    def addresses():
        return [contact.emails[0] for contact in account.contacts.read().contacts]

    account.put("ann", card("Ann", "ann@example.org", uid="ann"))
    assert addresses() == ["ann@example.org"]
    account.put("bob", card("Bob", "bob@example.org"))
    account.put("ann", card("Ann", "ann@example.com", uid="ann"))
    assert addresses() == ["ann@example.com", "bob@example.org"]
    account.delete("ann")
    assert addresses() == ["bob@example.org"]


def test_an_unchanged_book_is_not_built_again(account):
    account.put("ann", card("Ann", "ann@example.org"))
    assert account.contacts.read() is account.contacts.read()


def test_groups_come_from_categories_and_from_both_kinds_of_group_card(account):
    account.put("ann", card("Ann", "ann@example.org", "CATEGORIES:Choir", uid="A1"))
    account.put("design", group("Design", "urn:uuid:A1", "mailto:cy@example.org", "urn:uuid:gone"))
    apple = "X-ADDRESSBOOKSERVER-KIND:group", "X-ADDRESSBOOKSERVER-MEMBER:urn:uuid:A1"
    account.put("family", card("Family", *apple))
    book = account.contacts.read()
    assert [(g.name, [m.emails[0] for m in g.members], g.missing) for g in book.groups] == [
        ("Choir", ["ann@example.org"], ()),
        ("Design", ["ann@example.org", "cy@example.org"], ("urn:uuid:gone",)),
        ("Family", ["ann@example.org"], ()),
    ]
    assert [contact.groups for contact in book.contacts] == [("Choir", "Design", "Family")]


def test_a_bad_card_is_named_and_hides_no_other(account):
    account.put("ann", card("Ann", "ann@example.org"))
    account.put("blank", card(" "))
    book = account.contacts.read()
    assert [contact.name for contact in book.contacts] == ["Ann"]
    [entry] = book.unreadable
    assert "blank.vcf" in entry
    assert "no name and no address" in entry
    assert "Contacts: 1. Groups: 0. Unreadable: 1" in account.contacts.check()
