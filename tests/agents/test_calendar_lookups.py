"""What the model is sent about the calendar. It is Wednesday 6 January 2027, 10:00."""

import pytest

from tests.support.meetings import desk, entry, open_desk  # noqa: F401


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
