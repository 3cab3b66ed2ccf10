"""Mail waits while the model is down, and a mail on which it fails holds up no other."""

import pytest

from approvals_ui.schemas.triage import TriageStatus
from assistant.features.triage import service as triage
from assistant.service.requests import submit
from tests.support.mailboxes import letter
from tests.support.model_server import Http, ModelServer
from tests.support.rig import OWNER, refused
from tests.support.triage import Switchable

NO_CREDIT = Http(429, '{"error": {"code": "insufficient_quota", "message": "Pay."}}')
TOLD = ["New mail waits for the model"]


@pytest.fixture
def desk(local_desk):
    local_desk.turn_on()
    return local_desk


def status(desk):
    return TriageStatus.of(desk.service, "scripted")


def titles(desk):
    return [each.title for each in desk.bulletins()]


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (Http(401), "API key"),
        (NO_CREDIT, "no credit"),
        (Http(429), "rate limit"),
        (Http(503), "is failing"),
    ],
)
def test_mail_that_comes_while_the_model_is_down_is_sorted_once_it_is_back(desk, failure, cause):
    model = Switchable(desk.model)
    model.failure = failure
    for name in "ABCD":
        desk.deliver(name)
    desk.wait(minutes=30)
    down = status(desk)
    assert "4 mails wait for the model." in down.summary
    assert cause in down.problem
    assert (down.calls_this_hour, desk.listed(), titles(desk)) == (0, [], TOLD)
    assert model.calls in (11, 44)  # the client itself tries some failures four times

    model.failure = None
    desk.restart()
    desk.wait(minutes=5)
    assert sorted(desk.verdicts()) == [(name, "ignore") for name in "ABCD"]
    assert (status(desk).retry_at, desk.bulletins(), desk.rig.rows("bulletins")) == (None, [], 1)


def test_a_server_that_is_away_is_tried_again_at_once_when_the_owner_says(desk):
    (gone := ModelServer()).close()
    desk.restart(openai_base_url=gone.url)
    desk.deliver("Hi")
    desk.work()
    assert "could not be reached" in status(desk).problem
    desk.restart()
    Switchable(desk.model)
    triage.retry_now(desk.service)
    desk.work()
    assert desk.verdicts() == [("Hi", "ignore")]


def test_a_model_that_comes_and_goes_is_told_of_once_an_hour(desk):
    model = Switchable(desk.model)
    for _ in range(3):
        model.failure = Http(429)
        desk.deliver()
        desk.wait(minutes=4)
        model.failure = None
        desk.wait(minutes=2)
    assert (len(desk.listed()), desk.rig.rows("bulletins")) == (3, 1)
    model.failure = Http(429)
    desk.deliver()
    desk.wait(minutes=50)
    assert titles(desk) == TOLD


def test_a_mail_on_which_the_server_fails_holds_up_no_other_and_can_be_retried(desk, clock):
    model = Switchable(desk.model)
    model.failure, model.fails_on = Http(500), lambda agent, text: "Poison" in text
    poison = desk.deliver("Poison")
    desk.work()
    fine = desk.deliver("Fine")
    clock.pass_(seconds=5)
    desk.work()
    assert desk.verdicts() == [("Fine", "ignore")]
    desk.wait(minutes=1)
    assert desk.verdicts() == [("Poison", "notify"), ("Fine", "ignore")]
    assert (titles(desk), status(desk).retry_at) == (["A new mail needs a look"], None)

    model.failure = None
    with refused("wrong_status"):
        triage.retry(desk.service, fine, OWNER, "scripted")
    triage.retry(desk.service, poison, OWNER, "scripted")
    desk.work()
    assert [(each.verdict, each.can_retry) for each in desk.listed()] == [("ignore", False)] * 2


def test_a_mail_that_is_always_over_the_rate_limit_holds_up_not_even_lists(desk):
    model = Switchable(desk.model)
    model.failure, model.fails_on = Http(429), lambda agent, text: "Huge" in text
    desk.deliver("Huge")
    desk.work()
    desk.deliver("Digest", precedence="bulk")
    desk.deliver("Fine")
    desk.wait(minutes=1)
    assert sorted(desk.verdicts()) == [("Digest", "ignore"), ("Fine", "ignore")]


def test_mail_that_was_answered_before_its_retry_gets_no_draft(desk):
    message_id = desk.deliver("Lunch?", message_id="<1@example.com>")
    desk.model.script(triage=[Http(400)])
    desk.work()
    mine = {"sender": "me@example.org", "to": "ann@example.com", "references": "<1@example.com>"}
    desk.account.put(letter("Re: Lunch?", day=7, **mine), "Sent")
    desk.work()
    triage.retry(desk.service, message_id, OWNER, "scripted")
    desk.work()
    assert desk.listed()[0].reason == "You have answered it."


@pytest.mark.parametrize(("failure", "minutes"), [(Http(401), 10), (Http(503), 70)])
def test_a_draft_is_written_once_its_own_model_is_back(desk, failure, minutes):
    team = '[models.writer]\nmodel = "writer"\n[agents.manage_email]\nmodel = "writer"\n'
    (desk.rig.home / "team.toml").write_text(team)
    desk.restart()
    model = Switchable(desk.model, "respond")
    model.failure, model.fails_on = failure, lambda agent, text: '"writer"' in text
    for name in "ab":
        desk.deliver(name, sender=f"{name}@example.com")
    desk.wait(minutes=minutes)
    assert [each.note for each in desk.listed()] == ["The draft waits for the model."] * 2
    assert (titles(desk), desk.rig.rows("requests"), desk.rig.rows("history")) == (TOLD, 1, 2)
    assert status(desk).calls_this_hour == (2 if minutes < 60 else 0)

    model.failure = None
    desk.wait(minutes=5)
    assert (len(desk.cards()), desk.bulletins(), status(desk).waiting) == (2, [], 0)
    assert desk.rig.rows("requests") == (2 if minutes < 60 else 3)


def test_changes_that_are_asked_for_while_the_model_is_down_are_made_later(desk):
    _, card = desk.draft()
    desk.rig.record(card, "reject", message="Shorter.")
    desk.model.script(email=[Http(401)])
    desk.work()
    assert desk.listed()[0].note == "The draft waits for the model."
    Switchable(desk.model)
    desk.wait(minutes=1)
    assert "Shorter." in desk.model.last("email")


def test_the_owner_may_retry_a_request_that_waits_for_the_model(desk):
    model = Switchable(desk.model, "respond")
    model.failure, model.fails_on = Http(401), lambda agent, text: agent == "email"
    desk.deliver()
    desk.work()
    model.failure = None
    submit.retry(desk.service, desk.rig.history()[-1].request_id, OWNER)
    desk.work()
    assert (status(desk).waiting, status(desk).retry_at) == (0, None)
    desk.wait(minutes=1)
    assert len(desk.cards()) == desk.rig.rows("requests") == 1


def test_a_draft_on_which_the_server_fails_is_given_up_and_holds_up_no_other(desk):
    model = Switchable(desk.model, "respond")
    poison = desk.deliver("Poison")
    model.failure, model.fails_on = Http(500), lambda agent, text: poison in text
    desk.work()
    desk.deliver("Fine", sender="bob@example.com")
    desk.wait(minutes=3)
    assert [(e.draft, e.can_retry) for e in desk.listed()] == [
        ("not_made", True),
        ("pending", False),
    ]
    assert titles(desk) == ["A new mail needs a look"]
