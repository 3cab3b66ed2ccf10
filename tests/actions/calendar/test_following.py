"""Ending a series, and changing it from one occurrence on. A note goes with either."""

import pytest

from assistant.accounts.connecting import Declined
from assistant.service.decisions.setbacks import propose_again
from tests.actions.calendar.test_once import later
from tests.support.meetings import ALARM, ANNS, MINE, WEEKLY, delivered, entry, itip
from tests.support.rig import OWNER, Killed, at_fault, codes

UPDATE, CANCEL = "update_calendar_event", "cancel_calendar_event"
GUESTS = ("bob@example.com", "cy@example.com")
SPLIT = ["01-12 10:00-11:00", "01-19 10:00-11:00", "01-26 15:00-16:00", "02-02 15:00-16:00"]


def third(desk, *lines):
    desk.add(entry(WEEKLY, *lines))
    return {"event_id": desk.events()[2].id, "and_following": True}


def text(mail):
    return mail.get_body(("plain",)).get_content()


def at_write(monkeypatch, calendar, number, *, before=lambda: None, error=None):
    """That write is preceded by `before`, and followed by `error`."""
    writes, apply = [], calendar.apply

    def intercepted(change, key, version, start):
        writes.append(change)
        apply(change, key, version, lambda: (start(), len(writes) == number and before()))
        if len(writes) == number and error:
            raise error

    monkeypatch.setattr(calendar, "apply", intercepted)


def test_a_change_from_one_occurrence_on_makes_a_new_series_and_ends_the_old(any_desk, smtp):
    action = any_desk.do(
        UPDATE, **third(any_desk, *MINE, *ALARM), start_time="3pm", note="New slot"
    )
    assert any_desk.times() == SPLIT
    old, new = any_desk.events()[1:3]
    assert (old.answers[GUESTS[0]], new.answers[GUESTS[0]]) == ("accepted", "none")
    assert new.reminders == (5,)
    assert delivered(smtp) == [("REQUEST", *GUESTS)] * 2
    [invited], [ended] = (itip(mail).events for mail in smtp.mails)
    assert (invited.uid, invited.sequence, invited["RRULE"]["COUNT"]) == (action.key, 0, [2])
    assert (ended.uid, ended.sequence, ended["RRULE"]["UNTIL"][0].day) == ("review", 1, 19)
    assert [mail["Subject"] for mail in smtp.mails] == [
        "Updated invitation: Review",
        "Series replaced from Tuesday 26 January 2027: Review",
    ]
    card = any_desk.card(action)
    assert card["Applies to"] == "This occurrence and all later ones"
    assert card["Earlier ones"] == "Stay as they are, up to Tuesday 19 January 2027"


def test_on_the_first_occurrence_the_series_is_changed_in_place(desk, smtp):
    event_id = desk.add(entry(WEEKLY, *MINE))
    action = desk.do(UPDATE, event_id=event_id, and_following=True, start_time="3pm")
    assert desk.card(action)["Applies to"] == "Every occurrence, past ones too"
    assert ([it[6:11] for it in desk.times()], len(smtp.mails)) == (["15:00"] * 4, 1)
    assert itip(smtp.mails[0]).events[0].uid == "review"


def test_a_guest_who_is_left_out_from_then_on_keeps_the_earlier_ones(desk, smtp):
    desk.do(UPDATE, **third(desk, *MINE), attendees=[GUESTS[0]])
    assert delivered(smtp) == [("REQUEST", GUESTS[0]), ("REQUEST", *GUESTS)]
    assert [len(event.attendees) for event in desk.events()] == [2, 2, 1, 1]


@pytest.mark.parametrize("write", [1, 2])
@pytest.mark.parametrize("lands", [False, True])
def test_a_kill_at_either_write_loses_and_doubles_nothing(desk, smtp, monkeypatch, write, lands):
    def kill():
        raise Killed

    action = desk.propose(UPDATE, **third(desk, *MINE), start_time="3pm")
    at_write(
        monkeypatch, desk.calendar, write, **({"error": Killed} if lands else {"before": kill})
    )
    with pytest.raises(Killed):
        desk.rig.decide(action, "approve")
    assert len({time[:5] for time in desk.times()}) == 4
    assert (later(desk, action).status, desk.times(), len(smtp.mails)) == ("done", SPLIT, 2)


