"""Taking back a change of the calendar after things have happened, or while they go wrong."""

import pytest

from assistant.accounts.connecting import Declined
from assistant.service.decisions.setbacks import propose_again
from tests.actions.calendar.test_following import at_write
from tests.actions.calendar.test_once import later
from tests.actions.calendar.test_remainders import finish, partly
from tests.actions.calendar.test_take_back import (
    ACCEPTED,
    ALL,
    ANSWER,
    BOBS,
    CALLED_OFF,
    CANCEL,
    CREATE,
    CY,
    INVITED,
    LUNCH,
    ONCE,
    ONWARDS,
    REPLY,
    SERIES,
    SPECIAL,
    UPDATE,
    act,
    shown,
)
from tests.support.calendar_mails import ANN, BOB
from tests.support.calendar_objects import delete
from tests.support.hosted import dovecot, host, private, radicale, work  # noqa: F401
from tests.support.meetings import ANNS, WEEKLY, berlin, delivered, entry, itip
from tests.support.reversals import reverse, take_back, why_not
from tests.support.rig import OWNER, Killed, at_fault, codes, refused
from tests.support.two_calendars import AT_WORK, open_two, two  # noqa: F401

AT_THREE = {"start_time": "3pm"}


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        (b"SUMMARY:Review", b"SUMMARY:Audit", "its title"),
        (b"T160000", b"T163000", "its time"),
        (b"bob@example.com", b"di@example.com", "its guests"),
        (b"CLASS:PRIVATE", b"CLASS:PUBLIC", "its privacy"),
        (b"CLASS:PRIVATE", b"CLASS:PRIVATE\r\nRRULE:FREQ=DAILY;COUNT=2", "its dates"),
    ],
)
def test_a_change_since_is_found_for_the_card_and_again_before_the_write(
    desk, smtp, old, new, what
):
    desk.add(*ONCE)
    action = act(desk, UPDATE, AT_THREE)
    card = reverse(desk.rig, action)
    desk.rewrite(old, new)
    edited = desk.text()

    failed = desk.rig.decide(card, "approve")
    assert failed.status == "failed"
    assert f"The event has changed since: {what}." in failed.receipt.summary
    assert (desk.text(), len(smtp.mails)) == (edited, 1)
    assert what in why_not(desk.rig, action)


def test_an_answer_and_a_servers_stamps_stand_in_nobodys_way_and_are_kept(desk, smtp):
    desk.add(entry(BOBS[0], "ATTENDEE;PARTSTAT=NEEDS-ACTION:mailto:bob@example.com"))
    action = act(desk, UPDATE, {"title": "Audit"})
    desk.rewrite(b"NEEDS-ACTION", b"TENTATIVE")
    card = reverse(desk.rig, action)
    desk.rewrite(b"TENTATIVE", b"ACCEPTED;SCHEDULE-STATUS=2.0")
    desk.rewrite(b"SEQUENCE:1", b"SEQUENCE:7\r\nX-SERVER-STAMP:9\r\nTRANSP:OPAQUE")

    assert desk.rig.decide(card, "approve").status == "done"
    [event] = desk.events()
    assert (event.title, event.answers[BOB]) == ("Review", "accepted")
    assert "X-SERVER-STAMP:9" in desk.text()
    assert itip(smtp.mails[-1]).events[0]["SEQUENCE"] == 8


def test_a_guests_answer_to_one_date_outlasts_the_reverse_of_the_series(desk):
    desk.add(*SERIES)
    action = act(desk, UPDATE, {"title": "Audit"} | ALL)
    third = {"title": "Audit", "start": "20270126T1000", "end": "20270126T1100"}
    declined = (BOBS[0], BOBS[1].replace("ACCEPTED", "DECLINED"))
    own = entry(berlin("RECURRENCE-ID", "20270126T1000"), *declined, **third)
    desk.rewrite(b"END:VCALENDAR", f"{own}\r\nEND:VCALENDAR".encode())

    take_back(desk.rig, action)
    assert {each.title for each in desk.events()} == {"Review"}
    assert [each.answers[BOB] for each in desk.events()][1:3] == ["accepted", "declined"]


