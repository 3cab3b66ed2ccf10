import hashlib
import random

import pytest

from assistant.ledger import uploads as stored
from assistant.service import uploads
from assistant.service.requests.submit import submit
from assistant.service.tidy import tidy
from tests.support.rig import MAIL, OWNER, Killed, at_fault, refused

LONG = random.Random(1).randbytes(2 * stored.PIECE_BYTES + 5)


def add(rig, name="notes.txt", content=b"Notes"):
    return uploads.add(rig.service, name, content, OWNER)


def content(rig, file):
    return rig.service.accounts.attachment(file.id).content


def test_equal_content_is_stored_once_and_an_id_fixes_the_name(rig):
    first, second = add(rig, "Vertrag.PDF", LONG), add(rig, "copy.docx", LONG)
    assert add(rig, "Vertrag.PDF", LONG) == first != second
    assert (rig.rows("uploads"), rig.rows("upload_pieces")) == (2, 3)
    assert content(rig, first) == content(rig, second) == LONG
    info = rig.service.accounts.file_info(first.id)
    assert (info.name, info.size, info.content_type) == (
        "Vertrag.PDF",
        len(LONG),
        "application/pdf",
    )
    assert info.sha256 == hashlib.sha256(LONG).hexdigest()


def test_25_mb_pass_and_a_byte_more_is_refused_with_the_figure(rig):
    assert len(content(rig, add(rig, content=bytes(25 * 2**20)))) == 25 * 2**20
    with refused("too_large") as caught:
        add(rig, "film.mp4", bytes(25 * 2**20 + 1))
    assert "film.mp4 has 25.1 MB, and the limit for a file is 25 MB" in str(caught.value)


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("C:\\Users\\sam\\a.txt", "a.txt"),
        ("../../a.txt", "a.txt"),
        ("a\r\nBcc: b.txt", "a Bcc: b.txt"),
        ("photo\u202egnp.exe", "photognp.exe"),
        ("合同 2027.pdf", "合同 2027.pdf"),
    ],
)
def test_a_name_is_one_plain_line_without_folders(rig, given, kept):
    assert add(rig, given).name == kept


def test_a_file_needs_a_name_and_content(rig):
    for name, data in [("", b"x"), ("..", b"x"), ("x" * 256, b"x"), ("a.txt", b"")]:
        with at_fault("files"):
            add(rig, name, data)


def test_a_file_whose_adding_was_cut_off_does_not_exist_until_it_is_added_again(rig, monkeypatch):
    add_piece, cut_off = stored.add_piece, []

    def die_at_the_second(tx, upload, number, whole):
        if number == 1:
            cut_off.append(upload)
            raise Killed
        add_piece(tx, upload, number, whole)

    with monkeypatch.context() as patched:
        patched.setattr(stored, "add_piece", die_at_the_second)
        with pytest.raises(Killed):
            add(rig, content=LONG)
    assert rig.rows("upload_pieces") == 1  # each piece is a write of its own
    with refused("not_found"):
        content(rig, cut_off[0])
    assert content(rig, add(rig, content=LONG)) == LONG


@pytest.mark.parametrize("limit", [("FILES_A_DAY", 2), ("BYTES_A_DAY", 12)])
def test_only_so_much_can_be_added_in_a_day(rig, monkeypatch, limit):
    monkeypatch.setattr(uploads, *limit)
    for name in "aba":
        add(rig, name)
    with refused("too_many_files"):
        add(rig, "c")
    rig.clock.pass_(hours=25)
    assert add(rig, "c").name == "c"


def test_a_file_is_kept_as_long_as_its_request_and_otherwise_for_a_day(open_rig):
    rig = open_rig(history_days=30)
    asked, twin, unused = add(rig, "asked"), add(rig, "twin"), add(rig, "unused", LONG)
    submit(rig.service, "Hello", OWNER, file_ids=[asked.id])
    rig.work()
    rig.clock.pass_(hours=23)
    tidy(rig.service)
    assert content(rig, unused) == LONG
    rig.clock.pass_(hours=2)
    tidy(rig.service)
    assert (content(rig, asked), rig.rows("upload_pieces")) == (b"Notes", 1)
    with refused("not_found"):
        content(rig, twin)
    rig.clock.pass_(days=31)
    tidy(rig.service)
    assert (rig.rows("uploads"), rig.rows("upload_pieces")) == (0, 0)


def test_what_is_being_sent_is_kept_for_a_day_and_no_upload_passes_for_it(rig):
    store = rig.service.accounts.uploads
    for each in (b"first try", LONG):
        store.keep("act_1", each)
        rig.clock.pass_(seconds=1)
    add(rig, "act_1")
    tidy(rig.service)
    assert store.kept("act_1") == LONG
    rig.clock.pass_(hours=25)
    tidy(rig.service)
    assert store.kept("act_1") is None


def test_a_file_that_was_added_on_a_card_stays_while_the_card_does(open_rig, smtp):
    rig = open_rig(smtp_url=smtp.url, history_days=1, expire_days=0)
    action, file = rig.proposal(MAIL), add(rig)
    rig.decide(action, "save", args={"attachments": [file.id]})
    rig.clock.pass_(days=40)
    tidy(rig.service)
    rig.decide(rig.action(action), "approve")
    assert [part.get_payload(decode=True) for part in smtp.mails[0].iter_attachments()] == [
        b"Notes"
    ]


def test_a_file_that_is_taken_into_use_while_tidying_stays(rig, monkeypatch):
    file, write = add(rig), rig.ledger.write_in_background
    rig.clock.pass_(days=2)

    def ask_first():
        submit(rig.service, MAIL, OWNER, file_ids=[file.id])
        return write()

    monkeypatch.setattr(rig.ledger, "write_in_background", ask_first)
    uploads.tidy(rig.service)
    assert (content(rig, file), rig.rows("requests")) == (b"Notes", 1)


@pytest.mark.parametrize("target", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def test_a_backup_brings_files_back_on_either_database(rig, open_rig, request, target):
    file = add(rig, content=LONG)
    asked = submit(rig.service, "Hello", OWNER, file_ids=[file.id])
    database = {"database_url": None}
    if target == "postgresql":
        database = request.getfixturevalue("postgres").migrated_database()
    new = open_rig("new", **database)
    new.app.backups.restore(new.service, rig.app.backups.make(), OWNER)
    assert (new.request(asked).files, content(new, file)) == ((file,), LONG)
