"""Whole histories of an invitation, as the common calendar programs mail them."""

import pytest

from assistant.actions.calendar import mailed_words
from tests.support.calendar_mails import (
    ANN,
    BOB,
    FIRST,
    LATER,
    SECOND,
    cancellation,
    card,
    done,
    item_of,
    mail,
    reply,
    request,
    version,
    waiting,
)
from tests.support.inbox import deliver, received
from tests.support.meetings import ANNS, MINE, WEEKLY, berlin, delivered, ics, itip

ENDLESS = "RRULE:FREQ=WEEKLY"
ONE = {"start": "20270119T1000", "end": "20270119T1100"}
ONE_LATER = {"start": "20270119T1400", "end": "20270119T1500"}
THIRD_OFF = berlin("EXDATE", "20270126T1000")
ONWARDS = SECOND.replace(";", ";RANGE=THISANDFUTURE;")
PACIFIC = """BEGIN:VTIMEZONE
TZID:Pacific Standard Time
BEGIN:STANDARD
DTSTART:16010101T020000
TZOFFSETFROM:-0700
TZOFFSETTO:-0800
RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=1SU;BYMONTH=11
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:16010101T020000
TZOFFSETFROM:-0800
TZOFFSETTO:-0700
RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=2SU;BYMONTH=3
END:DAYLIGHT
END:VTIMEZONE"""


def exchange(method, *lines, sender=ANN, **fields):
    """One part in base64, with a zone of Windows. The times are read as Pacific ones."""
    event = version(*lines, **fields).replace("Europe/Berlin", "Pacific Standard Time")
    message, text = received(From=sender), ics(f"METHOD:{method}", PACIFIC, event).decode()
    message.add_alternative(text, "calendar", cte="base64", params={"method": method})
    return message


def listed(desk, message):
    message_id = deliver(desk.rig, message)
    [item] = waiting(desk.rig).items
    assert item.id == message_id
    return item


def days(desk):
    return [(event.start.day, event.answer) for event in desk.events()]


def test_a_series_from_exchange_follows_its_own_clock_through_a_move_and_a_cancellation(desk, smtp):
    first = {"start": "20270309T0900", "end": "20270309T0930"}
    done(desk.rig, exchange("REQUEST", *ANNS, WEEKLY, **first), answer="accept")
    moved = {"start": "20270317T0900", "end": "20270317T0930", "sequence": 1}
    second, third = (berlin("RECURRENCE-ID", day) for day in ("20270316T0900", "20270323T0000"))
    done(desk.rig, exchange("REQUEST", *ANNS, second, **moved), answer="accept")
    done(desk.rig, exchange("CANCEL", *ANNS, third, start=None, sequence=2))
    assert desk.times() == ["03-09 18:00-18:30", "03-17 17:00-17:30", "03-30 18:00-18:30"]
    assert (delivered(smtp), waiting(desk.rig).items) == ([("REPLY", ANN)] * 2, ())


def test_an_occurrence_that_is_named_by_its_midnight_is_moved_and_not_doubled(desk):
    done(desk.rig, request(WEEKLY), answer="accept")
    done(desk.rig, request(berlin("RECURRENCE-ID", "20270119T0000"), sequence=1, **ONE_LATER))
    assert desk.times()[:3] == ["01-12 10:00-11:00", "01-19 14:00-15:00", "01-26 10:00-11:00"]


def test_exchange_answers_an_invitation_that_countersign_has_sent(desk, smtp):
    desk.do("create_calendar_event", title="Lunch", start_time="Friday at noon", attendees=BOB)
    said = ("ATTENDEE;PARTSTAT=DECLINED;CN=Bob:MAILTO:Bob@example.com", "COMMENT:\\n")
    sent = {"uid": itip(smtp.mails[0]).events[0]["UID"], "start": None, "sender": BOB}
    done(desk.rig, exchange("REPLY", *said, title="Declined: Lunch", **sent))
    assert [(it.title, it.answers[BOB]) for it in desk.events()] == [("Lunch", "declined")]


