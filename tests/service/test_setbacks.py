"""What fails, falls short or gets stuck stays in the queue until the person has dealt with it."""

import pytest

from assistant.accounts.connecting import Unreachable
from assistant.ledger.history import LATEST_ENTRIES
from assistant.ledger.records import ActionStatus
from assistant.service.decisions import setbacks
from assistant.service.reading import inbox, queries
from assistant.service.requests import submit
from assistant.service.requests.state import state_of
from tests.support import plans
from tests.support.long_past import database_steps, repeat_first_request
from tests.support.meetings import delivered, itip
from tests.support.plans import approved
from tests.support.rig import MAIN_JOB, OWNER, by_tool, codes, refused
from tests.support.smtp_server import meanwhile

AWAY = "451 Try again later"
TYPO, RIGHT = "bbo@example.com", "bob@example.com"
EVENT = plans.EVENT | {"attendees": ["ann@example.com", TYPO]}
MAIL = plans.MAIL | {"to": ["cy@example.com"]}


@pytest.fixture(autouse=True)
def _no_such_user(smtp):
    smtp.refuse[TYPO] = "550 No such user"


def do(rig, what, action, *more):
    action = rig.action(action)
    return what(rig.service, action.id, action.revision, *more, OWNER)


def waiting(rig):
    found = [each.id for each in queries.waiting(rig.service).items]
    assert len(found) == queries.waiting_count(rig.service)
    return found


def tried_again(rig):
    rig.clock.pass_(minutes=5)
    rig.work()


def recipients(smtp):
    return [envelope.rcpt_tos for envelope in smtp.envelopes]


def test_a_refused_mail_that_was_set_for_later_stays_until_it_is_dismissed(rig):
    [mail] = plans.plan(rig, MAIL | {"to": [TYPO]})
    rig.decide(mail, "approve", send_at="tomorrow at 9am")
    assert waiting(rig) == []
    rig.clock.pass_(days=1)
    rig.work()
    assert (rig.action(mail).status, waiting(rig)) == ("failed", [mail.id])

    assert do(rig, setbacks.dismiss, mail).dismissed
    assert waiting(rig) == []
    with refused("wrong_status"):
        do(rig, setbacks.dismiss, mail)
    again = do(rig, setbacks.propose_again, mail, {"to": RIGHT})
    assert (waiting(rig), again.send_at) == ([again.id], None)


def test_only_a_failure_can_be_dismissed(rig):
    [mail] = plans.plan(rig, MAIL)
    with refused("wrong_status"):
        do(rig, setbacks.dismiss, mail)
    assert waiting(rig) == [mail.id]


def test_a_mail_that_reached_one_of_two_goes_again_only_to_the_corrected_address(rig, smtp):
    [mail] = approved(rig, MAIL | {"to": ["cy@example.com"], "cc": [TYPO]})
    assert (mail.status, waiting(rig)) == ("partial", [mail.id])
    assert setbacks.draft(rig.service, mail).effect.args["to"] == [TYPO]

    rest = do(rig, setbacks.propose_again, mail, {"to": RIGHT})
    assert waiting(rig) == [rest.id]
    with refused("already_proposed"):
        do(rig, setbacks.propose_again, mail, {})
    assert rig.decide(rest, "approve").status == "done"
    assert (recipients(smtp), waiting(rig)) == ([["cy@example.com"], [RIGHT]], [])


def test_refused_blind_copies_stay_blind(rig, smtp):
    smtp.refuse["di@example.com"] = "550 Mailbox full"
    [mail] = approved(rig, MAIL | {"bcc": [TYPO, "di@example.com"]})
    smtp.refuse.clear()
    rig.decide(do(rig, setbacks.propose_again, mail, {}), "approve")
    assert smtp.envelopes[1].rcpt_tos == ["me@example.org", TYPO, "di@example.com"]
    assert b"example.com" not in smtp.envelopes[1].content.partition(b"\r\n\r\n")[0]


