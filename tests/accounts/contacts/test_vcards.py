import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.accounts.contacts import vcard
from assistant.accounts.contacts.book import assemble
from assistant.accounts.contacts.folder import FolderContacts
from tests.support.rig import refused
from tests.support.samples import samples
from tests.support.vcards import card

TWO = card("Jürgen Müller", "j@example.org") + card("Zoë Ray", "z@example.org")


def read(content):
    return assemble(vcard.read_all(content.encode() if isinstance(content, str) else content, "f"))


def raw(*lines):
    return b"\r\n".join([b"BEGIN:VCARD", b"VERSION:2.1", *lines, b"END:VCARD"])


@pytest.mark.parametrize(
    "content",
    [
        *(TWO.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
        *(TWO.replace("\r\n", end) for end in ("\n", "\r", "\r\r\n", "\r\n\r\n", " \r\n")),
        TWO.replace("END:VCARD\r\n", "END:VCARD"),
        TWO.replace("BEGIN", "\ufeffBEGIN"),
        TWO.replace("VCARD", "vCard").replace("EMAIL", "item1.email"),
        TWO.replace("FN:", "NOTE:one\r\nand a stray line\r\nPHOTO;ENCODING=b:!\r\nFN:"),
        TWO.replace("FN:", "FN;CHARSET=Windows-1252:"),
        TWO.encode().replace(b"\xc3", b"\xc3\r\n "),
        f"My contacts\n{TWO}\nThe end",
    ],
    ids=lambda _: "",
)
def test_a_file_reads_the_same_however_it_was_saved(content):
    book = read(content)
    assert [(c.name, *c.emails) for c in book.contacts] == [
        ("Jürgen Müller", "j@example.org"),
        ("Zoë Ray", "z@example.org"),
    ]
    assert not book.unreadable


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("François Lefèvre", "cp1252"),
        ("Søren Åberg", "cp1252"),
        ("Łukasz Żółć", "cp1250"),
        ("王小明", "gb18030"),
        ("Иван Петрович Сидоров", "cp1251"),
        ("やまだ たろう", "cp932"),
    ],
)
def test_an_unnamed_legacy_charset_is_worked_out(name, encoding):
    assert read(card(name, uid="1").encode(encoding)).contacts[0].name == name


@pytest.mark.parametrize(
    ("lines", "name"),
    [
        ([b"FN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:Zo=C3=", b"=AB Ray"], "Zoë Ray"),
        ([b"FN;quoted-printable;charset=koi8-r:=E9=D7=C1=CE"], "Иван"),
        ([b"FN;CHARSET=SHIFT_JIS:" + "能 表".encode("shift_jis")], "能 表"),
        ([b"N:Ray;Bob;J.;Dr;"], "Bob J. Ray"),
        ([rb"FN:Ray\, Bob, Jr"], "Ray, Bob, Jr"),
        ([b"ORG:Acme;Sales", b"EMAIL:a@example.org"], "Acme"),
        ([b"TEL;CELL:555 0100"], "555 0100"),
        ([b"FN:Bob", b"ORG;CHARSET=UTF-8;QUOTED-PRINTABLE:=80"], "Bob"),
        ([b"AGENT:", raw(b"FN:Agent"), b"FN:Bob"], "Bob"),
    ],
)
def test_the_name_is_found_wherever_the_card_has_it(lines, name):
    assert [contact.name for contact in read(raw(*lines)).contacts] == [name]


@pytest.mark.parametrize(
    ("first", "second", "preferred"),
    [
        ("", ";PREF;INTERNET", True),
        ("", ';TYPE="work,pref"', True),
        (";PREF=2", ";PREF=1", True),
        (";PREF", ";TYPE=PREF", False),
        (";TYPE=work", ";TYPE=home", False),
    ],
)
def test_an_address_is_preferred_only_if_it_outranks_the_rest(first, second, preferred):
    [bob] = read(card("Bob", f"EMAIL{first}:a@x.org", f"EMAIL{second}:b@x.org")).contacts
    assert (bob.preferred, bob.emails[0]) == (preferred, "b@x.org" if preferred else "a@x.org")


@pytest.mark.parametrize(
    ("value", "emails"),
    [
        ("mailto:a@x.org", ("a@x.org",)),
        ("Ray, Bob <a@x.org>", ("a@x.org",)),
        ("a@x.org, b@x.org, A@x.org", ("a@x.org", "b@x.org")),
        ("bob ray@x.org", ()),
        ("/o=Acme/cn=bob@x.org", ()),
    ],
)
def test_only_whole_addresses_count(value, emails):
    assert read(card("Bob", f"EMAIL:{value}")).contacts[0].emails == emails


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (card("Bob").replace("END:VCARD\r\n", ""), "it is cut off before END:VCARD"),
        (card("Bob").replace("BEGIN:VCARD\r\n", ""), "it has no BEGIN:VCARD"),
        (card("Bob", 'EMAIL;TYPE="work:b@x.org'), "its EMAIL line is not valid"),
        (card("Bob", "N;CHARSET=none:B"), "its N is not in the CHARSET that it names"),
    ],
    ids=lambda _: "",
)
def test_a_bad_card_among_others_is_named_with_its_cause(bad, cause):
    book = read(card("Ann") + bad + card("Cy"))
    assert [contact.name for contact in book.contacts] == ["Ann", "Cy"]
    assert book.unreadable == (f"“Bob”, card 2 of f ({cause})",)


NAMES = [b"FN", b"N", b"EMAIL", b"CATEGORIES", b"KIND:group\nMEMBER", b"AGENT", b"BEGIN"]
PARAMETERS = [b":", b";QUOTED-PRINTABLE:", b";CHARSET=utf-16:", b";CHARSET=hex:", b";PREF=", b";"]
# A short file with NULs can pass for UTF-16, and is then named as holding no vCard.
VALUES = st.binary().map(lambda value: value.replace(b"\0", b""))


@given(st.lists(st.tuples(st.sampled_from(NAMES), st.sampled_from(PARAMETERS), VALUES)))
def test_no_content_hides_the_next_card(lines):
    book = read(raw(*map(b"".join, lines)) + card("Ann").encode())
    assert "Ann" in [contact.name for contact in book.contacts]


def test_a_folder_names_the_files_that_it_cannot_read(tmp_path):
    (tmp_path / "link.vcf").symlink_to("nowhere")
    (tmp_path / "page.VCF").write_text("<html>")
    assert FolderContacts(tmp_path).read().unreadable == (
        "link.vcf (it cannot be opened: No such file or directory)",
        "page.VCF (it holds no vCard)",
    )
    with refused("storage_error"):
        FolderContacts(tmp_path / "page.VCF").read()


@pytest.mark.skipif(not samples("vcf"), reason="The public samples are not here.")
def test_every_public_sample_is_read_with_all_its_addresses():
    for path in samples("vcf"):
        content = path.read_bytes()
        cards = vcard.read_all(content, path.name)
        assert [each.fault for each in cards] == [""] * content.count(b"BEGIN:VCARD"), path.name
        values = sum(len(each.contact.emails + each.not_addresses) for each in cards)
        assert values == content.count(b"\nEMAIL"), path.name
