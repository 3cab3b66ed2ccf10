import re
import socket
import time
from datetime import timedelta
from urllib.parse import urlsplit

import pytest

from assistant.accounts.calendars import Changed
from assistant.accounts.calendars.caldav import CalDav
from assistant.accounts.connecting import AccountError, Declined, Unreachable
from assistant.accounts.dav import discovery
from assistant.errors import NotFound
from tests.support.calendar_objects import create, delete, overwrite, stored_of
from tests.support.dav_front import DROP, Front
from tests.support.dav_servers import NAMESPACES, Radicale, radicale, xandikos  # noqa: F401
from tests.support.ics_samples import OWNER, march, meeting, month, titles
from tests.support.rig import codes, refused
from tests.support.waiting import wait_for


@pytest.fixture
def user(radicale):
    return radicale.new_user()


@pytest.fixture
def front(radicale):
    yield (front := Front(radicale))
    front.close()


@pytest.fixture
def home(user):
    url = user.make_calendar("Home")
    for uid in "ab":
        user.put(f"{url}{uid}.ics", meeting(uid))
    return url


@pytest.fixture
def calendar(user, home, front, tmp_path):
    return CalDav(front.url, user.login, OWNER, tmp_path / "index.db")


def rewriting(front, when, pattern, replacement):
    def answer(call):
        status, headers, body = front.forward(call)
        return status, headers, re.sub(pattern, replacement, body) if when(call) else body

    front.answer = answer


def fetched(front):
    bodies = [call.body for call in front.calls if b"multiget" in call.body]
    return re.findall(rb"(\w+)\.ics", b"".join(bodies))


@pytest.mark.parametrize(
    ("refused", "status"),
    [
        (b"nothing", 403),
        (b"radicale.org/ns/sync", 403),
        (b"radicale.org/ns/sync", 500),
        (b"sync-collection", 501),
    ],
    ids=["by token", "token refused", "token breaks the server", "no sync at all"],
)
def test_only_what_changed_is_fetched_again(user, home, front, calendar, refused, status):
    front.answer = lambda call: refused in call.body and (status, {}, b"")
    assert titles(calendar) == ["a", "b"]
    user.put(f"{home}c.ics", meeting("c"))
    user.request("DELETE", f"{home}a.ics")
    front.calls.clear()
    assert (titles(calendar), fetched(front)) == (["b", "c"], [b"c"])
    assert any(b"radicale.org/ns/sync" in call.body for call in front.calls) == (status != 501)


def test_an_answer_that_comes_in_parts_is_read_to_its_end(front, calendar):
    first = (
        '<multistatus xmlns="DAV:"><response><href>{0}a.ics</href></response>'
        "<response><href>{0}</href><status>HTTP/1.1 507 More</status></response>"
        "<sync-token>part</sync-token></multistatus>"
    )

    def answer(call):
        if b">part<" in call.body:
            call.body = call.body.replace(b">part<", b"><")
        elif b"sync-collection" in call.body:
            return 207, {}, first.format(call.path).encode()
        return None

    front.answer = answer
    assert titles(calendar) == ["a", "b"]


def test_an_event_that_spoils_the_answer_or_is_withheld_hides_no_other(front, calendar):
    def answer(call):
        if b"multiget" in call.body:
            return 207, {}, b"<multistatus>\x0b</multistatus>"
        return call.path.endswith("a.ics") and (403, {}, b"")

    front.answer = answer
    assert titles(calendar) == ["b"]
    assert month(calendar).unreadable == ("Home/a.ics (the server withholds it: HTTP 403)",)
    front.answer = lambda call: None
    assert (titles(calendar), month(calendar).unreadable) == (["a", "b"], ())


def test_a_failing_calendar_is_named_and_hides_no_other_but_fails_a_fresh_read(
    user, front, calendar
):
    work = user.make_calendar("Work").removeprefix(user.url)
    front.answer = lambda call: work in call.path and (503, {}, b"")
    assert titles(calendar) == ["a", "b"]
    assert "the calendar “Work” (127.0.0.1 is busy" in month(calendar).caveat
    with pytest.raises(Unreachable):
        month(calendar, fresh=True)


