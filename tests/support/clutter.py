"""An inbox to clear, in either kind of mailbox, and cards for it that need no model."""

from contextlib import ExitStack, closing

import pytest

from assistant.accounts.mail.headings import read_heading
from assistant.actions import kind_of, load
from tests.support import plans
from tests.support.dovecot_server import dovecot  # noqa: F401
from tests.support.imap_front import ImapFront
from tests.support.mailboxes import ImapAccount, MaildirAccount, letter
from tests.support.triage import imap_url

NEWSLETTERS = {"bulk": True}


class Clutter:
    """`account` is the owner's other mail program."""

    def __init__(self, rig, account, front=None):
        self.rig, self.account, self.front = rig, account, front
        self.mailbox = rig.service.accounts.mailbox

    def put(self, subject="Hi", folder="INBOX", flags="", **headers):
        self.account.put(content := letter(subject, **headers), folder, flags)
        return read_heading(content).id

    def newsletters(self, count, sender="news", **options):
        """Nothing but their headers shows what they are."""
        headers = {
            "sender": f"{sender.title()} <{sender}@example.com>",
            "list_unsubscribe": f"<mailto:leave-{sender}@example.com>",
        }
        return [self.put(f"{sender} {n}", **headers | options) for n in range(count)]

    def card(self, tool="file_email", **args):
        service = self.rig.service
        resolved = kind_of(tool).resolve(args, service.now(), service.accounts).arguments()
        [action] = plans.plan(self.rig, {"tool": tool, **resolved})
        return action

    def do(self, tool="file_email", **args):
        return self.rig.decide(self.card(tool, **args), "approve")

    def kind(self, action):
        return load(action, self.rig.service.now())

    def facts(self, action):
        preview = self.kind(action).preview(self.rig.service.now())
        return {fact.label: fact.text for fact in preview.facts}

    def subjects(self, folder="INBOX"):
        return [subject for subject, _ in self.account.contents(folder)]

    def erase(self, message_id):
        """From the local Maildir."""
        for path in self.rig.home.glob("mail/**/[nc][eu][wr]/*"):
            if read_heading(path.read_bytes()).id == message_id:
                path.unlink()


@pytest.fixture
def local(rig):
    return Clutter(rig, MaildirAccount(rig.home))


@pytest.fixture
def remote(open_rig, dovecot):
    with ExitStack() as stack:
        account = stack.enter_context(closing(ImapAccount(dovecot)))
        front = stack.enter_context(closing(ImapFront(dovecot.port)))
        rig = open_rig(imap_url=imap_url(account.login, front.port))
        stack.callback(rig.service.accounts.mailbox.close)
        yield Clutter(rig, account, front)


@pytest.fixture(params=["local", pytest.param("remote", marks=pytest.mark.slow)])
def clutter(request):
    return request.getfixturevalue(request.param)
