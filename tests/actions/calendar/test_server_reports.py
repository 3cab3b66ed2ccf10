"""What the receipt says of a server's mail, and how those are told whom it did not reach."""

from contextlib import closing

import pytest

from assistant.accounts.calendars.scheduling import reports_in
from assistant.actions.calendar.server_reports import Asked, outcome
from assistant.service.decisions.setbacks import propose_again
from tests.support.cyrus_server import cyrus, me  # noqa: F401
from tests.support.dav_front import Front
from tests.support.meetings import ANNS, MINE, WEEKLY, delivered, entry, ics, itip
from tests.support.rig import OWNER, Killed

LUNCH = {"title": "Lunch", "start_time": "Friday at noon", "end_time": "1 hour"}
CREATE, UPDATE, CANCEL = (f"{verb}_calendar_event" for verb in ("create", "update", "cancel"))
ME, ANN, BOB, CY = "me@example.org", "ann@example.com", "bob@example.com", "cy@example.com"
NO = "550 No such user"


@pytest.fixture
def front(cyrus):
    with closing(Front(cyrus)) as front:
        yield front


@pytest.fixture
def desk(open_desk, cyrus, me, front):
    behind, before = (url.removeprefix("http://") for url in (cyrus.url, front.url))
    return open_desk(caldav_url=me.url_with_login.replace(behind, f"{before}dav/calendars/"))


def partly(desk, tool, **args):
    action = desk.rig.decide(desk.propose(tool, **args), "approve")
    assert (action.status, action.needs_person) == ("partial", True), action.receipt
    return action


def rest_of(desk, action, **changes):
    return propose_again(desk.rig.service, action.id, action.revision, changes, OWNER)


def finish(desk, rest):
    assert desk.rig.decide(rest, "approve").status == "done"


def second_copy(action):
    return " ".join(each.message for each in action.effect.warnings if each.code == "second_copy")


def reporting(front, code):
    """Has the server report this of each mail that it has sent."""

    def answer(call):
        status, headers, body = front.forward(call)
        return status, headers, body.replace(b"\r\n ", b"").replace(b"=1.1", b"=" + code)

    front.answer = answer


@pytest.mark.parametrize(
    ("written", "state", "words"),
    [
        ("1.2", "done", f"delivered the invitation to {BOB}."),
        ('"2.0;Success"', "done", "delivered the"),
        ("2.0,2.4", "done", "delivered the"),
        ("1.1", "done", f"sent the invitation to {BOB}."),
        ("1.0", "partial", "as pending, not as sent."),
        ('"3.7;Invalid calendar user"', "partial", "does not know the address"),
        ("3.8", "partial", "may not schedule with them (3.8)."),
        ("5.1", "partial", "could not complete the delivery (5.1)."),
        ("5.2", "partial", "no way to reach them (5.2)."),
        ("5.3", "partial", "not allowed to send this (5.3)."),
        ("4.1", "partial", "gives only a code (4.1)."),
        ('"5 mail everyone"', "partial", "and reports nothing."),
        ('""', "partial", "and reports nothing."),
    ],
)
def test_only_a_reported_delivery_is_done(written, state, words):
    content = ics(entry(f"ATTENDEE;SCHEDULE-STATUS={written}:MAILTO:Bob@example.com"))
    found = outcome([Asked("invitation", BOB, "1.2", reports_in(content)[BOB])])
    assert (found.state, found.reached) == (state, (BOB,) if state == "done" else ())
    assert words in found.summary


def test_countersign_mails_just_those_for_whom_the_server_failed(desk, cyrus, smtp):
    cyrus.smtp.refuse[CY] = NO
    action = partly(desk, CREATE, **LUNCH, attendees=[BOB, CY])
    assert action.receipt.summary.endswith(
        f"Your calendar server sent the invitation to {BOB}. Your calendar server did not send "
        f"the invitation to {CY}: it could not complete the delivery (5.1)."
    )
    cyrus.smtp.refuse.clear()
    before, rest = desk.stored(), rest_of(desk, action)
    assert desk.card(rest)["Invitation to"] == f"{CY} (mailed by Countersign from {ME})"
    assert not second_copy(rest)
    finish(desk, rest)
    assert (cyrus.mailed, delivered(smtp)) == ([("REQUEST", BOB)], [("REQUEST", CY)])
    assert desk.stored() == before


