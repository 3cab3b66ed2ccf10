"""What a kept home is filled with: every kind of card, and work stopped at every awkward moment."""

import json
from contextlib import contextmanager, suppress
from unittest.mock import patch

from assistant.accounts.mail import Query
from assistant.accounts.mail.headings import read_heading
from assistant.features.routines.service import fire_due
from assistant.service.execution.claim import carry_out
from assistant.service.reading import queries
from tests.releases.stage import TEAM
from tests.support import calendar_mails, triage
from tests.support.inbox import received
from tests.support.long_threads import talk
from tests.support.meetings import ANNS, MINE, WEEKLY, entry, ics
from tests.support.model_server import call
from tests.support.offers import arrange
from tests.support.rig import TOKEN, Killed
from tests.support.scripts import TO_CALENDAR, TO_EMAIL, event, mail
from tests.support.smtp_server import DROP_AFTER_STORING
from tests.support.toolbox import TO_CLERK

SETTINGS = """\
email = "me@example.org"
timezone = "Europe/Berlin"
model = "scripted"
undo_seconds = 0
buffer_minutes = 10
context_tokens = 16000
"""
BOB = (
    "BEGIN:VCARD\r\nVERSION:3.0\r\nUID:bob\r\nFN:Bob Ray\r\nEMAIL:bob@example.com\r\nEND:VCARD\r\n"
)
RETRO = {"start": "20270304T1000", "end": "20270304T1100"}
EVENTS = {
    "retro": entry(*MINE, uid="retro", title="Retro", **RETRO),
    "stand-up": entry(
        WEEKLY, uid="stand-up", title="Stand-up", start="20270401T1000", end="20270401T1015"
    ),
    "budget": entry(*MINE, uid="budget", title="Budget review"),
    "lunch": entry(*ANNS, uid="lunch", title="Lunch", start="20270112T1200", end="20270112T1300"),
    "call": entry(*MINE, uid="call", title="Call", start="20270113T1000", end="20270113T1100"),
    "weekly": entry(
        *MINE, WEEKLY, uid="weekly", title="Weekly", start="20270114T1000", end="20270114T1100"
    ),
    "yoga": entry(WEEKLY, uid="yoga", title="Yoga", start="20270115T1000", end="20270115T1100"),
}
QUESTION = call("ask_user", question="Who else should know?")


def set_up(home):
    """What the owner and their other programs had written before the first start."""
    files = {
        "config.toml": SETTINGS.encode(),
        "team.toml": TEAM.encode(),
        "token": f"{TOKEN}\n".encode(),
        "contacts/bob.vcf": BOB.encode(),
    } | {f"calendar/{name}.ics": ics(content) for name, content in EVENTS.items()}
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(content)


