"""The part of the showcase that is a full week: three calendars, and the mail with its people."""

from tests.support import calendar_mails, offers
from tests.support.inbox import deliver, received
from tests.support.meetings import ALARM, entry, ics
from tests.support.scripts import TO_CALENDAR

CALL = "CONFERENCE;VALUE=URI;FEATURE=VIDEO:https://meet.example.com/launch"
NOTES = r"DESCRIPTION:1. Dates for the beta\n2. Who writes the announcement\n3. Open risks"


def guests(organizer="me@example.org", mine=None, **answers):
    return (
        f"ORGANIZER:mailto:{organizer}",
        *[f"ATTENDEE;PARTSTAT={mine}:mailto:me@example.org"] * bool(mine),
        *(f"ATTENDEE;PARTSTAT={it}:mailto:{name}@example.com" for name, it in answers.items()),
    )


def store(rig, calendar, *parts):
    """Each part is an event of its own. The calendar "" is the folder's main one."""
    folder = rig.home / "calendar" / calendar
    folder.mkdir(parents=True, exist_ok=True)
    for part in parts:
        uid = part.partition("UID:")[2].partition("\r\n")[0]
        (folder / f"{uid}.ics").write_bytes(ics(part))


def timed(title, start, end, *lines):
    """In January 2027 in Berlin, from a day and time such as "06T0900"."""
    end = end if "T" in end else f"{start[:3]}{end}"
    uid = "".join(filter(str.isalnum, title)) + start
    return entry(*lines, uid=uid, title=title, start=f"202701{start}", end=f"202701{end}")


def all_day(title, first, after, *lines):
    days = (f"DTSTART;VALUE=DATE:202701{first:02}", f"DTEND;VALUE=DATE:202701{after:02}")
    return entry(*days, "TRANSP:TRANSPARENT", *lines, uid=f"day{first}", title=title, start=None)


def fill(rig, model):
    """The week begins on the rig's Wednesday. Returns the path of each page, by name."""
    team = guests(bob="ACCEPTED", mei="ACCEPTED")
    launch = guests(raj="DECLINED", mei="ACCEPTED", bob="TENTATIVE", lena="NEEDS-ACTION")
    new_york = ("DTSTART;TZID=America/New_York:20270106T090000", "DURATION:PT1H")
    store(
        rig,
        "",
        timed("Stand-up", "04T0900", "0915", "RRULE:FREQ=WEEKLY;BYDAY=MO,TU,WE,TH", *team),
        timed(
            "Launch planning", "06T1030", "1200", CALL, NOTES, "LOCATION:Room 4", *launch, *ALARM
        ),
        timed("Lunch with Mei", "06T1230", "1330", "LOCATION:Café Luise", *guests(mei="ACCEPTED")),
        entry(*new_york, "RRULE:FREQ=WEEKLY", CALL, *team, uid="ny", title="US sales", start=None),
        timed("All hands", "06T1530", "1630", *guests("ida@example.org", "DECLINED")),
        timed("Interview: designer", "07T1000", "1100", *guests("ida@example.org", "TENTATIVE")),
        timed("Write the Q1 plan", "07T1330", "1600"),
        timed("Vendor demo", "08T1400", "1500", *guests("lena@example.com", "NEEDS-ACTION")),
        timed("Board prep", "11T1530", "1630", *guests("ida@example.org", "NEEDS-ACTION")),
        timed("One to one with Raj", "11T1400", "1430", *guests(raj="ACCEPTED")),
    )
    store(
        rig,
        "Family",
        all_day("Mum's birthday", 6, 7),
        timed("Pick up Noa", "06T1700", "1730"),
        timed("Dentist", "07T1500", "1545", "LOCATION:Dr. Weiss"),
        timed("Dinner at Sam's", "08T1900", "2100"),
        timed("Football", "09T1000", "1130"),
    )
    store(
        rig,
        "Travel",
        all_day("Munich fair", 11, 13),
        timed("Night train to Munich", "10T2130", "11T0645"),
    )
    (rig.home / "calendar/Family/color").write_text("#ff2968")
    for sender, subject, day in [
        ("Raj Patel <raj@example.com>", "My notes for the launch", "05 Jan 2027 17:40"),
        ("Mei Chen <mei@example.com>", "Beta dates: 1 or 8 March?", "04 Jan 2027 11:05"),
        ("Lena Vogt <lena@example.com>", "Contract for signature", "28 Dec 2026 09:12"),
    ]:
        deliver(rig, received(From=sender, Subject=subject, Date=f"{day} +0100"))
    _mail_about_events(rig)
    _offer(rig, model)
    [planning] = [each for each in rig.events() if each.title == "Launch planning"]
    return {"today": "/today", "agenda": "/agenda", "event": f"/agenda/{planning.id}"}


def _mail_about_events(rig):
    lenas = guests("lena@example.com", "NEEDS-ACTION")
    for method, sender, part in [
        ("REQUEST", "lena", timed("Contract call", "07T1130", "1230", *lenas)),
        ("CANCEL", "lena", timed("Vendor demo", "08T1400", "1500", *lenas, "SEQUENCE:1")),
        ("REPLY", "bob", timed("Launch planning", "06T1030", "1200", *guests(bob="DECLINED"))),
    ]:
        subject = part.partition("SUMMARY:")[2].partition("\r\n")[0]
        deliver(
            rig, calendar_mails.mail(method, part, sender=f"{sender}@example.com", Subject=subject)
        )


def _offer(rig, model):
    model.script(
        supervisor=[TO_CALENDAR, "I have offered Ann three times."],
        calendar=[offers.arrange(final=True, start="Friday", end="next Monday")],
    )
    rig.decide(rig.proposal("Find a time with ann@example.com by Monday"), "approve")
