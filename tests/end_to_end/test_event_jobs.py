"""Two jobs of an owner in Los Angeles, checked at Radicale and an SMTP server.

The model is scripted, and takes every id from what it was last sent. It is Wednesday 6 January.
"""

import re
from zoneinfo import ZoneInfo

import icalendar
import pytest
import recurring_ical_events

from tests.support.dav_servers import radicale  # noqa: F401
from tests.support.meetings import MINE, berlin, delivered, entry, ics, itip
from tests.support.model_server import call
from tests.support.scripts import TO_CALENDAR

pytestmark = pytest.mark.slow

BERLIN, HOME = ZoneInfo("Europe/Berlin"), ZoneInfo("America/Los_Angeles")
LINK = "https://video.example.org/sam"


class Jobs:
    def __init__(self, rig, model, dav, calendar):
        self.rig, self.model, self.dav, self.calendar = rig, model, dav, calendar

    def stored(self):
        return icalendar.Calendar.from_ical(self.dav.request("GET", self.calendar).text)

    def do(self, text, *steps):
        """Ask, see that nothing has changed before the decision, and approve."""
        before = self.stored().events
        self.model.script(supervisor=[TO_CALENDAR, "Done."], calendar=[*steps, "Done."])
        action = self.rig.proposal(text)
        assert self.stored().events == before
        assert self.rig.decide(action, "approve").status == "done"


@pytest.fixture
def jobs(open_rig, smtp, model, radicale):
    dav = radicale.new_user()
    calendar = dav.make_calendar()
    accounts = {"caldav_url": dav.url_with_login, "smtp_url": smtp.url}
    owner = {"timezone": HOME.key, "video_link": LINK}
    rig = open_rig(**accounts, **owner, model="scripted", openai_base_url=model.url)
    return Jobs(rig, model, dav, calendar)


def starts(calendar, zone, year=2027):
    found = recurring_ical_events.of(calendar).at(year)
    return sorted(f"{each.start.astimezone(zone):%m-%d %H:%M}" for each in found)


def test_a_weekly_call_at_six_in_berlin_with_a_link_and_a_reminder(jobs, smtp):
    weekly = {"start_time": "Tuesdays 6pm Berlin time", "repeat": "FREQ=WEEKLY"}
    extras = {"attendees": ["bob@example.com"], "video_link": "usual", "reminders": [15]}
    jobs.do(
        "Set up a call with bob@example.com, Tuesdays 6pm Berlin time, on my usual link, "
        "and remind me 15 minutes before",
        call("create_calendar_event", title="Call", **weekly, **extras),
    )
    [mail], stored = smtp.mails, jobs.stored()
    for calendar in (stored, itip(mail)):
        assert {start[6:] for start in starts(calendar, BERLIN)} == {"18:00"}
        assert {"01-12 09:00", "03-16 10:00", "03-30 09:00"} <= set(starts(calendar, HOME))
        assert (calendar.events[0]["CONFERENCE"], calendar.timezones[0].tz_name) == (
            LINK,
            BERLIN.key,
        )
    [alarm] = stored.walk("VALARM")
    assert (alarm["TRIGGER"].to_ical(), itip(mail).walk("VALARM")) == (b"-PT15M", [])
    letter = mail.get_body(("plain",)).get_content()
    for words in ("18:00–19:00 (Europe/Berlin)", "09:00–10:00 (America/Los_Angeles)", LINK):
        assert words in letter
    assert delivered(smtp) == [("REQUEST", "bob@example.com")]


def test_the_stand_up_ends_from_february(jobs, smtp, model):
    def moved(day):
        times = {"start": f"2027{day}T1900", "end": f"2027{day}T1915"}
        return entry(berlin("RECURRENCE-ID", f"2027{day}T1800"), *MINE, title="Stand-up", **times)

    def cancel_from_the_first_one_listed():
        event_id = re.search(r"evt_\w+", model.last("calendar"))[0]
        return call("cancel_calendar_event", event_id=event_id, and_following=True, note="Thanks!")

    times = {"start": "20270112T1800", "end": "20270112T1815"}
    series = entry("RRULE:FREQ=WEEKLY", *MINE, title="Stand-up", **times)
    jobs.dav.put(f"{jobs.calendar}stand-up.ics", ics(series, moved("0119"), moved("0209")))
    jobs.do(
        "End the stand-up from February, and say thanks",
        call("list_events", start="February", query="stand-up"),
        cancel_from_the_first_one_listed,
    )
    [mail] = smtp.mails
    for calendar in (jobs.stored(), itip(mail)):
        assert starts(calendar, BERLIN) == ["01-12 18:00", "01-19 19:00", "01-26 18:00"]
    assert delivered(smtp) == [("REQUEST", "bob@example.com", "cy@example.com")]
    assert mail["Subject"] == "Cancelled from Tuesday 2 February 2027: Stand-up"
    assert (itip(mail).events[0].sequence, itip(mail).events[0]["COMMENT"]) == (1, "Thanks!")