@pytest.mark.parametrize("trouble", ["changed", "refused"])
def test_an_old_series_that_was_not_ended_is_reported_and_a_card_ends_it(
    desk, monkeypatch, trouble
):
    def interfere():
        if trouble == "refused":
            raise Declined("The server said no.")
        desk.rewrite(b"Review", b"Audit")

    action = desk.propose(UPDATE, **third(desk, *MINE), start_time="3pm")
    at_write(monkeypatch, desk.calendar, 2, before=interfere)
    action = desk.rig.decide(action, "approve")
    assert (action.status, len(desk.times())) == ("partial", 6)
    assert "from Tuesday 26 January 2027 on the calendar has both" in action.receipt.summary
    rest = propose_again(desk.rig.service, action.id, action.revision, {}, OWNER)
    assert (desk.rig.decide(rest, "approve").status, desk.times()) == ("done", SPLIT)


def test_a_guest_whom_neither_letter_reached_gets_both_from_one_card(desk, smtp):
    smtp.refuse[GUESTS[1]] = "550 Mailbox full"
    action = desk.propose(UPDATE, **third(desk, *MINE), start_time="3pm")
    action = desk.rig.decide(action, "approve")
    smtp.refuse.clear()
    rest = propose_again(desk.rig.service, action.id, action.revision, {}, OWNER)
    assert desk.rig.decide(rest, "approve").status == "done"
    assert delivered(smtp)[2:] == [("REQUEST", GUESTS[1])] * 2
    assert {itip(mail).events[0].uid for mail in smtp.mails[2:]} == {action.key, "review"}


def test_a_new_series_that_begins_before_the_old_one_ends_is_warned_of(desk):
    target = third(desk)
    assert codes(desk.propose(UPDATE, **target, start_time="19 January")) == ["overlap"]
    assert codes(desk.propose(UPDATE, **target, start_time="20 January")) == []


@pytest.mark.parametrize(
    ("tool", "lines", "change", "reason"),
    [
        (CANCEL, ANNS, {}, "only they can end it"),
        (UPDATE, ANNS, {"start_time": "3pm"}, "only they can change it"),
        (UPDATE, MINE, {"reminders": [10]}, "Set whole_series instead"),
    ],
)
def test_what_would_divide_a_series_behind_someones_back_is_refused(
    desk, tool, lines, change, reason
):
    assert reason in desk.refusal(tool, **third(desk, *lines), **change)


def test_both_scopes_from_a_model_mean_the_narrower_and_from_a_person_are_a_slip(desk):
    target = third(desk)
    action = desk.propose(CANCEL, **target)
    with at_fault("and_following"):
        desk.rig.record(action, "edit", args={"whole_series": "yes"})
    desk.do(CANCEL, **target, whole_series=True)
    assert desk.times() == SPLIT[:2]


@pytest.mark.parametrize(
    ("tool", "lines", "change", "method"),
    [
        (UPDATE, MINE, {"start_time": "3pm"}, "REQUEST"),
        (CANCEL, MINE, {}, "CANCEL"),
        (CANCEL, ANNS, {}, "REPLY"),
    ],
)
def test_a_note_is_in_the_letter_and_not_in_the_calendar(desk, smtp, tool, lines, change, method):
    note = "I am ill; sorry.\nEND:VEVENT"
    action = desk.do(tool, event_id=desk.add(entry(WEEKLY, *lines)), note=note, **change)
    [mail] = smtp.mails
    assert (itip(mail)["METHOD"], itip(mail).events[0]["COMMENT"]) == (method, note)
    assert note in text(mail).replace("\r\n", "\n")
    assert (desk.card(action)["Note"], "ill" in desk.text()) == (note, False)


def test_the_card_says_that_a_note_goes_to_nobody(desk):
    action = desk.propose(CANCEL, event_id=desk.add(entry()), note="I am ill")
    assert desk.card(action)["Note"] == "Not sent, as nobody is mailed"
