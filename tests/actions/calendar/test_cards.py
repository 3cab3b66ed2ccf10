"""A card shows all that is mailed, and is never made of what cannot be shown."""

import pytest

from tests.support.meetings import MINE, WEEKLY, berlin, entry

UPDATE = "update_calendar_event"
ALL_DAY = ("DTSTART;VALUE=DATE:20270112", "DTEND;VALUE=DATE:20270113")
TIMED = (berlin("DTSTART", "20270112T1000"), berlin("DTEND", "20270112T1100"))
LATER = (berlin("DTSTART", "20270112T1400"), berlin("DTEND", "20270112T1500"))


def quoted(desk, **change):
    return desk.kind(desk.propose(UPDATE, **change)).preview(desk.rig.service.now()).quoted


@pytest.mark.parametrize(
    ("old", "change", "new"),
    [
        (TIMED, {"end_time": "11:30"}, LATER),
        (TIMED, {"end_time": "3pm"}, ALL_DAY),
        (TIMED, {"start_time": "3pm", "end_time": "4pm"}, ALL_DAY),
        (ALL_DAY, {"start_time": "14 January"}, TIMED),
    ],
)
def test_times_that_no_longer_fit_the_event_fail_the_action(desk, smtp, old, change, new):
    action = desk.propose(UPDATE, event_id=desk.add(entry(*old, *MINE, start=None)), **change)
    desk.rewrite("\r\n".join(old).encode(), "\r\n".join(new).encode())
    theirs = desk.stored()
    action = desk.rig.decide(action, "approve")
    assert (action.status, desk.stored(), smtp.mails) == ("failed", theirs, [])
    assert "The event is now Tuesday 12 January 2027" in action.receipt.summary


def test_an_event_that_cannot_be_shown_makes_no_card(desk, monkeypatch):
    def overflow(*_):
        raise OverflowError

    monkeypatch.setattr("assistant.actions.calendar.cards.facts", overflow)
    assert "cannot be put on a card" in desk.refusal(UPDATE, event_id=desk.add(entry()), title="A")


@pytest.mark.parametrize("more", [{}, {"description": "New"}])
def test_the_card_shows_the_exceptions_that_a_new_attendee_is_mailed(desk, more):
    own = (berlin("RECURRENCE-ID", "20270119T1000"), "DESCRIPTION:Salaries", "LOCATION:Attic")
    guest = "ATTENDEE:mailto:hr@example.com"
    moved = entry(*own, *MINE, guest, title="Pay", start="20270119T1400", end="20270119T1500")
    event_id = desk.add(entry(WEEKLY, *MINE), moved)
    shown = quoted(desk, event_id=event_id, whole_series=True, attendees="dee@example.com", **more)
    assert all(text in shown for text in ("Pay", "Salaries", "Attic", "hr@example.com"))


def test_many_long_exceptions_are_cut_and_counted(desk):
    long = f"DESCRIPTION:{'word ' * 1000}"
    changed = [entry(berlin("RECURRENCE-ID", f"202702{n:02}T1000"), long) for n in range(1, 24)]
    event_id = desk.add(entry("RRULE:FREQ=DAILY;COUNT=60"), *changed)
    shown = quoted(desk, event_id=event_id, whole_series=True, attendees="dee@example.com")
    assert (shown.count("…"), shown.endswith("3 more.")) == (20, True)


@pytest.mark.parametrize(
    ("people", "change", "shown"),
    [(MINE, {"title": "A"}, "Notes"), ((), {"title": "A"}, ""), (MINE, {"attendees": []}, "")],
)
def test_a_description_is_quoted_only_if_it_is_mailed(desk, people, change, shown):
    assert quoted(desk, event_id=desk.add(entry("DESCRIPTION:Notes", *people)), **change) == shown