@pytest.mark.parametrize(
    ("until", "left"), [("20270101", []), ("20270121", [(12, "accepted"), (19, "accepted")])]
)
def test_a_series_that_is_cut_short_is_listed_and_keeps_its_answer(desk, until, left):
    since = {"start": "20261201T1000", "end": "20261201T1100"}
    done(desk.rig, request(ENDLESS, berlin("EXDATE", "20270105T1000"), **since), answer="accept")
    rule = f"{ENDLESS};UNTIL={until}T000000Z"
    item = listed(desk, request(rule, berlin("EXDATE", "20270105T1000"), sequence=1, **since))
    assert not item.asks_for_time
    assert not item.is_over(desk.rig.service.accounts.owner, desk.rig.service.now())
    done(desk.rig, item.id)
    assert days(desk) == left


def test_a_series_that_is_made_longer_needs_a_new_answer(desk):
    done(desk.rig, request(WEEKLY), answer="accept")
    assert listed(desk, request(ENDLESS, sequence=1)).verdict.answer == "NEEDS-ACTION"


@pytest.mark.parametrize("sequence", [0, 1])
def test_a_whole_series_that_is_mailed_for_one_move_is_about_that_move(desk, smtp, sequence):
    done(desk.rig, request(WEEKLY), answer="accept")
    entries = (
        version(*ANNS, WEEKLY, sequence=sequence, stamp="20261202"),
        version(*ANNS, SECOND, sequence=1, stamp="20261202", **ONE_LATER),
    )
    item = listed(desk, mail("REQUEST", *entries))
    assert (item.asks_for_time, item.details.start.hour) == (True, 14)
    assert desk.card(done(desk.rig, item.id, answer="decline"))["When"].endswith("14:00–15:00")
    assert days(desk) == [(12, "accepted"), (19, "declined"), (26, "accepted"), (2, "accepted")]
    assert ["RECURRENCE-ID" in it for it in itip(smtp.mails[1]).events] == [True]
    assert waiting(desk.rig).items == ()


@pytest.mark.parametrize("args", [{}, {"answer": "tentative"}])
def test_the_card_of_a_series_names_each_date_that_changes(desk, args):
    done(desk.rig, request(WEEKLY), answer="accept")
    entries = (
        version(*ANNS, WEEKLY, THIRD_OFF, sequence=1),
        version(*ANNS, SECOND, sequence=1, **ONE_LATER),
    )
    item = listed(desk, mail("REQUEST", *entries))
    assert desk.card(card(desk.rig, item.id, **args))["Also changes"] == (
        "Tuesday 19 January 2027, 10:00–11:00 moves to Tuesday 19 January 2027, 14:00–15:00; "
        "Tuesday 26 January 2027, 10:00–11:00 is cancelled"
    )
    assert "26 January 2027, 10:00–11:00 is cancelled" in mailed_words.line(item)


def test_an_answer_to_several_occurrences_leaves_out_one_that_is_out_of_date(desk, smtp):
    done(desk.rig, request(WEEKLY, sequence=1), answer="accept")
    entries = version(*ANNS, FIRST, **LATER), version(*ANNS, SECOND, sequence=2, **ONE_LATER)
    done(desk.rig, mail("REQUEST", *entries), answer="decline")
    assert days(desk)[:2] == [(12, "accepted"), (19, "declined")]
    assert (len(itip(smtp.mails[1]).events), waiting(desk.rig).items) == (1, ())


def test_an_update_restores_what_the_organizer_took_away_and_not_what_the_owner_did(desk):
    done(desk.rig, request(WEEKLY, THIRD_OFF), answer="accept")
    desk.do("cancel_calendar_event", event_id=desk.events()[1].id)
    action = done(desk.rig, request(WEEKLY, "LOCATION:Attic", stamp="20261202"))
    assert desk.card(action)["Also changes"] == "Tuesday 26 January 2027, 10:00–11:00 is added"
    assert ([day for day, _ in days(desk)], waiting(desk.rig).items) == ([12, 26, 2], ())


def test_a_moved_series_leaves_no_occurrence_behind_that_was_moved_twice(desk):
    done(desk.rig, request(WEEKLY), answer="accept")
    done(desk.rig, request(SECOND, sequence=2, stamp="20261202", **ONE_LATER))
    wednesdays = {"start": "20270113T1000", "end": "20270113T1100"}
    done(desk.rig, request(WEEKLY, sequence=1, stamp="20261203", **wednesdays), answer="accept")
    assert ([day for day, _ in days(desk)], waiting(desk.rig).items) == ([13, 20, 27, 3], ())


