from datetime import UTC, datetime, timedelta

import pytest

from assistant.accounts import availability
from assistant.accounts.connecting import Unreachable

THURSDAY = datetime(2027, 1, 7, tzinfo=UTC), datetime(2027, 1, 8, tzinfo=UTC)


def add(rig, hour, *lines):
    (rig.home / "calendar").mkdir(exist_ok=True)
    event = [f"UID:{hour}", f"DTSTART;TZID=Europe/Berlin:20270107T{hour:02}0000"]
    event += [] if "DTEND" in "".join(lines) else ["DURATION:PT1H"]
    whole = ["BEGIN:VCALENDAR", "BEGIN:VEVENT", *event, *lines, "END:VEVENT", "END:VCALENDAR"]
    (rig.home / f"calendar/{hour}.ics").write_text("\r\n".join(whole))


def free(rig, *people):
    accounts, length = rig.service.accounts, timedelta(minutes=30)
    found = availability.find(accounts, rig.service.now(), THURSDAY, length, people)
    return [f"{start:%H:%M}-{end:%H:%M}" for start, end in found.stretches], found


def test_transparent_declined_and_cancelled_events_take_no_time(open_rig):
    rig = open_rig(aliases="other@example.org")
    add(rig, 9, "TRANSP:TRANSPARENT")
    add(rig, 10, "STATUS:CANCELLED")
    add(rig, 11, "ATTENDEE;PARTSTAT=DECLINED:mailto:Other@example.org")
    add(rig, 12, "ATTENDEE;PARTSTAT=DECLINED:mailto:bob@example.com")
    assert free(rig)[0] == ["09:00-12:00", "13:00-17:00"]


def test_the_buffer_stays_free_around_events_even_those_outside_working_hours(open_rig):
    rig = open_rig(buffer_minutes=15)
    for hour in (8, 12, 17):
        add(rig, hour)
    assert free(rig)[0] == ["09:15-11:45", "13:15-16:45"]


@pytest.mark.parametrize(
    ("away", "stretches", "unseen"),
    [(False, ["09:00-10:00", "15:00-17:00"], ["ann@"]), (True, ["09:00-17:00"], ["bob@", "ann@"])],
)
def test_others_busy_times_count_and_the_unseen_are_named(
    rig, monkeypatch, away, stretches, unseen
):
    def busy_times(self, people, start, end):
        if away:
            raise Unreachable("Away.")
        return {people[0]: [tuple(datetime(2027, 1, 7, hour, tzinfo=UTC) for hour in (9, 14))]}

    monkeypatch.setattr(type(rig.service.accounts.calendar), "busy_times", busy_times)
    times, found = free(rig, "me@example.org", "bob@example.com", "ann@example.com")
    assert (times, [each[:4] for each in found.unseen]) == (stretches, unseen)


def test_overlapping_and_overhanging_events_leave_only_true_gaps(rig):
    add(rig, 7, "DTEND;TZID=Europe/Berlin:20270107T100000")
    add(rig, 11, "DTEND;TZID=Europe/Berlin:20270107T140000")
    add(rig, 12)
    add(rig, 16, "DTEND;TZID=Europe/Berlin:20270107T200000")
    assert free(rig)[0] == ["10:00-11:00", "14:00-16:00"]
