"""Mail about events, and offers, on a server that schedules. Nobody may hear anything twice."""

from functools import partial

import pytest

from assistant.errors import Refusal
from assistant.service.decisions.setbacks import propose_again
from tests.support import calendar_mails as mails
from tests.support.calendar_mails import ANN, BOB, LATER, SECOND, done, version
from tests.support.cyrus_server import cyrus, me  # noqa: F401
from tests.support.inbox import deliver
from tests.support.mailboxes import MaildirAccount
from tests.support.meetings import ANNS, MINE, WEEKLY, delivered, entry, ics, itip, open_desk  # noqa: F401
from tests.support.offers import TIMES, Host, picks
from tests.support.rig import OWNER

ME, CY = "me@example.org", "cy@example.com"


@pytest.fixture
def desk(open_desk, me):
    return open_desk(caldav_url=me.url_with_login)


def stored(user):
    [calendar] = user.objects().values()
    return calendar.events


def answers(event):
    return {each.email: each.params.get("PARTSTAT") for each in event.attendees}


def test_a_mailed_invitation_gets_one_reply_for_each_answer_and_none_otherwise(
    desk, me, cyrus, smtp
):
    done(desk.rig, mails.request(), answer="accept")
    assert (answers(stored(me)[0])[ME], delivered(smtp)) == ("ACCEPTED", [("REPLY", ANN)])
    done(desk.rig, mails.request(sequence=1, **LATER))
    assert (desk.times(), len(smtp.mails)) == (["01-12 14:00-15:00"], 1)
    desk.do("answer_invitation", event_id=desk.events()[0].id, answer="tentative")
    done(desk.rig, mails.cancellation(sequence=2, **LATER))
    assert (desk.events(), delivered(smtp), cyrus.mailed) == ((), [("REPLY", ANN)] * 2, [])


@pytest.mark.parametrize(
    "lines",
    [
        [WEEKLY],
        ["STATUS:CONFIRMED"] * 2,
        ["X-MICROSOFT-LOCATIONDISPLAYNAME:", "PRIORITY:", "CLASS:", "LOCATION:"],
        ["X-LIC-ERROR;X-LIC-ERRORTYPE=VALUE-PARSE-ERROR:No value", "DURATION:PT1H"],
    ],
    ids=["a series", "twice, as from Yahoo", "empty values", "leftovers"],
)
def test_an_invitation_is_stored_whatever_slips_its_program_has_made(desk, lines):
    done(desk.rig, mails.request(*lines), answer="accept")
    assert desk.times()[0] == "01-12 10:00-11:00"
    unstamped = version(*ANNS, sequence=1).replace("DTSTAMP:20261201T000000Z\r\n", "")
    done(desk.rig, mails.mail("CANCEL", unstamped))
    assert desk.events() == ()


def test_a_mailed_series_is_moved_and_ended_with_no_mail_by_the_server(desk, cyrus, smtp):
    series = ("RRULE:FREQ=WEEKLY", *ANNS)
    done(desk.rig, mails.mail("REQUEST", version(*series)), answer="accept")
    desk.do("cancel_calendar_event", event_id=desk.events()[2].id)
    moved = version(*ANNS, SECOND, sequence=1, start="20270119T1400", end="20270119T1500")
    done(desk.rig, mails.mail("REQUEST", version(*series), moved), answer="accept")
    onwards = "RECURRENCE-ID;RANGE=THISANDFUTURE:20270209T090000Z"
    done(desk.rig, mails.cancellation(onwards, start=None, sequence=2))
    assert desk.times() == ["01-12 10:00-11:00", "01-19 14:00-15:00", "02-02 10:00-11:00"]
    assert (delivered(smtp), cyrus.mailed) == ([("REPLY", ANN)] * 3, [])


def test_removing_a_mailed_invitation_declines_it_once(desk, me, cyrus, smtp):
    done(desk.rig, mails.request(), answer="accept")
    desk.do("cancel_calendar_event", event_id=desk.events()[0].id)
    assert (me.objects(), delivered(smtp), cyrus.mailed) == ({}, [("REPLY", ANN)] * 2, [])


@pytest.mark.parametrize("start", ["DTSTART:20270112T090000Z", "DTSTART;VALUE=DATE:20270112"])
def test_an_invitation_without_an_end_is_stored(desk, smtp, start):
    done(desk.rig, mails.request(start, start=None), answer="accept")
    assert ([it.start.day for it in desk.events()], delivered(smtp)) == ([12], [("REPLY", ANN)])
    assert mails.waiting(desk.rig).items == ()


@pytest.mark.parametrize(
    "message",
    [
        mails.request(WEEKLY, sequence=1, **LATER),
        mails.cancellation(WEEKLY),
        mails.cancellation(SECOND, start="20270119T1000", end="20270119T1100"),
    ],
    ids=["update", "cancellation", "one cancelled"],
)
def test_the_organizers_change_to_what_the_server_answered_is_not_answered(
    desk, cyrus, smtp, message
):
    event_id = desk.add(entry(WEEKLY, *ANNS))
    desk.do("answer_invitation", event_id=event_id, answer="accept", whole_series=True)
    before = desk.times()
    done(desk.rig, message)
    assert (desk.times() != before, cyrus.mailed, smtp.mails) == (True, [("REPLY", ANN)], [])


