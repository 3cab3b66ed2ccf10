"""The agenda and an event's page. The rig's day is Wednesday 6 January 2027, at 10:00."""

import re
import threading
from datetime import date, timedelta
from zoneinfo import ZoneInfo

import pytest

from approvals_ui.pages import agenda, calendars, colours, day, today, week
from assistant.accounts.calendars import CalendarInfo, Event
from assistant.actions.cards import Slot
from assistant.ledger.records import Clash
from assistant.service.reading import queries
from tests.support.calendar_mails import LATER, cancellation, reply, request
from tests.support.dav_servers import radicale  # noqa: F401
from tests.support.inbox import deliver, received
from tests.support.meetings import ALARM, ANNS, MINE, WEEKLY, any_desk, entry, open_desk  # noqa: F401
from tests.support.offers import host  # noqa: F401
from tests.support.rig import TOKEN
from tests.support.showcase import app_of
from tests.support.showcase_week import CALL, all_day, guests, store, timed
from tests.support.visitor import Visitor, parsed, words


def days(owner, query=""):
    """By the day's number, the words of each of its entries."""
    return {
        int(each.find_class("number")[0].text): [words(it) for it in each.find_class("entry")]
        for each in parsed(owner.get(f"/agenda?{query}")).find_class("weekday")
    }


def places(owner, query=""):
    """By title: the top, the bottom, the column and the number of columns."""
    return {
        it.find_class("title")[0].text: [int(n) for n in re.findall(r"-(\d+)\b", it.get("class"))][
            -4:
        ]
        for it in parsed(owner.get(f"/agenda?{query}")).xpath("//*[@class='timed']//li[a]")
    }


def opened(owner, title):
    [address] = parsed(owner.get("/agenda")).xpath("//a[bdi = $title]/@href", title=title)
    return owner.get(address)


def signed_in(rig):
    visitor = Visitor(app_of(rig))
    visitor.post("/sign-in", token=TOKEN)
    return visitor


def test_seven_days_are_shown_from_any_date_and_long_events_on_each_of_theirs(owner, rig):
    store(rig, "", all_day("Fair", 7, 9), timed("Train", "09T2130", "10T0645"))
    store(rig, "", timed("Trip", "11T1500", "13T1200"), timed("Late", "06T2300", "07T0000"))
    assert days(owner) == {
        6: ["Late 23:00–24:00"],
        7: ["Fair Day 1 of 2"],
        8: ["Fair Day 2 of 2"],
        9: ["Train From 21:30"],
        10: ["Train Until 06:45"],
        11: ["Trip From 15:00"],
        12: ["Trip Day 2 of 3"],
    }
    later = days(owner, "start=2027-01-13")
    assert (list(later), later[13]) == (list(range(13, 20)), ["Trip Until 12:00"])


def test_overlaps_stand_side_by_side_and_the_grid_reaches_every_event(owner, rig):
    store(rig, "", timed("Plan", "07T0900", "1100"), timed("Call", "07T1000", "1030"))
    store(rig, "", timed("Then", "07T1100", "1200"))
    assert places(owner) == {"Plan": [0, 24, 0, 2], "Call": [12, 18, 1, 2], "Then": [24, 36, 0, 1]}

    store(rig, "", timed("Early", "08T0600", "0700"), timed("Last", "08T2359", "2359"))
    found, sheet = places(owner), owner.get("/agenda.css").text
    # The hours from 7 to 9 and from 17 to 23 are empty, and take a quarter of the room.
    assert (found["Early"], found["Plan"][0]) == ([0, 12, 0, 1], 18)
    assert (found["Last"], ".to-144 { --to: 144; }" in sheet) == ([141, 144, 0, 1], True)


def test_today_and_now_are_marked_between_the_events(owner, rig):
    store(rig, "", timed("Before", "06T0900", "0930"), timed("After", "06T1100", "1200"))
    [today] = parsed(owner.get("/agenda")).xpath("//*[@aria-current='date']")
    assert [words(it) for it in today.xpath(".//li")] == [
        "Before 09:00–09:30",
        "Now, 10:00",
        "After 11:00–12:00",
    ]
    assert "Now," not in owner.get("/agenda?start=2027-01-07").text