@pytest.mark.parametrize("attendees", [[TYPO], ["ann@example.com", TYPO]])
def test_a_refused_invitation_is_corrected_while_the_plans_mail_is_held(rig, smtp, attendees):
    event, mail = approved(rig, EVENT | {"attendees": attendees}, MAIL)
    before = recipients(smtp)
    assert (event.status, mail.status, waiting(rig)) == ("partial", "approved", [event.id])
    assert not rig.request_of(mail).under_way

    rest = do(rig, setbacks.propose_again, event, {"to": RIGHT})
    rig.work()
    assert recipients(smtp) == before == [attendees[:-1]] * (len(attendees) - 1)

    assert rig.decide(rest, "approve").status == "done"
    assert recipients(smtp) == [*before, [RIGHT], ["cy@example.com"]]
    [booked] = rig.events()
    assert set(booked.attendees) - {"me@example.org"} == {*attendees[:-1], RIGHT}
    [invitation] = itip(smtp.mails[-2]).events
    assert (invitation["UID"], invitation["SEQUENCE"]) == (event.key, 0)
    assert waiting(rig) == []


def test_a_correction_that_is_refused_too_can_be_corrected(rig, smtp):
    smtp.refuse["bo@example.com"] = "550 No such user"
    event, mail = approved(rig, EVENT, MAIL)
    second = rig.decide(do(rig, setbacks.propose_again, event, {"to": "bo@example.com"}), "approve")
    assert (second.status, rig.action(mail).status) == ("partial", "approved")
    rig.decide(do(rig, setbacks.propose_again, second, {"to": RIGHT}), "approve")
    assert recipients(smtp) == [["ann@example.com"], [RIGHT], ["cy@example.com"]]
    assert set(rig.events()[0].attendees) - {"me@example.org"} == {"ann@example.com", RIGHT}


def test_an_attendee_who_has_the_invitation_is_not_sent_it_again(rig, smtp):
    [event] = approved(rig, EVENT)
    rest = do(rig, setbacks.propose_again, event, {"to": f"ann@example.com, {RIGHT}"})
    rig.decide(rest, "approve")
    assert delivered(smtp) == [("REQUEST", "ann@example.com"), ("REQUEST", RIGHT)]


@pytest.mark.parametrize("give_up", ["dismiss", "reject"])
def test_the_held_mail_comes_back_if_the_event_is_left_unfinished(rig, smtp, give_up):
    event, mail = approved(rig, EVENT, MAIL)
    if give_up == "dismiss":
        do(rig, setbacks.dismiss, event)
    else:
        rig.record(do(rig, setbacks.propose_again, event, {}), "reject")
    rig.work()
    assert (waiting(rig), smtp.letters) == ([mail.id], [])
    assert codes(rig.action(mail)) == ["plan_changed"]
    assert rig.decide(rig.action(mail), "approve").status == "done"


def test_a_mail_that_would_be_held_is_not_said_to_go_regardless(rig):
    event, mail = plans.plan(rig, EVENT, MAIL)
    do(rig, setbacks.propose_again, rig.decide(event, "approve"), {})
    assert codes(rig.action(mail)) == []
    assert rig.decide(rig.action(mail), "approve").status == "approved"


def test_the_queue_reads_no_more_for_a_long_past(open_rig):
    def read_the_queue(rig):
        return inbox.inbox(rig.service), queries.waiting_count(rig.service)

    rig = open_rig("local", database_url=None)
    rig.record(plans.plan(rig, MAIL)[0], "reject")  # its request has failed
    repeat_first_request(rig, LATEST_ENTRIES)
    plans.plan(rig, MAIL)
    short = database_steps(rig, read_the_queue)
    repeat_first_request(rig, 3000)
    assert database_steps(rig, read_the_queue) < 1.2 * short


def test_many_held_mails_hold_up_no_other(rig, smtp):
    approved(rig, EVENT, *(MAIL | {"subject": f"Part {n}"} for n in range(17)))
    [other] = approved(rig, MAIL)
    assert (other.status, len(smtp.letters)) == ("done", 1)


