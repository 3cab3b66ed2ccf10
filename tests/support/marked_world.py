"""Two accounts in which every text holds a word that tells who may see it.

    from tests.support.marked_world import dovecot, host, radicale, world  # the fixtures

    pat = world.delegate("Pat", "calendar", account=WORK)
    world.make_cards()
    assert not leaks(pat.grant, page.text)

It is Wednesday 6 January 2027. On Tuesday the 12th, each account has a public event at 10:00, a
private one at 14:00, and a daily series at 16:00 whose second occurrence is private.
"""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime

import pytest

from assistant.access import delegates
from assistant.access.delegates import Grant
from assistant.accounts.mail import Query
from assistant.accounts.naming import MAIN
from assistant.actions.kind import KINDS
from assistant.ledger.records import ASSISTANT, Actor, RequestStatus
from assistant.service import uploads
from assistant.service.decisions import review
from assistant.service.delegates.narrowing import narrowed
from tests.support import calendar_mails, vcards
from tests.support.hosted import dovecot, host, radicale  # noqa: F401
from tests.support.inbox import received
from tests.support.meetings import berlin, entry, ics
from tests.support.rig import OWNER

WORK = "qqwork"  # the second account, whose very name is marked
ACCOUNTS = (MAIN, WORK)
PRIVATE = "qqprivate"  # in private events, and in the mail about them
OWNERS = "qqowner"  # in the owner's requests, reasons, uploads, own cards, and contacts' phones
GRANTS = {
    "calendar": (("calendar",), None),
    "mail": (("mail",), None),
    "both": (("calendar", "mail"), None),
    "work calendar": (("calendar",), WORK),
    "work mail": (("mail",), WORK),
    "main both": (("calendar", "mail"), MAIN),
}
_MARK = re.compile(rf"{PRIVATE}|{OWNERS}|qq(?:main|work)(?:mail|calendar)?|“main”", re.IGNORECASE)


def word(account, area=""):
    """Without an area, it is in the account's address, signature, calendars and contacts."""
    return f"qq{account.removeprefix('qq')}{area}"


def leaks(grant, *seen):
    """The marked words in these values that the grant does not cover."""
    accounts = [grant.account] if grant.account else ACCOUNTS
    allowed = {word(it, area) for it in accounts for area in ("", *grant.areas)}
    allowed |= {"“main”"} if MAIN in accounts else set()
    texts = (each if isinstance(each, str) else repr(each) for each in seen)
    return {mark.lower() for text in texts for mark in _MARK.findall(text)} - allowed


def actor(delegate, via="api"):
    return Actor(delegate.name, via)


def for_delegate(rig, *areas, name="Pat"):
    """For any rig, the service of a new delegate."""
    with rig.ledger.write() as tx:
        delegates.add(tx, name, Grant(areas))
        return narrowed(rig.service, delegates.named(tx, name))