def test_task_lists_are_left_out_and_a_read_only_calendar_is_only_read(user, front, calendar):
    user.make_calendar("Tasks", "VTODO")
    assert calendar.names() == ["Home"]
    rewriting(front, lambda call: True, rb"<(all|write[\w-]*) ?/>", b"<read/>")
    assert (calendar.names(), titles(calendar)) == ([], ["a", "b"])


def test_calendars_with_one_name_are_told_apart(user, front, calendar):
    user.make_calendar("Work")
    rewriting(front, lambda call: True, b">Work<", b">Home<")
    assert calendar.names() == ["Home", "Home (2)"]


def test_another_account_does_not_get_this_ones_events(
    radicale, front, calendar, tmp_path, monkeypatch
):
    monkeypatch.setattr("assistant.accounts.calendars.index.LARGE", 1)
    month(calendar)
    assert titles(CalDav(front.url, radicale.new_user().login, OWNER, tmp_path / "index.db")) == []


def test_content_that_the_server_rejects_is_neither_there_already_nor_a_conflict(
    xandikos, tmp_path
):
    user = xandikos.new_user()
    user.put(f"{user.make_calendar()}other-name.ics", meeting("a"))
    calendar = CalDav(user.url, user.login, OWNER, tmp_path / "index.db")
    assert not create(calendar, "", "a", meeting("a"))
    with pytest.raises(Declined):
        create(calendar, "", "b", b"not a calendar")
    with pytest.raises(Declined):
        overwrite(calendar, stored_of(calendar, month(calendar).events[0].id), b"not a calendar")


def test_without_an_etag_nothing_is_overwritten(front, calendar):
    front.answer = lambda call: call.method == "GET" and (200, {}, meeting("a"))
    with pytest.raises(Declined) as caught:
        delete(calendar, stored_of(calendar, month(calendar).events[0].id))
    assert caught.value.code == "unsupported"


def test_a_server_is_trusted_only_by_its_certificate_and_is_missed_until_it_is_back(
    tmp_path, monkeypatch
):
    server = Radicale(tmp_path / "server", tls=True)
    try:
        user = server.new_user()
        user.put(f"{user.make_calendar()}a.ics", meeting("a"))
        calendar = CalDav(user.url, user.login, OWNER, tmp_path / "index.db")
        with refused("untrusted_certificate") as caught:
            month(calendar)
        caught.match("trust your authority")
        monkeypatch.setenv("SSL_CERT_FILE", str(server.authority))
        assert titles(calendar) == ["a"]
        server.stop()
        with refused("account_unreachable"):
            month(calendar)
        server.start()
        assert titles(calendar) == ["a"]
    finally:
        server.stop()