def test_a_corrected_address_is_invited_by_countersign_alone(desk, cyrus, smtp):
    cyrus.smtp.refuse["bbo@example.com"] = NO
    action = partly(desk, CREATE, **LUNCH, attendees="bbo@example.com")
    finish(desk, rest_of(desk, action, to=BOB))
    assert (cyrus.mailed, delivered(smtp)) == ([], [("REQUEST", BOB)])
    assert desk.events()[0].attendees == (BOB,)


def test_an_earlier_report_does_not_pass_for_a_change_that_the_server_ignores(
    desk, cyrus, front, smtp
):
    desk.do(CREATE, **LUNCH, attendees=BOB)
    front.answer = lambda call: call.headers.add_header("Scheduling-Enabled", "F")
    action = partly(desk, UPDATE, event_id=desk.events()[0].id, start_time="1pm")
    assert f"asked to send the invitation to {BOB}, and reports nothing." in action.receipt.summary
    rest = rest_of(desk, action)
    assert f"may have mailed {BOB} without saying so" in second_copy(rest)
    finish(desk, rest)
    assert itip(smtp.mails[0]).events[0].start == desk.events()[0].start
    assert cyrus.mailed == [("REQUEST", BOB)]


def test_a_new_guest_is_no_setback_for_the_others_whom_the_server_does_not_mail(desk, cyrus):
    desk.do(CREATE, **LUNCH, attendees=BOB)
    action = desk.do(UPDATE, event_id=desk.events()[0].id, attendees=[BOB, CY])
    assert f"sent the invitation to {CY}. For {BOB} only the guests" in action.receipt.summary
    assert cyrus.mailed == [("REQUEST", BOB), ("REQUEST", CY)]
    desk.do(CANCEL, event_id=desk.events()[0].id)  # Bob's report is still there to go by


def test_a_pending_mail_that_has_gone_since_sends_the_card_back(desk, front, smtp):
    reporting(front, b"1.0")
    rest = rest_of(desk, partly(desk, CREATE, **LUNCH, attendees=BOB))
    assert "or may yet" in second_copy(rest)
    reporting(front, b"1.2")
    rest = desk.rig.decide(rest, "approve")
    assert (rest.status, smtp.mails) == ("pending", [])
    assert f"now reports that it has mailed {BOB}" in second_copy(rest)


def test_sparing_someone_a_second_copy_leaves_them_in_the_event(desk, cyrus, front, smtp):
    reporting(front, b"1.0")
    cyrus.smtp.refuse[CY] = NO
    rest = rest_of(desk, partly(desk, CREATE, **LUNCH, attendees=[BOB, CY]), to=CY)
    assert not second_copy(rest)
    finish(desk, rest)
    assert (desk.events()[0].attendees, delivered(smtp)) == ((BOB, CY), [("REQUEST", CY)])


def test_an_answer_that_the_server_could_not_send_is_mailed_on_a_card(desk, cyrus, smtp):
    event_id = desk.add(entry(*ANNS))
    cyrus.smtp.refuse[ANN] = NO
    action = partly(desk, "answer_invitation", event_id=event_id, answer="accept")
    assert f"did not send the answer to {ANN}" in action.receipt.summary
    rest = rest_of(desk, action)
    assert not second_copy(rest)
    finish(desk, rest)
    assert (cyrus.mailed, delivered(smtp)) == ([], [("REPLY", ANN)])


@pytest.mark.parametrize(("tool", "args"), [(CANCEL, {}), (UPDATE, {"attendees": []})])
def test_a_cancellation_is_trusted_only_for_those_whom_the_server_reached_before(
    desk, cyrus, smtp, tool, args
):
    cyrus.smtp.refuse[CY] = NO
    action = partly(desk, tool, event_id=desk.add(entry(*MINE)), **args)
    summary = action.receipt.summary
    assert f"asked to send the cancellation to {BOB}. It keeps no report of that" in summary
    assert f"asked to send the cancellation to {CY}, and reports nothing." in summary
    rest = rest_of(desk, action)
    assert f"may have mailed {CY}" in second_copy(rest)
    finish(desk, rest)
    assert delivered(smtp) == [("CANCEL", CY)]


