"""Taking back what came by mail, and a meeting that was booked."""

import pytest

from tests.actions.calendar.test_take_back import ACCEPTED, BOBS, REPLY, shown
from tests.support.calendar_mails import (
    ANN,
    LATER,
    SECOND,
    cancellation,
    counter,
    done,
    item_of,
    mail,
    reply,
    request,
    version,
)
from tests.support.inbox import deliver
from tests.support.meetings import WEEKLY, delivered, itip
from tests.support.offers import host, picks  # noqa: F401
from tests.support.reversals import take_back, why_not
from tests.support.rig import codes

ONE = {"start": "20270119T1000", "end": "20270119T1100"}
THEIRS, DIFFERS = version(WEEKLY, *ACCEPTED), ["organizer_differs"]
ONWARDS = SECOND.replace(";", ";RANGE=THISANDFUTURE;")

# What is there, the mail, and the warnings and the mails of the reverse.
CASES = {
    "cancellation": (THEIRS, cancellation(WEEKLY), DIFFERS, []),
    "cancellation of one": (THEIRS, cancellation(SECOND, **ONE), DIFFERS, []),
    "cancellation onwards": (THEIRS, cancellation(ONWARDS, **ONE), DIFFERS, []),
    "update": (THEIRS, request(WEEKLY, sequence=1, title="Audit"), DIFFERS, []),
    "update of one": (THEIRS, request(SECOND, sequence=1, title="Audit", **ONE), DIFFERS, []),
    "published": (None, mail("PUBLISH", version()), [], []),
    "reply": (version(*BOBS), reply("DECLINED"), [], []),
    "proposed time": (version(*BOBS), counter(), [], [("REQUEST", "bob@example.com")]),
}


@pytest.mark.parametrize("case", CASES)
def test_an_applied_mail_is_taken_out_of_the_calendar_again(desk, smtp, case):
    there, message, warnings, mailed = CASES[case]
    if there:
        desk.add(there)
    before, message_id = shown(desk), deliver(desk.rig, message)
    answers = [event.answers for event in desk.events()]
    action = done(desk.rig, message_id)
    smtp.envelopes.clear()

    card = take_back(desk.rig, action)
    assert (shown(desk), codes(card), delivered(smtp)) == (before, warnings, mailed)
    if not mailed:
        assert [event.answers for event in desk.events()] == answers
        assert item_of(desk.rig, message_id).standing == "open"


def test_an_answer_goes_back_and_what_its_mail_brought_stays(desk, smtp):
    desk.add(version(*ACCEPTED))
    action = done(desk.rig, request(sequence=2, title="Audit"), answer="decline")
    card = take_back(desk.rig, action)

    assert [(event.title, event.answer) for event in desk.events()] == [("Audit", "accepted")]
    assert desk.card(card)["Stays"] == "What the organizer's mail has changed"
    assert (delivered(smtp), itip(smtp.mails[1]).events[0]["SEQUENCE"]) == ([REPLY] * 2, 2)


def test_what_was_only_said_by_mail_cannot_be_recalled(desk):
    first = done(desk.rig, request(), answer="accept")
    assert "cannot be recalled" in why_not(desk.rig, first)
    new_time = done(desk.rig, request(sequence=1, **LATER), answer="decline")
    assert "cannot be recalled" in why_not(desk.rig, new_time)

    desk.add(version(*BOBS, uid="own"), name="own")
    assert "cannot be recalled" in why_not(
        desk.rig, done(desk.rig, counter(uid="own"), decline=True)
    )


def test_a_booked_meeting_is_cancelled_and_its_offer_cannot_be_recalled(host, smtp):
    offer = host.send()
    [booking] = host.answer("Tuesday!", picks(2))
    booked = host.approve(booking)

    card = take_back(host.rig, booked)
    assert (host.meetings, host.holds) == ([], [])
    assert (itip(smtp.mails[-1])["METHOD"], smtp.envelopes[-1].rcpt_tos) == ("CANCEL", [ANN])
    assert "not held again" in card.effect.terms["stays"][0]
    assert why_not(host.rig, offer).startswith("A sent mail cannot be recalled. To release")
