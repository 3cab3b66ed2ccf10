"""Ill, and moving an afternoon: one plan and one approval, checked at Radicale and over SMTP.

The model is scripted, and takes every id from what it was last sent. It is Wednesday 6 January.
"""

import re

import icalendar
import pytest

from assistant.service.decisions import plans
from tests.support import vcards
from tests.support.dav_servers import radicale  # noqa: F401
from tests.support.meetings import ANNS, WEEKLY, delivered, entry, ics, itip
from tests.support.model_server import call
from tests.support.rig import OWNER, codes
from tests.support.scripts import TO_CALENDAR

pytestmark = pytest.mark.slow

NOTE = "I am ill today, sorry."
LI, RAJ = "li@far.example", "raj@far.example"


def mine(guest):
    return "ORGANIZER:mailto:me@example.org", f"ATTENDEE;PARTSTAT=ACCEPTED:mailto:{guest}"


DAYS = {
    "Stand-up": ("06T0900", "06T0930"),
    "Budget": ("06T1300", "06T1400", *mine(LI)),
    "One-to-one": ("06T1400", "06T1500", WEEKLY, *mine(RAJ)),
    "Writing": ("06T1500", "06T1600"),
    "Board": ("06T1600", "06T1700", *ANNS),
    "Gym": ("07T1400", "07T1500"),
}


def starts(dav, calendar):
    """By title. A series has that of each exception too."""
    found = {}
    for event in icalendar.Calendar.from_ical(dav.request("GET", calendar).text).events:
        found.setdefault(str(event["SUMMARY"]), []).append(f"{event.start:%d %H:%M}")
    return {title: sorted(times) for title, times in found.items()}


def test_an_afternoon_is_moved_by_one_approval(open_rig, smtp, model, radicale):
    dav = radicale.new_user()
    calendar, book = dav.make_calendar(), dav.make_address_book()
    dav.put(f"{book}li.vcf", vcards.card("Li Wei", LI, "TZ:Asia/Shanghai"))
    for title, (start, end, *lines) in DAYS.items():
        event = entry(*lines, uid=title, title=title, start=f"202701{start}", end=f"202701{end}")
        dav.put(f"{calendar}{title}.ics", ics(event))
    urls = {"caldav_url": dav.url_with_login, "carddav_url": dav.url_with_login}
    rig = open_rig(**urls, smtp_url=smtp.url, model="scripted", openai_base_url=model.url)

    def changes():
        ids = dict(re.findall(r"\d: ([\w-]+).*\[(evt_\w+)\]", model.last("calendar")))
        moves = {"Budget": "tomorrow 9am", "One-to-one": "tomorrow", "Writing": "Friday"}
        return [
            *(
                call("update_calendar_event", event_id=ids[title], start_time=start, note=NOTE)
                for title, start in moves.items()
            ),
            call("answer_invitation", event_id=ids["Board"], answer="decline"),
            call("cancel_calendar_event", event_id=ids["Gym"]),
        ]

    listing = call("list_events", start="today at noon", end="tomorrow")
    model.script(supervisor=[TO_CALENDAR, "Get well."], calendar=[listing, changes, "Moved."])
    before = starts(dav, calendar)
    request = rig.ask("I am ill. Move my afternoon, and drop the gym tomorrow.")
    # The one-to-one takes the gym's hour, and no guest is in the address book but Li.
    assert [codes(action) for action in request.actions] == [[]] * 5
    assert (starts(dav, calendar), smtp.mails) == (before, [])

    plans.approve_all(rig.service, {each.id: each.revision for each in request.actions}, OWNER)
    rig.work()
    request = rig.request(request)
    assert (request.status, {action.status for action in request.actions}) == ("done", {"done"})
    assert starts(dav, calendar) == {
        "Stand-up": ["06 09:00"],
        "Budget": ["07 09:00"],
        "One-to-one": ["06 14:00", "07 14:00"],
        "Writing": ["08 15:00"],
        "Board": ["06 16:00"],
    }
    assert sorted(delivered(smtp)) == [
        ("REPLY", "ann@example.com"),
        ("REQUEST", LI),
        ("REQUEST", RAJ),
    ]
    mails = {to: mail for (_, to), mail in zip(delivered(smtp), smtp.mails, strict=True)}
    texts = {to: mail.get_body(["plain"]).get_content() for to, mail in mails.items()}
    assert [NOTE in texts[guest] for guest in (LI, RAJ)] == [True, True]
    assert "Thursday 7 January 2027, 16:00–17:00 (Shanghai)" in texts[LI]
    assert itip(mails["ann@example.com"]).events[0]["ATTENDEE"].params["PARTSTAT"] == "DECLINED"