def test_a_server_that_hangs_is_given_up_on(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        with refused("account_unreachable"):
            month(CalDav(url, None, OWNER, tmp_path / "index.db", timeout=0.2))


def test_a_server_that_schedules_says_so_and_tells_when_its_users_are_busy(
    xandikos, calendar, tmp_path
):
    assert not calendar.schedules()
    user = xandikos.new_user()
    user.put(f"{user.make_calendar()}a.ics", meeting("a"))
    user.join_scheduling("me@example.org")
    calendar = CalDav(user.url, user.login, OWNER, tmp_path / "other.db")
    assert calendar.schedules()
    assert calendar.busy_times(["me@example.org", "bob@example.com"], march(2), march(3)) == {
        "me@example.org": [(march(2, 11), march(2, 12))]
    }


def test_free_periods_are_not_busy_and_a_garbled_answer_is_none(front, calendar):
    outbox = "<C:schedule-outbox-URL><href>/outbox/</href></C:schedule-outbox-URL>"
    found = f"<response><href>/</href><propstat><prop>{outbox}</prop></propstat></response>"
    periods = {
        "ann": "FREEBUSY;FBTYPE=BUSY-TENTATIVE:20270302T090000Z/PT1H,20270302T130000Z/PT1H",
        "bob": "FREEBUSY;FBTYPE=FREE:20270302T090000Z/PT1H",
        "cy": "FREEBUSY:soon",
    }
    answers = "".join(
        f"<C:response><C:recipient><href>MAILTO:{name}@example.com</href></C:recipient>"
        "<C:request-status>2.0;Success</C:request-status><C:calendar-data>BEGIN:VCALENDAR\n"
        f"BEGIN:VFREEBUSY\n{lines}\nEND:VFREEBUSY\nEND:VCALENDAR</C:calendar-data></C:response>"
        for name, lines in periods.items()
    )

    def answer(call):
        if b"schedule-outbox-URL" in call.body:
            return 207, {}, f"<multistatus {NAMESPACES}>{found}</multistatus>".encode()
        reply = f"<C:schedule-response {NAMESPACES}>{answers}</C:schedule-response>"
        return call.path == "/outbox/" and (200, {}, reply.encode())

    front.answer = answer
    people = ["Ann@example.com", "bob@example.com", "cy@example.com", "x\r\nEND:VFREEBUSY"]
    assert calendar.busy_times(people, march(2), march(3)) == {
        "Ann@example.com": [(march(2, at), march(2, at) + timedelta(hours=1)) for at in (10, 14)],
        "bob@example.com": [],
    }
    assert front.calls[-1].body.count(b"\nEND:VFREEBUSY") == 1


def test_an_unchanged_radicale_is_not_asked_for_changes_and_a_change_shows_at_once(
    calendar, user, home, front, monkeypatch
):
    def asks_for_changes():
        front.calls.clear()
        month(calendar)
        return any(b"sync-collection" in call.body for call in front.calls)

    monkeypatch.setattr("assistant.accounts.calendars.index.LARGE", 1)
    wait_for(lambda: not asks_for_changes())
    front.answer, answer = lambda call: (503, {}, b""), front.answer
    with pytest.raises(Unreachable):
        month(calendar)
    front.answer = answer
    user.request("DELETE", f"{home}a.ics")
    assert len(month(calendar).events) == 1
    user.put(f"{home}c.ics", meeting("c"))  # likely within the same second
    assert len(month(calendar).events) == 2


@pytest.mark.parametrize("own", [False, True])
def test_the_owner_can_overrule_a_server_that_offers_to_schedule(open_rig, xandikos, own):
    user = xandikos.new_user()
    user.make_calendar()
    rig = open_rig(caldav_url=user.url_with_login, own_invitations=own)
    assert rig.service.accounts.calendar.schedules() is not own


@pytest.fixture
def rig(open_rig, user, home, front):
    return open_rig(
        caldav_url=front.url.replace("//", f"//{user.login.user}@"),
        caldav_password=user.login.password,
    )


def test_booking_an_event_takes_at_most_eight_requests(rig, user, home, front, monkeypatch):
    def book(hour):
        front.calls.clear()
        action = rig.decide(rig.proposal(f"Schedule a review tomorrow at {hour}pm"), "approve")
        assert action.status == "done"
        return len(front.calls)

    for uid in "ab":
        user.request("DELETE", f"{home}{uid}.ics")
    assert book(1) <= 8  # with the first discovery
    assert book(2) <= 6
    later = time.monotonic() + 3600
    monkeypatch.setattr(discovery, "monotonic", lambda: later)
    assert book(3) <= 8  # the discovery is renewed
    assert len(rig.events()) == 3


def test_an_event_added_after_the_approval_is_seen_before_the_write(rig, user, front):
    action = rig.proposal("Schedule a review on 2 March 2027 at 11am")
    rig.record(action, "approve")
    user.put(f"{user.make_calendar('Work')}c.ics", meeting("c"))
    rig.work()
    assert (rig.action(action).status, codes(rig.action(action))) == ("pending", ["clash"])
    assert "PUT" not in [call.method for call in front.calls]


def test_a_calendar_that_is_added_renamed_or_removed_is_noticed_at_once(user, home, calendar):
    assert (calendar.names(), titles(calendar)) == (["Home"], ["a", "b"])
    work = user.make_calendar("Work")
    user.put(f"{work}c.ics", meeting("c"))
    assert (calendar.names(), titles(calendar)) == (["Home", "Work"], ["a", "b", "c"])
    user.rename(work, "Office")
    assert calendar.names() == ["Home", "Office"]
    assert {event.calendar for event in month(calendar, fresh=True).events} == {"Home", "Office"}
    user.request("DELETE", home)
    assert (calendar.names(), titles(calendar)) == (["Office"], ["c"])
    with pytest.raises(NotFound):
        create(calendar, "Home", "d", meeting("d"))


def test_a_fresh_read_asks_only_the_calendars_that_changed(user, home, front, calendar):
    user.make_calendar("Work")
    month(calendar, fresh=True)
    user.put(f"{home}c.ics", meeting("c"))
    front.calls.clear()
    assert len(month(calendar, fresh=True).events) == 3
    assert {call.path for call in front.calls if call.method == "REPORT"} == {urlsplit(home).path}


def test_an_account_that_has_moved_is_discovered_again(user, front, calendar):
    own = f"/{user.login.user}/"

    def at_the_old_address(call):
        call.path = call.path.replace("/old/", own)
        status, headers, body = front.forward(call)
        return status, headers, body.replace(own.encode(), b"/old/")

    front.answer = at_the_old_address
    assert titles(calendar) == ["a", "b"]
    front.answer = lambda call: call.path.startswith("/old/") and (404, {}, b"")
    assert titles(calendar) == ["a", "b"]


def test_a_server_that_begins_to_schedule_is_noticed_in_time(front, calendar, monkeypatch):
    assert not calendar.schedules()
    front.answer = lambda call: (
        call.method == "OPTIONS" and (200, {"DAV": "calendar-auto-schedule"}, b"")
    )
    monkeypatch.setattr(discovery, "_KEPT_SECONDS", 0)
    assert calendar.schedules()


@pytest.fixture(params=["create", "replace", "delete"])
def write(request, calendar):
    stored = stored_of(calendar, month(calendar).events[0].id)
    return {
        "create": lambda: create(calendar, "", "c", meeting("c")),
        "replace": lambda: overwrite(calendar, stored, meeting("a", "new")),
        "delete": lambda: delete(calendar, stored),
    }[request.param]


def is_write(call):
    return call.method in ("PUT", "DELETE")


def test_only_a_definite_refusal_says_that_a_write_had_no_effect(front, write):
    refusals, doubts = [400, 401, 403, 405, 409, 413, 423, 429, 507], [500, 501, 502, 503, 504]
    raised = {}
    for status in refusals + doubts:
        front.answer = lambda call, status=status: is_write(call) and (status, {}, b"")
        with pytest.raises(AccountError) as error:
            write()
        raised[status] = error.value
    assert [status for status, it in raised.items() if isinstance(it, Declined)] == refusals
    later = [status for status, it in raised.items() if isinstance(it, Unreachable)]
    assert later == [423, 429, *doubts]


@pytest.mark.parametrize("ending", [DROP, (502, {}, b""), (303, {"Location": "a.ics"}, b"")])
def test_a_write_whose_answer_is_lost_is_neither_repeated_nor_called_refused(
    front, calendar, write, ending
):
    front.answer = lambda call: is_write(call) and front.forward(call) and ending
    with pytest.raises(Unreachable) as error:
        write()
    assert not isinstance(error.value, Declined)
    assert len(list(filter(is_write, front.calls))) == 1
    assert titles(calendar) != ["a", "b"]


def test_a_refused_read_does_not_pass_for_a_refused_write(front, calendar):
    event = month(calendar).events[0]
    for status in (401, 403, 429):
        front.answer = lambda call, status=status: (status, {}, b"")
        with pytest.raises(AccountError) as error:
            calendar.find(event.id)
        assert not isinstance(error.value, Declined)


def test_a_stale_version_is_a_change_even_if_the_server_then_goes_away(front, calendar):
    stored = stored_of(calendar, month(calendar).events[0].id)
    front.answer = lambda call: (412, {}, b"") if is_write(call) else DROP
    with pytest.raises(Changed):
        delete(calendar, stored)
