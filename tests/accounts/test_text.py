import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from assistant.accounts.importing import LEGACY, Reading, legacy_named
from assistant.accounts.text import mend_folds, to_text

HEADER = "Name,E-mail Address\r\n"


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Zoë Müller", "cp1252"),
        ("Łukasz Żółć", "cp1250"),
        ("Иван Петров", "cp1251"),
        ("Ayşe Yılmaz Çağlar", "cp1254"),
        ("张伟", "gb18030"),
        *(("Zoë 王", name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")),
    ],
)
def test_a_file_with_one_name_reads_right(name, encoding):
    text = f"{HEADER}{name},a@example.org\r\n"
    assert to_text(text.encode(encoding)) == text


@settings(deadline=None, database=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
@example("+ZeVnLIqe- is not UTF-7")
@example("~{<:Ky2;S{#,~} is not HZ")
@example('<meta charset="koi8-r"> é')
@example("a" * 300_000 + "é")
def test_valid_utf8_is_read_as_that(text):
    assert to_text(f"{HEADER}{text}".encode()) == f"{HEADER}{text}"


@pytest.mark.parametrize("name", LEGACY)
def test_a_named_encoding_holds_for_all_but_unicode(name):
    written = b"Name\r\nAn\xe0\xe1a\r\n"
    assert Reading.of(written, name, "a.csv").encoding == name
    assert Reading.of("Name\r\nZoë\r\n".encode(), name, "a.csv").encoding == "utf-8"


def test_an_encoding_can_be_named_as_other_programs_name_it():
    names = ("Windows-1250", " Latin-1", "GBK", "Shift_JIS", "Big5")
    assert list(map(legacy_named, names)) == ["cp1250", "cp1252", "gb18030", "cp932", "cp950"]


def test_only_a_fold_within_a_character_is_mended():
    assert mend_folds(b"a\r\n b\xc3\r\n \xa9") == b"a\r\n b\xc3\xa9"
    gujarati = "ક ખ".encode("utf-16")  # it holds the bytes of a line feed and a space
    assert mend_folds(gujarati) == gujarati
