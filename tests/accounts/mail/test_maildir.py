import mailbox
import os
import shutil
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from assistant.accounts.mail import Query
from assistant.accounts.mail.maildir import Maildir, layout
from assistant.errors import NotFound
from tests.support.mailboxes import MaildirAccount, letter
from tests.support.rig import refused
from tests.support.waiting import wait_for

NOW = datetime(2027, 1, 6, tzinfo=UTC)


@pytest.fixture
def account(tmp_path):
    return MaildirAccount(tmp_path)


def settle(account):
    """Index the mail once its directories are old enough for their times to be relied on."""
    shelves = [path for name in layout.SHELVES for path in account.mailbox.root.rglob(name)]
    wait_for(lambda: all(map(layout.stamp, shelves)))
    return account.subjects()


def test_a_copy_is_filed_once_even_after_a_mail_client_has_flagged_it(account):
    content = b"To: bob@example.com\r\nSubject: Hi\r\n\r\nHello\r\n"
    account.mailbox.file_sent("act_1", content, "sent", NOW)
    theirs = mailbox.Maildir(account.mailbox.root, create=False).get_folder("Sent")
    [(key, message)] = theirs.items()
    assert (message["X-Countersign-Delivery"], message.get_flags()) == ("sent", "S")
    message.add_flag("F")
    theirs[key] = message

    account.mailbox.file_sent("act_1", content, "sent", NOW)
    assert account.contents("Sent") == [("Hi", "FS")]


def test_what_other_programs_add_flag_move_and_remove_is_noticed(account):
    root = account.mailbox.root
    account.put(letter("One"))
    [path] = root.glob("new/*")
    account.put(letter("Two", day=7), "Work")
    assert settle(account) == ["Two", "One"]

    path = path.rename(root / "cur" / f"{path.name}:2,S")
    assert account.subjects(unread=False) == ["One"]
    settle(account)
    path.rename(root / ".Work" / "cur" / path.name)
    assert account.subjects(folder="work", words="one") == ["One"]
    settle(account)
    (root / ".Work").rename(root / ".Play")
    assert [each.folder.name for each in account.found()] == ["Play", "Play"]
    settle(account)
    shutil.rmtree(root / ".Play")
    assert account.subjects(words="hello") == account.mailbox.correspondents("ann") == []


def test_a_search_lists_no_directory_that_has_not_changed(account, monkeypatch):
    account.put(letter())
    settle(account)
    monkeypatch.delattr(layout, "listing")
    assert account.subjects(words="hello") == ["Hi"]


def test_a_file_that_was_written_over_is_not_given_out_under_the_old_id(account):
    account.put(letter("Old"))
    old = account.id("Old")
    next(account.mailbox.root.glob("new/*")).write_bytes(letter("New"))
    with pytest.raises(NotFound):
        account.mailbox.read(old)
    assert account.subjects() == ["New"]


def overwrite_pages(path):
    path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"x"))


def run(statement):
    def change(path):
        with closing(sqlite3.connect(path)) as db:
            db.executescript(statement)

    return change


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"not a database" * 99),
        overwrite_pages,
        run("DROP TABLE texts"),
        run("DELETE FROM texts; PRAGMA user_version = 999"),
    ],
    ids=["missing", "empty", "foreign", "overwritten", "incomplete", "another version"],
)
def test_the_index_is_rebuilt(account, damage):
    account.put(letter())
    settle(account)
    damage(account.mailbox.index)
    assert account.subjects(words="hello") == ["Hi"]
    assert stat.S_IMODE(account.mailbox.index.stat().st_mode) == 0o600


def test_an_index_that_another_user_has_replaced_is_shared_again(account):
    account.put(letter("One"))
    settle(account)
    account.mailbox.index.unlink()
    Maildir(account.mailbox.root, account.mailbox.index).check()
    account.mailbox.file_sent("act_1", letter("Two", day=7), "sent", NOW)
    with closing(sqlite3.connect(account.mailbox.index, timeout=0)) as db:
        db.execute("BEGIN EXCLUSIVE")
        assert db.execute("SELECT count(*) FROM files").fetchone() == (2,)


def test_processes_that_share_the_index_file_one_copy(account):
    for number in range(50):
        account.put(letter(str(number)))
    script = (
        "import datetime, pathlib, sys; from assistant.accounts.mail.maildir import Maildir\n"
        "Maildir(*map(pathlib.Path, sys.argv[2:])).file_sent(sys.argv[1], "
        "b'Message-ID: <1@x>\\nSubject: Once\\n\\n', 'sent', datetime.datetime.now())"
    )
    paths = [account.mailbox.root, account.mailbox.index]
    processes = [
        subprocess.Popen([sys.executable, "-c", script, key, *paths], cwd=Path(__file__).parents[3])
        for key in "abc"
    ]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert account.contents("Sent") == [("Once", "S")]
    assert account.mailbox.check().endswith("Messages: 51.")


def test_strange_entries_are_named_and_hide_nothing(account):
    account.put(letter())
    shelf = account.mailbox.root / "cur"
    os.mkfifo(shelf / "pipe")
    (shelf / "folder").mkdir()
    (shelf / "empty").touch()
    (shelf / ".DS_Store").touch()
    found = account.mailbox.search(Query(), 0, 10)
    assert [each.subject for each in found.items] == ["Hi"]
    assert found.unreadable == (
        "The file empty in Inbox cannot be read: it is empty.",
        "The file folder in Inbox cannot be read: it is not a file.",
        "The file pipe in Inbox cannot be read: it is not a file.",
    )


def test_a_move_never_replaces_a_file_of_the_same_name(account):
    for subject, folder in (("One", "INBOX"), ("Two", "Archive")):
        account.put(letter(subject), folder)
    for path in list(account.mailbox.root.rglob("new/*")):
        path.rename(path.with_name("same"))
    account.mailbox.move([account.id("One")], "archive")
    assert account.contents("Archive") == [("One", ""), ("Two", "")]


def test_a_folder_that_cannot_be_written_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with refused("storage_error"):
        Maildir(tmp_path / "file", tmp_path / "index").file_sent("act_1", letter(), "sent", NOW)
