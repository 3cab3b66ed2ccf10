import pytest

from assistant.accounts.contacts.folder import FolderContacts
from assistant.accounts.contacts.importing import import_csv, import_vcf
from assistant.accounts.importing import Imported
from tests.support.rig import refused
from tests.support.vcards import card

OUTLOOK = (
    "First Name,Last Name,E-mail Address,E-mail Type,E-mail 2 Address,Notes,Categories\r\n"
    'Zoë,Müller,zoe@x.org,SMTP,z@x.org,"one,\r\ntwo","Design;Choir"\r\n'
)


@pytest.fixture
def contacts(tmp_path):
    return FolderContacts(tmp_path / "contacts")


@pytest.fixture
def take(contacts, tmp_path):
    def run(importer, content):
        path = tmp_path / "export"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(importer(contacts, path))

    return run


@pytest.mark.parametrize(
    "content",
    [
        *(OUTLOOK.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(OUTLOOK.replace(",", delimiter) for delimiter in ";\t"),
        OUTLOOK.replace("ë", "e\u0308"),
        "sep=;\r\n" + OUTLOOK.replace(",", ";"),
        "My contacts\n\n" + OUTLOOK.replace("\r\n", "\r") + ",,,\n\n",
        "Vorname;Nachname;E-Mail-Adresse;E-Mail 2: Adresse;Kategorien\n"
        'Zoë;Müller;zoe@x.org;z@x.org;"Design;Choir"',
        "Prénom,Nom,Adresse de messagerie,Adresse de messagerie 2,Catégories\n"
        "Zoë,Müller,zoe@x.org,z@x.org,Design;Choir".encode("cp1252"),
        "Name,Given Name,Family Name,Group Membership,E-mail 1 - Type,E-mail 1 - Value\n"
        "Zoë Müller,Zoë,Müller,* My Contacts ::: Design ::: Choir,Work,zoe@x.org ::: z@x.org",
        "First Name,Last Name,Labels,E-mail 1 - Value,E-mail 2 - Label,E-mail 2 - Value\n"
        "Zoë,Müller,Design ::: * starred ::: Choir,zoe@x.org,Home,z@x.org",
    ],
    ids=lambda _: "",
)
def test_every_form_of_csv_gives_the_same_contact(take, contacts, content):
    assert [item.added for item in take(import_csv, content)] == [True]
    [zoe] = contacts.read().contacts
    assert (zoe.name, zoe.emails) == ("Zoë Müller", ("zoe@x.org", "z@x.org"))
    assert (zoe.groups, zoe.preferred) == (("Design", "Choir"), False)
    assert take(import_csv, OUTLOOK) == [Imported(False)]


def test_googles_star_marks_the_preferred_address(take, contacts):
    header = "Name,E-mail 1 - Label,E-mail 1 - Value,E-mail 2 - Label,E-mail 2 - Value\n"
    take(import_csv, header + "Bob,Home,a@x.org,* Work,b@x.org")
    [bob] = contacts.read().contacts
    assert (bob.emails, bob.preferred) == (("b@x.org", "a@x.org"), True)


def test_an_exchange_name_is_no_address(take, contacts):
    ann, bob = take(
        import_csv,
        "First Name,E-mail Address,E-mail Display Name\n"
        "Ann,/o=Acme/cn=ann,Ann (ann@x.org)\nBob,/o=Acme/cn=bob,Bob\n",
    )
    assert [contact.emails for contact in contacts.read().contacts] == [("ann@x.org",), ()]
    assert (ann.note, "“/o=Acme/cn=bob” is not a mail address" in bob.note) == ("", True)


def test_a_cell_cannot_add_to_the_card(take, contacts):
    take(import_csv, 'Name,Email\n"Bob; a\\n,\nEMAIL:other@x.org",bob@x.org')
    [bob] = contacts.read().contacts
    assert (bob.name, bob.emails) == ("Bob; a\\n, EMAIL:other@x.org", ("bob@x.org",))


def test_a_bad_row_is_named_and_the_others_are_added(take, contacts):
    items = take(
        import_csv, 'Name,Email,Notes\n"Ann,a@x.org\nBob,b@x.org\nCy,c,d,e\n,,hi\nDi,d@x.org'
    )
    assert [item.skipped for item in items if not item.added] == [
        "line 2 of export (a quotation mark is out of place or never closed)",
        "line 4 of export (it has more cells than the header)",
        "line 5 of export (it has no name and no address)",
    ]
    assert [contact.name for contact in contacts.read().contacts] == ["Bob", "Di"]


@pytest.mark.parametrize(
    "content", [b"", b"date,by\n1,email\n2,post\n", bytes(range(256))], ids=len
)
@pytest.mark.parametrize("importer", [import_csv, import_vcf])
def test_another_kind_of_file_is_refused_by_name(take, importer, content):
    with refused("unreadable") as caught:
        take(importer, content)
    caught.match("^export ")


def test_cards_are_kept_whole_and_only_once(take, contacts):
    ann = card("Ann", "ann@x.org", "X-PET:cat")
    assert take(import_vcf, ann + ann) == [Imported(True), Imported(False)]
    assert take(import_vcf, ann.replace("\r", "").encode("utf-16")) == [Imported(False)]
    assert [path.read_bytes() for path in contacts.folder.iterdir()] == [ann.encode()]


def test_a_guessed_encoding_is_told_once(take):
    zoe, rene = take(import_vcf, (card("Zoë", uid="1") + card("René", uid="2")).encode("cp1252"))
    assert ("“Zoë”" in zoe.note, "read as cp125" in zoe.note, rene.note) == (True, True, "")


def test_another_version_of_a_card_is_named_and_overwrites_nothing(take, contacts):
    take(import_vcf, card("Ann", "old@x.org", uid="ann"))
    [item] = take(import_vcf, card("Ann", "new@x.org", uid="ann"))
    [stored] = contacts.folder.iterdir()
    assert stored.name in item.skipped
    assert contacts.read().contacts[0].emails == ("old@x.org",)
