"""The read-only tools, reached in basic mode, where their words are the answer."""

from datetime import date

import pytest

from assistant.errors import Invalid
from assistant.service.reading import agenda


def book(rig, text):
    rig.decide(rig.proposal(text), "approve")


def test_free_time_is_the_working_day_less_its_events(rig):
    book(rig, "Schedule a review tomorrow from 10am to 11:30am")
    book(rig, "Schedule a call tomorrow from 12pm to 4pm")
    answer = rig.ask("Find 45 minutes with bob@example.com tomorrow").answer
    assert "(09:00–17:00): 09:00–10:00, 16:00–17:00." in answer
    assert "Could not see the calendar of bob@example.com" in answer


def test_time_that_has_passed_is_not_offered(rig, clock):
    clock.pass_(minutes=7)
    assert rig.ask("When am I free today?").answer.endswith(": 10:15–17:00.")


def test_working_hours_and_days_are_the_owners(open_rig):
    rig = open_rig(working_hours="07:30-12:00", working_days="sun,mon")
    assert rig.ask("When am I free on Sunday?").answer.endswith(": 07:30–12:00.")
    assert "not a working day" in rig.ask("When am I free on Friday?").answer


def test_the_agenda_lists_that_day_only(rig):
    book(rig, "Schedule a review tomorrow at 10am with bob@example.com in Room 4")
    book(rig, "Schedule a call on Friday at 10am")
    assert rig.ask("What's on my calendar tomorrow?").answer == (
        "Events for Thursday 7 January 2027:\n"
        "- Thursday 7 January 2027, 10:00–11:00: Review, at Room 4, with bob@example.com"
    )


def test_an_unreadable_file_is_named_wherever_the_calendar_is_relied_on(rig):
    (rig.home / "calendar").mkdir()
    (rig.home / "calendar" / "torn.ics").write_text("BEGIN:VCALENDAR\nBEGIN:VEV")
    assert "torn.ics" in rig.ask("What's on my calendar tomorrow?").answer
    assert "torn.ics" in rig.ask("When am I free tomorrow?").answer
    assert "torn.ics" in rig.proposal("Book a call tomorrow at 2pm").effect.warnings[0].message


def test_a_week_is_searched_on_the_owners_working_days(open_rig):
    answer = open_rig(working_days="sun,mon,tue,wed,thu").ask("When am I free next week?").answer
    days = [line.split()[1] for line in answer.splitlines()[1:]]
    assert days == ["Monday", "Tuesday", "Wednesday", "Thursday", "Sunday"]


def test_a_search_of_several_days_gives_each_caveat_once_at_the_end(rig):
    (rig.home / "calendar").mkdir()
    (rig.home / "calendar" / "empty.ics").touch()
    *days, unseen, unread = rig.ask("Find time with bob@example.com next week").answer.splitlines()
    assert [day[:4] for day in days] == ["Free", "- Mo", "- Tu", "- We", "- Th", "- Fr"]
    assert "bob@example.com" in unseen
    assert "empty.ics" in unread


@pytest.mark.parametrize(
    ("end", "cause"), [(date(2027, 1, 9), "before the start"), (date(2029, 1, 1), "at most 366")]
)
def test_a_bad_end_of_the_agenda_is_refused_with_its_own_cause(rig, end, cause):
    with pytest.raises(Invalid) as refusal:
        agenda.period(rig.service, date(2027, 1, 10), end)
    assert cause in refusal.value.fields["end"]
