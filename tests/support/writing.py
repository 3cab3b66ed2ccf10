"""An owner with a name, a signature and a private address."""

import pytest

from tests.support.inbox import Desk, dovecot, imap_settings  # noqa: F401

WORK, PRIVATE = "me@example.org", "sam@home.example"
NAME, SIGNATURE = "Sam Müller", "Sam Müller\nAcme, Accounts"
PDF = b"%PDF-1.7\r\n.\n\x00\xff"


@pytest.fixture
def sam(request, open_rig, smtp, model):
    """On the Maildir, or on Dovecot for the parameter "imap"."""
    settings = {"smtp_url": smtp.url, "model": "scripted", "openai_base_url": model.url}
    settings |= {"name": NAME, "signature": SIGNATURE, "aliases": PRIVATE}
    if getattr(request, "param", "maildir") == "maildir":
        yield Desk(open_rig(**settings), model)
        return
    server = request.getfixturevalue("dovecot")
    user, account = imap_settings(server)
    with server.client(user) as client:
        yield Desk(open_rig(**settings, **account), model, client)


on_both = pytest.mark.parametrize(
    "sam", ["maildir", pytest.param("imap", marks=pytest.mark.slow)], indirect=True
)


def mail(desk, **args):
    usual = {"to": ["bob@example.com"], "subject": "Hi", "body": "Hello"}
    return desk.propose("send_email", **usual | args)


def reply(desk, message_id, **args):
    return desk.propose("reply_to_email", message_id=message_id, **{"body": "Yes."} | args)


def forward(desk, message_id, **args):
    return desk.propose("forward_email", message_id=message_id, to=["bob@example.com"], **args)


def mailbox(desk):
    return desk.rig.service.accounts.mailbox


def erase(desk, folder=""):
    """As another program would, on the Maildir."""
    for part in ("new", "cur"):
        for path in (desk.rig.home / "mail" / folder / part).iterdir():
            path.unlink()