def test_one_cancelled_occurrence_has_a_report_of_its_own(desk, cyrus, smtp):
    event_id = desk.add(entry(WEEKLY, *MINE))
    cyrus.smtp.refuse[CY] = NO
    action = partly(desk, CANCEL, event_id=event_id)
    assert f"server sent the cancellation to {BOB}." in action.receipt.summary
    finish(desk, rest_of(desk, action))
    assert (delivered(smtp), "RECURRENCE-ID" in itip(smtp.mails[0]).events[0]) == (
        [("CANCEL", CY)],
        True,
    )


@pytest.mark.parametrize("refused_again", [False, True])
def test_whoever_missed_a_split_gets_the_new_series_and_the_end_of_the_old(
    desk, cyrus, smtp, refused_again
):
    desk.add(entry(WEEKLY, *MINE))
    cyrus.smtp.refuse[CY] = NO
    third = desk.events()[2].id
    rest = rest_of(desk, partly(desk, UPDATE, event_id=third, and_following=True, start_time="3pm"))
    assert desk.card(rest)["End of the old series to"] == CY
    if refused_again:
        smtp.faults.extend([None, NO])
        rest = rest_of(desk, desk.rig.decide(rest, "approve"))
    finish(desk, rest)
    assert delivered(smtp) == [("REQUEST", CY)] * 2
    new, old = (itip(mail).events[0] for mail in smtp.mails)
    assert (new.start.hour, new["RRULE"]["COUNT"], old["UID"]) == (15, [2], "review")
    assert smtp.mails[1]["Subject"].startswith("Series replaced from")


def test_a_note_that_was_refused_comes_with_the_cancellation_on_the_next_card(desk, smtp):
    smtp.faults.append(NO)
    action = partly(desk, CANCEL, event_id=desk.add(entry(*MINE[:2])), note="I am ill.")
    rest = rest_of(desk, action)
    assert second_copy(rest)
    finish(desk, rest)
    assert "I am ill." in smtp.mails[0].get_body().get_content()


@pytest.mark.parametrize("refused", [[], [CY]])
def test_the_reports_are_read_of_a_write_that_is_found_after_a_crash(
    desk, cyrus, monkeypatch, refused
):
    action, apply = desk.propose(CREATE, **LUNCH, attendees=[BOB, CY]), desk.calendar.apply
    cyrus.smtp.refuse.update(dict.fromkeys(refused, NO))

    def write_and_die(*args):
        apply(*args)
        raise Killed

    monkeypatch.setattr(desk.calendar, "apply", write_and_die)
    with pytest.raises(Killed):
        desk.rig.decide(action, "approve")
    desk.rig.clock.pass_(minutes=1)
    desk.rig.work()
    action = desk.rig.action(action)
    assert action.status == ("partial" if refused else "done")
    assert "Found the event in the calendar." in action.receipt.steps
    assert f"server sent the invitation to {BOB}" in action.receipt.summary
    assert cyrus.mailed == [("REQUEST", to) for to in (BOB, CY) if to not in refused]


def test_a_server_that_goes_away_after_the_write_is_asked_again(desk, cyrus, front):
    action = desk.propose(CREATE, **LUNCH, attendees=BOB)
    front.answer = lambda call: cyrus.mailed and (503, {}, b"")
    action = desk.rig.decide(action, "approve")
    assert (action.status, action.journal.started) == ("approved", [])
    front.answer = lambda call: None
    desk.rig.clock.pass_(minutes=1)
    desk.rig.work()
    assert (desk.rig.action(action).status, cyrus.mailed) == ("done", [("REQUEST", BOB)])


@pytest.mark.slow
def test_xandikos_which_cannot_mail_never_yields_a_plain_done(open_desk, xandikos, smtp):
    user = xandikos.new_user()
    user.make_calendar()
    user.join_scheduling(ME)
    desk = open_desk(caldav_url=user.url_with_login)
    action = partly(desk, CREATE, **LUNCH, attendees=BOB)
    assert "or cannot send mail (3.7)." in action.receipt.summary
    finish(desk, rest_of(desk, action))
    finish(desk, rest_of(desk, partly(desk, CANCEL, event_id=desk.events()[0].id)))
    anns = desk.add(entry(*ANNS))
    finish(desk, rest_of(desk, partly(desk, "answer_invitation", event_id=anns, answer="accept")))
    assert delivered(smtp) == [("REQUEST", BOB), ("CANCEL", BOB), ("REPLY", ANN)]