def test_a_mail_is_stuck_from_its_second_try_and_goes_when_the_server_is_back(rig, smtp):
    smtp.faults.extend([AWAY] * 2)
    [mail] = approved(rig, MAIL)
    assert waiting(rig) == []
    tried_again(rig)
    assert rig.action(mail).stuck
    assert AWAY in rig.action(mail).message
    assert (waiting(rig), inbox.inbox(rig.service).outgoing) == ([mail.id], [])

    seen = []
    smtp.faults.append(meanwhile(lambda: seen.append(waiting(rig))))
    do(rig, setbacks.try_now, mail)
    rig.work()
    assert (rig.action(mail).status, seen, waiting(rig)) == ("done", [[mail.id]], [])


def test_an_edited_event_that_is_put_off_is_not_sent_back_because_of_itself(rig, monkeypatch):
    def time_out(*_):
        rig.clock.pass_(seconds=30)
        raise Unreachable("The server is away.")

    [event] = plans.plan(rig, EVENT)
    rig.record(event, "edit", args={"start_time": "2027-01-12 10:00"})
    monkeypatch.setattr(type(rig.service.accounts.calendar), "apply", time_out)
    rig.work()
    tried_again(rig)
    assert (rig.action(event).stuck, codes(rig.action(event))) == (True, [])


def test_a_request_whose_account_is_away_stays_in_the_queue_and_is_retried(rig, smtp, monkeypatch):
    def away(*_, **__):
        raise Unreachable("The calendar is away.")

    with monkeypatch.context() as patch:
        patch.setattr(type(rig.service.accounts.calendar), "names", away)
        request = rig.ask(MAIN_JOB)
    assert [(e.id, e.error) for e in inbox.inbox(rig.service).failed] == [
        (request.id, "The calendar is away.")
    ]
    submit.retry(rig.service, request.id, OWNER)
    rig.work()
    for action in by_tool(rig.request(request)):
        assert "part_refused" not in codes(action)
        rig.decide(action, "approve")
    assert (state_of(rig.request(request)), len(smtp.mails), waiting(rig)) == ("Done", 2, [])


def test_try_now_hurries_neither_an_undo_delay_nor_a_chosen_time(rig):
    [mail] = plans.plan(rig, MAIL)
    rig.decide(mail, "approve", send_at="tomorrow at 9am")
    with refused("wrong_status"):
        do(rig, setbacks.try_now, mail)


def test_stopping_a_stuck_mail_makes_it_a_card_again(rig, smtp):
    smtp.faults.extend([AWAY] * 2)
    [mail] = approved(rig, MAIL)
    tried_again(rig)
    stopped = do(rig, setbacks.stop, mail)
    tried_again(rig)
    assert (stopped.status, stopped.stuck, smtp.mails) == ("pending", False, [])


def cancel(rig, action):
    submit.cancel(rig.service, action.request_id, OWNER)


@pytest.mark.parametrize("stop", [cancel, lambda rig, action: do(rig, setbacks.stop, action)])
def test_an_invitation_that_waits_for_a_retry_is_stopped_and_can_be_sent_later(rig, smtp, stop):
    smtp.faults.append(AWAY)
    [event] = approved(rig, plans.EVENT)
    stop(rig, event)
    tried_again(rig)
    event = rig.action(event)
    assert (event.status, smtp.mails, len(rig.events())) == ("partial", [], 1)
    assert event.receipt.summary.endswith("The rest was not done. It was stopped.")

    rig.decide(do(rig, setbacks.propose_again, event, {}), "approve")
    assert (delivered(smtp), len(rig.events())) == ([("REQUEST", RIGHT)], 1)


def test_a_mail_that_the_server_has_cannot_be_stopped_and_is_reported_as_sent(rig, smtp):
    [mail] = plans.plan(rig, MAIL)
    smtp.faults.append(meanwhile(lambda: cancel(rig, mail)))
    assert (rig.decide(mail, "approve").status, len(smtp.mails)) == (ActionStatus.DONE, 1)


def test_a_mail_that_is_cancelled_while_the_server_puts_it_off_gets_no_further_try(rig, smtp):
    [mail] = plans.plan(rig, MAIL)
    smtp.faults.append(meanwhile(lambda: cancel(rig, mail), reply=AWAY))
    rig.decide(mail, "approve")
    tried_again(rig)
    assert (rig.action(mail).status, len(smtp.offered), smtp.mails) == ("failed", 1, [])