def test_a_series_that_follows_another_clock_has_changed(desk):
    desk.add(*SERIES)
    action = act(desk, UPDATE, {"title": "Audit"} | ALL)
    act(desk, UPDATE, {"timezone": "Asia/Tokyo", "start_time": "2027-01-19 18:00"} | ALL)
    assert "its time zone" in why_not(desk.rig, action)


def test_a_reminder_that_a_new_event_has_gained_is_shown_before_it_goes(desk):
    made = desk.do(CREATE, **LUNCH)
    act(desk, UPDATE, {"reminders": [30]})
    assert desk.card(reverse(desk.rig, made))["Reminds you"] == "30 minutes before"


def test_a_cancelled_event_comes_back_whole_and_newer_than_its_cancellation(desk, smtp):
    extras = ("CATEGORIES:Work", "ATTACH:https://example.com/a.pdf", "X-OWN:1", "SEQUENCE:3")
    desk.add(entry(*BOBS, *extras))
    card = reverse(desk.rig, act(desk, CANCEL, {}))
    assert desk.card(card)["Answers"] == "The guests are asked to answer again"
    desk.rig.decide(card, "edit", args={"note": "It is on after all."})

    assert all(line in desk.text() for line in extras[:3])
    assert desk.events()[0].answers[BOB] == "none"
    assert [itip(mail).events[0]["SEQUENCE"] for mail in smtp.mails] == [4, 5]
    assert "It is on after all." in smtp.mails[1].get_body(("plain",)).get_content()
    assert desk.rig.history()[-1].detail["reversal"] == "done"


def test_only_the_note_can_be_edited(desk):
    card = reverse(desk.rig, desk.do(CREATE, **LUNCH))
    with at_fault("event_id"):
        desk.rig.record(card, "save", args={"event_id": "evt_0123456789abcdef"})


def test_an_event_that_is_gone_or_back_already_is_left_alone(desk):
    made = desk.do(CREATE, **LUNCH)
    delete(desk.calendar, desk.stored())
    assert "no longer in the calendar" in why_not(desk.rig, made)

    desk.add(entry())
    cancelled = act(desk, CANCEL, {})
    desk.add(entry())
    assert "in the calendar again" in why_not(desk.rig, cancelled)


@pytest.mark.slow
def test_changes_are_taken_back_from_the_last_to_the_first(desk):
    made = desk.do(CREATE, **LUNCH, attendees=[BOB], repeat="FREQ=WEEKLY;COUNT=4")
    steps = [(UPDATE, AT_THREE), (CANCEL, {}), (UPDATE, {"title": "Tea"} | ALL), (CANCEL, ALL)]
    done = [(shown(desk), act(desk, *step)) for step in steps]
    for before, action in reversed(done):
        assert why_not(desk.rig, made)
        take_back(desk.rig, action)
        assert shown(desk) == before
    take_back(desk.rig, made)
    assert desk.events() == ()


def test_another_occurrence_keeps_what_was_done_to_it_since(desk):
    first = desk.add(*SERIES)
    cancelled = act(desk, CANCEL, {})
    card = reverse(desk.rig, cancelled)
    desk.do(UPDATE, event_id=first, **AT_THREE)

    assert desk.rig.decide(card, "approve").status == "done"
    assert desk.times()[:2] == ["01-12 15:00-16:00", "01-19 10:00-11:00"]


def test_the_earlier_time_warns_of_what_has_taken_it(desk):
    desk.add(entry())
    action = act(desk, UPDATE, AT_THREE)
    card = reverse(desk.rig, action)
    assert codes(card) == []
    desk.add(entry(uid="call", title="Call"), name="call")

    back = desk.rig.decide(card, "approve")
    assert (back.status, codes(back)) == ("pending", ["clash"])
    assert "“Call”" in back.effect.warnings[0].message


@pytest.mark.parametrize("change", [{}, AT_THREE])
def test_an_event_goes_back_to_its_calendar(desk, change):
    for name in ("Calendar", "Team"):
        (desk.rig.home / "calendar" / name).mkdir(parents=True, exist_ok=True)
    desk.add(*ONCE)
    before = shown(desk)
    card = take_back(desk.rig, act(desk, UPDATE, {"calendar": "Team"} | change))
    assert (shown(desk), desk.card(card)["Calendar"]) == (before, "Team → Calendar")


