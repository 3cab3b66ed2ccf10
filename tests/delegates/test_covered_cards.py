"""Which cards a grant covers, and what they then say."""

from dataclasses import replace

import pytest

from assistant.access.delegates import Grant
from assistant.actions import load
from assistant.actions.kind import KINDS
from assistant.errors import NotFound
from assistant.ledger.journal import Journal
from assistant.ledger.records import ASSISTANT, ActionStatus, Caution
from assistant.service.decisions import edits, reversing
from assistant.service.delegates import warnings
from assistant.service.delegates.coverage import covers
from assistant.service.reading import finding, inbox, proposals, queries
from tests.support import plans
from tests.support.inbox import deliver, received
from tests.support.marked_world import (  # noqa: F401
    ACCOUNTS,
    GRANTS,
    MAIN,
    OWNERS,
    PRIVATE,
    WORK,
    actor,
    dovecot,
    for_delegate,
    host,
    leaks,
    radicale,
    word,
    world,
)
from tests.support.rig import OWNER, codes

# Every other kind is the owner's alone, until someone has thought about what its card shows.
AREAS = {
    "calendar": """create_calendar_event update_calendar_event cancel_calendar_event
        answer_invitation apply_calendar_mail send_invitation send_calendar_notice arrange_meeting
        offer_other_times book_meeting take_back_event""",
    "mail": """send_email reply_to_email forward_email send_draft send_rest_of_draft file_email
        mark_email unsubscribe restore_email""",
}


def shown(service, action):
    kind = load(action, service.now()).up_to_date(service.accounts)
    form = kind.form(service.accounts.owner.zone)
    return action, queries.card(service, action), queries.summary(service, action), form


def all_that_shows(service, request_ids):
    yield [shown(service, each) for each in queries.actions(service, limit=99).items]
    yield inbox.inbox(service), inbox.plans(service, request_ids), proposals.every(service)
    yield queries.requests(service), [*queries.history(service)], finding.find(service)


def test_only_the_kinds_of_mail_and_of_the_calendar_have_an_area(rig):
    areas = {tool: kind.area for tool, kind in KINDS.items() if kind.area}

    assert areas == {tool: area for area, tools in AREAS.items() for tool in tools.split()}


@pytest.mark.slow
def test_each_grant_finds_exactly_its_cards_with_no_word_from_outside(world):
    cards = world.make_cards()
    requests = {each.request_id for each in cards.values()}
    for account in ACCOUNTS:  # which warns the others of the plan, by its headline
        card = world.rig.action(cards[account, "owner private change"])
        world.rig.record(card, "reject", message=OWNERS)
    assert PRIVATE in repr(world.rig.action(cards[WORK, "mail new"]))

    for kind in GRANTS:
        pat = world.granted(kind)
        service, wanted = world.narrowed(pat), world.covered(pat.grant)
        waiting = {each.id: each for each in queries.waiting(service, limit=99).items}
        assert {key for key, card in cards.items() if card.id in waiting} == wanted, kind
        assert queries.waiting_count(service) == len(wanted)
        assert not leaks(pat.grant, *all_that_shows(service, requests)), kind
        for key, card in cards.items():
            if key in wanted:
                assert set(codes(waiting[card.id])) == set(codes(world.rig.action(card)))
                continue
            with pytest.raises(NotFound):
                queries.action(service, card.id)


@pytest.mark.slow
def test_every_covered_card_can_be_worked_out_again_on_the_narrowed_accounts(world):
    calls = world.calls(WORK)
    for area in ("calendar", "mail"):
        service = world.narrowed(world.delegate(area, area, account=WORK))
        for card in world.propose(*(call for it, call in calls.items() if it.startswith(area))):
            assert edits.apply(service, card, {}).effect == card.effect, card.tool


@pytest.mark.slow
def test_a_clash_names_only_what_the_grant_shows(world):
    [card] = world.propose(world.calls(WORK)["calendar new"])

    def clash(kind):
        seen = queries.action(world.narrowed(world.granted(kind)), card.id)
        return next(each.message for each in seen.effect.warnings if each.code == "clash")

    busy = "a time when the owner is busy, Tuesday 12 January 2027"
    review = "“Review {}”, Tuesday 12 January 2027, 10:00–10:45, in the account “{}”"
    mains, works = (review.format(word(it, "calendar"), it) for it in ACCOUNTS)
    assert clash("calendar") == f"Clashes with {mains}; {works}; {busy}, 14:00–14:45."
    assert clash("work calendar") == (
        f"Clashes with {busy}, 10:00–10:45; {works}; {busy}, 14:00–14:45."
    )


@pytest.mark.slow
def test_what_a_delegate_has_approved_shows_its_receipt_and_its_reverse(world):
    pat = world.delegate("Pat", "calendar", "mail", account=WORK)
    service, calls = world.narrowed(pat), world.calls(WORK)
    for label in (it for it in calls if not it.startswith("owner") and it != "calendar cancel"):
        [card] = world.propose(calls[label])
        with world.service.write() as tx:
            tx.actions.move(card, ActionStatus.APPROVED, actor(pat))
        world.rig.carry_out()
        done, owners = queries.action(service, card.id), world.rig.action(card)
        assert done.status == "done", (label, owners.message)
        assert done.receipt == owners.receipt
        if label in ("calendar change", "calendar new", "mail mark"):
            back = reversing.reverse(world.service, card.id, owners.revision, OWNER)
            assert queries.action(service, back.id).reverses == card.id
    assert not leaks(pat.grant, *all_that_shows(service, []))

    [card] = world.propose(("cancel_calendar_event", {"event_id": world.event(WORK, "Therapy").id}))
    world.rig.record(card, "approve")
    world.rig.carry_out()
    back = reversing.reverse(world.service, card.id, world.rig.action(card).revision, OWNER)
    assert not covers(service, pat.grant, back.tool, back.effect)