@pytest.mark.parametrize(
    ("zone", "when", "change"),
    [
        ("Europe/Berlin", "2027-03-28", "Clocks go forward from 02:00 to 03:00"),
        ("Europe/Berlin", "2027-10-31", "Clocks go back from 03:00 to 02:00"),
        ("Europe/Berlin", "2027-10-30", ""),
        ("Australia/Lord_Howe", "2027-10-03", "Clocks go forward from 02:00 to 02:30"),
        ("America/Santiago", "2027-09-05", "Clocks go forward from 00:00 to 01:00"),
        ("America/Santiago", "2027-09-04", ""),
    ],
)
def test_a_day_says_how_its_clocks_change(zone, when, change):
    assert week.clock_change(date.fromisoformat(when), ZoneInfo(zone)) == change


def test_an_event_in_the_repeated_hour_names_its_zones(owner, rig):
    times = ("DTSTART:20271031T004500Z", "DTEND:20271031T011500Z")
    store(rig, "", entry(*times, title="Backup", start=None))
    assert days(owner, "start=2027-10-31")[31] == ["Backup 02:45 CEST–02:15 CET"]
    top, bottom, *_ = places(owner, "start=2027-10-31")["Backup"]
    assert bottom - top == week.LEAST
    assert "Clocks go back" in owner.get("/agenda?start=2027-10-31").text


@pytest.mark.parametrize(
    ("lines", "mark"),
    [
        (guests("ann@example.com", "DECLINED"), "Declined "),
        (guests("ann@example.com", "TENTATIVE"), "Tentative "),
        (guests("ann@example.com", "NEEDS-ACTION"), "Not answered "),
        (guests("ann@example.com", "ACCEPTED"), ""),
        (guests(mine="NEEDS-ACTION"), ""),
        (["STATUS:TENTATIVE"], "Tentative "),
    ],
)
def test_an_event_that_is_not_firm_says_so(owner, rig, lines, mark):
    store(rig, "", timed("Talk", "07T0900", "1000", *lines))
    assert days(owner)[7] == [f"Talk {mark}09:00–10:00"]


def test_each_event_names_its_calendar_and_the_legend_filters(owner, rig):
    store(rig, "", timed("Work", "07T0900", "1000"))
    store(rig, "Family", timed("Dentist", "07T1100", "1200"))
    (rig.home / "calendar/Family/color").write_text("#FF2968")
    assert days(owner)[7] == ["Work 09:00–10:00 Calendar", "Dentist 11:00–12:00 Family"]
    page = parsed(owner.get("/agenda"))
    assert "colour-ff2968" in page.find_class("entry")[1].classes
    [sheet] = page.xpath("//link/@href[starts-with(., '/agenda.css')]")
    assert ".colour-ff2968 { --calendar: #ff2968; }" in owner.get(sheet).text

    [only] = page.xpath("//*[@aria-label='Calendars']/a[bdi = 'Family']/@href")
    assert days(owner, only.partition("?")[2])[7] == ["Dentist 11:00–12:00 Family"]
    assert "calendar=Family" in parsed(owner.get(only)).xpath("//*[@rel='next']/@href")[0]
    assert len(days(owner, "calendar=Gone")[7]) == 2
    assert "so all are shown" in owner.get("/agenda?calendar=Gone").text


def test_a_calendar_without_a_usable_colour_gets_one_of_its_own(owner):
    given = {"Work": "", "Home": "red;}", "Club": "", "Trips": "#12345", "Kids": "#2F8F74"}
    calendars = [CalendarInfo(name, colour, True, True) for name, colour in given.items()]
    found = colours.of_calendars(calendars)
    assert found == colours.of_calendars(reversed(calendars))
    assert (found["Kids"], len(set(filter(colours.is_colour, found.values())))) == ("2f8f74", 5)
    assert "red" not in owner.get("/agenda.css?colour=red;}").text


def test_cards_are_drawn_in_and_lead_to_their_card_until_they_are_decided(any_desk):
    desk = any_desk
    owner, review = signed_in(desk.rig), desk.add(entry())
    new = desk.propose("create_calendar_event", title="Kick-off", start_time="2027-01-07 09:00")
    move = desk.propose("update_calendar_event", event_id=review, start_time="2027-01-11 15:00")
    shown = days(owner)
    assert (shown[7], shown[11], shown[12]) == (
        ["Kick-off Proposed 09:00–10:00"],
        ["Review Proposed 15:00–16:00"],
        ["Review Event change waits 10:00–11:00"],
    )
    assert parsed(opened(owner, "Kick-off")).get_element_by_id(new.id) is not None
    assert f"/actions/{move.id}" in owner.get(f"/agenda/{review}").text

    desk.rig.record(new, "approve")
    desk.rig.record(move, "reject")
    shown = days(owner)
    assert (shown[7], shown[11]) == (["Kick-off Approved 09:00–10:00"], [])
    desk.rig.carry_out()
    assert days(owner)[7] == ["Kick-off 09:00–10:00"]


