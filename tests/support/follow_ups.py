"""An owner who has asked Ann something, and waits for her answer."""

from datetime import UTC, datetime
from email.utils import format_datetime
from functools import partial

import pytest

from assistant.accounts.mail import Query
from assistant.features.follow_ups import service as follow_ups
from assistant.ledger import bulletins
from assistant.service.decisions import setbacks
from assistant.service.reading import queries
from tests.support.inbox import Desk, dovecot  # noqa: F401
from tests.support.mailboxes import ImapAccount, MaildirAccount, letter
from tests.support.model_server import call
from tests.support.rig import OWNER, by_tool
from tests.support.scripts import TO_EMAIL, mail

BOB, TYPO = "bob@example.com", "bob@exmaple.com"
NO_SUCH_USER = "550 No such user"
ASKED = "<asked@example.org>"
NUDGE = "Any news?"
FRIDAY = datetime(2027, 1, 8, 16, 0, tzinfo=UTC)  # when work ends in Berlin


class Waiter(Desk):
    def __init__(self, open_rig, model, account):
        super().__init__(open_rig(), model)
        self.open_rig, self.account = open_rig, account

    def sent(self, subject="Budget", **headers):
        """The id of a mail that the owner sent yesterday with another program."""
        own = {
            "sender": "me@example.org",
            "to": "Ann Lee <ann@example.com>",
            "date": "5 Jan 2027 10:00:00 +0100",
            "message_id": ASKED,
        }
        self.account.put(letter(subject, "Is it final?", **own | headers), "Sent", "S")
        return self.rig.service.accounts.mailbox.search(Query(folder="sent"), 0, 1).items[0].id

    def receive(self, subject="Re: Budget", text="Yes.", folder="INBOX", **headers):
        """Ann's answer, unless the headers say otherwise."""
        usual = {"date": format_datetime(self.rig.clock()), "in_reply_to": ASKED}
        self.account.put(letter(subject, text, **usual | headers), folder)

    def card(self, message_id=None, **args):
        usual = {"message_id": message_id or self.sent(), "deadline": "by Friday", "body": NUDGE}
        return self.propose("follow_up", **usual | args)

    def start(self, message_id=None, **args):
        assert self.finish(self.card(message_id, **args)).status == "done"

    def check(self, at=None, **passing):
        """Let time pass, and give the one follow-up after a worker's look."""
        self.rig.clock.now = at or self.rig.clock.now
        self.rig.clock.pass_(**passing)
        follow_ups.check_due(self.rig.service)
        return self.watch

    def send_and_watch(self, to=(BOB,), awaiting=None, later=()):
        """The cards of a follow-up and of its mail. `later` is what the agent does after them."""
        watch = call("follow_up", awaiting=awaiting or list(to), deadline="by Friday", body=NUDGE)
        steps = [[mail(to=list(to)), watch], *later, "Finished."]
        self.model.script(supervisor=[TO_EMAIL, "Finished."], email=steps)
        return by_tool(self.rig.ask(f"Email {', '.join(to)}, and nudge on Friday"))

    def propose_again(self, action, **changes):
        action = self.rig.action(action)
        return setbacks.propose_again(self.rig.service, action.id, action.revision, changes, OWNER)

    def dismiss(self, action):
        setbacks.dismiss(self.rig.service, action.id, self.rig.action(action).revision, OWNER)

    @property
    def standing(self):
        [standing] = follow_ups.every(self.rig.service)
        return standing

    @property
    def watch(self):
        return self.standing.watch

    @property
    def nudges(self):
        found = queries.actions(self.rig.service).items
        return [action for action in found if action.tool == "reply_to_email"]

    @property
    def bulletins(self):
        with self.rig.ledger.read() as tx:
            return bulletins.newest(tx, 10)

    @property
    def titles(self):
        return [each.title for each in self.bulletins]


@pytest.fixture
def waiter(request, open_rig, smtp, model, tmp_path):
    """On the Maildir, or on Dovecot for the parameter "imap"."""
    settings = {"smtp_url": smtp.url, "model": "scripted", "openai_base_url": model.url}
    opening = partial(open_rig, **settings)
    if getattr(request, "param", "maildir") == "maildir":
        yield Waiter(opening, model, MaildirAccount(tmp_path / "home"))
        return
    server = request.getfixturevalue("dovecot")
    account = ImapAccount(server)
    url = f"imap://{account.login.user.replace('@', '%40')}@127.0.0.1:{server.port}"
    opening = partial(opening, imap_url=url, imap_password=account.login.password)
    yield Waiter(opening, model, account)
    account.close()


on_both = pytest.mark.parametrize(
    "waiter", ["maildir", pytest.param("imap", marks=pytest.mark.slow)], indirect=True
)
on_dovecot = pytest.mark.parametrize("waiter", ["imap"], indirect=True)
