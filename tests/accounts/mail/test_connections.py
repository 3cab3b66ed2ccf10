"""Signing in to servers that are crowded or demanding, and listening to them."""

from contextlib import closing

import pytest
from imapclient import FLAGGED

from assistant.accounts.connecting import Login, SetIn
from assistant.accounts.mail import Query
from assistant.accounts.mail.imap import Imap
from assistant.accounts.mail.imap.connections import Connections
from assistant.accounts.mail.imap.idle import RENEW_SECONDS, Idle
from assistant.accounts.mail.watching import POLL_SECONDS
from tests.support.dovecot_server import dovecot  # noqa: F401
from tests.support.imap_front import ImapFront, gmail_crowded, limit_of, netease, refusing
from tests.support.mailboxes import ImapAccount, letter
from tests.support.rig import refused
from tests.support.waiting import wait_for

SIGN_IN = "LOGIN|AUTHENTICATE"


@pytest.fixture
def account(dovecot):
    with closing(ImapAccount(dovecot)) as made:
        yield made


@pytest.fixture
def front(dovecot):
    with closing(ImapFront(dovecot.port)) as made:
        yield made


@pytest.fixture
def mailbox(account, front):
    with closing(Imap("127.0.0.1", front.port, False, account.login)) as made:
        yield made


@pytest.mark.parametrize(
    "login",
    [Login("me", "plain"), Login("me", "pässword"), Login("me", token=lambda: "token")],
    ids=["LOGIN", "PLAIN", "XOAUTH2"],
)
def test_gmails_too_many_connections_is_no_wrong_password(front, login):
    front.quirks.append(gmail_crowded)
    with refused("account_unreachable") as caught:
        Imap("127.0.0.1", front.port, False, login).check()
    caught.match(r"Too many simultaneous connections.*Try again shortly")
    assert "password" not in str(caught.value)


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ("NO [UNAVAILABLE] Temporary authentication failure", "account_unreachable"),
        ("NO [LIMIT] LOGIN Rate limit hit", "account_unreachable"),
        ("NO [ALERT] Account exceeded command or bandwidth limits.", "account_unreachable"),
        ("NO Maximum number of connections from user+IP exceeded", "account_unreachable"),
        ("NO [AUTHENTICATIONFAILED] Invalid credentials (Failure)", "sign_in_refused"),
        ("NO [ALERT] Application-specific password required", "sign_in_refused"),
        ("NO [ALERT] Too many login failures", "sign_in_refused"),
    ],
)
def test_a_refused_sign_in_passes_only_if_the_server_says_so(front, mailbox, answer, code):
    front.quirks.append(refusing(SIGN_IN, answer))
    with refused(code):
        mailbox.check()
    front.quirks.clear()
    assert mailbox.check().startswith("Signed in")


@pytest.mark.parametrize("greeting", ["* BYE Too many connections", "* BYE Closed for the night"])
def test_a_server_that_hangs_up_at_once_is_tried_again_and_its_words_are_shown(
    front, mailbox, greeting
):
    front.greeting = greeting
    with refused("account_unreachable") as caught:
        mailbox.check()
    caught.match(greeting[6:])
    assert "imaps://" not in str(caught.value)


@pytest.mark.parametrize("quirk", [netease, refusing("ID", "BAD Not today")], ids=["163", "no ID"])
def test_a_server_gets_the_programs_name_before_a_folder_is_opened(account, front, mailbox, quirk):
    front.quirks.append(quirk)
    account.put(letter())
    assert [each.subject for each in mailbox.search(Query(), 0, 9).items] == ["Hi"]
    assert 'ID ("name" "Countersign")' in front.lines


class Listener:
    """A watch on the inbox and Sent, on a clock that only the test moves."""

    def __init__(self, front, login):
        self.now, set_in = 0, SetIn.settings("mailbox")
        self.connections = Connections("127.0.0.1", front.port, False, login, 30, set_in)
        self.paths = ["INBOX", "Sent"]
        self.watch = Idle(self.connections, lambda: self.paths, lambda: self.now)

    def after(self, seconds):
        self.now += seconds
        return self.watch.changed()

    def changes_in(self, seconds):
        return sum(self.after(1) for _ in range(seconds))


@pytest.fixture
def listener(account, front):
    made = Listener(front, account.login)
    with closing(made.watch), closing(made.connections):
        yield made


def test_a_watch_sends_nothing_until_it_renews_and_hears_of_each_change(account, front, listener):
    assert (listener.after(0), front.idling) == (True, 2)
    with front.counting() as commands:
        assert listener.changes_in(RENEW_SECONDS - 1) == 0
        for change in (
            lambda: account.put(letter()),
            lambda: account.put(letter(), "Sent"),
            lambda: (account.other.select_folder("INBOX"), account.other.add_flags([1], FLAGGED)),
            lambda: account.other.move([1], "Trash"),
        ):
            change()
            wait_for(listener.watch.changed, "the server's word")
    assert commands == []

    with front.counting() as commands:
        assert listener.after(1)
    assert (commands, front.idling, RENEW_SECONDS < 29 * 60) == (["IDLE", "IDLE"], 2, True)
    listener.watch.close()
    wait_for(lambda: not front.connections, "the connections to end")


def test_a_watch_tells_a_change_from_a_word_that_keeps_the_line_open(front, listener):
    listener.after(0)
    line = next(each.connection for each in front.connections if each.idling)
    line.sendall(b"* OK Still here\r\n")
    assert listener.changes_in(10) == 0
    line.sendall(b"* OK Still here\r\n* 1 EXISTS\r\n")
    wait_for(listener.watch.changed, "the server's word")
    assert (listener.after(RENEW_SECONDS), front.commands.count("LOGIN")) == (True, 2)


def test_a_watch_takes_in_a_folder_that_is_made_later(front, listener):
    listener.paths = ["INBOX"]
    assert (listener.after(0), front.idling) == (True, 1)
    listener.paths = ["INBOX", "Sent"]
    listener.after(RENEW_SECONDS)
    wait_for(lambda: front.idling == len(front.connections) == 2)


def test_after_a_dropped_line_a_watch_polls_and_then_listens_again(front, listener):
    listener.after(0)
    front.quirks.append(refusing(SIGN_IN, "NO [AUTHENTICATIONFAILED] No"))
    front.hang_up()
    wait_for(listener.watch.changed, "the drop to be noticed")
    with front.counting() as commands:
        assert listener.changes_in(600) == 600 // POLL_SECONDS
    assert 2 <= commands.count("LOGIN") <= 7
    front.quirks.clear()
    listener.after(3600)
    assert (front.idling, listener.changes_in(60)) == (2, 0)


@pytest.mark.parametrize("offered", [False, True])
def test_without_idle_a_watch_polls_and_keeps_no_connection(front, listener, offered):
    front.hide = set() if offered else {"IDLE"}
    front.quirks.append(refusing("IDLE", "NO Not for you"))
    assert listener.changes_in(600) == 600 // POLL_SECONDS
    assert front.commands.count("LOGIN") <= (7 if offered else 1)
    wait_for(lambda: not front.connections, "the connections to end")


def test_a_watch_gives_up_its_connections_when_the_work_finds_no_room(front, listener):
    front.quirks.append(limit_of(2))
    listener.after(0)
    with refused("account_unreachable"), listener.connections.borrow():
        pass
    assert listener.changes_in(600) == 600 // POLL_SECONDS
    wait_for(lambda: not front.connections, "the connections to end")
    with listener.connections.borrow() as client:
        assert client.select("INBOX")[0] == 0
