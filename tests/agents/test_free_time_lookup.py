"""What the model is told of free time. It is Wednesday 6 January 2027, 10:00 in Berlin."""

import pytest

from assistant.accounts.calendars.reservations import Reservation
from tests.support import vcards
from tests.support.meetings import desk, entry, open_desk  # noqa: F401

LI = "li@example.com"


def free(desk, date="tomorrow", **args):
    return desk.refusal("get_available_time_slots", date=date, **args).splitlines()


def know(desk, zone):
    (desk.rig.home / "contacts").mkdir(exist_ok=True)
    (desk.rig.home / "contacts" / "li.vcf").write_text(vcards.card("Li Wei", LI, f"TZ:{zone}"))


def test_a_span_is_searched_in_one_read_on_the_working_days_that_are_left(desk, monkeypatch):
    desk.add(entry(start="20270107T0900", end="20270107T1700"))
    reads, between = [], type(desk.calendar).between
    counted = lambda *args, **more: reads.append(args) or between(*args, **more)  # noqa: E731
    monkeypatch.setattr(type(desk.calendar), "between", counted)
    assert free(desk, "this week", end="Monday") == [
        "Free for 30 minutes or more, within working hours (09:00–17:00):",
        "- Wednesday 6 January 2027: 10:00–17:00",
        "- Thursday 7 January 2027: no time is left",
        "- Friday 8 January 2027: 09:00–17:00",
        "- Monday 11 January 2027: 09:00–17:00",
    ]
    assert len(reads) == 1


def test_a_long_span_is_cut_and_a_bad_one_refused(desk):
    assert free(desk, "this year")[-1].startswith("Only these 31 days were searched.")
    assert "end: It is before the first day" in free(desk, end="yesterday")[0]
    assert 'timezones: Does "IST" mean' in free(desk, timezones=["IST"])[0]


@pytest.mark.parametrize(
    ("zone", "times", "advice"),
    [
        ("America/New_York", "15:00–17:00 (09:00–11:00 in New York)", ""),
        ("+05:30", "09:00–12:30 (13:30–17:00 in UTC+05:30)", ""),
        ("America/Los_Angeles", "16:00–17:00 (07:00–08:00 in Los Angeles)", "someone else's"),
        ("Pacific/Honolulu", "07:00–09:00 (Wednesday 20:00–22:00 in Honolulu), 18:00–22:00 "
         "(07:00–11:00 in Honolulu)", "OUTSIDE your working hours"),
    ],
)  # fmt: skip
def test_free_time_lies_within_a_guests_hours_and_says_what_was_assumed(desk, zone, times, advice):
    know(desk, zone)
    first, assumed, *rest = free(desk, attendees=["Li"])
    assert first.endswith(f": {times}.")
    assert assumed.startswith("Assumed to work 09:00–17:00 on the same weekdays")
    assert ("never overlap" in rest[0], advice in rest[0]) == (bool(advice), True)


def test_a_blank_among_the_zones_keeps_its_place(desk):
    lines = free(desk, attendees=["bob@example.com", LI], timezones=["", "New York"])
    assert lines[1].endswith(f": {LI} in New York.")
    assert lines[2] == "No time zone is known for bob@example.com."


def test_no_time_is_offered_if_someone_would_always_be_asleep(desk):
    told = free(desk, timezones=["Los Angeles", "Tokyo"], duration_minutes=60)
    assert told[0].endswith("no time is left.")
    assert "Choose who is to meet at night" in told[-1]


def test_a_city_that_is_given_takes_the_place_of_the_address_books(desk):
    know(desk, "Asia/Shanghai")
    assert (
        "10:00–17:00 (09:00–16:00 in London)" in free(desk, attendees=[LI], timezones="London")[0]
    )


def test_a_guests_weekend_is_no_working_time(open_desk):
    desk = open_desk(timezone="America/Los_Angeles")
    assert free(desk, "Thursday", end="Friday", timezones=["Sydney"])[1:3] == [
        "- Thursday 7 January 2027: 14:00–17:00 (Friday 09:00–12:00 in Sydney)",
        "- Friday 8 January 2027: no time is left",
    ]


def test_a_time_on_a_card_for_someone_else_is_not_offered(desk, monkeypatch):
    start, end = (desk.rig.service.now().replace(day=7, hour=hour) for hour in (10, 11))
    waiting = [Reservation("off_1", "Intro", (LI,), start, end, "act_1")]
    monkeypatch.setattr(type(desk.rig.service.accounts.reservations), "every", lambda self: waiting)
    times, note = free(desk)
    assert times.endswith(": 09:00–10:00, 11:00–17:00.")
    assert note == "Times that are on offer to someone else are left out."
