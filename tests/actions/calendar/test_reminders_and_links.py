import icalendar
import pytest

from tests.support.meetings import ALARM, ANNS, MINE, WEEKLY, berlin, entry, itip
from tests.support.model_server import call
from tests.support.rig import codes
from tests.support.scripts import TO_CALENDAR

CREATE, UPDATE = "create_calendar_event", "update_calendar_event"
CALL = {"title": "Call", "start_time": "tomorrow 2pm"}
ROOM = "https://video.example.org/me?pin=1,2;3"
ZOOM = "https://zoom.us/j/123"


def fixed(moment, action="DISPLAY"):
    return ("BEGIN:VALARM", f"ACTION:{action}", f"TRIGGER;VALUE=DATE-TIME:{moment}", "END:VALARM")


@pytest.mark.parametrize(
    ("given", "minutes", "words"),
    [
        ([60, 10, 10], (10, 60), "10 minutes before, 1 hour before"),
        (0, (0,), "At the start"),
        ("2 days, 90", (90, 2880), "90 minutes before, 2 days before"),
    ],
)
def test_reminders_are_stored_and_never_mailed(desk, smtp, given, minutes, words):
    action = desk.do(CREATE, **CALL, attendees=["bob@example.com"], reminders=given)
    assert (desk.events()[0].reminders, desk.card(action)["Reminds you"]) == (minutes, words)
    assert not itip(smtp.mails[0]).walk("VALARM")


@pytest.mark.parametrize("people", [MINE, ANNS])
@pytest.mark.parametrize("minutes", [[5, 30], [30], []])
def test_a_change_of_reminders_alone_is_nobody_elses_business(desk, smtp, people, minutes):
    event_id = desk.add(entry("SEQUENCE:2", WEEKLY, *people, *ALARM))
    desk.do(UPDATE, event_id=event_id, whole_series=True, reminders=minutes)
    assert {event.reminders for event in desk.events()} == {tuple(minutes)}
    assert ("Wake up" in desk.text()) == (5 in minutes)
    assert (smtp.mails, "SEQUENCE:2" in desk.text()) == ([], True)


@pytest.mark.parametrize(("lines", "whole"), [((), False), ((WEEKLY,), True)])
def test_an_alarm_at_a_fixed_time_moves_with_its_event(any_desk, lines, whole):
    alarms = (*fixed("20270112T083000Z"), *fixed("19760401T005545Z", "NONE"))
    event_id = any_desk.add(entry(*lines, *alarms))
    any_desk.do(UPDATE, event_id=event_id, start_time="14 January 3pm", whole_series=whole)
    [event] = icalendar.Calendar.from_ical(any_desk.text()).events
    rings = [f"{alarm['TRIGGER'].dt:%Y-%m-%d %H:%M}" for alarm in event.walk("VALARM")]
    assert rings == ["2027-01-14 13:30", "1976-04-01 00:55"]


def test_the_standing_link_is_written_where_programs_look_and_is_mailed(open_desk, smtp):
    desk = open_desk(video_link=ROOM)
    people = {"attendees": ["bob@example.com"], "description": "Agenda"}
    action = desk.do(CREATE, **CALL, **people, video_link="usual")
    assert (desk.card(action)["Video call"], codes(action)) == (ROOM, [])
    [sent] = itip(smtp.mails[0]).events
    assert (sent["CONFERENCE"], sent["URL"]) == (ROOM, ROOM)
    assert sent["DESCRIPTION"] == f"Agenda\n\nVideo call: {ROOM}"
    assert smtp.mails[0].get_body(("plain",)).get_content().count(ROOM) == 1

    desk.do(UPDATE, event_id=desk.events()[0].id, description="Minutes")
    [event] = desk.events()
    assert (event.link, event.description) == (ROOM, f"Minutes\n\nVideo call: {ROOM}")
    desk.do(UPDATE, event_id=event.id, video_link="")
    assert (desk.events()[0].description, "video.example" in desk.text()) == ("Minutes", False)


