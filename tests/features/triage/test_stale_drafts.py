"""A draft whose mail has been overtaken is withdrawn or marked, and no words are lost."""

import pytest

from assistant.features.triage import service as triage
from assistant.features.triage.stale_drafts import STALE_CODES
from tests.support.mailboxes import letter
from tests.support.triage import Switchable, reply, verdict

LINK = "<lunch@example.com>"
MY_WORDS = {"body": "In my own words."}
IN_THREAD = {"subject": "Re: Lunch?", "references": LINK, "day": 7}


def codes(card):
    return [each.code for each in card.effect.warnings if each.code in STALE_CODES]


def drafted(desk, state="pending"):
    desk.restart(undo_seconds=60)
    desk.turn_on()
    message_id, card = desk.draft(message_id=LINK)
    Switchable(desk.model)
    if state == "approved":
        desk.rig.record(card, "approve")
    elif state == "later":
        desk.rig.record(card, "approve", send_at="Friday 9am")
    elif state == "edited":
        desk.rig.record(card, "edit", args=MY_WORDS)
    desk.work()
    return message_id, desk.rig.action(card)


@pytest.mark.parametrize("state", ["pending", "approved", "later", "edited"])
@pytest.mark.parametrize(
    "headers", [IN_THREAD, {"subject": "AW: lunch?"}], ids=["thread", "subject"]
)
def test_when_the_sender_writes_again_the_draft_is_marked_once(local_desk, smtp, state, headers):
    desk = local_desk
    _, before = drafted(desk, state)
    desk.deliver(**headers)
    desk.wait(minutes=2)
    card = desk.rig.action(before)
    assert (card.status, codes(card), len(smtp.envelopes)) == ("pending", ["newer_message"], 0)
    assert (card.effect.args, card.send_at) == (before.effect.args, before.send_at)
    assert "newer message" in desk.listed()[0].note

    desk.rig.record(card, "approve")
    desk.rig.clock.pass_(days=3)
    desk.work()
    assert len(smtp.envelopes) == 1


def test_mail_that_comes_just_before_the_sending_holds_it(local_desk, smtp, clock):
    _, card = drafted(local_desk, "approved")
    clock.pass_(minutes=2)
    local_desk.deliver("Re: Lunch?")
    local_desk.rig.carry_out()
    assert (local_desk.rig.action(card).status, len(smtp.envelopes)) == ("pending", 0)


@pytest.mark.parametrize(("state", "marks"), [("pending", ["wrote_again"]), ("later", [])])
def test_another_subject_marks_a_draft_and_takes_back_no_approval(local_desk, state, marks):
    _, before = drafted(local_desk, state)
    local_desk.deliver("Lunch?", sender="bob@example.com")
    local_desk.deliver("Forget that")
    local_desk.work()
    card = local_desk.rig.action(before)
    assert (card.status, codes(card)) == (before.status, marks)
    assert ("“Forget that”" in local_desk.listed()[0].note) is bool(marks)


@pytest.mark.parametrize("edited", [False, True])
def test_the_draft_for_the_newer_mail_replaces_one_that_is_untouched(local_desk, edited):
    desk = local_desk
    desk.restart(undo_seconds=60)
    desk.turn_on()
    first, card = desk.draft(message_id=LINK)
    if edited:
        desk.rig.record(card, "edit", args=MY_WORDS)
    second = desk.deliver(**IN_THREAD)
    desk.model.script(triage=[verdict("respond")], email=[reply(second)])
    desk.work()
    assert desk.rig.action(card).status == ("pending" if edited else "withdrawn")
    assert (f"It follows {first}" in desk.model.last("email")) is not edited


@pytest.mark.parametrize(("folder", "why"), [("trash", "the trash"), ("junk", "as junk")])
def test_a_draft_is_withdrawn_when_its_mail_is_thrown_away(desk, folder, why):
    message_id, card = drafted(desk)
    desk.account.mailbox.move([message_id], "archive")
    desk.work()
    assert desk.rig.action(card) == card
    desk.account.mailbox.move([message_id], folder)
    desk.work()
    [row] = desk.listed()
    assert (desk.cards(), row.draft) == ([], "withdrawn")
    assert why in row.note


def test_each_of_many_drafts_is_withdrawn_when_its_mail_is_erased(local_desk):
    desk = local_desk
    desk.turn_on()
    Switchable(desk.model, "respond")
    ids = [desk.deliver(name, sender=f"{name}@example.com") for name in "abcde"]
    desk.work()
    for each in ids[1:]:
        desk.erase(each)
    for _ in range(5):
        desk.work()
    assert [card.effect.args["message_id"] for card in desk.cards()] == ids[:1]


@pytest.mark.parametrize("state", ["approved", "later", "edited"])
def test_a_draft_that_the_owner_has_touched_comes_back_when_its_mail_is_trashed(
    local_desk, smtp, state
):
    desk = local_desk
    message_id, before = drafted(desk, state)
    triage.turn_off(desk.service)
    desk.account.mailbox.move([message_id], "trash")
    desk.wait(minutes=2)
    card = desk.rig.action(before)
    assert (card.status, codes(card), len(smtp.envelopes)) == ("pending", ["discarded"], 0)
    assert card.effect.args == before.effect.args

    desk.rig.record(card, "approve")
    desk.rig.clock.pass_(days=3)
    desk.work()
    assert len(smtp.envelopes) == 1


def test_the_owners_words_outlast_their_own_answer_and_whatever_becomes_of_the_mail(local_desk):
    desk = local_desk
    message_id, card = drafted(desk, "edited")

    def marks():
        desk.work()
        [now] = desk.cards()
        assert (now.id, now.effect.args["body"]) == (card.id, MY_WORDS["body"])
        return set(codes(now)) - {"newer_message"}

    desk.account.put(letter(sender="me@example.org", to="ann@example.com", **IN_THREAD), "Sent")
    assert marks() == {"answered"}
    desk.account.mailbox.move([message_id], "junk")
    assert marks() == {"answered", "discarded"}
    desk.account.mailbox.move([message_id], "inbox")
    assert marks() == {"answered"}
    desk.erase(message_id)
    assert marks() == {"answered", "erased"}
