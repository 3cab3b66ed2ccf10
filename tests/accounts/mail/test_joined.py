"""Searching, threads and who waits, across the mailboxes of several accounts."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from assistant.accounts.account import Account
from assistant.accounts.connecting import Unreachable
from assistant.accounts.joining import joined
from assistant.accounts.mail import Query, finding
from assistant.accounts.mail.finding import Search
from assistant.accounts.mail.whole_thread import whole_thread
from assistant.accounts.missing import passing_over
from assistant.service.reading import recent_mail
from countersign.accounts import build_accounts
from countersign.settings import Settings
from tests.support.mailboxes import MaildirAccount, letter
from tests.support.rig import refused

ME, WORK, ANN = "me@example.org", "sam@corp.example", "ann@example.com"
NOW = datetime(2024, 1, 20, tzinfo=UTC)


class Pair:
    """It also stands for the service, of which recent mail needs little."""

    delegate = None

    def __init__(self, home):
        (home / "w").mkdir()
        self.main, self.work, self.ledger = MaildirAccount(home), MaildirAccount(home / "w"), self
        first = build_accounts(Settings(home=home, email=ME, timezone="UTC"))
        owner = replace(first.owner, email=WORK)
        self.accounts = joined(first, Account("work", owner, self.work.mailbox, None, None, None))

    def now(self):
        return NOW

    def find(self, words="", offset=0, limit=50, **waits):
        return finding.find(self.accounts, Search(Query(words), **waits), NOW, offset, limit)

    def rows(self, words="", **more):
        return [(it.subject, it.account) for it in self.find(words, **more).items]

    def waits(self):
        """As a search has them, which must be as Today has them."""
        found = self.find(needs_reply=True, awaiting_reply=True)
        assert list(found.waits.values()) == recent_mail.recent(self).waits
        return [("awaits" if it.own else "needs", it.mail.account) for it in found.waits.values()]


@pytest.fixture
def pair(tmp_path):
    return Pair(tmp_path)


def down(*_):
    raise Unreachable("Down.")


@pytest.mark.parametrize("size", [1, 3, 7])
def test_pages_hold_each_mail_once_and_in_order(pair, size):
    for number, day in enumerate([9, 9, 9, 8, 3, 3, 2, 2, 2, 2, 1]):
        (pair.work if number % 3 else pair.main).put(letter(f"No {number}", day=day))
    pair.work.put(letter("Undated", date=None))
    pages = [pair.find(offset=at, limit=size) for at in range(0, 12, size)]
    mails = [mail for page in pages for mail in page.items]
    assert mails == list(pair.find().items)
    assert [it.date and it.date.day for it in mails] == [9, 9, 9, 8, 3, 3, 2, 2, 2, 2, 1, None]
    assert [(it.more, it.total) for it in pages] == [(True, 12)] * (len(pages) - 1) + [(False, 12)]


def test_a_search_is_narrowed_by_the_name_or_the_address_of_an_account(pair):
    pair.main.put(letter("Dinner"))
    pair.work.put(letter("Budget"))
    for words in ("account:work", "account:Work", f"account:{WORK}"):
        assert pair.rows(words) == [("Budget", "work")]
    assert pair.rows("account:main") == [("Dinner", "main")]
    with refused("account_not_found") as caught:
        pair.rows("account:club")
    assert "main, work" in str(caught.value)


def test_folders_are_joined_by_role_and_by_name(pair):
    for account, folders in ((pair.main, "Sent,Bills"), (pair.work, "Sent Items,bills,Clients")):
        for folder in folders.split(","):
            account.put(letter(folder), folder)
    names = [each.name for each in pair.accounts.mailbox.folders()]
    assert names == ["Inbox", "Sent", "Bills", "Clients"]
    assert [len(pair.rows(f"in:{name}")) for name in names] == [0, 2, 2, 1]
    with refused("folder_not_found") as caught:
        pair.rows("in:Nowhere")
    assert "Bills, Clients" in str(caught.value)


def test_a_folder_is_not_denied_while_the_account_that_may_have_it_is_away(pair, monkeypatch):
    monkeypatch.setattr(pair.work.mailbox, "search", down)
    with passing_over() as missing:
        assert pair.rows("in:Clients") == []
    assert [it.account for it in missing] == ["work"]


def asked(to=WORK, **headers):
    return letter("Plan", day=5, to=to, message_id="<1@x>", **headers)


def answer(sender, **headers):
    headers = {"references": "<1@x>", "message_id": "<2@x>", "to": ANN} | headers
    return letter("Re: Plan", day=6, sender=sender, **headers)


@pytest.mark.parametrize(
    ("main", "work", "waits"),
    [
        ([[asked()]], [[asked()]], [("needs", "work")]),
        ([[asked(ME)]], [[asked(ME)]], [("needs", "main")]),
        ([[asked(), "INBOX", "R"]], [[asked()]], []),
        ([[asked()]], [[asked(), "INBOX", "R"]], []),
        ([[asked(), "Snoozed"]], [[asked()]], []),
        ([[asked()]], [[asked(), "Snoozed"]], []),
        ([[asked()]], [[asked(), "Trash"]], [("needs", "main")]),
        ([[asked(), "Trash"]], [[asked(), "Trash"]], []),
        ([[asked(ME)]], [[asked(ME, list_id="<staff.x>")]], [("needs", "main")]),
        ([[asked()]], [[asked()], [answer(WORK), "Sent"]], [("awaits", "work")]),
        ([[answer(ME), "Sent"]], [[asked()]], [("awaits", "main")]),
        ([[answer(ME, references=None), "Sent"]], [[asked()]], [("awaits", "main")]),
        ([[answer(ANN, to=ME)]], [[asked(ANN, sender=WORK), "Sent"]], [("needs", "main")]),
        ([[asked(ME, sender=WORK)]], [[asked(ME, sender=WORK), "Sent"]], []),
        (
            [[asked(ANN, sender=WORK, cc=ME)]],
            [[asked(ANN, sender=WORK, cc=ME), "Sent"]],
            [("awaits", "work")],
        ),
    ],
)
def test_a_conversation_waits_once_whichever_accounts_hold_it(pair, main, work, waits):
    for account, mails in ((pair.main, main), (pair.work, work)):
        for mail in mails:
            account.put(*mail)
            found = pair.waits()
    assert found == waits


def test_one_accounts_waits_take_in_its_copies_and_the_answers_from_the_others(pair):
    for account in (pair.main, pair.work):
        account.put(asked())
    for name in ("main", "work"):
        assert pair.rows(f"account:{name}", needs_reply=True) == [("Plan", name)]
    pair.main.put(answer(ME), "Sent")
    assert pair.rows("account:work", needs_reply=True) == []


@pytest.mark.parametrize("failing", ["stamp", "difference"])
def test_who_waits_is_whole_again_once_the_account_is_back(pair, monkeypatch, failing):
    monkeypatch.setattr(pair.accounts.each[0].mailbox, "stamp", lambda: "unchanged")
    monkeypatch.setattr(pair.work.mailbox, "stamp", lambda: "unchanged")
    pair.work.put(asked())
    with monkeypatch.context() as away, passing_over():
        away.setattr(pair.work.mailbox, failing, down)
        assert recent_mail.recent(pair).waits == []
    assert pair.waits() == [("needs", "work")]


def test_a_thread_goes_on_in_the_other_account(pair):
    for account in (pair.main, pair.work):
        account.put(asked())
    pair.main.put(answer(ME), "Sent")
    pair.main.put(letter("Plan", "Another one", day=7))
    pair.work.put(letter("Re: Plan", day=8, references="<1@x> <2@x>"))
    for account in ("main", "work"):
        start = pair.find(f"account:{account}").items[-1]
        thread = whole_thread(pair.accounts, start.id)
        assert [(it.date.day, it.account) for it in thread] == [
            (5, account),
            (6, "main"),
            (8, "work"),
        ]
