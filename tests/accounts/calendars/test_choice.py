"""Which calendar is the default, and which count as busy."""

import re
from dataclasses import replace

import pytest

from assistant.accounts.calendars import CalendarInfo
from assistant.accounts.calendars.caldav import CalDav
from assistant.accounts.calendars.folder import FolderCalendar
from tests.support.cyrus_server import cyrus  # noqa: F401
from tests.support.dav_front import Front
from tests.support.dav_servers import NAMESPACES, radicale  # noqa: F401
from tests.support.ics_samples import OWNER, START, ics, meeting, month


def set_on(user, url, properties):
    body = f"<propertyupdate {NAMESPACES}><set><prop>{properties}</prop></set></propertyupdate>"
    user.request("PROPPATCH", url, body, **{"Content-Type": "application/xml"})


def busy(calendar):
    return {event.title: event.busy for event in month(calendar).events}


def test_cyrus_names_its_default_its_colours_and_what_takes_no_time(cyrus, tmp_path):
    user = cyrus.new_user()
    family = user.make_calendar("Family")  # its address sorts before the default's
    user.put(f"{family}a.ics", meeting("a", "School play"))
    user.put(f"{user.calendar}b.ics", meeting("b", "Review"))
    calendar = CalDav(user.url, user.login, OWNER, tmp_path / "index.db")
    assert calendar.names() == ["Calendar", "Family"]
    assert busy(calendar) == {"School play": True, "Review": True}

    colour = '<calendar-color xmlns="http://apple.com/ns/ical/">#FF8800FF</calendar-color>'
    free = "<C:schedule-calendar-transp><C:transparent/></C:schedule-calendar-transp>"
    set_on(user, family, colour + free)
    assert calendar.calendars()[1] == CalendarInfo("Family", "#ff8800", writable=True, busy=False)
    assert busy(calendar) == {"School play": False, "Review": True}

    chosen = {"busy_calendars": frozenset({"family"}), "free_calendars": frozenset({"calendar"})}
    calendar = CalDav(
        user.url, user.login, replace(OWNER, **chosen), tmp_path / "index.db", "family"
    )
    assert calendar.names() == ["Family", "Calendar"]
    assert busy(calendar) == {"School play": True, "Review": False}


@pytest.mark.parametrize(
    ("about", "more", "first"),
    [
        ("", "", "Ann's"),
        ("Ann's", "<owner><href>/principals/ann/</href></owner>", "Home"),
        (
            "principal",
            '<schedule-default-calendar-URL xmlns="urn:ietf:params:xml:ns:caldav">'
            "<href xmlns='DAV:'>{work}</href></schedule-default-calendar-URL>",
            "Work",
        ),
    ],
    ids=["nothing is known", "one is shared", "the principal names one, as on Nextcloud"],
)
def test_the_default_is_the_servers_or_else_the_owners_own(radicale, tmp_path, about, more, first):
    user, front = radicale.new_user(), Front(radicale)
    urls = {name: user.make_calendar(name) for name in ("Ann's", "Home", "Work")}
    path = urls.get(about, user.principal).removeprefix(radicale.url[:-1])
    added = f"<propstat><prop>{more}</prop><status>HTTP/1.1 200 OK</status></propstat>"

    def answer(call):
        status, headers, body = front.forward(call)
        response = rf"(<response><href>{re.escape(path)}</href>.*?)(?=</response>)"
        text = re.sub(response, rf"\1{added.format(work=urls['Work'])}", body.decode())
        return status, headers, text.encode()

    front.answer = answer
    try:
        assert CalDav(front.url, user.login, OWNER, tmp_path / "index.db").names()[0] == first
    finally:
        front.close()


@pytest.mark.parametrize(
    ("written", "colour"), [("#00AA55\n", "#00aa55"), ("red; display: none", ""), ("", "")]
)
def test_a_folders_colour_is_only_ever_a_colour(tmp_path, written, colour):
    (tmp_path / "Work").mkdir()
    (tmp_path / "Work/color").write_text(written)
    calendars = FolderCalendar(tmp_path, OWNER, tmp_path / ".index.db").calendars()
    assert [(each.name, each.colour) for each in calendars] == [("Calendar", ""), ("Work", colour)]


def test_a_hold_takes_its_time_in_a_calendar_that_is_not_busy(tmp_path):
    (tmp_path / "a.ics").write_bytes(meeting("a", "Lunch"))
    (tmp_path / "b.ics").write_bytes(ics(f"{START}\nSUMMARY:Held\nX-COUNTERSIGN-HOLD:offer"))
    owner = replace(OWNER, free_calendars=frozenset({"calendar"}))
    calendar = FolderCalendar(tmp_path, owner, tmp_path / ".index.db")
    assert busy(calendar) == {"Lunch": False, "Held": True}