@pytest.mark.parametrize("one", [False, True])
def test_recording_a_guests_reply_mails_no_guest_again(desk, me, cyrus, smtp, one):
    desk.add(entry(WEEKLY, *MINE))
    cyrus.smtp.envelopes.clear()
    times = {"start": "20270119T1000", "end": "20270119T1100"} if one else {}
    done(desk.rig, mails.reply("DECLINED", SECOND if one else WEEKLY, **times))
    assert (answers(stored(me)[-1])[BOB], cyrus.mailed, smtp.mails) == ("DECLINED", [], [])


def test_a_reply_to_the_invitation_as_the_server_mailed_it_is_recorded(desk, me, cyrus):
    desk.do("create_calendar_event", title="Lunch", start_time="Friday at noon", attendees=BOB)
    sent = itip(cyrus.smtp.mails[0]).events[0]
    times = {"start": "20270108T1200", "end": "20270108T1300"}
    done(desk.rig, mails.reply("ACCEPTED", uid=sent["UID"], sequence=sent["SEQUENCE"], **times))
    assert (answers(stored(me)[0])[BOB], cyrus.mailed) == ("ACCEPTED", [("REQUEST", BOB)])


def test_a_guests_new_time_is_taken_through_the_server_or_declined_by_countersign(
    desk, cyrus, smtp
):
    desk.add(entry(*MINE))
    cyrus.smtp.envelopes.clear()
    done(desk.rig, mails.counter(), decline=True)
    assert (delivered(smtp), cyrus.mailed) == ([("DECLINECOUNTER", BOB)], [])
    done(desk.rig, mails.counter(stamp="20261202"))
    assert (len(smtp.mails), cyrus.mailed) == (1, [("REQUEST", BOB), ("REQUEST", CY)])


def test_what_the_server_has_applied_is_left_alone(open_desk, cyrus, smtp):
    me, colleague = cyrus.new_user(), cyrus.new_user()
    desk, url = open_desk(caldav_url=me.url_with_login, email=me.address), colleague.calendar + "a"
    people = (f"ORGANIZER:mailto:{colleague.address}", f"ATTENDEE:mailto:{me.address}")

    def also_by_mail(method, event):
        before = desk.calendar.with_uids(["review"], fresh=True)
        message_id = deliver(desk.rig, mails.mail(method, event, sender=colleague.address))
        with pytest.raises(Refusal, match=r"It is (in|off) your calendar"):
            mails.card(desk.rig, message_id)
        assert desk.calendar.with_uids(["review"], fresh=True) == before

    colleague.put(url, ics(version(*people, sequence=1)))
    colleague.put(url, ics(moved := version(*people, sequence=2, **LATER)))
    also_by_mail("REQUEST", moved)
    assert desk.times() == ["01-12 14:00-15:00"]
    colleague.request("DELETE", url)
    also_by_mail("CANCEL", version(*people, "STATUS:CANCELLED", sequence=3, **LATER))
    assert (desk.events(), list(mails.waiting(desk.rig).items), colleague.inbox()) == ((), [], [])
    assert (cyrus.mailed, smtp.mails) == ([], [])


def test_a_mail_in_the_name_of_an_address_of_the_account_has_the_server_invite_nobody(
    desk, me, cyrus
):
    old = "old@example.org"
    me.know_as(ME, old)
    forged = deliver(desk.rig, mails.mail("REQUEST", version(*ANNS).replace(ANN, old), sender=old))
    for args in ({}, {"answer": "accept"}):
        with pytest.raises(Refusal):
            done(desk.rig, forged, **args)
    assert (me.objects(), cyrus.mailed) == ({}, [])


@pytest.fixture
def host(open_rig, smtp, model, tmp_path, me):
    settings = {"smtp_url": smtp.url, "model": "scripted", "openai_base_url": model.url}
    open_one = partial(open_rig, caldav_url=me.url_with_login, **settings)
    return Host(open_one, model, smtp, MaildirAccount(tmp_path / "home"))


@pytest.mark.parametrize("server_fails", [False, True])
def test_holds_invite_nobody_and_the_booking_invites_once(host, me, cyrus, smtp, server_fails):
    host.send()
    assert (host.holds, len(me.objects()), cyrus.mailed) == (TIMES, 3, [])
    if server_fails:
        cyrus.smtp.refuse[ANN] = "550 No"
    [card] = host.answer(reading=picks(2))
    booked = host.approve(card)
    if server_fails:
        assert booked.status == "partial"
        rest = propose_again(host.rig.service, booked.id, booked.revision, {}, OWNER)
        booked = host.approve(rest)
    assert (booked.status, host.holds, host.meetings) == ("done", [], [("Kick-off", TIMES[1])])
    invitations = [*cyrus.smtp.mails, *smtp.mails[1:]]
    assert [(itip(it)["METHOD"], it["To"].addresses[0].addr_spec) for it in invitations] == [
        ("REQUEST", ANN)
    ]
