"""One card for 5,000 mails, from proposal to receipt. Run `python -m benchmarks.clearing`."""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from assistant.accounts.mail import Query
from assistant.actions.mail.clearing.search import MOST
from tests.support.clutter import NEWSLETTERS, Clutter
from tests.support.dovecot_server import DovecotServer
from tests.support.imap_front import ImapFront
from tests.support.mailboxes import ImapAccount, MaildirAccount, letter
from tests.support.rig import TOKEN, Clock, Rig
from tests.support.showcase import app_of
from tests.support.triage import imap_url
from tests.support.visitor import Visitor

SENDERS = 200


def fill(account: ImapAccount | MaildirAccount) -> None:
    """The library that writes a letter takes longer than all that is measured here."""
    model = letter("Issue NUMBER", sender="Shop SENDER <shopSENDER@example.com>", list_id="<a.b>")
    mails = [
        model.replace(b"NUMBER", b"%d" % number).replace(b"SENDER", b"%d" % (number % SENDERS))
        for number in range(MOST)
    ]
    if isinstance(account, ImapAccount):
        account.other.multiappend("INBOX", mails)
    else:
        for mail in mails:
            account.put(mail)


def measure(name: str, clutter: Clutter) -> bool:
    rig, front = clutter.rig, clutter.front
    owner = Visitor(app_of(rig))
    owner.post("/sign-in", token=TOKEN)
    fill(clutter.account)

    @contextmanager
    def timed(what: str) -> Iterator[None]:
        start, before = time.perf_counter(), len(front.commands) if front else 0
        yield
        commands = f"{len(front.commands) - before:>6} commands" if front else ""
        print(f"  {what:<22}{(time.perf_counter() - start) * 1000:>8.0f} ms{commands}")

    print(name)
    with timed("first search"):
        clutter.mailbox.search(Query(bulk=True), 0, MOST)
    with timed("card"):
        action = clutter.card(search=NEWSLETTERS, folder="archive")
    owner.client.get("/")  # compiles the templates
    with timed("queue page"):
        queue = owner.client.get("/").data
    with timed("untick"):
        action = rig.record(action, "save", args={"left_out": ["shop7@example.com"]})
    untick = rig.history()[-1].detail
    with timed("approval to receipt"):
        action = rig.decide(action, "approve")
    owner.client.get("/requests")
    with timed("history page"):
        history = owner.client.get("/requests").data
    sizes = {
        "stored card": json.dumps(action.effect.terms),
        "queue page": queue,
        "untick in the history": json.dumps(untick),
        "journal": json.dumps(action.journal.stored()),
        "history page": history,
    }
    for what, content in sizes.items():
        print(f"  {what:<22}{len(content) / 1000:>8.1f} kB")
    print(f"  {len(action.journal)} steps. {action.receipt.summary}")
    return bool(clutter.mailbox.search(Query(folder="inbox"), 0, 1).total == MOST // SENDERS)


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch, closing(DovecotServer()) as server:
        rig = Rig(Path(scratch, "local"), Clock())
        right = measure("Maildir", Clutter(rig, MaildirAccount(rig.home)))
        with closing(ImapAccount(server)) as account, closing(ImapFront(server.port)) as front:
            rig = Rig(Path(scratch, "imap"), Clock(), imap_url=imap_url(account.login, front.port))
            right &= measure("Dovecot", Clutter(rig, account, front))
    return int(not right)


if __name__ == "__main__":
    sys.exit(main())
