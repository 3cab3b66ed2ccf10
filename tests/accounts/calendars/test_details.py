"""What an event says of its guests, call, alarms and zone, as each program writes it."""

import pytest

from assistant.accounts.calendars.folder import FolderCalendar
from tests.support.ics_samples import OWNER, START, ics, march, month

HOUR = f"{START}\nDURATION:PT1H"


@pytest.fixture
def read(tmp_path):
    def events(*entries, head=""):
        (tmp_path / "a.ics").write_bytes(ics(*entries, head=head))
        calendar = FolderCalendar(tmp_path, OWNER, tmp_path / ".index.db")
        listing = month(calendar)
        assert listing.unreadable == ()
        assert [calendar.find(each.id).event for each in listing.events] == list(listing.events)
        return listing.events

    return events


def test_each_guest_has_an_answer(read):
    statuses = ("ACCEPTED", "declined", "TENTATIVE", "NEEDS-ACTION", "DELEGATED")
    guests = [f"ATTENDEE;PARTSTAT={it}:mailto:{n}@example.com" for n, it in enumerate(statuses)]
    [event] = read("\n".join([HOUR, *guests, "ATTENDEE:mailto:5@example.com"]))
    assert list(event.answers) == list(event.attendees)
    assert list(event.answers.values()) == ["accepted", "declined", "tentative"] + ["none"] * 3


def test_the_events_that_the_owner_has_yet_to_answer(tmp_path):
    guests = {
        "open": "ATTENDEE:mailto:alias@example.org",
        "accepted": "ATTENDEE;PARTSTAT=ACCEPTED:mailto:me@example.org",
        "theirs to answer": "ATTENDEE;PARTSTAT=NEEDS-ACTION:mailto:ann@example.com",
    }
    events = (f"UID:{name}\nSUMMARY:{name}\n{HOUR}\n{guest}" for name, guest in guests.items())
    (tmp_path / "a.ics").write_bytes(ics(*events))
    calendar = FolderCalendar(tmp_path, OWNER, tmp_path / ".index.db")
    assert [event.title for event in calendar.unanswered(march(2), march(3)).events] == ["open"]
    assert calendar.unanswered(march(3), march(9)).events == ()


@pytest.mark.parametrize(
    ("lines", "link"),
    [
        (
            "CONFERENCE;VALUE=URI:tel:+1555\nCONFERENCE;VALUE=URI:https://call.example/a?b=1,2",
            "https://call.example/a?b=1,2",
        ),
        ("X-GOOGLE-CONFERENCE:https://meet.google.com/abc", "https://meet.google.com/abc"),
        ("X-MICROSOFT-SKYPETEAMSMEETINGURL:https://t.example/l/1", "https://t.example/l/1"),
        ("LOCATION:https://acme.zoom.us/j/12?pwd=x", "https://acme.zoom.us/j/12?pwd=x"),
        (
            "DESCRIPTION:See https://example.com/doc.\\nJoin <https://meet.jit.si/room>.",
            "https://meet.jit.si/room",
        ),
        ("DESCRIPTION:https://zoom.us.example.com/j/1 https://example.com/zoom.us/j/1", ""),
        ("CONFERENCE:javascript:alert(1)", ""),
    ],
)
def test_the_link_of_a_call(read, lines, link):
    assert read(f"{HOUR}\n{lines}")[0].link == link


@pytest.mark.parametrize(
    ("alarms", "minutes"),
    [
        (["TRIGGER:-PT10M", "TRIGGER;RELATED=START:-P1D", "TRIGGER:-PT10M"], (10, 1440)),
        (["TRIGGER:PT0S"], (0,)),
        (["TRIGGER;VALUE=DATE-TIME:20270302T093000Z"], (30,)),
        (["TRIGGER;RELATED=END:-PT75M"], (15,)),
        (["TRIGGER:PT5M", "TRIGGER:soon", "ACTION:DISPLAY"], ()),
        (["ACTION:NONE\nTRIGGER;VALUE=DATE-TIME:19760401T005545Z"], ()),
    ],
)
def test_reminders_are_minutes_before_the_start(read, alarms, minutes):
    lines = "".join(f"\nBEGIN:VALARM\n{alarm}\nEND:VALARM" for alarm in alarms)
    assert read(HOUR + lines)[0].reminders == minutes


@pytest.mark.parametrize(
    ("tzid", "zone"),
    [
        ("America/New_York", "America/New_York"),
        ("Tokyo Standard Time", "Asia/Tokyo"),
        ("Europe/Berlin", ""),
        ("UTC", ""),
    ],
)
def test_an_event_names_its_zone_unless_that_is_the_owners(read, tzid, zone):
    assert read(f"DTSTART;TZID={tzid}:20270302T100000")[0].zone == zone


def test_a_file_may_mean_british_time_by_gmt(read):
    def part(name, month, before, after):
        return (
            f"BEGIN:{name}\nDTSTART:16010101T020000\nTZOFFSETFROM:{before}\nTZOFFSETTO:{after}\n"
            f"RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH={month}\nEND:{name}\n"
        )

    rules = part("STANDARD", 10, "+0100", "+0000") + part("DAYLIGHT", 3, "+0000", "+0100")
    summer = "DTSTART;TZID=GMT:20270330T140000"
    [defined] = read(summer, head=f"BEGIN:VTIMEZONE\nTZID:GMT\n{rules}END:VTIMEZONE\n")
    assert (defined.start, defined.zone) == (march(30, 15), "")
    assert read(summer)[0].start == march(30, 16)


@pytest.mark.parametrize(
    "times",
    [
        "DTSTART;TZID=Tokyo Standard Time:20270302T000000\n"
        "DTEND;TZID=Tokyo Standard Time:20270303T000000",
        "DTSTART:20270302T080000Z\nDTEND:20270303T080000Z",
        "DTSTART:20270301T150000Z\nDTEND:20270302T150000Z",
    ],
)
def test_outlooks_all_day_event_is_that_day_in_any_zone(read, times):
    [event] = read(f"{times}\nX-MICROSOFT-CDO-ALLDAYEVENT:TRUE")
    assert (event.all_day, event.start, event.end) == (True, march(2), march(3))


@pytest.mark.parametrize(
    ("lines", "busy", "tentative"),
    [
        ("STATUS:TENTATIVE", True, True),
        ("X-MICROSOFT-CDO-BUSYSTATUS:FREE", False, False),
        ("X-MICROSOFT-CDO-BUSYSTATUS:FREE\nTRANSP:OPAQUE", True, False),
        ("X-MICROSOFT-CDO-BUSYSTATUS:TENTATIVE", True, True),
        (
            "X-MICROSOFT-CDO-BUSYSTATUS:TENTATIVE\nATTENDEE;PARTSTAT=ACCEPTED:mailto:me@example.org",
            True,
            False,
        ),
    ],
)
def test_how_firmly_an_event_takes_its_time(read, lines, busy, tentative):
    [event] = read(f"{HOUR}\n{lines}")
    assert (event.busy, event.tentative) == (busy, tentative)


@pytest.mark.parametrize(("sequence", "left"), [(1, []), (2, []), (3, [march(10, 15)])])
def test_a_cancelled_series_takes_its_earlier_exceptions_along(read, sequence, left):
    series = f"{HOUR}\nRRULE:FREQ=WEEKLY\nSTATUS:CANCELLED\nSEQUENCE:2"
    moved = f"RECURRENCE-ID:20270309T100000Z\nDTSTART:20270310T140000Z\nSEQUENCE:{sequence}"
    assert [event.start for event in read(series, moved)] == left
