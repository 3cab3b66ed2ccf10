import pytest

from tests.support.meetings import ALARM, ANNS, MINE, WEEKLY, delivered, entry, itip
from tests.support.rig import codes

CANCEL, ANSWER = "cancel_calendar_event", "answer_invitation"


def test_cancelling_a_series_removes_it_and_tells_everyone_once(any_desk, smtp):
    any_desk.do(CANCEL, event_id=any_desk.add(entry(WEEKLY, *MINE)), whole_series=True)
    assert any_desk.events() == ()
    assert delivered(smtp) == [("CANCEL", "bob@example.com", "cy@example.com")]
    [told] = itip(smtp.mails[0]).events
    assert (told["STATUS"], told.sequence, "RECURRENCE-ID" in told) == ("CANCELLED", 1, False)


def test_cancelling_a_moved_occurrence_drops_its_exception(any_desk):
    event_id = any_desk.add(entry(WEEKLY))
    any_desk.do("update_calendar_event", event_id=event_id, start_time="Friday")
    any_desk.do(CANCEL, event_id=event_id)
    assert [time[:5] for time in any_desk.times()] == ["01-19", "01-26", "02-02"]
    assert "RECURRENCE-ID" not in any_desk.text()


def test_cancelling_the_last_occurrence_leaves_no_empty_series(desk):
    desk.do(CANCEL, event_id=desk.add(entry("RRULE:FREQ=WEEKLY;COUNT=1")))
    assert not list(desk.calendar.folder.glob("*.ics"))


def test_other_events_in_the_file_are_left_as_written(desk):
    other = entry("x-odd;a=b:c\\,d", uid="other", start="20270301T1000", end="20270301T1100")
    action = desk.propose(CANCEL, event_id=desk.add(entry(), other))
    desk.rewrite(b"c\\,d", b"e\\,f")
    assert desk.rig.decide(action, "approve").status == "done"
    assert other.replace("c\\,d", "e\\,f").encode() in desk.stored().content
    assert len(desk.events()) == 1


def test_cancelling_someone_elses_event_declines_to_the_organizer_alone(any_desk, smtp):
    action = any_desk.do(CANCEL, event_id=any_desk.add(entry(*ANNS)))
    assert any_desk.card(action)["Effect"].startswith("You decline")
    assert (any_desk.events(), delivered(smtp)) == ((), [("REPLY", "ann@example.com")])
    [me] = itip(smtp.mails[0]).events[0].attendees
    assert (me.email, me.params["PARTSTAT"]) == ("me@example.org", "DECLINED")


@pytest.mark.parametrize(
    ("answer", "status"),
    [("accept", "accepted"), ("Declined", "declined"), ("tentative", "tentative")],
)
def test_an_answer_is_stored_and_sent_to_the_organizer(any_desk, smtp, answer, status):
    event_id = any_desk.add(entry("SEQUENCE:2", "DESCRIPTION:My notes", *ANNS, *ALARM))
    any_desk.do(ANSWER, event_id=event_id, answer=answer)
    assert [event.answer for event in any_desk.events()] == [status]
    assert delivered(smtp) == [("REPLY", "ann@example.com")]
    [told] = itip(smtp.mails[0]).events
    assert [it.params["PARTSTAT"] for it in told.attendees] == [status.upper()]
    assert (told.sequence, told.subcomponents, told.description) == (2, [], None)


def test_an_alias_answers_for_one_occurrence_and_then_for_all(open_desk, smtp):
    desk = open_desk(email="owner@example.org", aliases="ME@example.org")
    event_id = desk.add(entry(WEEKLY, *ANNS))
    desk.do(ANSWER, event_id=event_id, answer="decline")
    assert [event.answer for event in desk.events()] == ["declined", *["needs-action"] * 3]
    assert itip(smtp.mails[0]).events[0]["RECURRENCE-ID"].dt.day == 12
    desk.do(ANSWER, event_id=event_id, answer="accept", whole_series=True)
    assert {event.answer for event in desk.events()} == {"accepted"}


def test_accepting_warns_of_a_clash_and_declining_does_not(desk):
    event_id = desk.add(entry(*ANNS))
    desk.add(entry(uid="dentist", title="Dentist"), name="dentist")
    assert "clash" in codes(desk.propose(ANSWER, event_id=event_id, answer="accept"))
    assert "clash" not in codes(desk.propose(ANSWER, event_id=event_id, answer="decline"))


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (MINE, "organises this event"),
        (ANNS[:1], "other addresses in Settings"),
        ((ANNS[0], "ATTENDEE;PARTSTAT=ACCEPTED:mailto:me@example.org"), "answer already"),
    ],
)
def test_where_there_is_nothing_to_answer_the_model_is_told_why(desk, lines, reason):
    assert reason in desk.refusal(ANSWER, event_id=desk.add(entry(*lines)), answer="accept")


def test_an_answer_leaves_from_the_address_that_was_invited(open_desk, smtp):
    desk = open_desk(aliases="sam@home.example")
    event_id = desk.add(entry(ANNS[0], "ATTENDEE:mailto:sam@home.example"))
    action = desk.do(ANSWER, event_id=event_id, answer="accept")
    assert desk.card(action)["Answer to"].endswith("from sam@home.example)")
    assert (smtp.envelopes[0].mail_from, smtp.mails[0]["From"]) == ("sam@home.example",) * 2
