import json
import socket
import threading
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import pytest
import trustme
from imapclient import FLAGGED

from assistant.accounts import connecting
from assistant.accounts.connecting import AccountError, Login
from assistant.accounts.mail import Flag, Folder, Query, imap
from assistant.accounts.mail.folders import choose
from assistant.accounts.mail.imap import Imap, selected
from tests.support.dovecot_server import DovecotServer, dovecot  # noqa: F401
from tests.support.imap_front import ImapFront, refusing
from tests.support.mailboxes import ImapAccount, letter
from tests.support.rig import refused
from tests.support.waiting import free_port, wait_for

NOW = datetime(2024, 1, 9, tzinfo=UTC)


@pytest.fixture
def opened():
    """Closes what it is given when the test ends."""
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def account(dovecot, opened):
    return opened(ImapAccount(dovecot))


@pytest.fixture
def account_on(opened):
    return lambda **options: opened(ImapAccount(opened(DovecotServer(**options))))


@pytest.mark.parametrize("implicit", [False, True], ids=["STARTTLS", "implicit TLS"])
def test_only_a_trusted_certificate_for_this_host_is_accepted(
    implicit, opened, tmp_path, monkeypatch
):
    authority = trustme.CA()
    server = opened(DovecotServer(certificate=authority.issue_cert("127.0.0.1")))
    rest = (server.tls_port if implicit else server.port, implicit, Login(*server.new_user()))
    with refused("untrusted_certificate") as caught:
        Imap("127.0.0.1", *rest).check()
    caught.match("trust your authority")

    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    mailbox = opened(Imap("127.0.0.1", *rest))
    assert mailbox.check().startswith("Signed in")
    watch = opened(mailbox.watch(["drafts"]))
    assert (watch.changed(), watch.changed()) == (True, False)
    mailbox.save_draft("act_1", letter(), NOW)
    wait_for(watch.changed, "the server's word through TLS")
    with refused("untrusted_certificate"):
        Imap("localhost", *rest).check()


def test_a_remote_server_without_starttls_is_refused(account, monkeypatch):
    monkeypatch.setattr(connecting, "is_loopback", lambda host: False)
    with refused("no_tls"):
        account.mailbox.check()


def test_a_wrong_password_names_the_fix_and_is_not_shown(account):
    login = Login(account.login.user, "wrong-secret")
    with refused("sign_in_refused") as refusal:
        Imap("127.0.0.1", account.mailbox.port, False, login).check()
    refusal.match("password under Mailbox in Settings")
    assert type(refusal.value) is AccountError
    assert "wrong-secret" not in str(refusal.value) + repr(login)


def test_a_password_need_not_be_ascii(dovecot, opened):
    login = Login(*dovecot.new_user(password="pässwört 密码"))
    assert opened(Imap("127.0.0.1", dovecot.port, False, login)).check()


class Introspection(BaseHTTPRequestHandler):
    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        answer = json.dumps({"active": form["token"] == ["good"], "email": "me@example.org"})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer.encode())


def test_an_access_token_takes_the_place_of_the_password(opened, request):
    with ThreadingHTTPServer(("127.0.0.1", 0), Introspection) as web:
        threading.Thread(target=web.serve_forever, args=[0.02]).start()
        request.addfinalizer(web.shutdown)
        server = opened(DovecotServer(f"http://127.0.0.1:{web.server_port}/"))
        login = Login("me@example.org", token=iter(["stale", "good"]).__next__)
        mailbox = opened(Imap("127.0.0.1", server.port, False, login))
        with refused("sign_in_refused") as caught:
            mailbox.check()
        caught.match("Sign in again")
        assert "as me@example.org" in mailbox.check()


def test_a_restart_goes_unnoticed_and_an_outage_ends(opened):
    server = opened(DovecotServer())
    account = opened(ImapAccount(server))
    account.put(letter())
    assert account.subjects() == ["Hi"]
    server.stop()
    server.start()
    assert account.subjects() == ["Hi"]
    server.stop()
    with refused("account_unreachable"):
        account.subjects()
    server.start()
    assert account.subjects() == ["Hi"]


@pytest.mark.parametrize("replies", [0, 1, 2, 3])
def test_a_server_that_falls_silent_times_out(replies, opened):
    listener = opened(socket.create_server(("127.0.0.1", 0)))

    def serve():
        with listener.accept()[0] as line, line.makefile("rb") as commands:
            line.sendall(b"* OK Hello\r\n" if replies else b"")
            for number, command in enumerate(commands, 2):
                if number <= replies:
                    line.sendall(b"* CAPABILITY IMAP4rev1\r\n%b OK .\r\n" % command.split()[0])

    threading.Thread(target=serve, daemon=True).start()
    mailbox = Imap("127.0.0.1", listener.getsockname()[1], False, Login("me", "word"), timeout=0.2)
    with refused("account_unreachable"):
        mailbox.check()


