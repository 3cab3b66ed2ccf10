"""An owner who offers Ann times for a meeting. It is Wednesday 6 January, 10:00 in Berlin."""

from datetime import datetime
from email.utils import format_datetime
from functools import partial

import pytest

from assistant.accounts.calendars.changes import Author, Create, Details
from assistant.features.meetings import progress
from assistant.ledger import bulletins, offers
from assistant.ledger.records import ActionStatus
from tests.support import vcards
from tests.support.mailboxes import MaildirAccount, letter
from tests.support.model_server import call
from tests.support.scripts import TO_CALENDAR

ANN, BOB = "ann@example.com", "bob@example.com"
READING = "A person has offered a guest some times"
TIMES = ["Mon 11 09:00", "Tue 12 12:00", "Wed 13 09:00"]


def arrange(**changes):
    usual = {
        "title": "Kick-off",
        "attendees": [ANN],
        "duration_minutes": 60,
        "start": "next week",
        "end": "next week",
        "body": "Hi Ann,\n\nWould one of these suit you?",
    }
    return call("arrange_meeting", **usual | changes)


def reads(meaning, **more):
    return call("read_answer", meaning=meaning, **more)


def picks(*numbers):
    return reads("accepts", numbers=numbers)


def proposes(*phrases, **more):
    return reads("proposes", proposed=phrases, **more)


class Host:
    """`account` is the owner's mailbox as the guests' mail reaches it."""

    def __init__(self, open_rig, model, smtp, account):
        self.open_rig, self.model, self.smtp, self.account = open_rig, model, smtp, account
        model.prompts["reader"] = READING
        self.rig = open_rig()

    def card(self, **changes):
        """The offer is the request's last step, so no model is called after the decision."""
        self.model.script(supervisor=[TO_CALENDAR], calendar=[arrange(final=True, **changes)])
        return self.rig.proposal("Find a time with Ann next week")

    def approve(self, card, decision="approve", **details):
        """For the card of an agent's request."""
        self.rig.record(card, decision, **details)
        self.rig.carry_out()
        self.look()
        return self.rig.action(card)

    def send(self, **changes):
        sent = self.approve(self.card(**changes))
        assert sent.status == "done", sent
        self.model.script(supervisor=["Offered."])
        self.rig.work()
        return sent

    def receive(self, text="The second works.", reading=None, **headers):
        """An answer to the last mail that went. `reading` is what the model makes of it."""
        last = self.smtp.letters[-1]
        usual = {
            "date": format_datetime(self.rig.clock()),
            "in_reply_to": last["Message-ID"],
            "references": f"{last['References'] or ''} {last['Message-ID']}".strip(),
        }
        subject = headers.pop("subject", f"Re: {last['Subject'].removeprefix('Re: ')}")
        self.account.put(letter(subject, text, **usual | headers))
        self.model.script(reader=[reading] if reading else [])

    def answer(self, *args, **headers):
        """Returns the cards that wait afterwards."""
        self.receive(*args, **headers)
        self.look(minutes=5)
        return self.cards

    def look(self, **passing):
        self.rig.clock.pass_(**passing)
        self.rig.do_chores()
        progress.check_due(self.rig.service, self.rig.app.ask_model())

    def add(self, title, *times, attendees=()):
        """An event, as the owner's calendar program would."""
        accounts = self.rig.service.accounts
        span = (datetime.fromisoformat(it).replace(tzinfo=accounts.owner.zone) for it in times)
        details = Details(title, *span, attendees=tuple(attendees))
        change = Create(Author.of(accounts.owner), "", details)
        accounts.calendar.apply(change, title, "", lambda: None)

    def place_ann(self, zone):
        (self.rig.home / "contacts").mkdir(exist_ok=True)
        contact = vcards.card("Ann Lee", ANN, f"TZ:{zone}")
        (self.rig.home / "contacts" / "ann.vcf").write_text(contact)

    def when(self, moment):
        return f"{self.rig.service.local(moment):%a %d %H:%M}"

    @property
    def holds(self):
        return [self.when(each.start) for each in self.rig.events() if each.hold]

    @property
    def meetings(self):
        return [(it.title, self.when(it.start)) for it in self.rig.events() if not it.hold]

    @property
    def cards(self):
        with self.rig.ledger.read() as tx:
            return tx.actions.having(ActionStatus.PENDING)

    @property
    def offers(self):
        with self.rig.ledger.read() as tx:
            return offers.where(tx)

    @property
    def offer(self):
        [offer] = self.offers
        return offer

    @property
    def bulletins(self):
        with self.rig.ledger.read() as tx:
            return {each.title: each.text for each in bulletins.newest(tx, 10)}


@pytest.fixture
def host(open_rig, smtp, model, tmp_path):
    account = MaildirAccount(tmp_path / "home")
    settings = {"smtp_url": smtp.url, "model": "scripted", "openai_base_url": model.url}
    return Host(partial(open_rig, **settings), model, smtp, account)