DAILY = "FREQ=DAILY;COUNT=3"
NOON = {"start_time": "2027-01-08 12:00"}
STAYS, WAITS = "Review 10:00–11:00", "Review Event change waits 10:00–11:00"
GOES, MOVED = "Review Cancellation waits 10:00–11:00", "Review Proposed 12:00–13:00"


@pytest.mark.parametrize(
    ("tool", "args", "expected"),
    [
        ("cancel", {}, [[STAYS], [GOES], [STAYS], []]),
        ("cancel", {"and_following": True}, [[STAYS], [GOES], [GOES], []]),
        ("cancel", {"whole_series": True}, [[GOES], [GOES], [GOES], []]),
        ("update", NOON, [[STAYS], [WAITS, MOVED], [STAYS], []]),
        ("update", NOON | {"and_following": True}, [[STAYS], *[[WAITS, MOVED]] * 2, []]),
        ("update", NOON | {"whole_series": True}, [*[[WAITS, MOVED]] * 3, []]),
        (
            "update",
            {"repeat": "FREQ=DAILY;COUNT=4", "whole_series": True},
            [*[[WAITS]] * 3, ["Review Proposed 10:00–11:00"]],
        ),
    ],
)
def test_a_card_shows_at_each_occurrence_that_it_changes(open_desk, tool, args, expected):
    desk = open_desk()
    desk.add(entry(f"RRULE:{DAILY}", start="20270107T1000", end="20270107T1100"))
    desk.propose(f"{tool}_calendar_event", event_id=desk.events()[1].id, **args)
    shown = days(signed_in(desk.rig))
    assert [shown[it] for it in (7, 8, 9, 10)] == expected


def test_a_proposed_series_is_drawn_at_its_own_hour_after_the_clocks_change(open_desk):
    desk = open_desk()
    desk.propose("create_calendar_event", title="Run", repeat="FREQ=WEEKLY", **NOON)
    shown = days(signed_in(desk.rig), "start=2027-03-29")
    assert {day: it for day, it in shown.items() if it} == {2: ["Run Proposed 12:00–13:00"]}


def test_a_day_too_crowded_to_read_leads_to_the_list(owner, rig):
    store(rig, "", *(timed(f"Talk {it}", "07T1000", "1100") for it in range(week.MOST_ABREAST + 1)))
    store(rig, "", *(timed(f"Talk {it}", "08T1000", "1100") for it in range(week.MOST_ABREAST)))
    [address] = parsed(owner.get("/agenda")).xpath("//*[@class='crowded']/@href")
    assert address == "/agenda?start=2027-01-06&view=list#day-2027-01-07"
    assert parsed(owner.get(address)).get_element_by_id("day-2027-01-07") is not None


def test_a_calendar_that_hangs_holds_up_no_page_and_few_threads(owner, rig, monkeypatch):
    store(rig, "", timed("Plan", "06T1100", "1300"))
    paths = ["/agenda", f"/agenda/{rig.events()[0].id}", "/settings/calendars", "/today"]
    over, stuck, calendar = threading.Event(), [], rig.service.accounts.calendar
    monkeypatch.setattr(calendar, "calendars", lambda: stuck.append(1) or over.wait(60))
    for page in (agenda, calendars, today):
        monkeypatch.setattr(page, "PATIENCE_SECONDS", 0.05)
    try:
        for path in paths * 3:
            assert "The calendar is slow to answer" in owner.get(path).text, path
        assert len(stuck) <= 6
    finally:
        over.set()