@pytest.mark.slow
def test_a_card_that_touches_another_account_needs_a_grant_of_all(world):
    calls, other = world.calls(WORK), world.mail(MAIN, "Budget")
    letter, filing = calls["mail new"][1], calls["mail file"][1]
    both = filing | {"message_ids": [*filing["message_ids"], other]}
    file = world.service.accounts.mailbox.read(other).attachments[0].id
    plain, *crossing = world.propose(
        ("send_email", letter),
        ("send_email", letter | {"attachments": [file]}),
        ("send_email", letter | {"to": [world.hosted[MAIN].email]}),
        ("reply_to_email", {"message_id": other, "body": "Yes", "sender": letter["sender"]}),
        ("file_email", both),
        ("file_email", both | {"left_out": [f"cy@{word(MAIN, 'mail')}.example"]}),
    )
    crossing.append(replace(plain, effect=replace(plain.effect, read=(MAIN,))))
    one, every = world.granted("work mail").grant, world.granted("mail").grant

    def covered(grant, *cards):
        return [covers(world.service, grant, it.tool, it.effect) for it in cards]

    assert covered(one, plain, *crossing) == [True] + [False] * 6
    assert all(covered(every, plain, *crossing))
    assert covered(replace(one, address="former@example.org"), plain) == [False]


def test_a_card_from_a_time_with_one_account_belongs_to_the_first(rig, open_rig):
    [card] = plans.plan(rig, plans.MAIL)
    work = {"email": "sam@corp.example", "smtp_url": "smtp://127.0.0.1:9"}
    service = open_rig(accounts={"work": work}).service

    assert covers(service, Grant(("mail",), MAIN, "me@example.org"), card.tool, card.effect)
    assert not covers(service, Grant(("mail",), "work", work["email"]), card.tool, card.effect)


def test_a_card_of_an_earlier_release_does_not_tell_whether_its_mail_is_private(rig):
    reply = {"tool": "reply_to_email", "message_id": deliver(rig, received()), "body": "Yes"}

    def covered(card, *left_out):
        terms = {name: it for name, it in card.effect.terms.items() if name not in left_out}
        return covers(rig.service, Grant(("mail",)), card.tool, replace(card.effect, terms=terms))

    cards = plans.plan(rig, reply, plans.MAIL)
    assert [covered(each) for each in cards] == [True, True]
    assert [covered(each, "private") for each in cards] == [False, True]


def test_a_reply_that_holds_times_needs_the_calendar_too(rig):
    [card] = plans.plan(rig, plans.MAIL)
    effect = replace(card.effect, terms=card.effect.terms | {"offer": {"id": "offer_1"}})

    assert not covers(rig.service, Grant(("mail",)), card.tool, effect)
    assert covers(rig.service, Grant(("calendar", "mail")), card.tool, effect)


@pytest.mark.parametrize("code", [*warnings.NEUTRAL, "of_a_later_release"])
def test_a_warning_whose_words_may_come_from_elsewhere_keeps_only_its_code(rig, code):
    [card] = plans.plan(rig, plans.MAIL)
    about = "bob@example.com" if code in ("new_recipient", "to_contact") else PRIVATE
    effect = replace(card.effect, warnings=(Caution(code, f"See {PRIVATE}.", about),))

    [told] = warnings.redacted(Grant(("mail",)), effect, []).warnings

    assert told.code == code
    assert told.message.endswith(".")
    assert PRIVATE not in repr(told)


def test_a_change_of_the_plan_is_named_only_if_that_card_is_covered(rig):
    event, mail = plans.plan(rig, plans.EVENT, plans.MAIL)
    rig.record(event, "reject")

    def told(service):
        return queries.action(service, mail.id).effect.warnings[-1].message

    assert "“Review”" in told(for_delegate(rig, "calendar", "mail", name="Kim"))
    assert told(for_delegate(rig, "mail")) == warnings.NEUTRAL["plan_changed"]


def test_a_failure_keeps_its_state_but_not_its_cause(rig):
    [card] = plans.plan(rig, plans.MAIL)
    journal = Journal().stopped(f"The server of {PRIVATE} is away.", untried=True)
    with rig.service.write() as tx:
        card = tx.actions.move(card, ActionStatus.APPROVED, OWNER)
        card = tx.actions.set_journal(card, journal)
        ended = {"receipt": journal.receipt(), "message": PRIVATE}
        tx.actions.move(card, ActionStatus.FAILED, ASSISTANT, **ended)

    seen = queries.action(for_delegate(rig, "mail"), card.id)

    assert PRIVATE not in repr(seen)
    assert seen.can_be_proposed_again
    assert seen.receipt.summary == "Nothing was done. The owner can see why."