@dataclass
class World:
    rig: object
    model: object
    hosted: dict  # by account
    tokens: dict = field(default_factory=dict)  # by delegate
    cards: dict = field(default_factory=dict)  # by account and label, as they were proposed

    @property
    def service(self):
        return self.rig.service

    def delegate(self, name, *areas, account=None):
        grant = Grant(areas, account, account and self.hosted[account].email)
        with self.rig.ledger.write() as tx:
            self.tokens[name] = delegates.add(tx, name, grant)
            return delegates.named(tx, name)

    def granted(self, kind):
        """A new delegate with one of the GRANTS."""
        areas, account = GRANTS[kind]
        return self.delegate(f"Pat {len(self.tokens) + 1}", *areas, account=account)

    def narrowed(self, delegate):
        return narrowed(self.service, delegate)

    def event(self, account, title):
        """The first whose title begins so: Review, Therapy or Standup."""
        start, end = datetime(2027, 1, 1, tzinfo=UTC), datetime(2027, 2, 1, tzinfo=UTC)
        events = self.service.accounts.named(account).calendar.between(start, end).events
        return next(each for each in events if each.title.startswith(title))

    def mail(self, account, subject):
        """The id of Budget, News, Draft, Invitation, Secret (an invitation) or Accepted."""
        mailbox = self.service.accounts.named(account).mailbox
        return mailbox.search(Query(subject=subject), 0, 1).items[0].id

    def calendar(self, account):
        return self.service.accounts.named(account).calendar.names()[0]

    def propose(self, *calls, by=OWNER, text=f"See to {OWNERS}"):
        """The pending cards of one new request, which has ended. Each call is a tool and args."""
        now, accounts = self.service.now(), self.service.accounts
        kinds = [KINDS[tool].resolve(args, now, accounts) for tool, args in calls]
        looks = [review.look(self.service, kind) for kind in kinds]
        with self.service.write() as tx:
            request = tx.requests.add(tx.threads.add(by.name), text, by, None)
            cards = [tx.actions.add(request, it.tool, seen, role=it.role) for it, seen in looks]
            tx.requests.end(request.id, RequestStatus.DONE, ASSISTANT, answer=f"About: {text}")
        return cards

    def make_cards(self):
        """For each account, one plan of the owner's with all of `calls`. Returns `cards`."""
        for account in ACCOUNTS:
            calls = self.calls(account)
            made = self.propose(*calls.values())
            self.cards |= {(account, label): it for label, it in zip(calls, made, strict=True)}
        return self.cards

    def covered(self, grant):
        """The keys of the `cards` that this grant must cover, and no others."""
        return {
            (account, label)
            for account, label in self.cards
            if label.split()[0] in grant.areas and grant.account in (None, account)
        }

    def calls(self, account):
        """By label, which begins with the area that covers the card, or else with "owner"."""
        cal, mail, own = (word(account, area) for area in ("calendar", "mail", ""))
        sender, guest = self.hosted[account].email, f"bob@{own}.example"
        review, therapy, standup = (self.event(account, it).id for it in _TITLES)
        budget, secret = self.mail(account, "Budget"), self.mail(account, "Secret")
        new = {"title": f"Lunch {cal}", "attendees": [guest], "calendar": self.calendar(account)}
        letter = {"to": [guest], "subject": f"Hi {mail}", "body": mail, "sender": sender}
        day = {"start_time": "2027-01-12 09:00", "end_time": "2027-01-12 15:00"}
        meeting = {"title": f"Kick-off {cal}", "attendees": [guest], "duration_minutes": 30}
        meeting |= {"start": "2027-01-18", "end": "2027-01-22", "body": cal, "sender": sender}
        answer = {"message_id": self.mail(account, "Invitation"), "answer": "accept"}
        return {
            "calendar new": ("create_calendar_event", new | day),  # it clashes with four events
            "calendar change": ("update_calendar_event", {"event_id": review, "location": "A"}),
            "calendar cancel": ("cancel_calendar_event", {"event_id": review}),
            "calendar answer": ("answer_invitation", answer),
            "calendar offer": ("arrange_meeting", meeting),
            "mail new": ("send_email", letter),
            "mail reply": ("reply_to_email", {"message_id": budget, "body": mail}),
            "mail forward": ("forward_email", {"message_id": budget, "to": [guest]}),
            "mail draft": ("send_draft", {"message_id": self.mail(account, "Draft")}),
            "mail file": ("file_email", {"message_ids": [budget], "folder": "archive"}),
            "mail mark": ("mark_email", {"message_ids": [budget], "flagged": True}),
            "mail unsubscribe": ("unsubscribe", {"message_ids": [self.mail(account, "News")]}),
            "owner private change": (
                "update_calendar_event",
                {"event_id": therapy, "location": "B"},
            ),
            "owner private series": ("cancel_calendar_event", {"event_id": standup}),
            "owner private answer": ("answer_invitation", answer | {"message_id": secret}),
            "owner private forward": ("forward_email", {"message_id": secret, "to": [guest]}),
            "owner private reply": (
                "reply_to_email",
                {"message_id": self.mail(account, "Accepted"), "body": "Good"},
            ),
            "owner private file": ("file_email", {"message_ids": [secret], "folder": "archive"}),
            "owner contact": ("save_contact", {"name": OWNERS, "email": f"{OWNERS}@example.com"}),
            "owner preference": ("remember", {"text": f"I like {OWNERS} in {account}"}),
            "owner routine": ("schedule_routine", {"text": OWNERS, "cron": "0 8 * * *"}),
            "owner question": ("ask_user", {"question": f"Which {OWNERS}?"}),
        }

    def upload(self, by=OWNER, text=OWNERS):
        return uploads.add(self.service, f"{text}.txt", text.encode(), by)


_TITLES = ("Review", "Therapy", "Standup")