def test_an_event_opens_to_its_details_and_the_latest_mail_with_its_guests(owner, rig):
    start = ("DTSTART;TZID=America/New_York:20270107T090000", "DURATION:PT30M", WEEKLY)
    people = guests(bob="ACCEPTED", raj="DECLINED")
    more = ("LOCATION:Room 4", r"DESCRIPTION:One\n<b>Two</b>", CALL, *ALARM)
    store(rig, "", entry(*start, *people, *more, title="Sales", start=None))
    old = deliver(rig, received(Date="5 Jan 2025 09:00 +0100"))
    deliver(rig, received(From="notbob@example.com", Subject="Another Bob's"))
    deliver(rig, received(From="raj@example.com", Subject="News", Precedence="bulk"))

    page = parsed(opened(owner, "Sales"))
    assert {it.text: words(it.getnext()) for it in page.xpath("//main//dt")} == {
        "When": "Thursday 7 January 2027, 15:00–15:30 "
        "Thursday 7 January 2027, 09:00–09:30 in America/New_York",
        "Repeats": "Every week, 4 times",
        "Where": "Room 4",
        "Link": "https://meet.example.com/launch",
        "Calendar": "Calendar",
        "Reminders": "5 minutes before",
        "Organizer": "You",
        "Guests": "raj@example.com Declined bob@example.com Accepted",
    }
    assert page.find_class("notes")[0].text == "One\n<b>Two</b>"
    assert page.xpath("//*[@class='latest']//@href") == [f"/mail/{old}"]


@pytest.mark.parametrize("event_id", ["evt_0123456789abcdef", "nonsense"])
def test_a_missing_event_gets_the_way_back_to_the_agenda(owner, event_id):
    page = owner.get(f"/agenda/{event_id}")
    assert (page.status_code, "not in the calendar any more" in page.text) == (404, True)
    assert parsed(page).xpath("//main//a[. = 'Go to the agenda']/@href") == ["/agenda"]


def test_mail_about_events_shows_in_the_grid_below_it_and_beside_its_event(owner, rig):
    store(rig, "", entry(*ANNS), entry(*MINE, uid="mine", title="Plan", **LATER))
    invitation = deliver(
        rig, request(uid="new", title="Lunch", start="20270107T1200", end="20270107T1300")
    )
    deliver(rig, cancellation())
    deliver(rig, reply("DECLINED", uid="mine", **LATER))
    shown = days(owner)
    assert shown[7] == ["Lunch Invitation 12:00–13:00"]
    assert shown[12] == [
        "Review Cancelled by mail Not answered 10:00–11:00",
        "Plan A guest declines 14:00–15:00",
    ]
    assert len(parsed(owner.get("/agenda")).find_class("calendar-mail")) == 3
    assert opened(owner, "Lunch").request.path == f"/mail/{invitation}"
    assert "bob@example.com Accepted Declined by mail" in words(parsed(opened(owner, "Plan")))

    owner.form(opened(owner, "Review"), "Remove from my calendar: Review").send()
    owner.form("/agenda", "Accept Lunch").send()
    assert len(days(owner)[7]) == 1
    for card in queries.waiting(rig.service).items:
        rig.decide(card, "approve")
    shown = days(owner)
    assert (shown[7], len(shown[12])) == (["Lunch 12:00–13:00"], 1)


def test_the_times_of_an_offer_lead_to_its_card_and_then_its_holds_to_the_offer(host):
    owner, card = signed_in(host.rig), host.card()

    def drawn():
        found = parsed(owner.get("/agenda?start=2027-01-11")).find_class("entry")
        return [(it.find_class("mark")[0].text, it.find("a").get("href")) for it in found]

    assert drawn() == [("To offer", f"/actions/{card.id}")] * 3
    host.approve(card)
    assert drawn() == [("Held", host.offer.path)] * 3
    assert parsed(owner.get(host.offer.path)).xpath("//*[@id = $id]", id=host.offer.id)
    [row] = parsed(owner.get("/today")).xpath("//*[@id='awaited']//li")
    assert words(row).startswith("Kick-off ann@example.com · 3 times on offer until")


def test_the_picture_of_a_day_paints_as_clashes_only_what_the_card_warns_of(clock):
    def event(name, hold=""):
        return Event(name, name, clock(), clock() + timedelta(hours=1), hold=hold)

    events = [event("Stays"), event("Freed"), event("Own hold", "a"), event("Other hold", "b")]
    clashes = [Clash("Stays", "", ""), Clash("Freed", "", "", "act"), Clash("Other hold", "", "")]
    drawn = day.lay_out(Slot(clock().date(), event("New"), None), events, clashes).blocks
    assert [title for title, role in (it.shows for it in drawn) if role == "clash"] == [
        "Stays",
        "Other hold",
    ]
