"""The actions of one request, decided together or one by one."""

import pytest

from assistant.ledger.journal import Journal, Outcome, StepState
from assistant.ledger.records import ASSISTANT, ActionStatus
from assistant.service.decisions import decide, plans, settling
from assistant.service.execution import outcomes
from assistant.service.execution.claim import carry_out
from assistant.service.reading import health
from assistant.service.requests import submit
from tests.support.plans import EVENT, MAIL, QUESTION, plan, seen, told
from tests.support.rig import OWNER, at_fault, codes, refused


@pytest.fixture
def database():
    """SQLite alone: these rules are applied in Python, the same on both databases."""
    return {}


def statuses(rig, *actions):
    return [rig.action(action).status for action in actions]


def end_as(rig, event, status):
    """What a worker records when the write to the calendar goes wrong."""
    with rig.service.write() as tx:
        running = tx.actions.move(tx.actions.get(event.id), ActionStatus.RUNNING, ASSISTANT)
        if status == "unknown":
            started = Journal({"calendar": Outcome(StepState.STARTED, repeatable=True)})
            running = tx.actions.set_journal(running, started)
        return outcomes.conclude(tx, running, "The server broke off.")


def expire(rig, *actions):
    with rig.service.write() as tx:
        for action in actions:
            tx.actions.move(tx.actions.get(action.id), ActionStatus.EXPIRED, ASSISTANT)


def test_approve_all_books_the_event_before_the_mail_leaves(rig, smtp):
    mail, event = plan(rig, MAIL, EVENT)
    plans.approve_all(rig.service, seen(mail, event), OWNER)
    carry_out(rig.service, mail)
    assert smtp.mails == []

    rig.work()
    done = [entry.action_id for entry in rig.history() if entry.event == "action.done"]
    assert (done, len(smtp.letters)) == ([event.id, mail.id], 1)


@pytest.mark.parametrize("together", [plans.approve_all, plans.reject_all])
def test_one_stale_revision_leaves_all_undecided(rig, together):
    event, mail = plan(rig, EVENT, MAIL)
    with refused("stale_revision"):
        together(rig.service, {event.id: 1, mail.id: 2}, OWNER)
    with at_fault("seen"):
        together(rig.service, {}, OWNER)
    assert statuses(rig, event, mail) == ["pending", "pending"]


def test_approve_all_covers_only_what_it_names_and_never_a_question(rig):
    event, mail, question = plan(rig, EVENT, MAIL, QUESTION)
    with at_fault("seen"):
        plans.approve_all(rig.service, seen(event, question), OWNER)
    plans.approve_all(rig.service, seen(event), OWNER)
    assert statuses(rig, event, mail, question) == ["approved", "pending", "pending"]


def test_of_two_clashing_events_one_is_booked_and_the_mail_is_held(rig, smtp):
    actions = plan(rig, EVENT, EVENT | {"title": "Lunch"}, MAIL)
    plans.approve_all(rig.service, seen(*actions), OWNER)
    rig.work()

    assert statuses(rig, *actions) == ["done", "pending", "pending"]
    assert codes(rig.action(actions[1])) == ["clash"]
    assert "went back for another look: Event “Lunch”" in told(rig, actions[2])
    assert (len(rig.events()), smtp.letters) == (1, [])


def test_a_rejection_revises_the_pending_siblings_but_no_question(rig):
    event, mail, question = plan(rig, EVENT, MAIL, QUESTION)
    rig.record(event, "reject")
    assert "was rejected: Event “Review”" in told(rig, mail)
    with refused("stale_revision"):
        rig.record(mail, "approve")

    rig.record(question, "reject")
    assert rig.action(mail).revision == 2


def test_a_rejected_mail_warns_a_pending_event_and_leaves_an_approved_one(rig):
    approved, pending, mail = plan(rig, EVENT, EVENT | {"title": "Lunch"}, MAIL)
    rig.record(approved, "approve")
    rig.record(mail, "reject")
    assert statuses(rig, approved, pending) == ["approved", "pending"]
    assert "was rejected: Mail “Agenda”" in told(rig, pending)


def test_actions_rejected_together_warn_only_the_rest(rig):
    event, mail, other = plan(rig, EVENT, MAIL, MAIL | {"to": ["ann@example.com"]})
    rejected = plans.reject_all(rig.service, seen(event, mail), OWNER, "Make it Friday")
    assert [(each.revision, told(rig, each)) for each in rejected] == [(1, ""), (1, "")]
    assert told(rig, other).count("was rejected") == 2


@pytest.mark.parametrize(
    ("changes", "revision"),
    [
        ({"start_time": "2027-01-12 13:00"}, 2),
        ({"attendees": ["ann@example.com"]}, 2),
        ({"location": "Room 2"}, 1),
    ],
)
def test_only_a_change_of_time_or_people_revises_the_mail(rig, changes, revision):
    event, mail = plan(rig, EVENT, MAIL)
    rig.record(event, "edit", args=changes)
    assert (rig.action(mail).revision, "was changed" in told(rig, mail)) == (revision, revision > 1)


