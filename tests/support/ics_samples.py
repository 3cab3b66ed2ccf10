"""Small calendars for the tests of calendar accounts. All are in March 2027."""

from datetime import datetime, time
from zoneinfo import ZoneInfo

from assistant.owner import Owner, WorkingHours

BERLIN = ZoneInfo("Europe/Berlin")
HOURS = WorkingHours(time(9), time(17), frozenset(range(5)))
OWNER = Owner("me@example.org", BERLIN, ("alias@example.org",), HOURS)
START = "DTSTART:20270302T100000Z"


def march(day, hour=0):
    return datetime(2027, 3, day, hour, tzinfo=BERLIN)


def ics(*events, head=""):
    """Events share one UID, unless they begin with their own."""
    events = [lines if lines.startswith("UID:") else f"UID:u\n{lines}" for lines in events]
    body = "".join(
        f"BEGIN:VEVENT\n{lines}\nDTSTAMP:20270101T000000Z\nEND:VEVENT\n" for lines in events
    )
    text = f"BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:test\n{head}{body}END:VCALENDAR\n"
    return text.replace("\n", "\r\n").encode()


def meeting(uid, title=None, day=2):
    return ics(f"UID:{uid}\nSUMMARY:{title or uid}\nDTSTART:202703{day:02}T100000Z\nDURATION:PT1H")


def zone(name, rule="FREQ=YEARLY", offset="+0300"):
    return (
        f"BEGIN:VTIMEZONE\nTZID:{name}\nBEGIN:STANDARD\nDTSTART:19700101T000000\nRRULE:{rule}\n"
        f"TZOFFSETFROM:{offset}\nTZOFFSETTO:{offset}\nEND:STANDARD\nEND:VTIMEZONE\n"
    )


def month(calendar, **options):
    return calendar.between(march(1), march(31), **options)


def titles(calendar, **options):
    return [event.title for event in month(calendar, **options).events]
