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
    def run(importer, content, name="given"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
        return importer(account.mailbox, tmp_path / name)

    return run


def mbox(*mails):
    return b"".join(SEPARATOR + mail + b"\r\n" for mail in mails)


@pytest.mark.parametrize("message_id", ["<1@x>", None])
def test_importing_again_adds_nothing_after_a_move_or_in_another_form(account, load, message_id):
    content = letter(message_id=message_id)
    assert list(load(import_eml, content)) == [Imported(True)]
    account.mailbox.move([account.id("Hi")], "trash")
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


def filed(account):
    """Each mail's folder and flags, as another mail program sees them."""
    folders = [folder.name.replace("Inbox", "INBOX") for folder in account.mailbox.folders()]
    return [
        (name, flags) for name in folders for _, flags in account.contents(name.replace("/", "."))
    ]


@pytest.mark.parametrize(
    ("labels", "folder", "flags"),
    [
        ("Boîte de réception,Non lus", "INBOX", ""),
        ("=?UTF-8?Q?Bo=C3=AEte_de_r=C3=A9ception,Non?=\r\n =?UTF-8?Q?_lus?=", "INBOX", ""),
        ('"Boîte de réception", "Favoris",Ouvert', "INBOX", "FS"),
        ("=?UTF-8?Q?Archiv=C3=A9s,Envoy=C3=A9?=", "Sent", "S"),
        ("Archivés,Catégorie\xa0: Promotions,Non lus", "Archive", ""),
        ("Wichtig,Geöffnet,Kategorie_Neuigkeiten,Reisen", "Reisen", "S"),
        ("Papierkorb,Ungelesen", "Trash", ""),
        ("Borradores", "Drafts", "DS"),
        ("Odesláno,Nepřečtené", "Sent", ""),
        ("Åpnet,Kategori: Reklame", "Archive", "S"),
        ("迷惑メール,未読", "Junk", ""),
        ("Inbox,Opened,Papelera", "INBOX", "S"),
    ],
)
def test_a_takeout_in_another_language_keeps_its_folders_and_its_state(
    account, load, labels, folder, flags
):
    content = f"X-Gmail-Labels: {labels}\r\n".encode() + letter()
    assert list(load(import_mbox, mbox(content))) == [Imported(True)]
    assert filed(account) == [(folder, flags)]


def test_labels_in_an_unknown_language_are_named_once(load):
    mails = [letter(x_gmail_labels=labels) for labels in ("Spam,Belum dibaca", "Kotak Masuk")]
    first, second = load(import_mbox, mbox(*mails))
    assert ("language to English" in first.note, second.note) == (True, "")


@pytest.mark.parametrize(
    ("headers", "flags"),
    [
        ({"status": "RO", "x_status": "AF"}, "FRS"),
        ({"status": "Rejected", "x_status": "DRAFT 2"}, ""),
        ({"x_mozilla_status": "1007"}, "FPRS"),
        ({"x_mozilla_status": "0000", "status": "RO"}, ""),
        ({"x_evolution": "000000b4-0019"}, "FRS"),
    ],
)
def test_read_answered_and_flagged_are_kept(account, load, headers, flags):
    list(load(import_mbox, mbox(letter(**headers))))
    assert filed(account) == [("INBOX", flags)]


@pytest.mark.parametrize(
    "headers",
    [
        b"X-Mozilla-Status: 0009",
        b"X-Mozilla-Status: 0001\r\nX-Mozilla-Status2: 00200000",
        b"X-Evolution: 00000001-0012",
        b"X-Status: D",
    ],
)
def test_a_deleted_copy_is_left_out_and_hides_no_live_one(account, load, headers):
    content = letter()
    deleted = headers + b"\r\n" + content
    assert list(load(import_mbox, mbox(deleted))) == [Imported(False, deleted=True)]
    assert list(load(import_eml, deleted, "Archive/saved.eml")) == [Imported(True)]
    assert [each.folder.name for each in account.found()] == ["Archive"]


@pytest.mark.parametrize(
    ("importer", "name", "folder", "flags"),
    [
        (import_mbox, "Gesendete Elemente.mbox", "Sent", "S"),
        (import_mbox, "Corbeille", "Trash", ""),
        (import_mbox, "Entwu\u0308rfe.mbox/mbox", "Drafts", "DS"),
        (import_mbox, "Work.mbox/Acme.mbox/mbox", "Work/Acme", ""),
        (import_mbox, "Trash.sbd/Old", "Trash", ""),
        (import_mbox, "[Gmail].sbd/Wysłane", "Sent", "S"),
        (import_mbox, "export.mbox", "INBOX", ""),
        (import_eml, "Courrier indésirable/1.eml", "Junk", ""),
        (import_eml, "old/cur/1:2,FS", "INBOX", "FS"),
        (import_eml, "old/.B&APw-ro/cur/1:2,RS", "Büro", "RS"),
    ],
)
def test_a_files_name_and_place_give_its_folder(account, load, importer, name, folder, flags):
    list(load(importer, mbox(letter()) if importer is import_mbox else letter(), name))
    assert filed(account) == [(folder, flags)]


def test_a_message_of_apple_mail_keeps_its_state_and_loses_its_wrapping(account, load):
    content = letter()
    state = b"<plist><dict><key>flags</key>\n\t<integer>8590195733</integer></dict></plist>"
    name = "Work.mbox/1F/Data/Messages/7.emlx"
    list(load(import_eml, b"%d   \n%s%s" % (len(content), content, state), name))
    assert filed(account) == [("Work", "FRS")]
    assert account.mailbox.read(account.id("Hi")).text == "Hello\n"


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