def test_a_second_change_replaces_the_warning_about_the_first(rig):
    event, mail = plan(rig, EVENT, MAIL)
    edited = rig.record(event, "edit", args={"start_time": "2027-01-12 11:00"})
    undone = decide.undo(rig.service, event.id, edited.revision, OWNER)
    rig.record(undone, "edit", args={"start_time": "2027-01-12 12:00"})
    assert ("12:00" in told(rig, mail), "11:00" in told(rig, mail)) == (True, False)


SETBACKS = {
    "was rejected": lambda rig, event: rig.record(event, "reject"),
    "expired": expire,
    "was changed": lambda rig, event: rig.record(event, "edit", args={"attendees": []}),
    "failed": lambda rig, event: end_as(rig, rig.record(event, "approve"), ActionStatus.FAILED),
    "went back": lambda rig, event: decide.undo(
        rig.service, event.id, rig.record(event, "approve").revision, OWNER
    ),
}


@pytest.mark.parametrize("what", SETBACKS)
def test_a_setback_returns_approved_mail_even_if_set_for_later(rig, smtp, what):
    event, soon, later = plan(rig, EVENT, MAIL, MAIL | {"to": ["ann@example.com"]})
    rig.record(soon, "approve")
    rig.record(later, "approve", send_at="tomorrow at 9am")
    SETBACKS[what](rig, event)
    rig.clock.pass_(days=2)
    rig.work()

    assert (statuses(rig, soon, later), smtp.letters) == (["pending", "pending"], [])
    assert what in told(rig, soon)
    assert what in told(rig, later)


def test_a_whole_plan_expires_in_one_transaction(rig):
    actions = plan(rig, EVENT, MAIL)
    expire(rig, *actions)
    assert statuses(rig, *actions) == ["expired", "expired"]


def test_a_card_left_on_screen_cannot_approve_the_mail_of_an_event_that_returned(rig):
    event, mail = plan(rig, EVENT, MAIL)
    rig.decide(*plan(rig, EVENT | {"title": "Lunch"}), "approve")
    assert rig.decide(event, "approve").status == "pending"
    with refused("stale_revision"):
        rig.record(mail, "approve")


@pytest.mark.parametrize(("word", "status"), [("done", "done"), ("abandoned", "pending")])
def test_a_mail_waits_quietly_while_its_event_is_unknown(rig, word, status):
    event, mail = plan(rig, EVENT | {"attendees": []}, MAIL)
    plans.approve_all(rig.service, seen(event, mail), OWNER)
    unknown = end_as(rig, event, ActionStatus.UNKNOWN)
    rig.clock.pass_(hours=5)
    assert not rig.carry_out()
    assert not health.figures(rig.service).overdue
    assert not rig.request_of(mail).under_way

    settling.settle(rig.service, event.id, word, unknown.revision, OWNER)
    assert not health.figures(rig.service).overdue
    rig.work()
    assert rig.action(mail).status == status


def test_a_mail_that_is_put_off_learns_what_happened_while_it_ran(rig, smtp):
    event, mail = plan(rig, EVENT, MAIL)
    rig.record(mail, "approve")
    with rig.service.write() as tx:
        running = tx.actions.move(tx.actions.get(mail.id), ActionStatus.RUNNING, ASSISTANT)
    rig.clock.pass_(seconds=1)
    rig.record(event, "reject")
    carry_out(rig.service, running)  # its worker is gone, so it is to be tried again

    assert (rig.action(mail).status, smtp.mails) == ("pending", [])
    assert "was rejected" in told(rig, mail)


def test_a_mail_says_that_its_event_is_undecided_and_can_still_go_alone(rig, smtp):
    event, mail = plan(rig, EVENT, MAIL)
    assert plans.notices(mail, [event, mail]) == [plans.EVENT_UNDECIDED]
    assert plans.notices(event, [event, mail]) == []

    approved = rig.record(mail, "approve")
    undone = decide.undo(rig.service, mail.id, approved.revision, OWNER)
    assert rig.decide(undone, "approve").status == "done"
    assert "event_undecided" not in codes(rig.action(mail))
    assert (rig.action(event).status, len(smtp.letters)) == ("pending", 1)


def test_cancelling_withdraws_a_pending_event_and_a_mail_set_for_later(rig):
    event, mail = plan(rig, EVENT, MAIL)
    rig.record(mail, "approve", send_at="tomorrow at 9am")
    submit.cancel(rig.service, event.request_id, OWNER)
    assert statuses(rig, event, mail) == ["withdrawn", "withdrawn"]
