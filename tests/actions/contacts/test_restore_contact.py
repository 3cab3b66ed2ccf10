"""Taking back an added and a changed contact, in every kind of address book."""

from contextlib import suppress
from dataclasses import replace
from unittest.mock import patch

import pytest

from assistant.accounts.contacts import Details, Phone, Update
from tests.support import plans
from tests.support.dav_servers import radicale  # noqa: F401
from tests.support.graph import graph_server  # noqa: F401
from tests.support.graph.signing_in import microsoft  # noqa: F401
from tests.support.reversals import reverse, take_back, why_not
from tests.support.rig import Killed, codes

ANA = {"name": "Ana Ruiz", "email": "ana@example.com", "title": "Lawyer", "phone": "555 0100 work"}
AS_ADDED = Details("Ana Ruiz", ("ana@example.com",), (Phone("555 0100", "work"),), "Lawyer")


@pytest.fixture(params=["folder", "graph", pytest.param("carddav", marks=pytest.mark.slow)])
def anywhere(request, open_rig):
    if request.param == "graph":
        user = request.getfixturevalue("graph_server").new_user("me@example.org")
        signed_in = request.getfixturevalue("microsoft").signed_in(user)
        return open_rig(**signed_in, microsoft_parts="contacts")
    if request.param == "carddav":
        user = request.getfixturevalue("radicale").new_user()
        user.make_address_book("Contacts")
        return open_rig(carddav_url=user.url_with_login)
    return open_rig()


def save(rig, **args):
    [action] = plans.approved(rig, {"tool": "save_contact", **args})
    assert action.status == "done"
    return action


def book(rig):
    return [each.details for each in rig.service.accounts.contacts.read().contacts]


def change_elsewhere(rig, **values):
    contacts = rig.service.accounts.contacts
    [known] = contacts.read().contacts
    version = contacts.find(known.id).version
    contacts.apply(
        Update(known.id, version, known.details, replace(known.details, **values)), "key"
    )


def test_an_added_contact_is_removed_and_no_other(anywhere):
    save(anywhere, name="Bo Lind")
    card = take_back(anywhere, save(anywhere, **ANA))
    assert card.effect.headline == "Remove “Ana Ruiz” from the contacts"
    assert book(anywhere) == [Details("Bo Lind")]


def test_a_changed_contact_gets_its_earlier_values_and_keeps_what_came_since(anywhere):
    save(anywhere, **ANA)
    changes = {"name": "Ana Vega", "email": "vega@example.com", "company": "Vega LLP"}
    change = save(
        anywhere, contact="Ana", remove=["ana@example.com", "title", "555 0100"], **changes
    )
    change_elsewhere(anywhere, zone="Europe/Madrid")
    assert codes(take_back(anywhere, change)) == ["others_stay"]
    assert book(anywhere) == [replace(AS_ADDED, zone="Europe/Madrid")]


def test_an_address_that_comes_back_is_the_first_again(anywhere):
    save(anywhere, **ANA)
    save(anywhere, contact="Ana", email="ruiz@example.com")
    before = book(anywhere)
    take_back(anywhere, save(anywhere, contact="Ana", remove=["ana@example.com"]))
    assert book(anywhere) == before


def write_vcard(rig, name, *lines):
    path = rig.home / "contacts" / f"{name}.vcf"
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(["BEGIN:VCARD", "VERSION:3.0", *lines, "END:VCARD", ""]))
    return path


@pytest.mark.parametrize("added", [{}, {"email": "vega@example.com", "phone": "555 0300"}])
def test_a_vcard_has_its_labels_its_ranks_and_the_parts_of_its_name_again(rig, added):
    path = write_vcard(
        rig,
        "ana",
        *("UID:ana", "FN:Ana Ruiz López", "N:Ruiz López;Ana;;;"),
        *("item1.EMAIL;TYPE=PREF:ana@example.com", "item1.X-ABLabel:Büro"),
        *("EMAIL;TYPE=HOME:home@example.com", "TEL;TYPE=CELL,IPHONE,PREF:555 0100", "TEL:555 0200"),
    )
    before, details = path.read_text(), book(rig)
    gone = ["ana@example.com", "555 0100"]
    take_back(rig, save(rig, contact="Ana", name="Ana Vega", remove=gone, **added))
    assert (sorted(path.read_text().split("\n")), book(rig)) == (
        sorted(before.split("\n")),
        details,
    )


def test_an_address_that_was_preferred_since_stays_so(rig):
    lines = ("UID:ana", "FN:Ana", "EMAIL;TYPE=PREF:a@example.com", "EMAIL:b@example.com")
    path = write_vcard(rig, "ana", *lines)
    change = save(rig, contact="Ana", remove=["a@example.com"])
    path.write_text(path.read_text().replace("EMAIL:", "EMAIL;TYPE=PREF:"))
    take_back(rig, change)
    assert book(rig)[0].emails == ("b@example.com", "a@example.com")


def test_a_contact_that_a_group_lists_since_is_not_removed(rig):
    added = save(rig, **ANA)
    group = ("UID:team", "FN:Team", "X-ADDRESSBOOKSERVER-KIND:group")
    write_vcard(rig, "team", *group, f"X-ADDRESSBOOKSERVER-MEMBER:urn:uuid:{added.key}")
    assert "in a group" in why_not(rig, added)


def test_a_contact_that_had_no_name_has_none_again(anywhere):
    save(anywhere, email="ana@example.com")
    before = book(anywhere)
    take_back(anywhere, save(anywhere, contact="ana@example.com", name="Ana Ruiz"))
    assert book(anywhere) == before


def test_a_contact_that_changes_after_the_card_is_made_is_not_removed(anywhere):
    added = save(anywhere, **ANA)
    card = reverse(anywhere, added)
    change_elsewhere(anywhere, title="Judge")
    assert anywhere.decide(card, "approve").status == "failed"
    assert "changed since" in why_not(anywhere, added)
    assert book(anywhere) == [replace(AS_ADDED, title="Judge")]


def test_a_detail_that_no_card_shows_also_keeps_a_contact(rig):
    added = save(rig, **ANA)
    [path] = (rig.home / "contacts").iterdir()
    path.write_text(path.read_text().replace("END:VCARD", "BDAY:1980-01-02\nEND:VCARD"))
    assert "changed since" in why_not(rig, added)
    path.unlink()
    assert "no longer in the address book" in why_not(rig, added)


@pytest.mark.parametrize("args", [{"title": "Partner"}, {"remove": ["title"]}])
def test_a_value_that_was_changed_again_is_not_overwritten(rig, args):
    save(rig, **ANA)
    change = save(rig, contact="Ana", **args)
    change_elsewhere(rig, title="Judge")
    assert "changed since" in why_not(rig, change)


def test_a_removal_that_was_cut_off_is_found_done(rig):
    card, kind = reverse(rig, save(rig, **ANA)), type(rig.service.accounts.contacts)
    real = kind.apply

    def die(*args):
        real(*args)
        raise Killed

    with patch.object(kind, "apply", die), suppress(Killed):
        rig.decide(card, "approve")
    rig.clock.pass_(minutes=10)
    rig.work()
    assert (rig.action(card).status, book(rig)) == ("done", [])


def test_a_contact_whose_version_was_not_noted_is_not_removed(rig):
    with patch.object(type(rig.service.accounts.contacts), "added", return_value=""):
        added = save(rig, **ANA)
    assert "Delete it in your contacts program" in why_not(rig, added)
