"""The owner's mailbox as their other mail program sees it: the local one, and one on Dovecot."""

import mailbox
import secrets
from email.message import EmailMessage
from urllib.parse import quote

import pytest

from assistant.accounts.mail import Query
from tests.support.dovecot_server import dovecot  # noqa: F401
from tests.support.model_server import call
from tests.support.scripts import TO_EMAIL


def received(text="Can we meet on Friday?", attachments=(), html=None, **headers):
    message = EmailMessage()
    defaults = {
        "From": "Bob Ray <bob@example.com>",
        "To": "me@example.org",
        "Subject": "Budget",
        "Date": "Tue, 05 Jan 2027 09:00:00 +0100",
        "Message_ID": f"<{secrets.token_hex(4)}@example.com>",
    }
    for name, value in (defaults | headers).items():
        if value is not None:
            message[name.replace("_", "-")] = value
    message.set_content(text)
    if html:
        message.add_alternative(html, "html")
    for name, kind, content in attachments:
        if isinstance(content, EmailMessage):
            message.add_attachment(content, filename=name)
        else:
            message.add_attachment(content, *kind.split("/"), filename=name)
    return message


def deliver(rig, message, imap=None):
    """Returns the id that Countersign gives it."""
    account = rig.service.accounts.mailbox
    before = {each.id for each in account.search(Query(), 0, 100).items}
    content = message if isinstance(message, bytes) else message.as_bytes()
    if imap:
        imap.append("INBOX", content)
    else:
        for part in ("cur", "new", "tmp"):
            (rig.home / "mail" / part).mkdir(parents=True, exist_ok=True)
        mailbox.Maildir(rig.home / "mail").add(content)
    [new] = {each.id for each in account.search(Query(), 0, 100).items} - before
    return new


def imap_settings(server):
    user, password = server.new_user()
    url = f"imap://{quote(user, safe='')}@127.0.0.1:{server.port}"
    return user, {"imap_url": url, "imap_password": password}


class Desk:
    """The product with a scripted model, whose email agent makes one call at a time."""

    def __init__(self, rig, model, imap=None):
        self.rig, self.model, self.imap = rig, model, imap

    def deliver(self, *args, **headers):
        return deliver(self.rig, received(*args, **headers), self.imap)

    def propose(self, tool, **args):
        self.model.script(supervisor=[TO_EMAIL], email=[call(tool, **args)])
        return self.rig.proposal("Deal with my mail")

    def finish(self, action, decision="approve", **details):
        self.model.script(supervisor=["Finished."], email=["Finished."])
        return self.rig.decide(action, decision, **details)

    def result(self, tool, **args):
        """What the model is sent, for a call that makes no card."""
        self.model.script(supervisor=[TO_EMAIL, "Done."], email=[call(tool, **args), "Done."])
        assert self.rig.ask("Deal with my mail").actions == ()
        return self.model.last("email")

    def folder_of(self, message_id):
        return self.rig.service.accounts.mailbox.read(message_id).summary.folder.role


@pytest.fixture
def local_desk(scripted, model):
    return Desk(scripted, model)


@pytest.fixture(params=["maildir", pytest.param("imap", marks=pytest.mark.slow)])
def desk(request, open_rig, smtp, model):
    settings = {"smtp_url": smtp.url, "model": "scripted", "openai_base_url": model.url}
    if request.param == "maildir":
        yield Desk(open_rig(**settings), model)
        return
    server = request.getfixturevalue("dovecot")
    user, account = imap_settings(server)
    with server.client(user) as client:
        yield Desk(open_rig(**settings, **account), model, client)
