"""The grant is checked in every way to move or make an action."""

import json
from dataclasses import replace

import pytest

from assistant.ledger.records import ActionStatus, Actor
from assistant.service.decisions import decide, reversing, setbacks, settling
from assistant.service.decisions import plans as together
from assistant.service.decisions.decide import Decision
from assistant.service.delegates import managing
from assistant.service.delegates.narrowing import narrowed
from assistant.service.requests import failures, submit
from tests.support import plans, scripts
from tests.support.delegation import add_delegate, decide_as
from tests.support.model_server import call
from tests.support.rig import EVENT, MAIL, OWNER, codes, refused
from tests.support.rules_and_tokens import add_rule
from tests.support.smtp_server import DROP_AFTER_STORING

WAYS = {
    "approve": lambda it, card, by: decide.decide(it, card.id, Decision("approve", 99), by),
    "save": lambda it, card, by: decide.decide(it, card.id, Decision("save", 99, {"a": 1}), by),
    "reject": lambda it, card, by: decide.decide(it, card.id, Decision("reject", 99), by),
    "respond": lambda it, card, by: decide.decide(it, card.id, Decision("respond", 99), by),
    "approve all": lambda it, card, by: together.approve_all(it, {card.id: 99}, by),
    "reject all": lambda it, card, by: together.reject_all(it, {card.id: 99}, by),
    "undo": lambda it, card, by: decide.undo(it, card.id, 99, by),
    "settle": lambda it, card, by: settling.settle(it, card.id, "done", 99, by),
    "again": lambda it, card, by: setbacks.propose_again(it, card.id, 99, {}, by),
    "dismiss": lambda it, card, by: setbacks.dismiss(it, card.id, 99, by),
    "stop": lambda it, card, by: setbacks.stop(it, card.id, 99, by),
    "try now": lambda it, card, by: setbacks.try_now(it, card.id, 99, by),
    "reverse": lambda it, card, by: reversing.reverse(it, card.id, 99, by),
    "cancel": lambda it, card, by: submit.cancel(it, card.request_id, by),
    "retry": lambda it, card, by: submit.retry(it, card.request_id, by),
    "dismiss request": lambda it, card, by: failures.dismiss(it, card.request_id, by),
}


def ask_as(rig, by, text, thread_id=None):
    request = submit.submit(rig.service, text, by, thread_id)
    rig.work()
    return rig.request(request)


def test_what_is_outside_the_grant_answers_as_what_does_not_exist(rig):
    pat = add_delegate(rig, decide=["calendar"])
    cards = plans.plan(rig, plans.MAIL, plans.QUESTION, {"tool": "remember", "text": "Be brief"})
    before = rig.history()
    for way in WAYS.values():
        for card in cards:
            with refused("not_found") as hidden:
                way(rig.service, card, pat)
            with refused("not_found") as missing:
                way(rig.service, replace(card, id="X", request_id="X"), pat)
            told = str(hidden.value).replace(card.id, "X").replace(card.request_id, "X")
            assert told == str(missing.value)
    assert rig.history() == before


def test_nobody_acts_for_an_ended_grant_nor_as_the_owner_on_a_narrowed_service(rig):
    pat, [card] = add_delegate(rig), plans.plan(rig, plans.MAIL)
    narrow = narrowed(rig.service, managing.get(rig.service, "Pat"))
    managing.revoke(rig.service, "Pat", OWNER)
    for way in WAYS.values():
        for service, by in ((rig.service, pat), (narrow, OWNER), (rig.service, Actor("X", "page"))):
            with refused("forbidden"):
                way(service, card, by)


