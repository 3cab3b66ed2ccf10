import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from assistant.errors import Conflict, Invalid
from assistant.service.decisions.decide import undo
from assistant.service.reading import queries
from tests.support.rig import EVENT, OWNER, codes, refused

MAIL = "Email bob@example.com saying the mockups are ready"


@pytest.mark.parametrize(
    ("decision_type", "details", "field"),
    [
        ("edit", {"args": {"tool": "create_calendar_event"}}, "tool"),
        ("edit", {"args": {"sender": "boss@example.com"}}, "sender"),
        ("edit", {"args": {"to": []}}, "to"),
        ("edit", {"args": {"to": ["bob"]}}, "to"),
        ("edit", {"args": {"to": [7]}}, "to"),
        ("edit", {"args": {"cc": ["a@example.com\r\nBcc: b@example.com"]}}, "cc"),
        ("edit", {"args": {"cc": [f"p{n}@example.com" for n in range(101)]}}, "cc"),
        ("edit", {"args": {"subject": "Hi\r\nBcc: b@example.com"}}, "subject"),
        ("edit", {"args": {"subject": "Hi\u2028there"}}, "subject"),
        ("edit", {"args": {"subject": None}}, "subject"),
        ("edit", {"args": {"body": "x" * 100_001}}, "body"),
        ("edit", {"args": {"body": "\x1b[2J"}}, "body"),
        ("edit", {"args": {"body": "\ud800"}}, "body"),
        ("edit", {}, "args"),
        ("approve", {"args": {"subject": "Other"}}, "args"),
        ("respond", {"message": "Yes"}, "type"),
        ("reject", {"message": "\0"}, "message"),
    ],
)
def test_an_invalid_decision_names_its_field_and_changes_nothing(
    rig, smtp, decision_type, details, field
):
    action = rig.proposal(MAIL)
    with pytest.raises(Invalid) as refusal:
        rig.record(action, decision_type, **details)
    rig.work()
    assert list(refusal.value.fields) == [field]
    assert (rig.action(action), smtp.mails) == (action, [])


def test_of_racing_decisions_exactly_one_counts(open_rig, smtp):
    # Separate rigs have separate connections and locks, as separate processes would.
    rigs = [open_rig(smtp_url=smtp.url) for _ in range(4)]
    approved = 0
    for _ in range(10):
        action, line = rigs[0].proposal(MAIL), threading.Barrier(4)

        def race(rig, decision_type, action=action, line=line):
            line.wait()
            try:
                return rig.record(action, decision_type).status
            except Conflict:
                return None

        with ThreadPoolExecutor(4) as pool:
            [winner] = filter(None, pool.map(race, rigs, ["approve", "reject"] * 2))
        rigs[0].work()
        approved += winner == "approved"
        assert rigs[0].action(action).status == ("done" if winner == "approved" else "rejected")
    assert len(smtp.mails) == approved


def test_a_mail_can_be_taken_back_until_its_delay_is_over(open_rig, smtp, clock):
    rig = open_rig(smtp_url=smtp.url, undo_seconds=5)
    first = rig.proposal(MAIL)
    approved = rig.decide(first, "approve")
    clock.pass_(seconds=4)
    rig.work()
    back = undo(rig.service, first.id, approved.revision, OWNER)
    clock.pass_(seconds=60)
    rig.work()
    assert (back.status, back.revision, smtp.mails) == ("pending", 2, [])
    with refused("stale_revision"):
        rig.record(first, "approve")

    rig.record(back, "approve")
    clock.pass_(seconds=5)
    rig.work()
    assert len(smtp.mails) == 1
    with refused("wrong_status"):
        undo(rig.service, first.id, back.revision, OWNER)


def test_an_edit_into_a_clash_is_saved_but_needs_another_look(rig):
    rig.decide(rig.proposal("Schedule lunch tomorrow at noon"), "approve")
    moved = {"start_time": "tomorrow at 12:30", "end_time": "30 minutes"}
    action = rig.decide(rig.proposal(EVENT), "edit", args=moved)

    assert (action.status, action.revision, codes(action)) == ("pending", 2, ["clash"])
    assert action.effect.args["end_time"] == "2027-01-07T13:00:00+01:00"
    assert rig.decide(action, "approve").status == "done"


def test_an_edit_out_of_a_clash_drops_the_warning(rig):
    rig.decide(rig.proposal(EVENT), "approve")
    action = rig.proposal(EVENT)
    assert codes(action) == ["clash"]
    action = rig.decide(action, "edit", args={"start_time": "tomorrow 3pm", "end_time": "4pm"})
    assert (action.status, codes(action)) == ("done", [])


def test_the_history_says_who_changed_what(rig):
    action = rig.proposal('Email bob@example.com with subject "Old" and body "Hello"')
    rig.decide(action, "edit", args={"subject": "New"})
    history = queries.conversation(rig.service, action.thread_id).history

    assert [entry.event for entry in history] == [
        "request.submitted",
        "action.proposed",
        "action.approved",
        "action.running",
        "action.done",
        "request.done",
    ]
    assert history[2].by == OWNER
    assert history[2].detail["changes"] == {"subject": {"from": "Old", "to": "New"}}


def test_an_edit_that_makes_an_event_last_a_day_longer_needs_a_second_look(rig):
    action = rig.proposal("Schedule a review next Tuesday at 2pm")
    action = rig.decide(action, "edit", args={"end_time": "next Wednesday at 3pm"})
    assert (action.status, codes(action), rig.events()) == (
        "pending",
        ["long", "outside_hours"],
        (),
    )
