"""What the model is sent about the calendar. It is Wednesday 6 January 2027, 10:00."""

import pytest

from tests.support import calendar_mails
from tests.support.calendar_objects import create
from tests.support.inbox import deliver
from tests.support.meetings import ANNS, MINE, WEEKLY, desk, entry, ics, open_desk  # noqa: F401


def add(desk, title, day, *lines):
    desk.add(
        entry(*lines, uid=title, title=title, start=f"{day}T1100", end=f"{day}T1200"), name=title
    )


@pytest.mark.parametrize(
    ("args", "first", "last"),
    [
        ({"start": "next week", "end": None}, "Monday 11 January 2027", "Sunday 17 January 2027"),
        ({"start": "March", "end": "", "query": ""}, "Monday 1 March 2027", "31 March 2027"),
        ({"start": "today", "end": "3 months"}, "Wednesday 6 January 2027", "5 April 2027"),
        ({"start": "a year"}, "Wednesday 6 January 2027", "5 January 2028"),
        ({"start": "2028年"}, "Saturday 1 January 2028", "31 December 2028"),
        ({"start": "Monday", "end": "Friday"}, "Monday 11 January 2027", "15 January 2027"),
        ({"start": "today", "end": "the end of the month"}, "Wednesday 6", "31 January 2027"),
        ({"start": "tomorrow at 2", "end": "4"}, "Thursday 7 January 2027", "14:00–16:00"),
        ({"start": "tomorrow at 8"}, "Thursday 7 January 2027", "08:00–20:00"),
        ({"start": "tomorrow", "end": "end of day"}, "Thursday 7", "for Thursday 7 January 2027"),
        ({}, "Wednesday 6 January 2027, 10:00", "14 January 2027, 00:00"),
    ],
)
def test_a_span_is_read_as_it_is_meant(desk, args, first, last):
    told = desk.refusal("list_events", **args)
    assert told.startswith(f"No events for {first}")
    assert told.endswith(f"{last}.")


def test_a_long_span_is_cut_to_the_year_nearest_to_today_and_says_so(desk):
    assert desk.refusal("list_events", start="2000", end="yesterday").splitlines() == [
        "No events for Monday 5 January 2026 to Tuesday 5 January 2027.",
        "Only these 366 days were searched. Ask again for the rest.",
    ]


def test_a_bad_span_names_the_argument_and_the_fix(desk):
    assert "end: It is before the start" in desk.refusal("list_events", end="yesterday")
    assert 'start: "soon" cannot be read' in desk.refusal("list_events", start="soon")


def test_the_next_meeting_with_someone_is_found_by_their_name(desk):
    (desk.rig.home / "contacts").mkdir(exist_ok=True)
    card = "BEGIN:VCARD\nVERSION:3.0\nFN:Ann Lee\nEMAIL:al@example.com\nEND:VCARD\n"
    (desk.rig.home / "contacts" / "ann.vcf").write_text(card)
    add(desk, "Planning", "20270107")
    add(desk, "Budget", "20270520", "ATTENDEE:mailto:AL@example.com")
    add(desk, "Audit", "20270521", "ATTENDEE;CN=Renée Roy:mailto:rr@example.com")
    for args in ({"query": "meeting with Ann"}, {"query": "ann lee", "start": "today"}):
        told = desk.refusal("list_events", **args)
        assert ("Budget" in told, "Planning" in told, "Audit" in told) == (True, False, False)
    assert "Audit" in desk.refusal("list_events", query="Renee")
    heading, _, line, _ = desk.refusal("list_events", start="this week", query="Ann").splitlines()
    assert heading == (
        "No events matching “Ann” for Monday 4 January 2027 to Sunday 10 January 2027. "
        "The next one on another day:"
    )
    assert line.startswith("- Thursday 20 May 2027")


@pytest.mark.parametrize(
    "days",
    [{"start": "Friday"}, {"start": "Friday", "end": "Saturday"}, {"start": "last week"}],
)
def test_a_search_on_the_wrong_days_shows_the_next_match(desk, days):
    add(desk, "Dentist", "20270107")
    add(desk, "Dentist-again", "20270311")
    heading, _, line, _ = desk.refusal("list_events", query="dentist", **days).splitlines()
    assert heading.startswith("No events matching “dentist”")
    assert line.startswith("- Thursday 7 January 2027")


def test_a_search_that_finds_nothing_does_not_read_as_an_empty_calendar(desk):
    add(desk, "Planning", "20270107")
    told = desk.refusal("list_events", start="tomorrow", query="dentist")
    assert told.startswith(
        "No events matching “dentist” for Thursday 7 January 2027.\nOther events on those days: 1."
    )