def test_failures_use_up_no_connections():
    mailbox = Imap("127.0.0.1", free_port(), False, Login("me", "word"), timeout=1)
    for _ in range(10):
        with refused("account_unreachable"):
            mailbox.check()


def test_sent_mail_goes_to_gesendet_and_new_folders_get_the_prefix(account_on):
    prefix = "namespace inbox {\n  prefix = INBOX.\n}"
    account = account_on(folders={"Gesendet": None, "Entwürfe": None}, settings=prefix)
    account.mailbox.file_sent("act_1", letter(), "local", NOW)
    assert account.contents("INBOX.Gesendet") == [("Hi", "S")]
    account.mailbox.move([account.id("Hi")], "archive")
    assert account.contents("INBOX.Archive") == [("Hi", "S")]
    assert account.mailbox.folders() == [
        Folder("Inbox", "inbox"),
        Folder("Gesendet", "sent"),
        Folder("Archive", "archive"),
        Folder("Entwürfe", "drafts"),
    ]


def test_the_servers_word_on_a_folder_beats_its_name(account_on):
    account = account_on(folders={"Sent": None, "Postausgang": "\\Sent"})
    assert choose(account.mailbox.folders(), "sent") == Folder("Postausgang", "sent")


def test_a_server_that_files_sent_mail_a_moment_later_ends_with_one_copy(account, monkeypatch):
    content = letter()
    monkeypatch.setattr(imap, "_FILING_SECONDS", 60)
    monkeypatch.setattr(imap.time, "sleep", lambda seconds: account.put(content, "Sent"))
    account.mailbox.file_sent("act_1", content, "sent", NOW)
    assert account.contents("Sent") == [("Hi", "")]


def test_without_move_only_the_moved_message_is_expunged(account_on):
    account = account_on(settings="imap_capability = IMAP4rev1 UIDPLUS")
    account.put(letter("One"), flags="T")
    account.put(letter("Twö", "(Köln)"))
    [found] = account.found(words="(köln)")
    account.mailbox.move([found.id], "trash")
    assert (account.contents(), account.subjects(folder="trash")) == ([("One", "T")], ["Twö"])


def test_a_server_that_could_only_move_by_expunging_everything_is_refused(account_on):
    account = account_on(settings="imap_capability = IMAP4rev1")
    account.put(letter())
    with refused("unsupported"):
        account.mailbox.move([account.id("Hi")], "trash")
    assert (account.contents(), account.contents("Trash")) == ([("Hi", "")], [])


def test_a_folder_of_all_mail_is_the_archive_and_doubles_nothing(account_on):
    uses = {"All Mail": "\\All", "Starred": "\\Flagged", "Sent Mail": "\\Sent", "D": "\\Drafts"}
    account = account_on(folders={f"[Gmail].{name}": use for name, use in uses.items()})
    for content, labels in [
        (letter("New", day=3, message_id="<1@x>"), ["INBOX", "[Gmail].Starred", "Work"]),
        (letter("Mine", day=2), ["[Gmail].Sent Mail"]),
        (letter("Draft", day=1, in_reply_to="<1@x>"), ["[Gmail].D"]),
    ]:
        for folder in [*labels, "[Gmail].All Mail"]:
            account.put(content, folder)
    assert [each.folder.role for each in account.found()] == ["inbox", "sent", "drafts"]
    assert [each.subject for each in account.mailbox.thread(account.id("New"))] == ["New"]
    assert choose(account.mailbox.folders(), "archive") == Folder("[Gmail]/All Mail", "archive")

    for _ in range(2):
        account.mailbox.move([account.id("New")], "archive")
    assert (account.contents(), account.contents("Work")) == ([], [("New", "")])
    assert account.subjects(folder="archive") == ["New", "Mine", "Draft"]


def test_a_folder_that_cannot_be_opened_is_named_and_hides_nothing(dovecot, account):
    account.put(letter())
    account.put(letter("Secret"), "Closed")
    closed = dovecot.maildir(account.login.user) / ".Closed" / "cur"
    closed.chmod(0)
    found = account.mailbox.search(Query(), 0, 10)
    closed.chmod(0o700)
    assert [each.subject for each in found.items] == ["Hi"]
    assert [line.partition(" (")[0] for line in found.unreadable] == [
        "The folder Closed cannot be opened"
    ]


