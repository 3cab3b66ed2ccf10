"""Taking back is an ordinary card, and all that tells of the original stays true."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from assistant.actions.kind import Irreversible
from assistant.ledger.records import ActionStatus
from assistant.service.decisions import plans, reversing
from assistant.service.reading import queries
from assistant.service.requests.outcome import outcome
from assistant.service.requests.state import State, state_of
from tests.service.test_tidy import tidy_after
from tests.support.delegated import Helper, heard
from tests.support.meetings import WEEKLY, desk, entry, open_desk  # noqa: F401
from tests.support.plans import EVENT, MAIL, approved, plan, seen, told
from tests.support.reversals import reverse, take_back, why_not
from tests.support.rig import EVENT as ASKED
from tests.support.rig import MAIN_JOB, OWNER, by_tool, codes, refused
from tests.support.rules_and_tokens import add_rule


def done(rig):
    return rig.decide(rig.proposal(ASKED), "approve")


def approve_all(rig, cards):
    plans.approve_all(rig.service, seen(*cards), OWNER)
    rig.work()
    return [rig.action(each).status for each in cards]


def test_nothing_happens_before_its_approval_and_then_the_original_says_so(rig):
    add_rule(rig, "events")
    [action] = rig.ask(ASKED).actions
    card = reverse(rig, action)
    rig.work()
    assert (rig.action(card).status, len(rig.events())) == ("pending", 1)
    assert outcome(rig.request_of(action)) == "Done: 1 event."

    rig.decide(card, "approve")
    action, request = rig.action(action), rig.request_of(action)
    assert (rig.events(), action.status, action.reversed_by) == ((), "done", card.id)
    assert outcome(request) == "Done: 1 event. Taken back since: 1 event."
    assert (state_of(request), state_of(rig.request_of(card))) == (State.TAKEN_BACK, State.DONE)
    asked = next(each for each in rig.history() if each.event == "action.reversal")
    assert (asked.action_id, asked.by) == (action.id, OWNER)
    assert "taken back already" in why_not(rig, action)
    assert "ask for it anew" in why_not(rig, card)


def test_asking_at_once_gives_one_card(rig):
    action = done(rig)
    with ThreadPoolExecutor(4) as pool:
        cards = list(pool.map(lambda _: reverse(rig, action), range(4)))
    assert (len({card.id for card in cards}), rig.rows("requests")) == (1, 2)


@pytest.mark.parametrize("ending", ["rejected", "expired", "failed"])
def test_it_can_be_asked_for_again(rig, ending):
    action = done(rig)
    first = reverse(rig, action)
    with rig.service.write() as tx:
        for status in ["approved", "failed"] if ending == "failed" else [ending]:
            first = tx.actions.move(first, ActionStatus(status), OWNER)
    assert rig.action(action).reversal is None

    second = reverse(rig, action)
    assert [each.id for each in queries.waiting(rig.service).items] == [second.id]
    assert rig.decide(second, "approve").status == "done"


def test_what_is_not_finished_and_what_was_mailed_give_their_reasons(rig):
    event, mail = plan(rig, EVENT, MAIL)
    assert "nothing to take back" in why_not(rig, event)
    assert "Undo its approval" in why_not(rig, rig.record(event, "approve"))
    assert why_not(rig, rig.decide(mail, "approve")) == "A sent mail cannot be recalled."
    with refused("stale_revision"):
        reversing.reverse(rig.service, event.id, 9, OWNER)


@pytest.mark.parametrize(
    "block", [{"tools": ["cancel_calendar_event"]}, {"addresses": "example.com"}]
)
def test_a_block_holds_for_what_the_reverse_would_do(rig, block):
    [action] = approved(rig, EVENT)
    add_rule(rig, "block", **block)
    with pytest.raises(Irreversible, match="Blocked by the standing rule"):
        reverse(rig, action)
    assert (len(rig.events()), rig.action(action).reversal) == (1, None)


def test_the_originals_conversation_goes_on_and_its_waiting_mail_is_warned(rig):
    event, mail = by_tool(rig.ask(MAIN_JOB))
    take_back(rig, rig.decide(event, "approve"))
    assert "was taken back" in told(rig, mail)

    rig.decide(rig.action(mail), "reject")
    assert rig.request_of(mail).status == "done"


def test_a_later_turn_is_told_and_leaves_the_card_alone(desk, model):
    rig, action = desk.rig, desk.do("create_calendar_event", title="Tea", start_time="Friday 4pm")
    card = reverse(rig, action)
    model.script(supervisor=["Yes.", "No."])
    rig.ask("Is it on?", action.thread_id)
    assert "A card to take it back is open." in heard(model)

    assert rig.decide(rig.action(card), "approve").status == "done"
    rig.ask("And now?", action.thread_id)
    assert "It has been taken back since." in heard(model)


def test_tidying_one_of_the_two_leaves_the_other_true(open_rig):
    rig = open_rig(history_days=1)
    action = done(rig)
    card = reverse(rig, action)
    tidy_after(rig, days=2)
    assert rig.rows("actions") == 1
    assert (rig.decide(rig.action(card), "approve").status, rig.events()) == ("done", ())


def test_a_plan_gets_a_card_for_each_part_and_names_what_stays(rig):
    event, mail = approved(rig, EVENT, MAIL)
    made = reversing.reverse_plan(rig.service, event.request_id, OWNER)
    [card], [final] = made.cards, made.final
    assert (card.reverses, final.action.id) == (event.id, mail.id)
    assert "A sent mail cannot be recalled." in card.effect.warnings[-1].message
    assert "Cannot be taken back: 1 mail." in outcome(rig.request_of(card))
    assert reversing.reverse_plan(rig.service, event.request_id, OWNER).cards == [card]

    rig.decide(card, "approve")
    with pytest.raises(Irreversible, match="cannot be recalled"):
        reversing.reverse_plan(rig.service, event.request_id, OWNER)


def test_swapped_events_and_several_occurrences_go_back_in_one_approval(desk):
    rig = desk.rig
    series = desk.add(entry(WEEKLY))
    call = desk.add(entry(uid="call", start="20270112T1400", end="20270112T1500"), name="call")
    before, (*_, third, fourth) = desk.times(), desk.events()
    update = {"tool": "update_calendar_event"}
    actions = plan(
        rig,
        update | {"event_id": series, "start_time": "2027-01-12 14:00"},
        update | {"event_id": call, "start_time": "2027-01-12 10:00"},
        *({"tool": "cancel_calendar_event", "event_id": each.id} for each in (third, fourth)),
    )
    assert approve_all(rig, [rig.action(each) for each in actions]) == ["done"] * 4

    cards = reversing.reverse_plan(rig.service, actions[0].request_id, OWNER).cards
    assert [codes(card) for card in cards] == [[]] * 4
    assert (approve_all(rig, cards), desk.times()) == (["done"] * 4, before)
    assert [each.id for each in desk.events()][:2] == [series, call]


def test_a_delegate_takes_back_what_their_grant_covers_and_learns_of_nothing_else(rig):
    event, mail = approved(rig, EVENT, MAIL)
    pat, sam = Helper(rig, "Pat", "calendar"), Helper(rig, "Sam", "mail")
    with refused("not_found"):
        reverse(rig, event, sam.actor)

    made = reversing.reverse_plan(rig.service, event.request_id, pat.actor)
    [card], request = made.cards, rig.request_of(made.cards[0])
    assert (made.final, "Arrange it" in request.text) == ([], False)
    assert (pat.decide(card, "edit", args={"note": "Sorry."}).status, rig.events()) == ("done", ())
    assert why_not(rig, mail, sam.actor) == "A sent mail cannot be recalled."


def test_a_delegate_is_not_told_what_has_become_private(desk):
    action = desk.do("create_calendar_event", title="Tea", start_time="Friday 4pm")
    desk.rewrite(b"SUMMARY:Tea", b"SUMMARY:Doctor\r\nCLASS:PRIVATE")
    pat = Helper(desk.rig, "Pat", "calendar")
    assert why_not(desk.rig, action, pat.actor).startswith("Only the owner")
    assert "title and privacy" in why_not(desk.rig, action)
