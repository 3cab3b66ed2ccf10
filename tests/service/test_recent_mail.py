"""The recent mail that Today keeps up with, against a fresh reading after every change."""

import random
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from imapclient import ANSWERED, DELETED, FLAGGED, SEEN

from assistant.accounts.mail import Flag, Query, threads, waiting
from assistant.accounts.mail.folders import ANYWHERE
from assistant.service.reading import recent_mail
from tests.accounts.mail.test_imap_index import SERVERS
from tests.accounts.mail.test_waiting import ME, OWNER
from tests.support.either_mailbox import dovecot, parsed  # noqa: F401
from tests.support.imap_front import ImapFront
from tests.support.mailboxes import ImapAccount, MaildirAccount, letter

PEOPLE = ("ann@example.com", "bob@example.com", "unnamed-alias@example.org")
FOLDERS = ("INBOX", "Archive", "Trash", "Junk", "Snoozed")


@pytest.fixture(params=["Maildir", *(pytest.param(it, marks=pytest.mark.slow) for it in SERVERS)])
def account(request, tmp_path):
    if request.param == "Maildir":
        yield MaildirAccount(tmp_path)
        return
    server = request.getfixturevalue("dovecot")
    with ExitStack() as stack:
        front = stack.enter_context(closing(ImapFront(server.port, **SERVERS[request.param])))
        yield stack.enter_context(closing(ImapAccount(server, front)))


def flag_elsewhere(account, mail, letter, on):
    """As the owner's other mail program would, so that no index hears of it."""
    content = account.mailbox.source(mail.id)
    if isinstance(account, ImapAccount):
        client, name = account.other, {"R": ANSWERED, "F": FLAGGED, "S": SEEN, "T": DELETED}[letter]
        client.select_folder(mail.folder.name)
        uids = client.search(["HEADER", "Message-ID", parsed(content)["Message-ID"]])
        (client.add_flags if on else client.remove_flags)(uids, [name])
        if letter == "T" and uids[0] % 2:
            client.expunge()
        return
    for path in list(account.mailbox.root.rglob("*")):
        if path.is_file() and path.read_bytes() == content:
            unique, _, letters = path.name.partition(":2,")
            letters = letters.replace(letter, "") + letter * on
            path.rename(path.parent.parent / "cur" / f"{unique}:2,{letters}")


class History:
    """A mailbox in use. It has few subjects and people, so that conversations join and part."""

    def __init__(self, account):
        self.account, self.chance, self.letters = account, random.Random(1), []
        self.now = datetime(2024, 1, 31, tzinfo=UTC)
        self.service = SimpleNamespace(
            accounts=SimpleNamespace(mailbox=account.mailbox, owner=OWNER, homes=dict),
            now=lambda: self.now,
            ledger=self,
            delegate=None,
        )
        for folder in FOLDERS:
            self.receive(folder)

    def every(self):
        span = Query(since=self.now.date() - waiting.SPAN, folder=ANYWHERE)
        return self.account.mailbox.search(span, 0, 1000).items

    def step(self):
        mail = self.chance.choice(self.every())
        new = [self.receive, self.receive, self.send, self.copy, self.pass_a_day]
        if self.chance.random() < 0.55:
            self.chance.choice(new)()
        else:
            self.chance.choice([self.move, self.mark, self.mark, self.delete])(mail)

    def write(self, folder, sender, to):
        pick, number = self.chance.choice, len(self.letters)
        content = letter(
            pick(["", "", "Re: ", "Fwd: "]) + pick(["Plan", "Quote", f"Matter {number}"]),
            day=pick([2, 3, 5, 8, 20, 21, 30, 31]),
            sender=sender,
            to=to,
            message_id=f"<{number}@x>",
            references=pick([None, None, f"<{self.chance.randrange(number + 5)}@x>"]),
        )
        self.letters.append(content)
        self.account.put(content, folder)

    def receive(self, folder="INBOX"):
        self.write(folder, self.chance.choice(PEOPLE), ME)

    def send(self):
        self.write("Sent", self.chance.choice([ME, ME, PEOPLE[2]]), self.chance.choice(PEOPLE[:2]))

    def copy(self):
        self.account.put(self.chance.choice(self.letters), self.chance.choice(FOLDERS))

    def pass_a_day(self):
        self.now += timedelta(days=1)

    def move(self, mail):
        self.account.mailbox.move([mail.id], self.chance.choice(FOLDERS))

    def mark(self, mail):
        flag = self.chance.choice([Flag.ANSWERED, Flag.ANSWERED, Flag.FLAGGED, Flag.SEEN])
        flag_elsewhere(self.account, mail, flag, flag not in mail.flags)

    def delete(self, mail):
        flag_elsewhere(self.account, mail, "T", True)


def test_after_any_change_it_equals_a_fresh_reading(account):
    history, seen = History(account), set()
    for _ in range(150 if isinstance(account, MaildirAccount) else 40):
        history.step()
        kept, mails = recent_mail.recent(history.service), history.every()
        assert kept.waits == waiting.among(mails, OWNER)
        assert kept.by_person == {
            address: found
            for address in (*PEOPLE, ME)
            if (found := [mail for mail in mails if address in others(mail)])
        }
        seen |= {wait.own for wait in kept.waits}
    assert seen == {True, False}


def others(mail):
    return [it.address for it in (mail.to if threads.is_own(mail, OWNER) else [mail.sender])]