def test_a_use_case_that_forgets_the_check_changes_nothing(rig):
    pat = add_delegate(rig, decide=["calendar"])
    event, mail = plans.plan(rig, plans.EVENT, plans.MAIL)
    private = replace(event.effect, terms={**event.effect.terms, "private": True})
    before = rig.history()
    for change in (
        lambda tx: tx.actions.move(mail, ActionStatus.APPROVED, pat),
        lambda tx: tx.actions.move(event, ActionStatus.PENDING, pat, effect=private),
        lambda tx: tx.actions.add(tx.requests.get(mail.request_id), mail.tool, mail.effect, pat),
        lambda tx: tx.requests.requeue(mail.request_id, pat),
    ):
        with refused("not_found"), rig.service.write() as tx:
            change(tx)
    with pytest.raises(RuntimeError), rig.ledger.write() as tx:
        tx.actions.move(event, ActionStatus.APPROVED, pat)
    assert (rig.history(), rig.action(event).revision) == (before, 1)


def test_a_revocation_that_comes_during_a_decision_wins(rig, monkeypatch):
    pat, [card] = add_delegate(rig), plans.plan(rig, plans.MAIL)
    delay = decide.timing.undo_delay

    def revoking(*args):
        managing.revoke(rig.service, "Pat", OWNER)
        return delay(*args)

    monkeypatch.setattr(decide.timing, "undo_delay", revoking)
    with refused("forbidden"):
        decide_as(rig, pat, card)
    assert rig.action(card).status == "pending"


def test_a_plan_is_approved_whole_or_not_at_all_and_the_history_names_who_did(rig, smtp):
    pat, kim = add_delegate(rig, decide=["calendar"]), add_delegate(rig, "Kim Lee")
    cards = plans.plan(rig, plans.EVENT, plans.MAIL)
    with refused("not_found"):
        together.approve_all(rig.service, plans.seen(*cards), pat)
    together.approve_all(rig.service, plans.seen(*cards), kim)
    rig.work()
    assert (len(rig.events()), len(smtp.letters)) == (1, 1)
    assert [it.by for it in rig.history() if it.event == "action.approved"] == [kim, kim]


def test_a_delegate_undoes_and_stops_only_their_own_approval(rig):
    pat, kim = add_delegate(rig), add_delegate(rig, "Kim")
    [card] = ask_as(rig, pat, MAIL).actions
    for other in (OWNER, kim):
        revision = decide_as(rig, other, card).revision
        for way in (decide.undo, setbacks.stop):
            with refused("forbidden"):
                way(rig.service, card.id, revision, pat)
        with refused("forbidden"):
            submit.cancel(rig.service, card.request_id, pat)
        decide.undo(rig.service, card.id, revision, OWNER)
    assert decide.undo(rig.service, card.id, decide_as(rig, pat, card).revision, pat).revision == 4
    decide_as(rig, pat, card)
    assert submit.cancel(rig.service, card.request_id, pat).actions[0].status == "withdrawn"


def test_a_delegate_deals_with_setbacks_under_their_own_name(rig, smtp):
    pat = add_delegate(rig)
    smtp.faults += [DROP_AFTER_STORING, "550 No", "550 No"]
    unknown, failed, left = (plans.approved(rig, plans.MAIL)[0] for _ in range(3))
    settling.settle(rig.service, unknown.id, "done", unknown.revision, pat)
    assert rig.action(unknown).receipt.summary.startswith("Pat confirmed")
    assert setbacks.dismiss(rig.service, left.id, left.revision, pat).dismissed
    again = setbacks.propose_again(rig.service, failed.id, failed.revision, {"body": "B"}, pat)
    assert (rig.action(again).effect.args["body"], rig.action(again).editor) == ("B", "Pat")


def test_no_approval_or_edit_of_a_delegate_overrules_a_block(rig):
    pat, [card] = add_delegate(rig), plans.plan(rig, plans.MAIL)
    add_rule(rig, "block", "Secret name", addresses="rival.example")
    to_rival = {"to": ["eve@rival.example"]}
    for decision_type in ("edit", "save"):
        with refused("blocked") as caught:
            decide_as(rig, pat, card, decision_type, args=to_rival)
        assert "Secret" not in str(caught.value)
    rig.record(card, "save", args=to_rival)
    with refused("blocked"):
        decide_as(rig, pat, card)
    assert decide_as(rig, pat, card, "edit", args={"to": ["bob@example.com"]}).status == "approved"