def test_a_new_link_leaves_no_copy_of_the_old_one_but_an_exception_keeps_its_own(desk):
    old = (f"X-GOOGLE-CONFERENCE:{ZOOM}", f"LOCATION:{ZOOM}", f"DESCRIPTION:Join {ZOOM} early")
    times = {"start": "20270119T1000", "end": "20270119T1100"}
    own = entry(berlin("RECURRENCE-ID", "20270119T1000"), "LOCATION:https://zoom.us/j/9", **times)
    event_id = desk.add(entry(WEEKLY, *old), own)
    action = desk.do(UPDATE, event_id=event_id, whole_series=True, video_link=ROOM)
    assert [it.link for it in desk.events()] == [ROOM, "https://zoom.us/j/9", ROOM, ROOM]
    assert (ZOOM in desk.text(), desk.card(action)["Where"]) == (False, f"{ZOOM} → {ROOM}")


@pytest.mark.parametrize(
    ("said", "warned"),
    [
        (f"Set up a call at {ZOOM}.", False),
        ("用zoom.us/j/123开会", False),
        ("Set up a Zoom call", True),
        (f"Set up a call at {ZOOM}456", True),
        ("Set up a call at https://myzoom.us/j/123", True),
    ],
)
def test_a_link_that_the_person_did_not_give_is_pointed_out(desk, said, warned):
    desk.model.script(supervisor=[TO_CALENDAR], calendar=[call(CREATE, **CALL, video_link=ZOOM)])
    assert codes(desk.rig.proposal(said)) == ["unknown_link"] * warned


def test_that_warning_lasts_until_the_link_is_replaced(desk):
    action = desk.rig.record(
        desk.propose(CREATE, **CALL, video_link=ZOOM), "save", args={"title": "A"}
    )
    assert codes(action) == ["unknown_link"]
    assert codes(desk.rig.record(action, "save", args={"video_link": ROOM})) == []


BLANKS = dict.fromkeys(["title", "timezone", "repeat", "video_link", "note", "calendar"], "")


@pytest.mark.parametrize(
    "filler",
    [
        {**BLANKS, "reminders": []},
        {"video_link": "", "reminders": []},
        {"video_link": False, "reminders": False},
        {"title": " ", "video_link": " "},
        {"title": "Review", "attendees": [], "description": "", "reminders": [], "repeat": None},
    ],
)
def test_a_model_that_fills_every_field_removes_nothing(desk, filler):
    event_id = desk.add(entry(WEEKLY, f"CONFERENCE:{ZOOM}", *MINE, *ALARM))
    desk.do(UPDATE, event_id=event_id, whole_series=True, start_time="3pm", **filler)
    kept = [(it.start.hour, it.link, it.reminders, len(it.attendees)) for it in desk.events()]
    assert kept == [(15, ZOOM, (5,), 2)] * 4


def test_a_call_in_which_every_field_is_empty_goes_back_to_the_model(desk):
    event_id = desk.add(entry(f"CONFERENCE:{ZOOM}", *MINE))
    assert "unclear what is to go" in desk.refusal(
        UPDATE, event_id=event_id, attendees=[], **BLANKS
    )


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        ({"video_link": "usual"}, "No standing video link is set"),
        ({"video_link": "javascript:alert(1)"}, "not a link"),
        ({"video_link": f"{ZOOM}\r\nATTENDEE:mailto:x@example.com"}, "not a link"),
        ({"video_link": "https://z\u043eom.us/j/1"}, "not a link"),
        ({"video_link": "https://zoom.us@other.example/j/1"}, "a name before its host"),
        ({"reminders": [-5]}, "whole minutes before"),
        ({"reminders": [True]}, "whole minutes before"),
        ({"reminders": [50_000]}, "at most four weeks"),
        ({"reminders": list(range(11))}, "at most 10"),
    ],
)
def test_a_bad_link_or_reminder_goes_back_to_the_model(desk, args, reason):
    assert reason in desk.refusal(CREATE, **CALL, **args)


@pytest.mark.parametrize(("place", "link"), [("Room 4", ""), (f"{ZOOM}4", f"{ZOOM}4")])
def test_the_card_says_what_becomes_of_a_link_that_was_only_the_location(desk, place, link):
    action = desk.do(UPDATE, event_id=desk.add(entry(f"LOCATION:{ZOOM}")), location=place)
    assert desk.events()[0].link == link
    assert desk.card(action)["Video call"] == f"{ZOOM} → {link or '(none)'}"