@pytest.mark.parametrize(
    ("named", "left"), [(SECOND, [12]), (FIRST, [])], ids=["from the second", "from the first"]
)
def test_a_cancellation_from_one_occurrence_on_ends_the_series(desk, smtp, named, left):
    done(desk.rig, request(ENDLESS), answer="accept")
    done(desk.rig, cancellation(named, start=None))
    onwards = named.replace(";", ";RANGE=THISANDFUTURE;")
    item = listed(desk, cancellation(onwards, sequence=2, start=None))
    assert [item.is_about(it) for it in desk.events()[:3]] == [not left, True, True]
    assert desk.card(done(desk.rig, item.id))["Applies to"] == "This occurrence and all later ones"
    assert [day for day, _ in days(desk)] == left
    assert (len(smtp.mails), waiting(desk.rig).items) == (1, ())


def test_a_move_from_one_occurrence_on_says_so(desk):
    done(desk.rig, request(WEEKLY), answer="accept")
    action = done(desk.rig, request(ONWARDS, sequence=1, **ONE_LATER), answer="accept")
    assert desk.card(action)["Applies to"] == "This occurrence and all later ones"
    assert [event.start.hour for event in desk.events()] == [10, 14, 14, 14]


def test_a_link_that_google_adds_later_is_an_update(desk):
    link, fence = "https://meet.google.com/abc-defg-hij", "-::~:~::~:~:~::-"
    lines = (f"X-GOOGLE-CONFERENCE:{link}", f"DESCRIPTION:{fence}\\nJoin: {link}\\n{fence}")
    done(desk.rig, request(), answer="accept")
    done(desk.rig, request(*lines, stamp="20261202"))
    assert [(it.link, it.answer) for it in desk.events()] == [(link, "accepted")]


def test_the_owners_answer_does_not_outdate_the_organizers_update(desk):
    event_id = desk.add(version(*ANNS))
    update = deliver(desk.rig, request("LOCATION:Attic", stamp="20261202"))
    desk.do("answer_invitation", event_id=event_id, answer="accept")
    done(desk.rig, update)
    assert [(it.location, it.answer) for it in desk.events()] == [("Attic", "accepted")]


def test_a_mail_without_a_stamp_stays_applied_when_the_owner_adds_a_note(desk):
    unstamped = version(*ANNS).replace("DTSTAMP:20261201T000000Z\r\n", "")
    done(desk.rig, mail("REQUEST", unstamped), answer="accept")
    desk.rewrite(b"SUMMARY:Review", b"SUMMARY:Review\r\nDESCRIPTION:Bring the figures")
    assert waiting(desk.rig).items == ()


def test_a_guest_still_answers_a_series_of_which_occurrences_were_cancelled(desk):
    desk.add(version(*MINE, WEEKLY))
    for _ in range(2):
        desk.do("cancel_calendar_event", event_id=desk.events()[0].id)
    done(desk.rig, reply("DECLINED", WEEKLY))
    assert [event.answers[BOB] for event in desk.events()] == ["declined"] * 2

    moved = {"event_id": desk.events()[0].id, "start_time": "2027-01-26T14:00"}
    desk.do("update_calendar_event", whole_series=True, **moved)
    late = deliver(desk.rig, reply("ACCEPTED", WEEKLY, stamp="20261202"))
    assert item_of(desk.rig, late).standing == "older"


def test_an_invitation_that_another_program_has_removed_is_not_asked_again(desk):
    desk.add(version(*ANNS))
    message_id = deliver(desk.rig, request())
    with desk.calendar.writing() as store:
        store.delete(desk.stored(), quiet=True)
    assert (item_of(desk.rig, message_id).standing, waiting(desk.rig).items) == ("removed", ())
    assert item_of(desk.rig, message_id).can_be_answered
    listed(desk, request(sequence=1, **LATER))


def test_being_invited_again_after_a_cancellation_asks_for_a_new_answer(desk):
    done(desk.rig, request(), answer="accept")
    done(desk.rig, cancellation(sequence=0, stamp="20270107"))
    done(desk.rig, listed(desk, request(stamp="20270108")).id, answer="tentative")
    assert days(desk) == [(12, "tentative")]


def test_the_owner_changes_their_mind(desk, smtp):
    message_id = deliver(desk.rig, request())
    for answer in ("decline", "accept", "tentative"):
        done(desk.rig, message_id, answer=answer)
    said = [itip(each).events[0]["ATTENDEE"].params["PARTSTAT"] for each in smtp.mails]
    assert (said, days(desk)) == (["DECLINED", "ACCEPTED", "TENTATIVE"], [(12, "tentative")])