def _fill_calendar(hosted, account):
    cal, own = word(account, "calendar"), word(account)

    def people(mark):
        guest = f"ATTENDEE;CN={mark};PARTSTAT=ACCEPTED:mailto:guest@{mark}.example"
        return f"ORGANIZER:mailto:{hosted.email}", guest

    def told(mark):
        return f"LOCATION:{mark}", f"DESCRIPTION:{mark}", f"URL:https://{mark}.example/call"

    def at(hour, day=12):
        return {"start": f"202701{day}T{hour}00", "end": f"202701{day}T{hour}45"}

    hidden = ("CLASS:PRIVATE" if account == MAIN else "CLASS:CONFIDENTIAL", *told(PRIVATE))
    second = (berlin("RECURRENCE-ID", "20270113T1600"), *hidden)
    objects = {
        "review": [entry(*people(cal), *told(cal), uid=own, title=f"Review {cal}", **at(10))],
        PRIVATE: [
            entry(
                *people(PRIVATE), *hidden, uid=PRIVATE + own, title=f"Therapy {PRIVATE}", **at(14)
            )
        ],
        "standup": [
            entry("RRULE:FREQ=DAILY;COUNT=3", uid=f"s{own}", title=f"Standup {cal}", **at(16)),
            entry(*second, uid=f"s{own}", title=f"Talk {PRIVATE}", **at(16, day=13)),
        ],
    }
    for name, entries in objects.items():
        hosted.dav.put(f"{hosted.calendar}{name}.ics", ics(*entries))
    extras = (f"TEL:+49 30 1234 {OWNERS}", f"NOTE:{OWNERS}", f"TITLE:{word(account, 'mail')}")
    hosted.dav.put(
        f"{hosted.book}bob.vcf", vcards.card(f"Bob {own}", f"bob@{own}.example", *extras)
    )


def _fill_mailbox(hosted, account):
    mail, own = word(account, "mail"), word(account)

    def put(subject, text=mail, folder="INBOX", flags="", **more):
        usual = {"From": f"Cy {mail} <cy@{mail}.example>", "To": hosted.email, "Subject": subject}
        hosted.mail.put(received(text, **usual | more).as_bytes(), folder, flags)

    def put_itip(method, subject, sender, *lines, **fields):
        event = calendar_mails.version(*lines, **fields)
        message = calendar_mails.mail(
            method, event, sender=sender, Subject=subject, To=hosted.email
        )
        hosted.mail.put(message.as_bytes())

    def invite(subject, mark, hour, *lines):
        people = f"ORGANIZER:mailto:ann@{mark}.example", f"ATTENDEE;RSVP=TRUE:mailto:{hosted.email}"
        times = {"start": f"20270114T{hour}00", "end": f"20270114T{hour}45"}
        fields = {"uid": f"mailed{mark}{own}", "title": f"Visit {mark}", **times}
        put_itip("REQUEST", f"{subject} {mark}", f"ann@{mark}.example", *people, *lines, **fields)

    put(f"Budget {mail}", attachments=[(f"{mail}.txt", "text/plain", mail.encode())])
    put(f"News {mail}", List_Unsubscribe=f"<mailto:leave@{mail}.example>", List_Id=f"<{mail}>")
    put(f"Draft {mail}", folder="Drafts", flags="D", From=hosted.email, To=f"cy@{mail}.example")
    invite("Invitation", own, 10)
    invite("Secret", PRIVATE, 14, "CLASS:PRIVATE")
    # An answer has no class. Only the calendar tells that its event is private.
    guest = f"guest@{PRIVATE}.example"
    people = f"ORGANIZER:mailto:{hosted.email}", f"ATTENDEE;PARTSTAT=ACCEPTED:mailto:{guest}"
    put_itip("REPLY", f"Accepted {PRIVATE}", guest, *people, uid=PRIVATE + own, title=PRIVATE)


@pytest.fixture
def world(open_rig, host, model, monkeypatch):
    """The model is the scripted one. There are no delegates and no cards yet."""
    # These servers file no copy of a sent mail, so waiting for one would only cost time.
    monkeypatch.setattr("assistant.accounts.mail.imap._FILING_SECONDS", 0)
    hosted = {}
    for account in ACCOUNTS:
        own = word(account)
        hosted[account] = it = host(f"sam@{own}.example", name=f"Sam {own}", signature=own)
        it.dav.rename(it.calendar, f"Plans {own}")
        _fill_calendar(it, account)
        _fill_mailbox(it, account)
    scripted = {"model": "scripted", "openai_base_url": model.url}
    rig = open_rig(**hosted[MAIN].settings, accounts={WORK: hosted[WORK].settings}, **scripted)
    return World(rig, model, hosted)