def test_a_first_answer_cannot_be_recalled_unless_it_never_left(desk, smtp):
    event_id = desk.add(entry(*ANNS))
    unsent = partly(desk, smtp, [ANN], ANSWER, event_id=event_id, answer="accept")
    take_back(desk.rig, unsent)
    assert (desk.events()[0].answer, smtp.mails) == ("needs-action", [])
    assert "a sent answer cannot be recalled" in why_not(
        desk.rig, act(desk, ANSWER, {"answer": "accept"})
    )


def test_an_invitation_that_comes_back_unanswered_says_what_the_organizer_has(desk):
    desk.add(entry(*ANNS))
    assert codes(reverse(desk.rig, act(desk, CANCEL, {}))) == ["organizer_differs"]


def test_whoever_was_never_invited_gets_no_cancellation(desk, smtp):
    action = partly(desk, smtp, [CY], CREATE, **LUNCH, attendees=[BOB, CY])
    take_back(desk.rig, action)
    assert (desk.events(), delivered(smtp)) == ((), [CALLED_OFF])
    assert not desk.rig.action(action).needs_person
    with refused("wrong_status"):
        propose_again(desk.rig.service, action.id, action.revision, {}, OWNER)


def test_half_of_a_division_is_taken_back_by_removing_the_new_series(desk, smtp, monkeypatch):
    desk.add(*SERIES)
    before = shown(desk)

    def refuse():
        raise Declined("No.")

    at_write(monkeypatch, desk.calendar, 2, before=refuse)
    action = act(desk, UPDATE, AT_THREE | ONWARDS)
    assert (action.status, len(desk.events())) == ("partial", 7)
    take_back(desk.rig, action)
    assert (shown(desk), delivered(smtp)) == (before, [INVITED, CALLED_OFF])


@pytest.mark.parametrize("error", [Killed, Declined])
def test_a_reverse_that_breaks_between_its_writes_is_finished(desk, smtp, monkeypatch, error):
    desk.add(*SPECIAL)
    before = shown(desk)
    action = act(desk, UPDATE, AT_THREE | ONWARDS)
    card = reverse(desk.rig, action)
    smtp.envelopes.clear()

    def interrupt():
        raise error("No.")

    at_write(monkeypatch, desk.calendar, 2, before=interrupt)
    if error is Killed:
        with pytest.raises(Killed):
            desk.rig.decide(card, "approve")
        later(desk, card)
    else:
        card = desk.rig.decide(card, "approve")
        assert desk.rig.action(action).reversal == "partly"
        finish(desk, card)
    assert (shown(desk), delivered(smtp)) == (before, [INVITED, CALLED_OFF])
    assert desk.rig.action(action).reversal == "done"


@pytest.mark.parametrize(
    ("parts", "tool", "args", "mailed"),
    [
        ([], CREATE, LUNCH | {"attendees": [BOB]}, [CALLED_OFF]),
        (SERIES, CANCEL, {}, [INVITED]),
        (SERIES, UPDATE, AT_THREE | ONWARDS, [INVITED, CALLED_OFF]),
        ([entry(WEEKLY, *ACCEPTED)], CANCEL, ALL, [REPLY]),
    ],
)
def test_the_letters_of_a_reverse_that_did_not_go_can_be_sent(
    desk, smtp, parts, tool, args, mailed
):
    if parts:
        desk.add(*parts)
    action = act(desk, tool, args)
    smtp.envelopes.clear()
    smtp.refuse.update(dict.fromkeys([ANN, BOB], "550 No such user"))
    card = desk.rig.decide(reverse(desk.rig, action), "approve")
    smtp.refuse.clear()

    finish(desk, card)
    assert (delivered(smtp), desk.rig.action(action).reversal) == (mailed, "done")


@pytest.mark.slow
def test_it_is_taken_back_in_the_account_that_did_it(two, private, work):
    made = two.do(CREATE, **LUNCH, attendees=[BOB], calendar=AT_WORK)
    take_back(two.rig, act(two, CANCEL, {}))
    assert [event.account for event in two.events()] == ["work"]
    card = take_back(two.rig, made)
    assert (two.events(), [*card.effect.accounts]) == ((), ["work"])
    assert (delivered(work.smtp), private.smtp.mails) == ([INVITED, CALLED_OFF] * 2, [])
