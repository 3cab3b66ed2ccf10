"""An installation that has every kind of card and every page, served from this process."""

import threading
from contextlib import contextmanager

from jinja2 import BytecodeCache
from werkzeug.serving import make_server

from approvals_ui.app import create_app
from approvals_ui.site import Site
from assistant.features.rules import service as rules
from assistant.features.rules.matching import RuleType
from assistant.features.rules.service import NewRule
from assistant.service import named_tokens
from assistant.service.requests.submit import submit
from countersign.connecting.setup import Setup
from tests.support import showcase_team, showcase_week
from tests.support.inbox import deliver, received
from tests.support.list_server import one_click
from tests.support.meetings import ANNS, MINE, Desk, entry
from tests.support.model_server import call
from tests.support.rig import MAIN_JOB, OWNER, by_tool
from tests.support.scripts import TO_CALENDAR, TO_EMAIL, event, mail
from tests.support.smtp_server import DROP_AFTER_STORING

ANSWER = """I booked the **retrospective** and told Bob.

- It is on Monday at 11:00
- The [agenda](https://example.com/agenda) is not shared yet"""
PLAIN_PAGES = {
    "queue": "/",
    "history": "/requests",
    "no-match": "/requests?q=zeppelin",
    "mail": "/mail",
    "needs-reply": "/mail?view=needs-reply",
    "settings": "/settings",
    "connect": "/settings/connect/fastmail",
    "rules": "/settings/rules",
    "new-rule": "/settings/rules/new/block",
    "tokens": "/settings/tokens",
    "delegates": "/settings/delegates",
    "telegram": "/settings/telegram",
    "error": "/nowhere",
}


class CompiledTemplates(BytecodeCache):
    """Shared by all the apps of a test run. Compiling a page takes longer than most tests do."""

    def __init__(self):
        self._code = {}

    def load_bytecode(self, bucket):
        bucket.code = self._code.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket):
        self._code[bucket.key, bucket.checksum] = bucket.code


COMPILED_TEMPLATES = CompiledTemplates()


def app_of(rig):
    model, hosts = rig.app.settings.model, frozenset({"localhost"})
    app = create_app(Site(rig.service, rig.app.access, model, hosts, Setup()))
    app.jinja_env.bytecode_cache = COMPILED_TEMPLATES
    return app


@contextmanager
def served(rig):
    """Yields the address. No worker runs: the caller works the rig."""
    server = make_server("127.0.0.1", 0, app_of(rig), threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    with rig.ledger.hold("worker:showcase"):
        yield f"http://127.0.0.1:{server.port}"
    server.shutdown()


def fill(rig, model, smtp):
    """Returns the path of each page, by name. The rig must use the model and the mail server."""

    def ask(text, *calls, by=OWNER):
        events = [each for each in calls if "event" in str(each["function"])]
        mails = [each for each in calls if each not in events]
        model.steps.clear()
        model.script(
            supervisor=[[TO_CALENDAR] * bool(events) + [TO_EMAIL] * bool(mails), ANSWER],
            calendar=[events, "Done."],
            email=[mails, "Done."],
        )
        request = submit(rig.service, text, by)
        rig.work()
        return by_tool(rig.request(request))

    pages = PLAIN_PAGES | _decided(rig, smtp, ask)
    model.steps.clear()
    pages |= showcase_team.fill(rig, model)
    pages |= _waiting(rig, Desk(rig, model), ask)
    model.steps.clear()
    pages |= showcase_week.fill(rig, model)
    model.steps.clear()
    return pages


def _decided(rig, smtp, ask):
    rule = NewRule(RuleType.EVENTS, "My own time", until="2027-02-01", daily_cap="5")
    rules.add(rig.service, rule, OWNER)
    [ruled] = ask("Keep Friday morning free", _alone("Focus time", "Friday at 9am"))
    booked, told = ask(
        "Book a retrospective on Monday and tell bob@example.com",
        event(title="Retrospective", start_time="Monday at 11am"),
        mail(subject="Retrospective", body="Please bring your notes on Monday."),
    )
    rig.decide(booked, "approve")
    rig.decide(rig.action(told), "edit", args={"body": "Please bring the figures on Monday."})
    smtp.faults.append("550 5.7.1 Blocked by policy")
    failed = rig.decide(*ask("Thank bob@example.com", mail(subject="Thanks")), "approve")
    smtp.faults.append(DROP_AFTER_STORING)
    rig.decide(*ask("Chase bob@example.com", mail(subject="Any news?")), "approve")
    [later] = ask("Greet bob@example.com", mail(subject="Happy birthday", body="Many returns!"))
    rig.decide(later, "approve", send_at="Friday at 9am")
    return {
        "by-rule": f"/threads/{ruled.thread_id}",
        "receipts": f"/threads/{told.thread_id}",
        "failed": f"/threads/{failed.thread_id}",
        "propose-again": f"/actions/{failed.id}/edit",
    }


def _waiting(rig, desk, ask):
    review = desk.add(entry(*MINE, title="Budget review"))
    lunch = entry(*ANNS, uid="lunch", title="Lunch", start="20270112T1200", end="20270112T1300")
    invitation = desk.add(lunch, name="lunch")
    call_ = entry(uid="call", title="Supplier call", start="20270112T1530", end="20270112T1630")
    supplier = desk.add(call_, name="call")
    letter = deliver(rig, received(attachments=[("budget.pdf", "application/pdf", b"%PDF" * 999)]))
    token, _ = named_tokens.add(rig.service, "home-assistant", ["submit"])

    ask("Write to Bob", call("ask_user", question="Which Bob do you mean?"), by=token.actor)
    ask(
        "Answer Bob, pass his mail on to accounting and file it",
        call("reply_to_email", message_id=letter, body="Friday suits me."),
        call("forward_email", message_id=letter, to=["pay@acounts.example.net", "ida@example.org"]),
        call("file_email", message_ids=[letter], folder="archive"),
    )
    news = [
        deliver(rig, received(From=f"{name} <{name}@example.com>", Subject=subject, **one_click()))
        for name, subject in [("Weekly", "Issue 41"), ("Weekly", "Issue 42"), ("Shop", "Sale")]
    ]
    ask(
        "Archive the newsletters, leave Shop's, snooze Bob's mail and add him to my contacts",
        call("file_email", search={"bulk": True}, folder="archive"),
        call("unsubscribe", message_ids=news[-1:]),
        call("mark_email", message_ids=[letter], flagged=True, snooze_until="Monday"),
        call("save_contact", name="Bob Ray", email="bob@example.com", title="Controller"),
    )
    ask(
        "Move the budget review to 3pm, accept the lunch and drop the supplier call",
        call("update_calendar_event", event_id=review, start_time="2027-01-12 15:00"),
        call("answer_invitation", event_id=invitation, answer="accept"),
        call("cancel_calendar_event", event_id=supplier),
    )
    body = "Hi Bob,\n\nplease bring the mockups to the design review on Tuesday."
    _, reminder = ask(MAIN_JOB, event(), mail(subject="Design review on Tuesday", body=body))
    return {
        "cards": f"/threads/{reminder.thread_id}",
        "edit": f"/actions/{reminder.id}/edit",
        "message": f"/mail/{letter}",
    }


def _alone(title, start):
    return event(title=title, start_time=start, attendees=[])
