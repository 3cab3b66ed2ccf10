"""Every status of an action: one that needs the person is counted, shown, and has a way on."""

import pytest
from lxml import html

from assistant.accounts.connecting import Declined
from assistant.ledger.records import ASSISTANT, ActionStatus
from assistant.service.decisions.expiry import remind_and_expire
from assistant.service.decisions.settling import settle
from assistant.service.requests.submit import cancel
from tests.support import plans
from tests.support.model_server import Http
from tests.support.rig import OWNER, TOKEN
from tests.support.showcase import app_of
from tests.support.smtp_server import DROP_AFTER_STORING
from tests.support.visitor import Visitor

BOTH = ["ann@example.com", "bob@example.com"]


class Stories:
    """Each leads an action to where it is named after, as it happens in use."""

    def __init__(self, rig, smtp, monkeypatch):
        self.rig, self.smtp, self.monkeypatch = rig, smtp, monkeypatch

    def pending(self, call=plans.MAIL):
        return plans.plan(self.rig, call)[0]

    def approved(self):
        return self.rig.record(self.pending(), "approve")

    def running(self):
        action = self.approved()
        with self.rig.service.write() as tx:
            return tx.actions.move(action, ActionStatus.RUNNING, ASSISTANT)

    def done(self, *faults, call=plans.MAIL):
        self.smtp.faults.extend(faults)
        return self.rig.decide(self.pending(call), "approve")

    def stuck(self, call=plans.MAIL):
        action = self.done(*["451 Later"] * 2, call=call)
        self.rig.clock.pass_(seconds=2)
        self.rig.work()
        return action

    def stuck_invitation(self):
        return self.stuck(plans.EVENT)

    def unknown(self):
        return self.done(DROP_AFTER_STORING)

    def abandoned(self):
        action = self.unknown()
        return settle(self.rig.service, action.id, "abandoned", action.revision, OWNER)

    def failed(self):
        return self.done("550 No")

    def partial(self):
        self.smtp.refuse[BOTH[0]] = "550 No such user"
        return self.done(call=plans.MAIL | {"to": BOTH})

    def refused_invitation(self):
        return self.done("550 No", call=plans.EVENT)

    def refused_copy(self):
        with self.monkeypatch.context() as patch:
            self._refuse_copies(patch)
            return self.done()

    def copy_refused_later(self):
        action = self.approved()
        with self.monkeypatch.context() as patch:
            patch.setattr(self.rig, "do_chores", lambda: False)
            self.rig.work()
            self.rig.clock.pass_(seconds=4)
            self.rig.work()
        with self.monkeypatch.context() as patch:
            self._refuse_copies(patch)
            self.rig.work()
        return action

    def rejected(self):
        return self.rig.decide(self.pending(), "reject")

    def question(self):
        return self.pending(plans.QUESTION)

    def answered(self):
        return self.rig.decide(self.question(), "respond", message="The blue one")

    def withdrawn(self):
        action = self.pending()
        cancel(self.rig.service, action.request_id, OWNER)
        return action

    def expired(self):
        action = self.pending()
        self.rig.clock.pass_(days=8)
        remind_and_expire(self.rig.service)
        return action

    def _refuse_copies(self, patch):
        def refuse(*_):
            raise Declined("The mailbox is full.")

        patch.setattr(type(self.rig.service.accounts.mailbox), "file_sent", refuse)


# For each story, its status and a button that takes it out of the queue, if it needs the person.
STORIES = {
    "pending": ("pending", "Approve"),
    "question": ("pending", "Decline"),
    "approved": ("approved", None),
    "stuck": ("approved", "Try now"),
    "stuck_invitation": ("approved", "Try now"),
    "running": ("running", None),
    "unknown": ("unknown", "It arrived"),
    "done": ("done", None),
    "copy_refused_later": ("done", "File the copy again"),
    "partial": ("partial", "Dismiss"),
    "refused_invitation": ("partial", "Dismiss"),
    "refused_copy": ("partial", "File the copy again"),
    "failed": ("failed", "Dismiss"),
    "abandoned": ("abandoned", None),
    "rejected": ("rejected", None),
    "answered": ("answered", None),
    "withdrawn": ("withdrawn", None),
    "expired": ("expired", None),
}