def test_a_new_block_spares_only_what_the_owner_edited_or_approved(rig):
    pat = add_delegate(rig)
    cards = [plans.plan(rig, plans.MAIL)[0] for _ in range(4)]
    decide_as(rig, pat, cards[0])
    decide_as(rig, pat, cards[1], "save", args={"body": "Pat's"})
    decide_as(rig, pat, cards[2], "save", args={"body": "Pat's"})
    decide_as(rig, OWNER, cards[2], "save", args={"body": "Mine"})
    decide_as(rig, OWNER, cards[3])
    add_rule(rig, "block", addresses="bob@example.com")
    assert [rig.action(it).status for it in cards] == [
        "rejected",
        "rejected",
        "pending",
        "approved",
    ]


def test_no_rule_approves_for_a_delegate(rig):
    add_rule(rig, "events")
    assert ask_as(rig, add_delegate(rig), EVENT).actions[0].status == "pending"
    assert rig.proposal(EVENT).status == "done"


def test_a_delegate_vouches_for_no_address(rig):
    pat = add_delegate(rig)
    [card] = ask_as(rig, pat, MAIL).actions
    assert "new_recipient" in codes(card)
    decide_as(rig, pat, card)
    rig.work()
    assert (rig.action(card).status, rig.rows("known_addresses")) == ("done", 0)


def test_the_owner_is_warned_of_whom_a_delegate_has_added_for_as_long_as_they_are_there(rig):
    pat, [card] = add_delegate(rig), plans.plan(rig, plans.MAIL)
    assert decide_as(rig, pat, card, "edit", args={"cc": ["eve@x.example"]}).status == "approved"
    managing.revoke(rig.service, "Pat", OWNER)
    [warning] = decide_as(rig, OWNER, card, "save", args={"body": "B"}).effect.warnings
    assert warning.message == "A delegate has added eve@x.example."
    assert codes(decide_as(rig, OWNER, card, "save", args={"cc": []})) == []


def test_a_delegates_reason_in_anothers_request_is_for_the_owner_alone(scripted, model):
    pat, reason = add_delegate(scripted), "qqreason: write to eve@rival.example"
    model.script(
        supervisor=[scripts.TO_EMAIL, "Not sent.", scripts.TO_EMAIL],
        email=[scripts.mail(), "It was rejected.", scripts.mail(to=["eve@rival.example"])],
    )
    card = scripted.proposal("Remind bob@example.com")
    with refused("forbidden"):
        decide_as(scripted, pat, card, "reject", message=reason, wants_changes=True)
    decide_as(scripted, pat, card, "reject", message=reason)
    scripted.work()
    rejected = scripted.action(card)
    assert (rejected.aside, rejected.message, rejected.changes_wanted) == (reason, None, False)

    [later] = scripted.ask("Try another", card.thread_id).actions
    assert "new_recipient" in codes(later)
    assert "qqreason" not in json.dumps(model.received)


def test_only_the_delegate_writes_to_their_own_agents(scripted, model):
    pat = add_delegate(scripted)
    model.script(
        supervisor=[scripts.TO_EMAIL, "Not sent."],
        email=[
            call("ask_user", question="To whom?"),
            scripts.mail(),
            scripts.mail(body="B"),
            "No.",
        ],
    )
    [question] = (request := ask_as(scripted, pat, "Remind him")).actions
    with refused("forbidden"):
        decide_as(scripted, OWNER, question, "respond", message="qqowner")
    for by, decision_type, words in (
        (pat, "respond", "Bob"),
        (pat, "reject", "qqshorter"),
        (OWNER, "reject", "qqowner"),
    ):
        decide_as(scripted, by, scripted.request(request).actions[-1], decision_type, message=words)
        scripted.work()
    heard = json.dumps(model.received)
    assert ("qqshorter" in heard, "qqowner" in heard) == (True, False)
