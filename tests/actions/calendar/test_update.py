import pytest

from tests.support.calendar_objects import create
from tests.support.meetings import ALARM, ANNS, MINE, WEEKLY, berlin, delivered, entry, ics, itip
from tests.support.rig import codes

UPDATE = "update_calendar_event"


def test_moving_one_occurrence_and_cancelling_another_leaves_three_and_the_rule(any_desk, smtp):
    any_desk.add(entry(WEEKLY, *MINE))
    _, second, third, _ = (event.id for event in any_desk.events())
    any_desk.do(UPDATE, event_id=second, start_time="3pm")
    any_desk.do("cancel_calendar_event", event_id=third)

    assert any_desk.times() == ["01-12 10:00-11:00", "01-19 15:00-16:00", "02-02 10:00-11:00"]
    assert WEEKLY in any_desk.text()
    told = [(it["METHOD"], it.events[0]) for it in map(itip, smtp.mails)]
    assert [(method, it["RECURRENCE-ID"].dt.day, it.sequence) for method, it in told] == [
        ("REQUEST", 19, 1),
        ("CANCEL", 26, 2),
    ]


def test_the_card_shows_before_and_after_and_no_clash_with_itself(desk):
    event_id = desk.add(entry("LOCATION:Room 1"))
    action = desk.propose(UPDATE, event_id=event_id, start_time="10:30", location="", title=None)
    assert desk.card(action) == {
        "When": "Tuesday 12 January 2027, 10:00–11:00 → Tuesday 12 January 2027, 10:30–11:30",
        "Where": "Room 1 → (none)",
    }
    assert codes(action) == []


def test_an_occurrence_clashes_with_its_siblings_and_a_series_does_not(desk):
    move = {"event_id": desk.add(entry("RRULE:FREQ=DAILY")), "start_time": "Wednesday next week"}
    assert codes(desk.propose(UPDATE, **move)) == ["clash"]
    assert codes(desk.propose(UPDATE, **move, whole_series=True)) == []


def test_what_is_not_understood_stays_in_the_calendar_and_out_of_the_mail(any_desk, smtp):
    private = ("X-NOTE;X-LEVEL=2:ask for a raise", "CATEGORIES:Dull", *ALARM)
    guest = "ATTENDEE;X-SEAT=4:mailto:bob@example.com"
    any_desk.do(UPDATE, event_id=any_desk.add(entry(MINE[0], guest, *private)), start_time="3pm")
    assert set(private) <= set(any_desk.text().splitlines())
    assert "X-SEAT=4" in any_desk.text()
    mailed = itip(smtp.mails[0]).to_ical().decode()
    assert not [word for word in ("\nX-", "X-SEAT", "Dull", "VALARM") if word in mailed]


@pytest.mark.parametrize(
    ("change", "answer"), [({"title": "New"}, "ACCEPTED"), ({"end_time": "noon"}, "NEEDS-ACTION")]
)
def test_only_a_new_time_asks_for_the_answers_again(desk, smtp, change, answer):
    desk.do(UPDATE, event_id=desk.add(entry("SEQUENCE:3", *MINE)), **change)
    [told] = itip(smtp.mails[0]).events
    assert (told.sequence, told.attendees[0].params["PARTSTAT"]) == (4, answer)


def test_a_dropped_attendee_gets_a_cancellation_and_the_rest_an_invitation(any_desk, smtp):
    people = ["bob@example.com", "dee@example.com"]
    action = any_desk.do(UPDATE, event_id=any_desk.add(entry(*MINE)), attendees=people)
    assert any_desk.kind(action).people() == [*people, "cy@example.com"]
    assert delivered(smtp) == [("REQUEST", *people), ("CANCEL", "cy@example.com")]
    [dropped] = itip(smtp.mails[1]).events
    assert ([it.email for it in dropped.attendees], "STATUS" in dropped) == (
        ["cy@example.com"],
        False,
    )
    assert len({mail["Message-ID"] for mail in smtp.mails}) == 2


def test_a_moved_series_takes_its_gaps_exceptions_and_end_along(any_desk):
    rule = "RRULE:FREQ=WEEKLY;BYDAY=TU;UNTIL=20270202T090000Z"
    renamed = entry(
        berlin("RECURRENCE-ID", "20270126T1000"),
        title="Last review",
        start="20270126T1000",
        end="20270126T1100",
    )
    event_id = any_desk.add(entry(rule, berlin("EXDATE", "20270119T1000")), renamed)
    action = any_desk.do(UPDATE, event_id=event_id, start_time="14 January 2pm", whole_series=True)
    assert any_desk.times() == ["01-14 14:00-15:00", "01-28 14:00-15:00", "02-04 14:00-15:00"]
    assert [event.title for event in any_desk.events()] == ["Review", "Last review", "Review"]
    assert "→ Every week on Thursday, until Thursday 4 Feb" in any_desk.card(action)["Repeats"]


