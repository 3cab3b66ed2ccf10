import codecs

import pytest

from assistant.accounts.importing import Imported
from assistant.accounts.mail import importing, mime
from assistant.accounts.mail.importing import import_eml, import_mbox
from tests.support.mailboxes import MaildirAccount, letter
from tests.support.rig import refused

SEPARATOR = b"From 17@xxx Sat Jan 06 10:00:00 +0000 2024\r\n"


@pytest.fixture
def account(tmp_path):
    return MaildirAccount(tmp_path)


@pytest.fixture
def load(account, tmp_path):
    def run(importer, content):
        (tmp_path / "given").write_bytes(content)
        return importer(account.mailbox, tmp_path / "given")

    return run


def mbox(*mails):
    return b"".join(SEPARATOR + mail + b"\r\n" for mail in mails)


@pytest.mark.parametrize("message_id", ["<1@x>", None])
def test_importing_again_adds_nothing_after_a_move_or_in_another_form(account, load, message_id):
    content = letter(message_id=message_id)
    assert list(load(import_eml, content)) == [Imported(True)]
    account.mailbox.move(account.id("Hi"), "trash")
    for importer, again in [
        (import_eml, content.replace(b"\r\n", b"\n")),
        (import_eml, content.replace(b"\r\n", b"\r")),
        (import_eml, codecs.BOM_UTF8 + b"\r\n" + content),
        (import_eml, content.decode().encode("utf-16")),
        (import_mbox, mbox(content)),
        (import_mbox, codecs.BOM_UTF8 + mbox(content).replace(b"\r\n", b"\n")),
    ]:
        assert list(load(importer, again)) == [Imported(False)]
    assert (account.contents(), len(account.contents("Trash"))) == ([], 1)


def test_from_lines_in_a_text_stay_text(account, load):
    written = ">From a\n>>From b\n\nFrom here on\nNote: x\n\nFrom 9:00 to 10:00\nwe meet\n"
    last = letter("Last", day=1)
    results = load(import_mbox, mbox(letter(text=written), last, last))
    assert [each.added for each in results] == [True, True, False]
    assert account.mailbox.read(account.id("Hi")).text == written.replace(">From", "From")


@pytest.mark.parametrize(
    ("headers", "folder", "unread"),
    [
        ({}, "Inbox", True),
        ({"status": "RO"}, "Inbox", False),
        ({"status": "O"}, "Inbox", True),
        ({"x_mozilla_status": "0001"}, "Inbox", False),
        ({"x_gmail_labels": "Important,Work,Inbox,Unread"}, "Inbox", True),
        ({"x_gmail_labels": "Archived,Opened,Category Updates"}, "Archive", False),
        ({"x_gmail_labels": "Sent"}, "Sent", False),
        ({"x_gmail_labels": "Inbox,Trash"}, "Trash", False),
        ({"x_gmail_labels": "Spam,Unread"}, "Junk", True),
        ({"x_gmail_labels": 'Starred,"Büro/A, B"'}, "Büro/A, B", False),
        ({"x_gmail_labels": "/../x"}, "__/x", False),
        ({"x_gmail_labels": "🎉" * 99}, "🎉" * 40, False),
    ],
)
def test_labels_and_status_give_the_folder_and_the_state(account, load, headers, folder, unread):
    list(load(import_mbox, mbox(letter(**headers))))
    assert [(each.folder.name, each.unread) for each in account.found(folder=folder)] == [
        (folder, unread)
    ]


def test_bad_messages_are_named_and_the_rest_are_kept(account, load, monkeypatch):
    monkeypatch.setattr(mime, "MAX_BYTES", 2**20)
    content = mbox(letter("A", day=7), b"X: y\r\n", letter(text="x\n" * 2**19), letter(date=None))
    results = list(load(import_mbox, content))
    skipped = [each.skipped for each in results if each.skipped]
    assert [(line.split()[1], line.split(": ")[1]) for line in skipped] == [
        ("2", "it has no mail headers."),
        ("3", "it is larger than 1 MB."),
    ]
    assert "'Hi' has no readable date" in results[-1].note
    assert account.subjects() == ["A", "Hi"]


def test_an_mbox_is_kept_as_it_is_read_and_can_be_resumed(account, load, monkeypatch):
    monkeypatch.setattr(importing, "_BATCH_MESSAGES", 2)
    content = mbox(*(letter() for _ in range(5)))
    next(load(import_mbox, content))
    assert len(account.found()) == 2
    assert [each.added for each in load(import_mbox, content)] == [False] * 2 + [True] * 3


def test_an_mbox_named_eml_is_not_taken_for_one_long_mail(account, load):
    list(load(import_eml, mbox(letter("A", day=2), letter("B", day=1))))
    assert account.subjects() == ["A", "B"]


@pytest.mark.parametrize(
    ("importer", "content", "cause"),
    [
        (import_eml, b"", "it is empty"),
        (import_eml, b"%PDF-1.7\n\x00\x01", "it has no mail headers"),
        (import_eml, b"BEGIN:VCARD\nFN:Ann\nEND:VCARD\n", "it has no mail headers"),
        (import_mbox, b"", "it is empty"),
        (import_mbox, b"PK\x03\x04", "is not an mbox file"),
        (import_mbox, b"From here to there\n", "is not an mbox file"),
    ],
)
def test_a_file_that_is_not_mail_is_refused_by_name(load, importer, content, cause):
    with refused("unreadable") as caught:
        list(load(importer, content))
    caught.match(f"given .*{cause}")


@pytest.mark.parametrize("importer", [import_eml, import_mbox])
def test_a_missing_file_is_refused_by_name(account, tmp_path, importer):
    with refused("file_error") as caught:
        list(importer(account.mailbox, tmp_path / "gone"))
    caught.match("gone")
