import quopri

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
    def run(importer, content, *encoding):
        path = tmp_path / "export"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(importer(contacts, path, *encoding))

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
    assert [(item.added, item.skipped) for item in take(import_csv, OUTLOOK)] == [(False, "")]
    assert len(list(contacts.folder.iterdir())) == 1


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


NAMES = [
    ("cp1250", "Łukasz Żółć, Małgorzata Wiśniewska, Paweł Dąbrowski"),
    ("cp1250", "Jiří Dvořák, Kateřina Černá, Tomáš Růžička"),
    ("cp1251", "Иван Петров, Ольга Смирнова, Пётр Кузнецов"),
    ("cp1254", "Ayşe Yılmaz, Çağlar Doğan, İbrahim Şahin"),
    ("cp1252", "José Muñoz, Begoña Ibáñez, María Peña"),
    ("cp1252", "Hélène Lefèvre, François Côté, Anaïs Noël"),
    ("cp1252", "Jürgen Weiß, Jörg Müller, Käthe Schröder"),
    ("cp1252", "João Gonçalves, Inês Simões, Conceição Araújo"),
    ("cp1252", "Søren Kjær, Åsa Lindström, Bjørn Håkonsen"),
    ("gb18030", "张伟, 王芳, 刘洋"),
]
PLACES = ("Business", "Home", "Other")
PARTS = ("Street", "City", "State", "Postal Code", "Country/Region", "Fax", "Address PO Box")
UNUSED = [f"{place} {part}" for place in PLACES for part in PARTS]


def as_csv(names):
    rows = [["First Name", "Last Name", *UNUSED, "E-mail Address", "Gender", "Priority", "Private"]]
    for number, name in enumerate(names):
        given, _, family = name.partition(" ")
        rest = [f"person{number}@example.org", "Unspecified", "Normal", "False"]
        rows.append([given, family, *[""] * len(UNUSED), *rest])
    return "".join(",".join(f'"{cell}"' for cell in row) + "\r\n" for row in rows)


def as_vcf(names):
    return "".join(
        card(name, f"person{n}@example.org", uid=f"u{n}") for n, name in enumerate(names)
    )


def names_in(contacts):
    return sorted(contact.name for contact in contacts.read().contacts)


@pytest.mark.parametrize(("importer", "write"), [(import_csv, as_csv), (import_vcf, as_vcf)])
@pytest.mark.parametrize(("encoding", "listed"), NAMES)
@pytest.mark.parametrize("size", [1, 3])
def test_names_in_a_windows_code_page_come_out_right(
    take, contacts, importer, write, encoding, listed, size
):
    names = listed.split(", ")[:size]
    take(importer, write(names).encode(encoding))
    assert names_in(contacts) == sorted(names)


def test_the_padding_of_a_fixed_width_export_is_no_part_of_a_name(take, contacts):
    take(import_csv, "Name,Email\nAnn Lee\0,ann@x.org\0\n")
    [ann] = contacts.read().contacts
    assert (ann.name, ann.emails) == ("Ann Lee", ("ann@x.org",))


def test_a_line_of_signs_alone_is_no_contact(take, contacts):
    take(import_csv, "```csv\nName,Email\n-----,-----\nAnn Lee,ann@x.org\n```\n")
    assert names_in(contacts) == ["Ann Lee"]


def test_one_polish_name_after_hundreds_of_english_ones_comes_out_right(take, contacts):
    take(import_csv, as_csv([*["Ann Lee"] * 200, "Łukasz Żółć"]).encode("cp1250"))
    assert set(names_in(contacts)) == {"Ann Lee", "Łukasz Żółć"}


def test_a_guess_is_told_once_with_a_word_for_each_letter_that_depends_on_it(take):
    first, *rest = take(import_csv, as_csv(["José Lee", "René Lee", "Ana Muñoz"]).encode("cp1252"))
    assert first.note.startswith("It was read as cp1252: José, Muñoz. ")
    assert "--encoding" in first.note
    assert rest == [Imported(True)] * 2


def quoted_printable(names):
    lines = [quopri.encodestring(name.encode("cp1250")).decode() for name in names]
    return "".join(
        f"BEGIN:VCARD\r\nVERSION:2.1\r\nFN;ENCODING=QUOTED-PRINTABLE:{line}\r\nEND:VCARD\r\n"
        for line in lines
    )