@pytest.fixture
def stories(rig, smtp, monkeypatch):
    return Stories(rig, smtp, monkeypatch)


def counts(owner, api):
    page = html.fromstring(owner.get("/").text)
    return {
        int(page.get_element_by_id("nav").get("data-waiting")),
        len(page.xpath("//*[@id='queue']//article")),
        len(api.get("/api/v1/queue").json["items"]),
        int("Nothing waits for you" not in page.text_content()),
    }


def press(owner, card_id, label):
    card = html.fromstring(owner.get("/").text).get_element_by_id(card_id)
    [button] = card.xpath(".//button[normalize-space() = $label]", label=label)
    form = next(button.iterancestors("form"))
    pressed = {button.get("name"): button.get("value")} if button.get("name") else {}
    sent = owner.client.post(form.action, data=dict(form.form_values()) | pressed)
    assert sent.status_code == 303


def test_every_status_has_a_story():
    assert {status for status, _ in STORIES.values()} == set(ActionStatus)


@pytest.mark.parametrize("story", STORIES)
def test_an_action_that_needs_the_person_is_counted_and_has_a_way_on(
    story, stories, owner, api, rig
):
    status, way_on = STORIES[story]
    action = rig.action(getattr(stories, story)())
    assert (action.status, action.needs_person) == (status, bool(way_on))
    assert counts(owner, api) == {int(bool(way_on))}
    if way_on:
        press(owner, action.id, way_on)
        rig.work()
        assert counts(owner, api) == {0}


@pytest.mark.parametrize("story", ["refused_copy", "copy_refused_later"])
def test_a_copy_that_is_filed_after_all_makes_the_mail_done(story, stories, owner, rig, smtp):
    action = getattr(stories, story)()
    press(owner, action.id, "File the copy again")
    rig.work()
    assert (rig.action(action).status, len(rig.sent()), len(smtp.mails)) == ("done", 1, 1)


@pytest.mark.parametrize(("story", "then"), [("stuck", "pending"), ("stuck_invitation", "partial")])
def test_a_stuck_card_says_why_links_to_the_settings_and_can_be_stopped(
    story, then, stories, owner, rig, smtp
):
    action = getattr(stories, story)()
    card = html.fromstring(owner.get("/").text).get_element_by_id(action.id)
    assert "451 Later" in card.text_content()
    assert "/settings" in card.xpath(".//a/@href")
    press(owner, action.id, "Stop trying")
    rig.clock.pass_(hours=1)
    rig.work()
    assert (rig.action(action).status, smtp.mails) == (then, [])


def test_the_api_finishes_dismisses_and_stops(stories, api, rig):
    def post(action, what):
        action = rig.action(action)
        return api.post(f"/api/v1/actions/{action.id}/{what}", json={"revision": action.revision})

    partial, failed, stuck = stories.partial(), stories.failed(), stories.stuck()
    rest = post(partial, "propose-again")
    assert (rest.status_code, rest.json["recipients"]) == (201, BOTH[:1])
    assert api.get(f"/api/v1/actions/{partial.id}").json["followed_by"] == rest.json["id"]
    assert post(failed, "dismiss").json["needs_person"] is False
    assert post(failed, "stop").json["code"] == "wrong_status"
    assert post(stuck, "try-now").json["due_at"] == rig.service.now().isoformat()
    assert post(stuck, "stop").json["status"] == "pending"


@pytest.mark.parametrize("way_on", ["Retry", "Dismiss", "a new message"])
def test_a_request_that_fails_stays_in_the_queue_until_it_is_dealt_with(scripted, model, way_on):
    owner = Visitor(app_of(scripted))
    owner.post("/sign-in", token=TOKEN)
    model.script(supervisor=[Http(401), *["Hello."] * (way_on != "Dismiss")])
    failed = scripted.ask("Say hello")
    queue = html.fromstring(owner.get("/").text)
    assert queue.get_element_by_id("nav").get("data-waiting") == "1"
    assert failed.error in queue.get_element_by_id("queue").text_content()
    assert "Nothing waits" not in queue.text_content()

    if way_on == "a new message":
        scripted.ask("Say it now", failed.thread_id)
    else:
        press(owner, f"{failed.id}-failed", way_on)
    scripted.work()
    assert "Nothing waits for you" in owner.get("/").text
