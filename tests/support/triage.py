"""Triage on a real IMAP server or the local Maildir, worked in the test's own thread."""

from contextlib import ExitStack, closing
from functools import partial
from urllib.parse import quote

import pytest

from approvals_ui.schemas.features import Verdict
from assistant.accounts.mail.headings import read_heading
from assistant.features.triage import intake, work
from assistant.features.triage import service as triage
from assistant.ledger import bulletins
from assistant.ledger.records import ActionStatus
from tests.support.mailboxes import ImapAccount, MaildirAccount, letter
from tests.support.model_server import call
from tests.support.rig import OWNER

SORTING = "You sort one person's new mail"


def verdict(name, reason="It looks so.", **meeting):
    return call("give_verdict", verdict=name, reason=reason, **meeting)


def reply(message_id, body="Gladly."):
    return call("reply_to_email", message_id=message_id, body=body)


def imap_url(login, port):
    return f"imap://{quote(login.user, safe='')}:{quote(login.password, safe='')}@127.0.0.1:{port}"


class Desk:
    """`rig` is the running worker, and `account` the owner's other mail program."""

    def __init__(self, open_rig, model, account):
        self.open_rig, self.model, self.account = open_rig, model, account
        model.prompts["triage"] = SORTING
        self.restart()

    def restart(self, **settings):
        self.rig = self.open_rig(**settings)
        self.service = self.rig.service

    def turn_on(self, instructions=None, cap=None):
        triage.change(self.service, instructions, cap)
        triage.turn_on(self.service, "scripted")

    def deliver(self, *arguments, **headers):
        """Returns the mail's id."""
        self.account.put(content := letter(*arguments, **headers))
        return read_heading(content).id

    def sort(self, rig=None):
        rig = rig or self.rig
        intake.collect(rig.service)
        work.run(rig.service, rig.app.ask_model())

    def work(self):
        self.sort()
        while self.rig.carry_out() or self.rig.advance():
            self.sort()

    def draft(self, subject="Lunch?", **headers):
        """Returns the mail's id and the card."""
        message_id = self.deliver(subject, **headers)
        self.model.script(triage=[verdict("respond")], email=[reply(message_id)])
        self.work()
        return message_id, self.cards()[-1]

    def correct(self, message_id, name):
        triage.correct(self.service, message_id, name, OWNER, "scripted")

    def listed(self):
        return [
            Verdict.of(self.service, each) for each in reversed(triage.page(self.service).items)
        ]

    def verdicts(self):
        return [(each.subject, each.verdict) for each in self.listed()]

    def cards(self):
        with self.rig.ledger.read() as tx:
            return tx.actions.having(ActionStatus.PENDING)

    def bulletins(self):
        with self.rig.ledger.read() as tx:
            return bulletins.newest(tx, 100)[::-1]


@pytest.fixture
def desk(dovecot, open_rig, model, smtp):
    with closing(ImapAccount(dovecot)) as account, ExitStack() as stack:

        def opening(**settings):
            usual = {"imap_url": imap_url(account.login, dovecot.port), "smtp_url": smtp.url}
            rig = open_rig(model="scripted", openai_base_url=model.url, **usual | settings)
            stack.callback(rig.service.accounts.mailbox.close)
            return rig

        yield Desk(opening, model, account)


@pytest.fixture
def local_desk(open_rig, model, smtp, tmp_path):
    opening = partial(open_rig, model="scripted", openai_base_url=model.url, smtp_url=smtp.url)
    return Desk(opening, model, MaildirAccount(tmp_path / "home"))
