"""What becomes of the cards of an account that leaves the settings."""

from dataclasses import replace

import pytest

from assistant.service.decisions import plans, removed_accounts, setbacks, settling
from assistant.service.execution.claim import carry_out
from assistant.service.reading import queries
from tests.support.hosted import both, dovecot, host, private, radicale, work  # noqa: F401
from tests.support.model_server import call
from tests.support.rig import OWNER, at_fault, codes, refused
from tests.support.scripts import TO_CALENDAR
from tests.support.smtp_server import DROP_AFTER_STORING
from tests.support.two_accounts import PRIVATE, WORK, subjects, two  # noqa: F401
from tests.support.visitor import parsed, words

pytestmark = pytest.mark.slow


def test_its_cards_of_every_kind_come_back_and_no_others(two):
    two.wrote(two.work, "bob@example.com", 1)
    held = two.put(two.work)
    [book] = two.rig.service.accounts.named("work").contacts.books()
    [calendar] = two.rig.service.accounts.named("work").calendar.names()
    event = call(
        "create_calendar_event", title="Review", start_time="Friday 2pm", calendar=calendar
    )
    two.model.script(supervisor=[TO_CALENDAR], calendar=[event])
    pending, later, approved, contact = cards = [
        two.rig.proposal("Book it"),
        two.mail(),
        two.propose("file_email", message_ids=[held], folder="archive"),
        two.propose("save_contact", name="Ann Lee", address_book=book),
    ]
    other = two.mail(sender=PRIVATE)
    two.rig.record(later, "approve", send_at="tomorrow at 9am")
    for each in (approved, contact):
        two.rig.record(each, "approve")
    assert removed_accounts.waiting(two.rig.service, "work") == 4

    two.set_accounts()
    service = two.rig.service
    assert [removed_accounts.return_cards(service) for _ in range(2)] == [4, 0]
    for card in map(two.rig.action, cards):
        assert (card.status, codes(card)[0]) == ("pending", "account_removed")
        assert f"“work” ({WORK}) has been removed" in card.effect.warnings[0].message
        with refused("account_removed"):
            two.rig.record(card, "approve")
        with refused("account_removed"):
            plans.approve_all(service, {card.id: card.revision}, OWNER)
    assert two.rig.action(other) == other
    assert two.rig.record(two.rig.action(approved), "reject").status == "rejected"
    for card, changes in ((pending, {"calendar": "Calendar"}), (contact, {"address_book": ""})):
        moved = two.rig.record(two.rig.action(card), "save", args=changes)
        assert (codes(moved), queries.accounts_of(service, moved)) == ([], ["main"])

    with at_fault("sender"):
        two.rig.record(two.rig.action(later), "edit", args={"body": "Hello again"})
    moved = two.rig.record(two.rig.action(later), "edit", args={"sender": PRIVATE}, send_at="now")
    two.rig.carry_out()
    assert (codes(moved), two.senders()) == ([], [[PRIVATE], []])


def test_another_account_of_the_same_name_sends_nothing_unseen(two):
    card = two.propose("reply_to_email", message_id=two.put(two.work), body="Yes.")
    two.rig.record(card, "approve")
    two.set_accounts(work=two.work.settings | {"email": "sam@school.example"})
    two.rig.work()  # before anything has looked for such cards
    back = two.rig.action(card)
    assert (back.status, codes(back)) == ("pending", ["account_removed"])
    assert back.effect.warnings[0].message.endswith("cannot be done without it, so reject it.")
    page = parsed(two.visitor().get(f"/actions/{card.id}"))
    assert [*map(words, page.xpath("//article//button"))] == ["Reject"]
    edited = two.rig.decide(back, "edit", args={"body": "No."})
    assert (edited.status, two.senders()) == ("pending", [[], []])


def test_a_card_that_needs_an_edit_does_not_offer_approve(two):
    card = two.mail(sender=WORK)
    two.set_accounts()
    page = parsed(two.visitor().get(f"/actions/{card.id}"))
    offered = {*map(words, page.xpath("//article//*[self::button or self::a or self::label]"))}
    assert {"Edit", "Reject"} <= offered
    assert not {"Approve", "Approve for then", "Select"} & offered


def test_a_card_can_go_again_once_its_account_is_back(two):
    card = two.mail(sender=WORK)
    for further in ({}, {"work": two.work.settings}):
        two.set_accounts(**further)
        removed_accounts.return_cards(two.rig.service)
    card = two.rig.action(card)
    assert "account_removed" not in codes(card)
    assert (two.finish(card).status, two.senders()) == ("done", [[], [WORK]])


def test_an_account_whose_address_cannot_be_read_is_not_taken_for_removed(two):
    card = two.rig.record(two.mail(sender=WORK), "approve")
    two.set_accounts(work=two.work.settings | {"email": None})
    assert removed_accounts.return_cards(two.rig.service) == 0
    two.rig.carry_out()
    assert "“work” has no address" in two.rig.action(card).message
    two.set_accounts(work=two.work.settings)
    two.rig.clock.pass_(minutes=1)
    two.rig.carry_out()
    assert two.senders() == [[], [WORK]]


def test_a_worker_with_outdated_settings_leaves_a_new_accounts_card_alone(two):
    card = two.rig.record(two.mail(sender=WORK), "approve")
    two.set_accounts()
    outdated = replace(two.rig.service, outdated=lambda: True)
    carry_out(outdated, card)
    assert removed_accounts.return_cards(outdated) == 0
    assert two.rig.action(card).status == "approved"


def test_the_rest_of_its_mail_can_be_given_another_sender(two):
    two.work.smtp.refuse["ann@example.com"] = "550 No such user"
    partly = two.finish(two.mail(sender=WORK, to=["bob@example.com", "ann@example.com"]))
    two.set_accounts()
    assert two.visitor().get(f"/actions/{partly.id}/edit").status_code == 200
    changes = {"sender": PRIVATE}
    rest = setbacks.propose_again(two.rig.service, partly.id, partly.revision, changes, OWNER)
    two.rig.decide(rest, "approve")
    assert [each.rcpt_tos for each in two.private.smtp.envelopes] == [["ann@example.com"]]


def test_a_started_step_stays_unknown_and_is_not_sent_again_by_another_account(two):
    two.work.smtp.faults.append(DROP_AFTER_STORING)
    unknown = two.finish(two.mail(sender=WORK))
    two.set_accounts()
    assert removed_accounts.return_cards(two.rig.service) == 0
    assert two.rig.action(unknown).status == "unknown"
    settling.settle(two.rig.service, unknown.id, "retry", unknown.revision, OWNER)
    two.rig.work()
    assert codes(two.rig.action(unknown))[:2] == ["account_removed", "maybe_done"]
    assert two.senders() == [[], [WORK]]


@pytest.mark.parametrize("replaced", [False, True])
def test_a_copy_that_is_still_to_file_ends_with_a_word(two, replaced):
    card = two.mail(sender=WORK)
    with two.work.lines[0].cut():
        assert two.finish(card).chores_due_at
    other = {"work": two.work.settings | {"email": "sam@school.example"}}
    two.set_accounts(**other if replaced else {})
    two.rig.clock.pass_(minutes=1)
    two.rig.work()
    ended = two.rig.action(card)
    assert (ended.needs_person, ended.chores_due_at) == (True, None)
    assert "Could not file a copy in Sent. The account “work”" in ended.receipt.steps[-1]
    assert not subjects(two.work, "Sent")