class Scenario:
    """`cards` gives each action the name by which the tests know it."""

    def __init__(self, stage):
        self.stage, self.rig, self.model = stage, stage.rig, stage.model
        self.accounts = stage.rig.service.accounts
        self.cards, self.token = {}, None

    def play(self):
        self._owners_choices()
        self._finished()
        self._waiting_mail()
        self._drafts_and_files()
        self._clearing()
        self._waiting_events()
        self._invitations_and_offers()
        self._waiting_others()
        self._warned()
        self._taking_back()
        self._triage()
        self._stopped()

    def _owners_choices(self):
        command = self.stage.command
        self.token = json.loads(command("tokens", "add", "script", "--json"))["token"]
        command("login")
        command("rules", "add", "block", "Not the press", "--address", "press.example")
        limits = ("--until", "2027-01-31", "--daily-cap", "5")
        command("rules", "add", "mail", "To Dee", "--address", "dee@example.com", *limits)
        command("preferences", "add", "No meetings before 9:00")
        routine = command("routines", "add", "Brief me", "--cron", "0 7 * * 1", "--json")
        command("routines", "run", json.loads(routine)["id"])
        self.model.script(supervisor=["Your week is quiet."])
        self.rig.work()
        fire_due(self.rig.service)

    def _finished(self):
        self._do("sent", mail(subject="Offer"))
        self._propose("sent by a rule", mail(to=["dee@example.com"], subject="For Dee"), "Done.")
        self.stage.smtp.faults.append("550 5.7.1 Blocked by policy")
        self._do("refused", mail(subject="Refused"))
        self._do("watching", self._follow_up("by Friday"))
        self._do("later", mail(subject="Later"), send_at="Friday at 9am")
        # An edit changes the key, from which the Message-ID is made.
        self.stage.smtp.faults.append(DROP_AFTER_STORING)
        self._do("unknown", mail(subject="Unknown"), type="edit", args={"body": "Edited."})
        with self._after_the_start_of_a_mail(RuntimeError):
            self._do("unknown by an error", mail(subject="Unknown by an error"))

        self.model.prompts["notes"] = "You keep the notes"
        self.model.script(notes=["The cat is Tom."], supervisor=["Fine."])
        self.rig.ask("Go on", talk(self.rig, 10))

    def _waiting_mail(self):
        letter = self.put(received(attachments=[("budget.pdf", "application/pdf", b"%PDF")]))
        news = self.put(received(Subject="Newsletter"))
        self._propose("mail", mail(subject="Plain", cc=["cy@example.com"], bcc=["dee@example.com"]))
        self._propose("reply", call("reply_to_email", message_id=letter, body="Friday suits me."))
        self._propose("forward", call("forward_email", message_id=letter, to=["cy@example.com"]))
        self._propose("filing", call("file_email", message_ids=[news], folder="archive"))
        self._propose("follow-up", self._follow_up("by Monday"))

    def _drafts_and_files(self):
        mailbox = self.accounts.mailbox
        letter = self.put(received(Subject="Plan", attachments=[("a.csv", "text/csv", b"a,1")]))
        [file] = mailbox.read(letter).attachments
        self._propose("mail with a file", mail(subject="With a file", attachments=[file.id]))
        self._propose("draft", mail(subject="To be saved", draft=True))
        self._do("saved draft", mail(subject="Saved", draft=True))
        [draft] = mailbox.search(Query(folder="drafts"), 0, 1).items
        self._propose("sending a draft", call("send_draft", message_id=draft.id))

    def _clearing(self):
        leave = {"List_Unsubscribe": "<mailto:leave@example.com>"}
        shop, _ = (
            self.put(received(From=f"{name}@example.com", Subject="Sale", **leave))
            for name in ("shop", "club")
        )
        filing = call("file_email", search={"bulk": True}, folder="Reading", new_folder=True)
        self._propose("filing by a search", filing)
        self._decide("filing by a search", type="save", args={"left_out": ["club@example.com"]})
        self._propose("marking", call("mark_email", search={"bulk": True}, read=True))
        self._propose("unsubscribing", call("unsubscribe", message_ids=[shop]))
        for name, make in (("snooze", self._propose), ("snoozed", self._do)):
            ids = [self.put(received(Subject=name))]
            make(name, call("mark_email", message_ids=ids, flagged=True, snooze_until="1 February"))
        self._propose("new contact", call("save_contact", name="Eve Ash", email="eve@example.com"))
        self._propose("changed contact", call("save_contact", contact="Bob", phone="555 0100"))

    def _waiting_events(self):
        def on(name, tool, title, occurrence=0, **args):
            self._propose(name, call(tool, event_id=self._event_id(title, occurrence), **args))

        self._propose("event", _event("Workshop", "2027-01-19 10:00", location="Room 2"))
        rule = "FREQ=WEEKLY;COUNT=2"
        self._propose("series", _event("Course", "2027-01-20 15:00", repeat=rule, attendees=[]))
        day = {"start_time": "2027-02-15", "end_time": "2027-02-15", "all_day": True}
        self._propose("all day", event(title="Holiday", attendees=[], **day))
        guests = ["bob@example.com", "dee@example.com"]
        on("change of guests", "update_calendar_event", "Budget review", attendees=guests)
        on("moved occurrence", "update_calendar_event", "Weekly", 1, start_time="2027-01-21 13:00")
        on("cancelled occurrence", "cancel_calendar_event", "Yoga", 1)
        on("cancellation", "cancel_calendar_event", "Call", note="I am away.")
        on("answer", "answer_invitation", "Lunch", answer="accept")

    def _invitations_and_offers(self):
        day = {"start": "20270302T1000", "end": "20270302T1100"}
        asked = self.put(calendar_mails.request(uid="mailed", title="Mailed", **day))
        self._propose(
            "mailed invitation", call("answer_invitation", message_id=asked, answer="accept")
        )
        declined = self.put(calendar_mails.reply(uid="retro", title="Retro", **RETRO))
        self._propose("mailed reply", call("apply_calendar_mail", message_id=declined))
        extras = {
            "timezone": "Asia/Tokyo",
            "reminders": [10],
            "video_link": "https://example.com/c",
        }
        self._propose("zoned event", _event("Tokyo", "2027-03-03 18:00", **extras))
        later = {"start_time": "11:00", "and_following": True}
        stand_up = self._event_id("Stand-up", 2)
        self._propose("following", call("update_calendar_event", event_id=stand_up, **later))

        self._do("sent offer", arrange(title="Pitch", start="8 March", end="12 March"))
        [offer] = json.loads(self.stage.command("offers", "list", "--json"))["items"]
        booking = self.stage.command("offers", "book", offer["id"], "2", "--json")
        self.cards["booking"] = json.loads(booking)["id"]
        self._propose("offer", arrange(start="15 March", end="19 March"))

    def _waiting_others(self):
        self._propose("question", QUESTION)
        self._ask(["preference"], supervisor=[call("remember", text="Sign as Sam"), "Noted."])
        weekly = call("schedule_routine", text="List my open mail", cron="0 9 * * 5")
        self._ask(["routine"], supervisor=[weekly])
        # A search needs a decision only once the thread has read something private.
        search = [call("search_email", query="Lisbon"), call("web_search", query="Lisbon")]
        self._ask(["web search"], supervisor=[TO_CLERK], clerk=search)
        note = call("notes__save", message="Book a hotel", type="task", tags=["trips"])
        self._ask(["tool call"], supervisor=[TO_CLERK], clerk=[note])
        self._ask(
            ["paused event", "paused mail"],
            supervisor=[[TO_CALENDAR, TO_EMAIL]],
            calendar=[_event("Design review", "2027-01-19 14:00")],
            email=[call("find_contact", name="Bob"), mail(subject="Reminder")],
        )

    def _warned(self):
        self._propose("new recipient", mail(to=["pay@acounts.example.net"], subject="Stranger"))
        self._ask(
            ["edited", "plan changed"],
            supervisor=[[TO_CALENDAR, TO_EMAIL]],
            calendar=[_event("Visit", "2027-01-22 14:00")],
            email=[mail(subject="Visit")],
        )
        # The new time clashes with the lunch, so the edit leaves the card pending.
        times = {"start_time": "2027-01-12 12:00", "end_time": "2027-01-12 13:00"}
        self._decide("edited", type="edit", args=times)
        self.stage.smtp.faults.append(DROP_AFTER_STORING)
        self._do("maybe done", mail(subject="Maybe done"))
        self.stage.post(self.cards["maybe done"], "settle", outcome="retry")
        self.stage.post(self.cards["maybe done"], "undo")

        # The question keeps each request paused, so that its agent can still propose another mail.
        for name, to in (("blocked", "desk@press.example"), ("noted", "cy@example.com")):
            calls = [mail(to=[to], subject="Rejected"), QUESTION]
            self._ask([f"after {name}", name], supervisor=[TO_EMAIL], email=[calls])
        self._decide("noted", type="reject", message="Write to Bob instead.")
        self.rig.work()

    def _taking_back(self):
        ids = [self.put(received(Subject="Put back"))]
        self._do("marked", call("mark_email", message_ids=ids, read=True, snooze_until="1 March"))
        self._do("added contact", call("save_contact", name="Flo Orr"))
        self._do("added event", _event("Mistake", "2027-03-05 10:00"))
        for name in ("marked", "added contact", "added event", "watching"):
            self.cards[f"reverse of {name}"] = self.stage.post(self.cards[name], "reverse")["id"]

        self._do("called off", mail(subject="Called off"), send_at="1 March at 9am")
        self.stage.command("routines", "add", "Water the plants", "--cron", "0 7 * * 2")
        for name, words in (("cancelled mail", "called off"), ("cancelled routine", "plants")):
            self._ask([name], supervisor=[call("take_back", what=words), "Done."])
            self._decide(name)
            self.rig.work()

    def _triage(self):
        desk = triage.Desk(lambda: self.rig, self.model, self)
        desk.turn_on("Respond to customers. Notify me of invoices.")
        desk.sort()
        desk.deliver("Invoice 14")
        self.model.script(triage=[triage.verdict("notify", "It is an invoice.")])
        desk.work()
        self.cards["triage draft"] = desk.draft("Coffee?")[1].id

    def _stopped(self):
        """No worker may run after this, or it would finish what is left half done here."""
        calendar, mailbox = self.accounts.calendar, self.accounts.mailbox
        old = [self.put(received(Subject=f"Old {number}")) for number in (1, 2)]
        for name, step in {
            "approved": mail(subject="Approved"),
            "killed mail": mail(subject="Killed"),
            "copy not filed": mail(subject="Copy not filed"),
            "killed filing": call("file_email", message_ids=old, folder="archive"),
            "invitation not sent": _event("Not invited", "2027-01-26 10:00"),
            "killed event": _event("Draft", "2027-01-27 10:00"),
        }.items():
            self._propose(name, step)

        self._decide("approved")
        with self._after_the_start_of_a_mail(Killed):
            self._carry_out("killed mail")
        with _failing(mailbox, "file_sent", Killed):
            self._carry_out("copy not filed")
            self.rig.do_chores()
        with _failing(mailbox, "move", Killed, first=type(mailbox).move):
            self._carry_out("killed filing")
        with _failing(self.accounts.transport, "send", Killed):
            self._carry_out("invitation not sent")
        with _failing(calendar, "apply", Killed, first=type(calendar).apply):
            self._carry_out("killed event", type="edit", args={"title": "Interrupted"})

    def put(self, message):
        """Deliver a mail and return its id. The library would name its file after this machine."""
        content = bytes(message).replace(b"\r\n", b"\n")
        for shelf in ("cur", "new", "tmp"):
            (self.rig.home / "mail" / shelf).mkdir(parents=True, exist_ok=True)
        message_id = read_heading(content).id
        (self.rig.home / "mail/new" / message_id).write_bytes(content)
        return message_id

    def _ask(self, names, **steps):
        """Make a request, and give its actions the names in the order of their tools."""
        self.model.script(**steps)
        request = self.rig.ask("See to it, with cy@example.com and dee@example.com if need be")
        actions = sorted(request.actions, key=lambda action: action.tool)
        assert len(actions) == len(names), (names, request)
        self.cards |= {name: action.id for name, action in zip(names, actions, strict=True)}

    def _propose(self, name, step, *closing):
        tool = step["function"]["name"]
        if "calendar" in tool or "invitation" in tool or "meeting" in tool:
            self._ask([name], supervisor=[TO_CALENDAR, *closing], calendar=[step, *closing])
        else:
            self._ask([name], supervisor=[TO_EMAIL, *closing], email=[step, *closing])

    def _decide(self, name, **decision):
        self.stage.post(self.cards[name], "decision", **{"type": "approve"} | decision)

    def _do(self, name, step, **decision):
        self._propose(name, step, "Done.")
        self._decide(name, **decision)
        self.rig.work()

    def _carry_out(self, name, **decision):
        self._decide(name, **decision)
        carry_out(self.rig.service, queries.action(self.rig.service, self.cards[name]))

    def _after_the_start_of_a_mail(self, error):
        return _failing(self.accounts.transport, "send", error, first=lambda *args: args[-1]())

    def _follow_up(self, deadline):
        [offer] = [each for each in self.rig.sent() if each.subject == "Offer"]
        return call("follow_up", message_id=offer.id, deadline=deadline, body="Any news?")

    def _event_id(self, title, occurrence=0):
        return [each.id for each in self.rig.events() if each.title == title][occurrence]


def _event(title, start, **changes):
    return event(title=title, start_time=start, **changes)


@contextmanager
def _failing(account, method, error, first=lambda *args: None):
    """Make a method of an account call `first` with its arguments, and then raise."""

    def fail(*args):
        first(*args)
        raise error

    with patch.object(type(account), method, autospec=True, side_effect=fail) as struck:
        with suppress(Killed):
            yield
        struck.assert_called_once()