@pytest.mark.parametrize("rest", [{}, {"attendees": None, "duration_minutes": ""}])
def test_free_time_needs_only_the_day(desk, rest):
    told = desk.refusal("get_available_time_slots", date="tomorrow", **rest)
    assert told.startswith("Free for 30 minutes or more on Thursday 7 January 2027")


def test_a_zone_that_is_named_once_holds_for_the_start_and_the_end(desk):
    told = desk.refusal("list_events", start="tomorrow 9am", end="11am New York time")
    assert told == "No events for Thursday 7 January 2027, 15:00–17:00."


def test_an_event_is_told_with_its_answers_link_reminders_and_zone(desk):
    alarm = ("BEGIN:VALARM", "ACTION:DISPLAY", "DESCRIPTION:x", "TRIGGER:-PT5M", "END:VALARM")
    more = ("ATTENDEE:mailto:di@example.com", "CONFERENCE;VALUE=URI:https://meet.example/a")
    event = entry(*MINE, *more, "STATUS:TENTATIVE", *alarm)
    desk.add(event.replace("Europe/Berlin", "Europe/London"))
    assert (
        "- Tuesday 12 January 2027, 11:00–12:00: Review, tentative, with bob@example.com "
        "(accepted), cy@example.com (declined), di@example.com (no answer), set for 10:00 in "
        "Europe/London, link: https://meet.example/a, reminders: 5 minutes before ["
    ) in desk.refusal("list_events", start="Tuesday")


def test_of_a_crowd_those_who_declined_are_named_and_the_rest_counted(desk):
    crowd = [f"ATTENDEE;PARTSTAT=ACCEPTED:mailto:p{number}@example.com" for number in range(14)]
    desk.add(entry(*crowd, MINE[2]))
    told = desk.refusal("list_events", start="Tuesday")
    assert "with cy@example.com (declined), p0@" in told
    assert "and 5 more (accepted: 5)" in told


def test_each_event_names_its_calendar_and_a_list_can_be_of_one(desk):
    for name, title in (("Family", "Zoo"), ("Work stuff", "Review")):
        (desk.rig.home / "calendar" / name).mkdir(parents=True)
        create(desk.calendar, name, title, ics(entry(uid=title, title=title)))
    told = desk.refusal("list_events", start="Tuesday")
    assert ("Zoo, calendar: Family" in told, "Review, calendar: Work stuff" in told) == (True, True)
    told = desk.refusal("list_events", start="Tuesday", calendar="my work calendar")
    assert told.startswith("Events in the calendar “Work stuff” for Tuesday")
    assert ("Review" in told, "Zoo" in told) == (True, False)
    assert "Family, Work stuff" in desk.refusal("list_events", calendar="School")


@pytest.mark.parametrize(
    ("tool", "day"), [("list_events", "start"), ("get_available_time_slots", "date")]
)
def test_a_mailed_invitation_is_named_on_its_days_with_the_way_to_answer(desk, tool, day):
    message_id = deliver(desk.rig, calendar_mails.request(WEEKLY, "LOCATION:Room 4"))
    told = desk.refusal(tool, **{day: "19 January"})
    assert (
        "- Tuesday 19 January 2027, 10:00–11:00: Invitation from ann@example.com: “Review”" in told
    )
    assert all(words in told for words in ("at Room 4", f"[{message_id}]", "answer_invitation"))
    assert "Review" not in desk.refusal(tool, **{day: "20 January"})


@pytest.mark.parametrize(
    ("people", "mail", "words"),
    [
        (ANNS, calendar_mails.cancellation, "Cancellation from ann@example.com"),
        (MINE, calendar_mails.reply, "bob@example.com has declined"),
    ],
)
def test_mail_about_an_event_stands_beside_it(desk, people, mail, words):
    desk.add(entry(*people))
    deliver(desk.rig, mail())
    _, _, event, beside, _, how = desk.refusal("list_events", start="Tuesday").splitlines()
    assert ": Review, " in event
    assert beside.startswith(f"  - By mail: {words}")
    assert "apply_calendar_mail" in how


def test_basic_mode_names_a_mailed_invitation_without_ids_or_tools(rig):
    deliver(rig, calendar_mails.request())
    answer = rig.ask("Am I free on Tuesday at 10am?").answer
    assert "Invitation from ann@example.com: “Review”, Tuesday 12 January 2027, 10:00" in answer
    assert "_" not in answer
