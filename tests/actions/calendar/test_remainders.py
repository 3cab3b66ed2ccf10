"""Finishing a change to the calendar whose letters did not all go."""

import pytest

from assistant.service.decisions import setbacks
from assistant.service.requests import submit
from tests.support.meetings import ANNS, MINE, WEEKLY, delivered, entry, itip
from tests.support.rig import OWNER, at_fault, refused
from tests.support.smtp_server import meanwhile

BOB, CY, DI = "bob@example.com", "cy@example.com", "di@example.com"


def partly(desk, smtp, unknown, tool, **args):
    smtp.refuse.update(dict.fromkeys(unknown, "550 No such user"))
    action = desk.rig.decide(desk.propose(tool, **args), "approve")
    smtp.refuse.clear()
    smtp.envelopes.clear()
    assert action.status == "partial"
    return action


def rest_of(desk, action, **changes):
    return setbacks.propose_again(desk.rig.service, action.id, action.revision, changes, OWNER)


def finish(desk, action, **changes):
    done = desk.rig.decide(rest_of(desk, action, **changes), "approve")
    assert done.status == "done", (done.receipt, done.message)


def guests(desk):
    return [sorted(set(each.attendees) - {"me@example.org"}) for each in desk.events()]


@pytest.mark.parametrize("start", ["2027-01-12 10:00", "2027-01-12"])
def test_a_new_series_gets_the_corrected_guest_in_every_occurrence(any_desk, smtp, start):
    series = {"title": "Sync", "repeat": "FREQ=WEEKLY;COUNT=2", "all_day": " " not in start}
    action = partly(
        any_desk,
        smtp,
        [CY],
        "create_calendar_event",
        **series,
        start_time=start,
        attendees=[BOB, CY],
    )
    rest = rest_of(any_desk, action, to=DI)
    assert any_desk.card(rest)["With"] == f"{BOB}, {CY} → {BOB}, {DI}"
    any_desk.rig.decide(rest, "approve")
    assert (guests(any_desk), delivered(smtp)) == ([[BOB, DI]] * 2, [("REQUEST", DI)])
    assert "RRULE" in itip(smtp.mails[0]).events[0]


@pytest.mark.parametrize(("whole_series", "changed"), [(True, 4), (False, 1)])
def test_a_moved_series_or_occurrence_is_found_again(desk, smtp, whole_series, changed):
    event_id = desk.add(entry(*MINE, WEEKLY))
    move = {"event_id": event_id, "start_time": "3pm", "whole_series": whole_series}
    finish(desk, partly(desk, smtp, [CY], "update_calendar_event", **move), to=DI)
    assert guests(desk) == [[BOB, DI]] * changed + [[BOB, CY]] * (4 - changed)
    [sent] = itip(smtp.mails[0]).events
    assert (sent.start.hour, sent["SEQUENCE"], "RRULE" in sent) == (15, 1, whole_series)


@pytest.mark.parametrize("corrected", [False, True])
def test_a_guest_is_known_however_the_event_spells_their_address(desk, smtp, corrected):
    event_id = desk.add(entry(*MINE[:2], "ATTENDEE:MAILTO:Cy@Bücher.example.com"))
    cy = "cy@xn--bcher-kva.example.com"
    action = partly(desk, smtp, [cy], "update_calendar_event", event_id=event_id, title="Plans")
    finish(desk, action, to="Di@Example.com" if corrected else cy)
    assert delivered(smtp) == [("REQUEST", DI if corrected else cy)]
    assert [len(each) for each in guests(desk)] == [2]


def test_a_changes_invitation_and_cancellation_are_both_made_up_for(desk, smtp):
    event_id = desk.add(entry(*MINE))
    action = partly(
        desk, smtp, [CY, DI], "update_calendar_event", event_id=event_id, attendees=[BOB, DI]
    )
    finish(desk, action)
    assert delivered(smtp) == [("REQUEST", DI), ("CANCEL", CY)]
    [cancelled] = itip(smtp.mails[1]).events
    assert (cancelled["ATTENDEE"], "STATUS" in cancelled) == (f"mailto:{CY}", False)
    assert guests(desk) == [[BOB, DI]]


def test_the_invitation_tells_the_event_as_it_is_now(desk, smtp):
    event_id = desk.add(entry(*MINE))
    action = partly(desk, smtp, [CY], "update_calendar_event", event_id=event_id, title="Plans")
    desk.rewrite(b"Plans", b"Budget")
    finish(desk, action)
    assert smtp.mails[0]["Subject"] == "Invitation: Budget"


def test_a_guest_whose_address_is_left_out_is_taken_off_and_nobody_is_mailed(desk, smtp):
    event_id = desk.add(entry(*MINE))
    finish(
        desk, partly(desk, smtp, [CY], "update_calendar_event", event_id=event_id, title="A"), to=""
    )
    assert (guests(desk), smtp.mails) == ([[BOB]], [])


def test_nobody_is_invited_to_an_event_that_has_been_cancelled_since(desk, smtp):
    event_id = desk.add(entry(*MINE))
    action = partly(desk, smtp, [CY], "update_calendar_event", event_id=event_id, title="Plans")
    desk.do("cancel_calendar_event", event_id=event_id)
    with refused("not_found"):
        rest_of(desk, action)


def test_a_cancellation_reaches_the_rest_though_the_event_is_gone(desk, smtp):
    action = partly(desk, smtp, [CY], "cancel_calendar_event", event_id=desk.add(entry(*MINE)))
    with at_fault("to"):
        rest_of(desk, action, to="")
    smtp.refuse[DI] = "550 No such user"
    failed = desk.rig.decide(rest_of(desk, action, to=DI), "approve")
    finish(desk, failed, to=CY)
    assert (delivered(smtp), desk.events()) == ([("CANCEL", CY)], ())
    assert itip(smtp.mails[0]).events[0]["STATUS"] == "CANCELLED"


def test_an_answer_goes_to_the_organizer_unless_it_has_been_changed_since(desk, smtp):
    answer = {"event_id": desk.add(entry(*ANNS)), "answer": "accept"}
    accepted = partly(desk, smtp, ["ann@example.com"], "answer_invitation", **answer)
    declined = partly(
        desk, smtp, ["ann@example.com"], "answer_invitation", **answer | {"answer": "decline"}
    )
    with refused("wrong_status"):
        rest_of(desk, accepted)
    finish(desk, declined)
    assert delivered(smtp) == [("REPLY", "ann@example.com")]
    assert itip(smtp.mails[0]).events[0]["ATTENDEE"].params["PARTSTAT"] == "DECLINED"


def test_cancelling_during_one_letter_stops_the_next(desk, smtp):
    event_id = desk.add(entry(*MINE))
    action = desk.propose("update_calendar_event", event_id=event_id, attendees=[BOB])
    smtp.faults.append(meanwhile(lambda: submit.cancel(desk.rig.service, action.request_id, OWNER)))
    action = desk.rig.decide(action, "approve")
    assert (action.status, delivered(smtp)) == ("partial", [("REQUEST", BOB)])
    finish(desk, action)
    assert delivered(smtp) == [("REQUEST", BOB), ("CANCEL", CY)]