def test_an_all_day_event_moves_by_days(any_desk):
    days = ("DTSTART;VALUE=DATE:20270112", "DTEND;VALUE=DATE:20270114")
    event_id = any_desk.add(entry(*days, start=None))
    assert "lasts all day" in any_desk.refusal(UPDATE, event_id=event_id, start_time="3pm")
    any_desk.do(UPDATE, event_id=event_id, start_time="20 January")
    assert any_desk.times() == ["01-20 00:00-00:00"]
    assert any_desk.events()[0].end.day == 22


def test_an_edit_is_approved_at_once_and_keeps_the_length(desk):
    action = desk.propose(UPDATE, event_id=desk.add(entry(*MINE)), start_time="3pm")
    assert desk.rig.decide(action, "edit", args={"start_time": "4pm"}).status == "done"
    assert desk.times() == ["01-12 16:00-17:00"]


def test_a_form_starts_from_the_event_as_it_would_be(desk):
    action = desk.propose(UPDATE, event_id=desk.add(entry(*MINE)), start_time="3pm")
    form = desk.kind(action).form(desk.rig.service.accounts.owner.zone)
    assert {field.name: field.text for field in form} == {
        "whole_series": "no",
        "title": "Review",
        "timezone": "",
        "start_time": "2027-01-12 15:00",
        "end_time": "2027-01-12 16:00",
        "attendees": "bob@example.com, cy@example.com",
        "location": "",
        "description": "",
        "repeat": "",
        "reminders": "",
        "video_link": "",
        "calendar": "Calendar",
        "note": "",
    }


def test_attendees_who_cannot_be_mailed_are_named_and_stay(desk, smtp):
    odd = ("ATTENDEE:urn:room:4", "ATTENDEE:mailto:x%0D%0ABcc:y@example.com")
    event_id = desk.add(entry(*MINE[:2], *odd, title="Re\\nBcc: z@example.com\u202e"))
    action = desk.do(UPDATE, event_id=event_id, attendees=["bob@example.com"], location="Roof")
    [warning] = action.effect.warnings
    assert "urn:room:4, x bcc:y@example.com." in warning.message
    assert delivered(smtp) == [("REQUEST", "bob@example.com")]
    assert smtp.mails[0]["Subject"] == "Updated invitation: Re Bcc: z@example.com"
    assert "urn:room:4" in desk.text()


@pytest.mark.parametrize(
    ("lines", "change", "reason"),
    [
        ((), {"title": "Review", "start_time": "10am"}, "This changes nothing"),
        (ANNS, {"start_time": "3pm"}, "answer_invitation, or ask them by mail"),
        ((), {"end_time": "9:30am"}, "is not after the start"),
        ((), {"event_id": "evt_none", "start_time": "3pm"}, "There is no such event"),
        (
            ("RRULE:FREQ=MONTHLY;BYDAY=2TU",),
            {"start_time": "13 January", "whole_series": True},
            "cannot move every occurrence",
        ),
    ],
)
def test_a_change_that_cannot_be_made_goes_back_to_the_model(desk, lines, change, reason):
    assert reason in desk.refusal(UPDATE, **{"event_id": desk.add(entry(*lines))} | change)


@pytest.mark.parametrize("change", [{"start_time": "3pm"}, {"title": "New"}])
def test_an_event_in_a_damaged_file_goes_back_to_the_model(desk, change):
    create(desk.calendar, "Calendar", "cut", ics(entry(), "BEGIN:VEVENT", "UID:cut"))
    now = desk.rig.service.now()
    [event] = desk.calendar.between(now, now.replace(month=2)).events
    assert "cut off" in desk.refusal(UPDATE, event_id=event.id, **change)


def test_a_series_of_listed_dates_does_not_clash_with_itself(desk):
    event_id = desk.add(entry(berlin("RDATE", "20270113T1000")))
    move = {"start_time": "13 January", "whole_series": True}
    assert codes(desk.propose(UPDATE, event_id=event_id, **move)) == []


@pytest.mark.parametrize(
    "gap", ["EXDATE;TZID=W. Europe Standard Time:20270126T000000", "EXDATE:20270125T230000Z"]
)
def test_a_day_that_is_cancelled_by_its_midnight_stays_cancelled(desk, gap):
    event_id = desk.add(entry("DTSTART;VALUE=DATE:20270112", WEEKLY, gap, start=None))
    assert [event.start.day for event in desk.events()] == [12, 19, 2]
    desk.do(UPDATE, event_id=event_id, start_time="13 January", whole_series=True)
    assert [event.start.day for event in desk.events()] == [13, 20, 3]


@pytest.mark.parametrize(
    ("length", "end"),
    [
        (berlin("DTEND", "20270321T0600"), "07:00"),
        ("DURATION:PT8H", "07:00"),
        ("DURATION:P1D", "22:00"),
    ],
)
def test_retitling_an_occurrence_across_a_clock_change_keeps_its_end(desk, length, end):
    desk.add(entry(berlin("DTSTART", "20270320T2200"), length, WEEKLY, start=None))
    before = desk.times()
    desk.do(UPDATE, event_id=desk.events()[1].id, title="Night shift")
    assert (desk.times(), before[1]) == (before, f"03-27 22:00-{end}")
