"""Cancelling a routine, a follow-up and a mail set for later, through a card."""

import json

import pytest

from assistant.features.routines import service as routines
from assistant.service.decisions.decide import Decision, decide, undo
from assistant.service.requests.outcome import NOTHING, outcome
from assistant.service.requests.submit import submit
from tests.support import plans
from tests.support.follow_ups import FRIDAY, waiter  # noqa: F401
from tests.support.marked_world import actor, for_delegate
from tests.support.model_server import call
from tests.support.reversals import take_back, why_not
from tests.support.rig import MAIL, OWNER, codes, refused
from tests.support.rules_and_tokens import add_token, ask_as

BRIEFING = {"tool": "schedule_routine", "text": "Brief me", "cron": "0 7 * * 1"}


def texts(rig):
    return [each.text for each in routines.every(rig.service)]


@pytest.fixture
def later(rig):
    return rig.decide(rig.proposal(MAIL), "approve", send_at="Friday at 9am")


def test_the_model_lists_routines_and_cancels_the_one_that_is_meant(scripted, model):
    routines.add(scripted.service, "Brief me", cron="0 7 * * 1")
    bills = routines.add(scripted.service, "List unpaid bills", cron="0 9 * * 5")
    model.script(supervisor=[call("list_undoable"), call("take_back", what=bills.id)])
    card = scripted.proposal("Stop the thing with the invoices")
    assert (
        f"“List unpaid bills” (At 09:00 on Friday). It can be cancelled. [{bills.id}]"
        in model.last("supervisor")
    )
    assert card.effect.headline == "Cancel the routine “List unpaid bills” (At 09:00 on Friday)"
    assert len(texts(scripted)) == 2
    model.script(supervisor=["It is gone."])
    scripted.decide(card, "approve")
    assert texts(scripted) == ["Brief me"]


def test_only_the_owner_decides_and_a_token_reaches_no_routine_of_theirs(rig):
    plans.approved(rig, BRIEFING)
    assert "Brief" not in ask_as(rig, add_token(rig)[0], "Cancel the Monday routine").answer
    card = rig.proposal("Cancel the Monday routine")
    pat = actor(for_delegate(rig, "mail", "calendar").delegate)
    with refused("not_found"):
        decide(rig.service, card.id, Decision("approve", 1), pat)


def test_a_routine_that_was_edited_after_its_card_stays(rig):
    [made] = plans.approved(rig, BRIEFING)
    card = rig.proposal("undo that")
    routines.edit(rig.service, made.key, "Brief me at length")
    assert "changed since" in rig.decide(card, "approve").receipt.summary
    assert "changed since" in why_not(rig, made)
    rig.decide(rig.proposal("Cancel the briefing routine"), "approve")
    assert (texts(rig), rig.action(made).taken_back) == ([], True)


def test_a_new_routine_and_a_new_follow_up_can_be_taken_back(waiter):
    watch = waiter.finish(waiter.card())
    [routine] = plans.approved(waiter.rig, BRIEFING)
    for action in (watch, routine):
        take_back(waiter.rig, action)
    assert (waiter.check(FRIDAY).status, waiter.nudges, texts(waiter.rig)) == ("cancelled", [], [])


def test_cancelling_a_follow_up_withdraws_its_nudge(waiter, model):
    waiter.start()
    waiter.check(FRIDAY)
    model.script(supervisor=[call("take_back", what="follow-up with Ann"), "Done."])
    card = waiter.rig.proposal("Stop chasing Ann")
    assert card.effect.headline == "Cancel the follow-up on “Budget” that waits for ann@example.com"
    waiter.rig.decide(card, "approve")
    assert (waiter.watch.status, waiter.nudges[0].status) == ("cancelled", "withdrawn")


@pytest.mark.parametrize("words", ["Undo that", "Cancel the scheduled mail to Bob"])
def test_a_mail_set_for_later_does_not_go(rig, smtp, later, words):
    card = rig.proposal(words)
    assert (
        card.effect.headline
        == "Cancel the mail “Hi” to bob@example.com, set for Friday 8 January 2027, 09:00"
    )
    assert rig.decide(card, "approve").status == "done"
    rig.clock.pass_(days=3)
    rig.work()
    assert (rig.action(later).status, smtp.mails) == ("withdrawn", [])


def test_if_the_mail_has_gone_meanwhile_nothing_is_claimed(rig, smtp, later):
    card = rig.proposal("Undo that")
    rig.clock.pass_(days=3)
    rig.work()
    assert codes(rig.action(card)) == ["past"]
    card = rig.decide(card, "approve")
    assert (card.status, rig.action(later).status, len(smtp.mails)) == ("failed", "done", 1)
    assert "has gone meanwhile" in card.receipt.summary
    assert outcome(rig.request_of(card)) == f"{NOTHING} Failed: 1 cancellation."


def test_a_mail_that_was_given_another_time_is_not_the_one_on_the_card(rig, later):
    card = rig.proposal("Undo that")
    rig.decide(undo(rig.service, later.id, later.revision, OWNER), "approve", send_at="Monday at 9")
    assert (rig.decide(card, "approve").status, rig.action(later).later) == ("failed", True)


def test_the_owner_cancels_a_delegates_mail_and_their_agents_hear_none_of_it(open_rig, rig, model):
    pat = actor(for_delegate(rig, "mail").delegate)
    asked = submit(rig.service, MAIL.replace("Hi", "xyzzy"), pat)
    rig.work()
    mail = rig.decide(rig.request(asked).actions[0], "approve", send_at="Friday at 9am")
    owners = open_rig(model="scripted", openai_base_url=model.url)
    model.script(supervisor=[call("take_back", what="scheduled mail"), "Done."])
    owners.decide(owners.proposal("Cancel Pat's mail"), "approve")
    assert rig.action(mail).status == "withdrawn"
    assert "xyzzy" not in json.dumps(model.received)
