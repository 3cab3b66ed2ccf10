"""A request's badge, and whether its answer still holds."""

import pytest

from assistant.ledger.records import RequestStatus
from assistant.service.reading import finding
from assistant.service.requests import submit
from assistant.service.requests.outcome import NOTHING, outcome
from assistant.service.requests.state import State, answer_outdated, state_of
from tests.support import plans, stories
from tests.support.model_server import Http, call
from tests.support.rig import MAIL, OWNER, by_tool
from tests.support.scripts import TO_CALENDAR, TO_EMAIL, event, mail

ENDINGS = [
    (stories.waiting, State.NEEDS_YOU, False),
    (stories.sent, State.DONE, False),
    (stories.rejected, State.REJECTED, False),
    (stories.cancelled, State.CANCELLED, False),
    (stories.refused, State.FAILED, False),
    (stories.refused_and_waiting_again, State.NEEDS_YOU, True),
    (stories.refused_then_sent, State.DONE, True),
    (stories.half_sent, State.PARTIAL, False),
    (stories.half_sent_then_completed, State.DONE, True),
    (stories.half_sent_and_the_rest_rejected, State.PARTIAL, True),
    (stories.unknown, State.UNKNOWN, False),
    (stories.unknown_and_left, State.UNKNOWN, True),
    (stories.unknown_and_arrived, State.DONE, True),
    (stories.later, State.LATER, False),
    (stories.later_then_rejected, State.REJECTED, True),
    (stories.later_then_cancelled, State.WITHDRAWN, True),
    (stories.booked_and_mail_rejected, State.PARTIAL, False),
    (stories.booked_and_mail_refused, State.PARTIAL, False),
    (stories.booked_then_cancelled, State.PARTIAL, False),
    (stories.invitation_put_off, State.WORKING, False),
    (stories.invitation_refused_and_mail_held, State.NEEDS_YOU, False),
]


@pytest.mark.parametrize(("story", "state", "outdated"), ENDINGS)
def test_the_badge_the_answer_and_the_filter_follow_the_actions(rig, smtp, story, state, outdated):
    request = rig.request_of(story(rig, smtp))
    assert (state_of(request), answer_outdated(request)) == (state, outdated)
    if state in finding.OUTCOMES:
        assert finding.find(rig.service, outcome=state).items == [request]


def test_a_request_that_carried_nothing_out_is_not_called_done(scripted, model):
    model.script(supervisor=["I have sent the mail."])
    assert state_of(scripted.ask("Mail Bob")) is State.ANSWERED


def test_a_mail_that_no_server_took_is_not_called_done(open_rig, smtp):
    rig = open_rig()
    assert state_of(rig.request_of(stories.sent(rig, smtp))) is State.UNDELIVERED


def test_a_request_is_queued_until_a_worker_takes_it_up(rig):
    assert state_of(submit.submit(rig.service, MAIL, OWNER)) is State.QUEUED


def test_a_model_that_fails_after_the_mail_went_does_not_hide_the_mail(scripted, model):
    model.script(supervisor=[TO_EMAIL], email=[mail(), Http(401)])
    request = scripted.request_of(scripted.decide(scripted.proposal("Mail Bob"), "approve"))
    assert (request.status, state_of(request)) == (RequestStatus.FAILED, State.PARTIAL)


def test_a_failed_request_whose_card_still_waits_needs_the_person(rig):
    [card] = plans.plan(rig, plans.MAIL)
    assert state_of(rig.request_of(card)) is State.NEEDS_YOU


@pytest.mark.parametrize(
    ("second", "state"),
    [
        (mail(body="Shorter."), State.DONE),
        (mail(to=["carl@example.com"], subject="Lunch", body="At one?"), State.PARTIAL),
    ],
)
def test_only_a_new_version_makes_up_for_a_mail_that_was_sent_back(scripted, model, second, state):
    model.script(supervisor=[TO_EMAIL, "Sent."], email=[mail(), second, "Sent."])
    first = scripted.decide(scripted.proposal("Mail Bob"), "reject", message="Not like this.")
    scripted.decide(scripted.request_of(first).actions[1], "approve")
    assert state_of(scripted.request_of(first)) is state


def test_a_preference_that_is_turned_down_takes_nothing_from_the_mail(rig):
    remember = {"tool": "remember", "text": "Keep mails short."}
    letter, preference = plans.plan(rig, plans.MAIL, remember)
    with rig.service.write() as tx:
        tx.requests.end(letter.request_id, RequestStatus.DONE, OWNER, answer="Sent.")
    rig.decide(letter, "approve")
    rig.decide(rig.action(preference), "reject")
    assert state_of(rig.request_of(letter)) is State.DONE


def test_a_mail_that_goes_at_its_time_overtakes_the_answer(rig, smtp, clock):
    letter = stories.later(rig, smtp)
    clock.pass_(days=3)
    rig.work()
    request = rig.request_of(letter)
    assert (state_of(request), answer_outdated(request)) == (State.DONE, True)


def test_an_answer_can_be_outdated_by_the_time_it_is_written(scripted, model, smtp):
    model.script(
        supervisor=[[TO_CALENDAR, TO_EMAIL], "The mail failed."],
        calendar=[event(), "Booked."],
        email=[mail(), "It failed."],
    )
    booking, letter = by_tool(scripted.ask("Book it and tell Bob"))
    smtp.faults.append(stories.REFUSAL)
    scripted.decide(stories.again(scripted, scripted.decide(letter, "approve")), "approve")
    request = scripted.request_of(scripted.decide(scripted.action(booking), "approve"))
    assert (request.answer, answer_outdated(request)) == ("The mail failed.", True)


def test_what_took_several_cards_counts_once(rig, smtp):
    rest = stories.again(rig, stories.half_sent(rig, smtp), to=["karl@example.com"])
    assert outcome(rig.request_of(rest)) == "Partly done: 1 mail. Waiting for a decision: 1 mail."
    smtp.faults.append(stories.REFUSAL)
    rest = rig.decide(rest, "approve")
    assert outcome(rig.request_of(rest)) == "Partly done: 1 mail. Failed: 1 mail."
    rig.decide(stories.again(rig, rest), "approve")
    assert outcome(rig.request_of(rest)) == "Done: 1 mail."


def test_an_event_is_done_once_its_missing_invitation_has_gone(rig, smtp):
    booking = stories.invitation_refused_and_mail_held(rig, smtp)
    rig.decide(stories.again(rig, booking), "approve")
    request = rig.request_of(booking)
    assert outcome(request) in ("Done: 1 event and 1 mail.", "Done: 1 mail and 1 event.")
    assert state_of(request) is State.DONE


def test_a_question_that_was_answered_is_no_part_of_the_outcome(scripted, model):
    model.script(supervisor=[TO_EMAIL, "Noted."], email=[call("ask_user", question="When?"), "."])
    asked = scripted.decide(scripted.proposal("Plan it"), "respond", message="Friday")
    request = scripted.request_of(asked)
    assert (outcome(request), state_of(request)) == (NOTHING, State.ANSWERED)