def test_a_large_folder_is_searched_in_slices(account, monkeypatch):
    monkeypatch.setattr(selected, "PER_SEARCH", 3)
    for day in range(1, 8):
        account.put(letter(str(day), day=day))
    assert account.subjects(words="hello") == list("7654321")


@pytest.mark.parametrize("capabilities", ["UIDPLUS", "UIDPLUS MOVE"])
def test_a_copy_that_an_earlier_try_made_is_not_made_again(account_on, capabilities):
    account, content = account_on(settings=f"imap_capability = IMAP4rev1 {capabilities}"), letter()
    account.put(content)
    account.put(content, "Trash")
    account.mailbox.move([account.id("Hi")], "trash", "Inbox")
    assert (account.contents(), account.contents("Trash")) == ([], [("Hi", "")])


def test_a_move_keeps_a_mail_that_differs_from_its_namesake_in_the_target(account_on):
    account = account_on()
    account.put(letter(text="Direct", message_id="<1@example.com>"))
    account.put(letter(text="Through a list", message_id="<1@example.com>"), "Trash")
    account.mailbox.move([account.id("Hi")], "trash", "Inbox")
    assert (account.contents(), len(account.contents("Trash"))) == ([], 2)


def test_at_gmail_only_all_mail_is_searched_and_nothing_is_ever_expunged(opened):
    server = opened(DovecotServer(folders={"All": "\\All", "Bin": "\\Trash"}))
    front = opened(ImapFront(server.port, announce=["X-GM-EXT-1"]))
    account = opened(ImapAccount(server, front))
    for number, labels in enumerate([["INBOX", "Work"], ["Work", "Tax"], []]):
        for folder in [*labels, "All"]:
            account.put(letter(str(number), day=3 - number, message_id=f"<{number}@x>"), folder)
    ids = [each.id for each in account.found()]
    with front.counting() as names:
        assert account.mailbox.search(Query(words="absent"), 0, 1).total == 0
    assert (names.count("EXAMINE"), account.mailbox.search(Query(), 0, 1).total) == (1, 3)

    # Gmail shares flags among labels, and the count of changes among all folders.
    for folder in ("INBOX", "Work", "All"):
        account.other.select_folder(folder)
        account.other.add_flags([1], [FLAGGED])
    account.other.select_folder("Tax")
    account.other.add_flags([1], ["Unrelated"])
    front.lines.clear()
    assert [each.folder.name for each in account.found(flagged=True)] == ["Inbox"]
    assert 'EXAMINE "Tax"' not in front.lines

    account.mailbox.move(ids[:1], "Work", "Inbox")
    account.mailbox.move(ids[1:2], "Work", "All")
    assert (account.contents(), len(account.contents("All"))) == ([], 3)
    assert not {"UID STORE", "UID EXPUNGE", "EXPUNGE", "CLOSE"} & set(front.commands)


def test_a_new_folder_takes_the_servers_prefix_and_separator(account_on):
    account = account_on(settings="namespace inbox {\n  prefix = INBOX|\n  separator = |\n}")
    for name in ("Reisen/Köln", "Reisen/Köln/2027"):
        account.mailbox.make_folder(name)
    assert account.other.folder_exists("INBOX|Reisen|Köln|2027")
    assert Folder("Reisen/Köln") in account.mailbox.folders()
    for name in ("a|b", "a|b/c"):
        with refused("bad_folder_name") as caught:
            account.mailbox.make_folder(name, pytest.fail)
        caught.match("separates folders")


def test_a_folder_that_the_server_will_not_make_is_refused_in_its_words(dovecot, opened):
    front = opened(ImapFront(dovecot.port, refusing("CREATE", "NO [CANNOT] Reserved name")))
    with refused("bad_folder_name") as caught:
        opened(ImapAccount(dovecot, front)).mailbox.make_folder("Notes")
    caught.match("Reserved name.*another name")


def test_a_server_without_keywords_still_gets_the_other_flags(dovecot, opened):
    front = opened(ImapFront(dovecot.port, refusing(r"UID STORE .*\$", "NO No keywords")))
    account = opened(ImapAccount(dovecot, front))
    account.put(letter())
    account.mailbox.mark([account.id("Hi")], {Flag.FORWARDED: True, Flag.SEEN: True})
    assert account.contents() == [("Hi", "S")]