def partly_declared(names):
    return as_vcf(names).replace("END:VCARD", "ORG;CHARSET=windows-1250:Łąka\r\nEND:VCARD")


@pytest.mark.parametrize(
    ("importer", "write"),
    [
        (import_csv, as_csv),
        *((import_vcf, it) for it in (as_vcf, quoted_printable, partly_declared)),
    ],
)
def test_naming_the_encoding_corrects_an_import_and_no_guess_undoes_that(
    take, contacts, importer, write
):
    content = write(["José Muńoz"]).encode("cp1250")  # the very bytes of Muñoz in cp1252
    take(importer, content)
    assert names_in(contacts) == ["José Muñoz"]
    assert [item.updated for item in take(importer, content, "koi8-r")] == [True]
    assert [item.updated for item in take(importer, content, "cp1250")] == [True]
    [again] = take(importer, content)
    assert (again.added, again.updated, "stays so" in again.note) == (False, False, True)
    assert names_in(contacts) == ["José Muńoz"]
    assert len(list(contacts.folder.iterdir())) == 1


def test_the_file_saved_again_as_utf8_corrects_too_whatever_encoding_is_named(take, contacts):
    take(import_csv, as_csv(["Łukasz Żółć"]).encode("cp1250"), "cp1252")
    assert names_in(contacts) == ["£ukasz ¯ó³æ"]
    assert take(import_csv, as_csv(["Łukasz Żółć"]), "cp1252") == [Imported(False, updated=True)]
    assert names_in(contacts) == ["Łukasz Żółć"]


def test_a_correction_spares_a_card_that_was_edited(take, contacts):
    content = as_csv(["Łukasz Żółć"]).encode("cp1250")
    take(import_csv, content, "cp1252")
    [stored] = contacts.folder.iterdir()
    stored.write_bytes(edited := stored.read_bytes().replace(b"END:", b"TEL:123\r\nEND:"))
    [item] = take(import_csv, content, "cp1250")
    assert stored.name in item.note
    assert [path.read_bytes() for path in contacts.folder.iterdir()] == [edited]


def test_an_encoding_that_does_not_fit_is_refused_and_adds_nothing(take, contacts):
    with refused("unreadable") as caught:
        take(import_csv, as_csv(["Šťastný"]).encode("cp1250"), "cp1252")
    caught.match("export is not in cp1252")
    assert names_in(contacts) == []


def test_every_filled_cell_of_a_csv_is_kept_and_completes_an_earlier_card(take, contacts):
    take(import_csv, "Name,Email\nAnn,ann@x.org\n")
    items = take(
        import_csv,
        "Name,Email,Birthday,Notes,Job Title,Home City,Priority\n"
        'Ann,ann@x.org,1980-04-03,"Likes tea,\nnot coffee",Lawyer,Oslo,Normal\n'
        "Bob,bob@x.org,3/4/1980,,,,\n",
    )
    assert items == [Imported(False, updated=True), Imported(True)]
    ann, bob = sorted(path.read_text() for path in contacts.folder.iterdir())
    assert ann.splitlines()[-4:-1] == [
        "TITLE:Lawyer",
        "BDAY:1980-04-03",
        "NOTE:Likes tea\\,\\nnot coffee\\nHome City: Oslo",
    ]
    assert "NOTE:Birthday: 3/4/1980" in bob


def test_namesakes_without_an_address_are_both_kept_and_another_version_is_named(take):
    rows = "Name,Email,Phone\nBo,,1\nBo,,2\nAnn,ann@x.org,3\nAnn,ann@x.org,4\n"
    *added, other = take(import_csv, rows)
    assert added == [Imported(True)] * 3
    assert (other.added, "has another version" in other.note) == (False, True)


def test_another_version_of_a_card_is_named_and_overwrites_nothing(take, contacts):
    take(import_vcf, card("Ann", "old@x.org", uid="ann"))
    [item] = take(import_vcf, card("Ann", "new@x.org", uid="ann"))
    [stored] = contacts.folder.iterdir()
    assert stored.name in item.skipped
    assert contacts.read().contacts[0].emails == ("old@x.org",)
