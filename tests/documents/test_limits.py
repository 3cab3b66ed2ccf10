"""The child process, with files that the tests make to be too much for it."""

import subprocess
import zlib
from io import BytesIO
from zipfile import ZipFile

import psutil
import pytest

from assistant.accounts.mail import Attachment
from assistant.documents import NoText, reading, recognising
from assistant.documents.reading import Limits, read
from tests.support.documents import at, docx, paragraph, pdf

SMALL = Limits(memory_bytes=100 * 2**20, cpu_seconds=1)


def file(content):
    return Attachment("a", "application/octet-stream", content)


def fault(content, limits=reading.LIMITS):
    with pytest.raises(NoText) as caught:
        read(file(content), limits)
    return caught.value


def inflating(piece, times):
    packer = zlib.compressobj(1)
    return b"".join(packer.compress(piece) for _ in range(times)) + packer.flush()


@pytest.fixture
def children(monkeypatch):
    """Each that is started, as its arguments."""
    started, popen = [], subprocess.Popen

    def note(*arguments, **options):
        started.append((popen(*arguments, **options), options))
        return started[-1][0]

    monkeypatch.setattr(subprocess, "Popen", note)
    return started


def test_a_file_that_was_cut_off_is_broken():
    assert fault(docx(paragraph("Hello"))[:-100]).fault == "broken"
    assert fault(b"%PDF-1.7\nnothing").fault == "broken"


def test_a_pdf_that_unpacks_beyond_the_memory_is_given_up_once_and_stops_nothing(children):
    bomb = pdf(inflating(b" " * 2**20, 150))
    for _ in range(2):
        assert fault(bomb, SMALL).fault == "too_complex"
    assert len(children) == 1
    assert read(file(pdf(at(50, 700, "Rent"))), SMALL).text == "[Page 1]\nRent"


def test_a_file_that_takes_too_long_is_given_up():
    endless = docx(paragraph("a") * 100_000)
    assert "in 1 seconds" in str(fault(endless, Limits(cpu_seconds=1)))


def test_a_child_is_ended_for_its_memory_even_where_the_system_would_not(monkeypatch, children):
    used = psutil.Process().memory_info()._replace(rss=2**40)
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: used)
    monkeypatch.setattr(reading, "POLL_SECONDS", 0)
    assert fault(b"A text of its own").fault == "too_complex"
    assert children[0][0].returncode == -9


def test_a_busy_machine_is_not_held_against_the_file(children):
    for _ in range(2):
        assert fault(b"Hello", Limits(clock_seconds=0)).fault == "busy"
    assert [child.returncode for child, _ in children] == [-9, -9]


def test_an_office_file_that_is_hugely_compressed_is_named_with_its_size():
    content = BytesIO(docx(paragraph("Hello")))
    with (
        ZipFile(content, "a", 8, compresslevel=1) as archive,
        archive.open("word/a.xml", "w") as member,
    ):
        for _ in range(recognising.MAX_UNPACKED // 2**20 + 1):
            member.write(b" " * 2**20)
    assert "unpacks to 201 MB" in str(fault(content.getvalue()))


@pytest.mark.parametrize("limits", [Limits(characters=20), Limits(reading_seconds=0)])
def test_a_text_that_is_too_long_ends_early_and_says_so(limits):
    found = read(file(pdf(at(50, 700, "First"), at(50, 700, "Second"))), limits)
    assert ("First" in found.text, "Second" in found.text) == (True, False)
    assert found.notes == ["It is too long to read whole: its end is left out."]


def test_the_child_is_given_no_secret(monkeypatch, children):
    monkeypatch.setenv("COUNTERSIGN_IMAP_PASSWORD", "hunter2")
    assert read(file(b"Another text of its own")).kind == "text"
    assert "hunter2" not in children[0][1]["env"].values()
