"""Phones, jobs and zones: reading them, and writing them into files of every make."""

from dataclasses import replace

import pytest

from assistant.accounts.contacts import Phone, Update
from assistant.accounts.contacts.folder import FolderContacts
from assistant.accounts.contacts.importing import import_csv
from tests.support.vcards import card


@pytest.fixture
def contacts(tmp_path):
    (tmp_path / "contacts").mkdir()
    return FolderContacts(tmp_path / "contacts")


def only(contacts, *lines):
    (contacts.folder / "a.vcf").write_text(card("Victor Hale", *lines))
    [contact] = contacts.read().contacts
    return contact


def change(contacts, called, **changes):
    [contact] = [each for each in contacts.read().contacts if each.name == called]
    version = contacts.find(contact.id).version
    after = replace(contact.details, **changes)
    contacts.apply(Update(contact.id, version, contact.details, after), "act_1")


def test_phones_have_their_types_in_every_version_and_the_preferred_one_is_first(contacts):
    lines = (
        "TEL;HOME;FAX:1 01",
        "item1.TEL;type=CELL;type=VOICE:1 02",
        'TEL;VALUE=uri;TYPE="work,voice";PREF=1:tel:+1-555-0103;ext=7',
        "TEL:",
    )
    phones = map(str, only(contacts, *lines).phones)
    assert list(phones) == ["+1-555-0103 ext. 7 (work)", "1 01 (home fax)", "1 02 (mobile)"]


def test_every_title_role_company_and_department_is_read(contacts):
    victor = only(contacts, "ROLE:Counsel", "TITLE:Lawyer", r"ORG:Hale\, Ray;Tax", "ORG:Choir")
    assert (victor.titles, victor.companies) == (
        ("Lawyer", "Counsel"),
        ("Hale, Ray", "Tax", "Choir"),
    )


@pytest.mark.parametrize(
    ("line", "zone"),
    [("TZ:Asia/Shanghai",) * 2, ("TZ:-05:00", "UTC-05:00"), ("TZ:+0530", "UTC+05:30")],
)
def test_a_zone_is_a_name_or_an_offset(contacts, line, zone):
    assert only(contacts, line).zone == zone.removeprefix("TZ:")


def test_a_broken_detail_spoils_no_card(contacts):
    victor = only(contacts, "v@x.org", "TITLE;CHARSET=nothing:x", 'TEL;TYPE="cell:1')
    assert (victor.emails, victor.title, victor.phones) == (("v@x.org",), "", ())


@pytest.mark.parametrize(
    "table",
    [
        "Name,Email,Mobile,Title,Company,Time zone\nVic,v@x.org,555,Lawyer,Hale,Asia/Tokyo",
        "Title,Name,Email,Mobile Phone,Job Title,Company,TZ\n"
        "Hon.,Vic,v@x.org,555,Lawyer,Hale,Asia/Tokyo",
        "Title,Name,Email,Cell,Role,Company,TZ\nDr.,Vic,v@x.org,555,Lawyer,Hale,Asia/Tokyo",
        "Name,E-mail 1 - Value,Phone 1 - Label,Phone 1 - Value,Organization Title,"
        "Organization Name,Timezone\nVic,v@x.org,Mobile,555,Lawyer,Hale,Asia/Tokyo",
    ],
)
def test_a_csv_keeps_phone_title_company_and_zone(contacts, tmp_path, table):
    (tmp_path / "people.csv").write_text(table)
    list(import_csv(contacts, tmp_path / "people.csv"))
    [vic] = contacts.read().contacts
    assert vic.phones == (Phone("555", "mobile"),)
    assert (vic.titles, vic.company, vic.zone) == (("Lawyer",), "Hale", "Asia/Tokyo")


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("cp1252", "\r\n")])
def test_a_change_leaves_the_rest_of_a_file_of_many_cards_byte_for_byte(contacts, encoding, end):
    photo = "PHOTO;ENCODING=b;TYPE=PNG:AAAA\r\n BBBB\r\n CCC="
    others = card("Renée Müller", "TITLE:Secrétaire générale"), card("Zoë Köhler", photo)
    text = f"Exported\r\n{others[0]}{card('Vic', photo, 'TITLE:Clerk')}\r\n{others[1]}The end"
    before = text.replace("\r\n", end).encode(encoding)
    (path := contacts.folder / "all.vcf").write_bytes(before)
    change(contacts, "Vic", title="Lawyer")
    assert path.read_bytes() == before.replace(b"Clerk", b"Lawyer")
    change(contacts, "Vic", title="律师")
    assert [each.title for each in contacts.read().contacts] == ["Secrétaire générale", "律师", ""]


def test_a_card_of_version_2_is_changed_in_its_own_way(contacts):
    title = "TITLE;ENCODING=QUOTED-PRINTABLE;CHARSET=UTF-8:=C3=91=\r\n=C3=91"
    agent = "AGENT:\r\nBEGIN:VCARD\r\nFN:Bo\r\nTITLE:Agent\r\nEND:VCARD"
    (path := contacts.folder / "a.vcf").write_bytes(
        card("Vic", agent, title, version="2.1").encode()
    )
    change(contacts, "Vic", title="É", phones=(Phone("555", "mobile"),))
    written = (
        "TITLE;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:=C3=89\r\nTEL;CELL:555\r\nEND:VCARD\r\n"
    )
    assert path.read_bytes().decode().endswith(f"{agent}\r\n{written}")


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("Dr. Victor J. Roe, Esq.", "Roe;Victor;J.;Dr.;Esq."),
        ("Victor Roe", "Roe;Victor;;Dr.;Esq."),
        ("Roe, Vic J.", "Roe;Vic;J.;Dr.;Esq."),
    ],
)
def test_a_new_name_doubles_no_title_and_keeps_a_middle_name_that_it_has(contacts, name, parts):
    path = contacts.folder / "a.vcf"
    path.write_text("BEGIN:VCARD\nVERSION:3.0\nFN:V\nN:Hale;Victor;J.;Dr.;Esq.\nEND:VCARD\n")
    change(contacts, "V", name=name)
    assert f"\nN:{parts}\n" in path.read_text()


def test_an_address_can_be_replaced_by_itself_in_another_case(contacts):
    only(contacts, "VIC@x.org")
    change(contacts, "Victor Hale", emails=("vic@x.org",))
    assert contacts.read().contacts[0].emails == ("vic@x.org",)


def test_removing_one_address_keeps_another_on_its_line(contacts):
    only(contacts, "EMAIL:a@x.org, b@x.org")
    change(contacts, "Victor Hale", emails=("b@x.org",))
    assert contacts.read().contacts[0].emails == ("b@x.org",)


def test_a_card_with_spaces_at_the_ends_of_its_lines_can_be_changed(contacts):
    (contacts.folder / "a.vcf").write_text(card("Vic").replace("\r\n", "  \n"))
    change(contacts, "Vic", title="Lawyer")
    assert contacts.read().contacts[0].title == "Lawyer"
