"""Nobody answers for days."""

import pytest

from tests.support import scripts
from tests.support.long_past import database_steps, repeat_first_request
from tests.support.receiver import rounds
from tests.support.rig import MAIL, MAIN_JOB, by_tool
from tests.support.smtp_server import DROP_AFTER_STORING


def reminders(receiver):
    return sum("reminder" in title for title in receiver.titles)


def test_one_reminder_then_the_plan_expires_and_its_request_says_so(notifying, receiver, smtp):
    rig = notifying()
    request = rig.ask(MAIN_JOB)
    rounds(rig, hours=23)
    assert reminders(receiver) == 0
    rounds(rig, hours=1)
    assert reminders(receiver) == 1
    rounds(rig, days=5, hours=23)
    assert rig.request(request).status == "waiting"
    rounds(rig, hours=1)

    ended = rig.request(request)
    assert (ended.status, ended.answer.count("Expired with no decision")) == ("done", 2)
    deciders = [line.by.name for line in rig.history() if line.event == "action.expired"]
    assert deciders == ["expiry", "expiry"]
    assert (len(receiver.posts), smtp.mails, rig.events()) == (2, [], ())


def test_with_no_channel_cards_expire_and_the_model_is_told(scripted, model):
    scripts.main_job(model)
    request = scripted.ask(MAIN_JOB)
    rounds(scripted, days=7)
    assert scripted.request(request).status == "done"
    for agent in ("calendar", "email", "supervisor"):
        assert "Expired with no decision, so not done" in model.last(agent)


def test_after_downtime_the_reminder_has_a_day(notifying, receiver):
    rig = notifying()
    action = rig.proposal(MAIL)
    rounds(rig)
    rounds(rig, days=30)
    rounds(rig, hours=23)
    assert (reminders(receiver), rig.action(action).status) == (1, "pending")
    rounds(rig, hours=1)
    assert rig.action(action).status == "expired"


def test_the_time_runs_from_when_the_card_last_needed_the_person(rig):
    action = rig.proposal("Schedule a review on 1 March at 2pm")
    rounds(rig, days=6)
    rig.decide(rig.proposal("Schedule lunch on 1 March at 2pm"), "approve")
    rig.decide(action, "approve")
    rounds(rig, days=6)
    assert rig.action(action).status == "pending"
    rounds(rig, days=1)
    assert rig.action(action).status == "expired"


def test_an_approved_mail_comes_back_when_its_event_expires(notifying, receiver):
    rig = notifying(remind_hours=0)
    event, letter = by_tool(rig.ask(MAIN_JOB))
    rounds(rig)
    rig.record(letter, "approve", send_at="2027-02-01T09:00")
    rounds(rig, days=7)
    assert (rig.action(event).status, rig.action(letter).status) == ("expired", "pending")
    assert (len(receiver.posts), receiver.link.endswith(letter.id)) == (2, True)


def test_an_unknown_outcome_gets_its_reminder_and_never_expires(notifying, receiver, smtp):
    rig = notifying()
    smtp.faults.append(DROP_AFTER_STORING)
    action = rig.decide(rig.proposal(MAIL), "approve")
    for days in (0, 100, 100):
        rounds(rig, days=days)
    assert (reminders(receiver), rig.action(action).status) == (1, "unknown")


@pytest.mark.parametrize(
    ("settings", "hours", "outcome"),
    [
        ({"remind_hours": 0}, 84, (0, "expired")),
        ({"expire_days": 0}, 9000, (1, "pending")),
        ({"expire_days": 0.5}, 6, (1, "expired")),
    ],
)
def test_each_can_be_turned_off_and_a_reminder_always_comes_first(
    notifying, receiver, settings, hours, outcome
):
    rig = notifying(**settings)
    action = rig.proposal(MAIL)
    for passing in (0, hours, hours):
        rounds(rig, hours=passing)
    assert (reminders(receiver), rig.action(action).status) == outcome


def test_a_round_reads_no_more_for_a_long_past(notifying):
    rig = notifying()
    rig.decide(rig.proposal(MAIL), "reject")
    rig.proposal(MAIL)
    rounds(rig)
    short = database_steps(rig, rounds)
    repeat_first_request(rig, 500)
    assert database_steps(rig, rounds) < 1.5 * short
