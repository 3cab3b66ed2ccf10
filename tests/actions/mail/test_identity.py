"""Whom a mail says that it is from."""

from datetime import UTC, datetime

import pytest

from assistant.accounts.connecting import Declined
from assistant.accounts.mail import Flag
from assistant.accounts.mail.compose import Letter, compose
from assistant.actions import forms, load
from assistant.actions.mail.identity import signed
from assistant.service.decisions import setbacks
from assistant.service.reading import queries
from tests.support.inbox import deliver, received
from tests.support.rig import MAIL, MAIN_JOB, OWNER, at_fault, by_tool, codes
from tests.support.smtp_server import parse
from tests.support.writing import (  # noqa: F401
    NAME,
    PRIVATE,
    SIGNATURE,
    WORK,
    forward,
    mail,
    mailbox,
    on_both,
    reply,
    sam,
)


def test_a_mail_has_the_owners_name_and_the_signature_that_its_card_shows(sam, smtp):
    action = reply(sam, sam.deliver())
    shown = queries.card(sam.rig.service, action).preview
    assert (shown.facts[0].text, shown.text) == (f"{NAME} <{WORK}>", f"Yes.\n\n{SIGNATURE}")
    sam.finish(action)
    [sent] = smtp.mails
    assert (sent["From"], smtp.envelopes[0].content.isascii()) == (f"{NAME} <{WORK}>", True)
    assert sent.get_content() == f"{shown.text}\n\n{shown.quoted}\n"


def test_an_invitation_has_the_name_too(open_rig, smtp):
    rig = open_rig(smtp_url=smtp.url, name=NAME)
    rig.decide(by_tool(rig.ask(MAIN_JOB))[0], "approve")
    assert smtp.mails[0]["From"] == f"{NAME} <{WORK}>"


@pytest.mark.parametrize(
    "name", ['Lee, "Sam" <eve@example.com>', "李小龙, CFO", "=?utf-8?q?Eve?=", "A\\B (x); c: d."]
)
def test_no_name_can_change_the_address_beside_it(name):
    letter = Letter(WORK, ["bob@example.com"], "Hi", "Hello", sender_name=name)
    [sender] = parse(compose(letter, "act_1", datetime.now(UTC)))["From"].addresses
    assert (sender.display_name, sender.addr_spec) == (name, WORK)


@pytest.mark.parametrize(
    ("body", "signature", "whole"),
    [
        ("Hi\n\nSam Lee\nAcme", "Sam Lee\nAcme", "Hi\n\nSam Lee\nAcme"),
        ("Hi\nsam lee\n\nAcme\nPS: Bye", "-- \nSam Lee\nAcme", "Hi\nsam lee\n\nAcme\nPS: Bye"),
        ("Hi\n\nBest,\nSam Lee\n", "Sam Lee\nAcme", "Hi\n\nBest,\nSam Lee\nAcme"),
        ("Hi\n\nBest,\nSam", "Sam Lee\nAcme", "Hi\n\nBest,\nSam Lee\nAcme"),
        ("Hi\n\nBest,\nSam Lee", "Best,\nSam", "Hi\n\nBest,\nSam"),
        ("Hi\n\nSam", "Best,\nSam Lee", "Hi\n\nBest,\nSam Lee"),
        ("Hi\n\nRegards,\nSam", "Best,\nSam Lee\nAcme", "Hi\n\nRegards,\nSam Lee\nAcme"),
        ("Hi\n\nViele Grüße\nSam", "Kind regards\n\nSam Lee", "Hi\n\nViele Grüße\nSam Lee"),
        ("Hi\n\nThanks!", "Best,\nSam Lee", "Hi\n\nThanks!\n\nSam Lee"),
        ("Hi\n\nBest,\nSam", "Acme\nLeeds", "Hi\n\nBest,\nSam\n\nAcme\nLeeds"),
        ("Hi\n\nSam", "Acme Ltd", "Hi\n\nSam\n\nAcme Ltd"),
        ("Call:\n555 0100", "Sam Lee\n555 0100", "Call:\n555 0100\n\nSam Lee\n555 0100"),
        ("Hi\n\n- Ann\n- Sam", "Best,\nSam Lee", "Hi\n\n- Ann\n- Sam\n\nBest,\nSam Lee"),
        ("Going:\n\nAnn\nSam", "Sam Lee\nAcme", "Going:\n\nAnn\nSam\n\nSam Lee\nAcme"),
        ("Pay it to:\nSam Lee", "Best,\nSam Lee", "Pay it to:\nSam Lee\n\nBest,\nSam Lee"),
        ("Bring:\n- tea\n\n- Sam", "Sam Lee\nAcme", "Bring:\n- tea\n\nSam Lee\nAcme"),
        ("Hola Ana:\n\nVale.\nSam", "Sam Lee\nAcme", "Hola Ana:\n\nVale.\nSam Lee\nAcme"),
        ("Sam", "Sam Lee", "Sam\n\nSam Lee"),
        ("", "Sam Lee", "Sam Lee"),
    ],
)
def test_the_signature_stands_once_however_the_text_was_signed(body, signature, whole):
    assert signed(body, signature, "Sam Lee") == whole


def test_a_changed_signature_needs_a_new_decision_and_a_new_alias_does_not(open_rig, smtp):
    first, second = (open_rig(smtp_url=smtp.url).proposal(MAIL) for _ in range(2))
    assert open_rig(smtp_url=smtp.url, signature="Sam").decide(first, "approve").status == "pending"
    assert open_rig(smtp_url=smtp.url, aliases=PRIVATE).decide(second, "approve").status == "done"


def test_the_signature_gives_no_other_address_away(open_rig, smtp):
    rig = open_rig(smtp_url=smtp.url, aliases=PRIVATE, signature=f"Sam\nMail: {WORK}.")
    rig.decide(rig.decide(rig.proposal(MAIL), "save", args={"sender": PRIVATE}), "approve")
    assert smtp.mails[0].get_content().endswith(f"Sam\nMail: {PRIVATE}.\n")
    assert WORK.partition("@")[2].encode() not in smtp.envelopes[0].content


@on_both
def test_a_reply_leaves_from_the_alias_that_the_mail_came_to(sam, smtp):
    action = sam.finish(reply(sam, sam.deliver(To=PRIVATE), reply_all=True))
    [sent], [envelope] = smtp.mails, smtp.envelopes
    assert (envelope.mail_from, sent["From"]) == (PRIVATE, f"{NAME} <{PRIVATE}>")
    assert (sent["Message-ID"], sent["Cc"]) == (f"<{action.key}@home.example>", None)
    assert [each.sender.address for each in sam.rig.sent()] == [PRIVATE]


@pytest.mark.parametrize(
    ("headers", "sender"),
    [
        ({"To": "ann@example.com", "Cc": "SAM@home.example"}, PRIVATE),
        ({"To": "sam+shop@home.example"}, PRIVATE),
        ({"To": "club@example.com", "Delivered_To": WORK, "X_Original_To": PRIVATE}, PRIVATE),
        ({"To": "club@example.com", "X_Delivered_To": PRIVATE}, PRIVATE),
        ({"To": "club@example.com", "Original_Recipient": f"rfc822;{PRIVATE}"}, PRIVATE),
        ({"To": "club@example.com", "Received": f"by b for <{PRIVATE}>; 5 Jan 2027"}, PRIVATE),
        ({"To": WORK, "Delivered_To": PRIVATE}, WORK),
        ({"To": "sam@elsewhere.example", "Delivered_To": "ceo@example.org"}, WORK),
        ({"From": PRIVATE, "To": "ann@example.com", "Cc": WORK}, PRIVATE),
        ({"From": WORK, "To": PRIVATE, "Reply_To": "customer@example.com"}, PRIVATE),
    ],
)
def test_replies_and_forwards_use_the_address_by_which_the_owner_is_known(sam, headers, sender):
    original = sam.deliver(**headers)
    cards = [reply(sam, original, reply_all=True), forward(sam, original)]
    assert [each.effect.terms["sender"] for each in cards] == [sender, sender]
    assert "sam+shop@home.example" not in load(cards[0], sam.rig.service.now()).people()


@pytest.mark.parametrize(
    ("headers", "people"),
    [
        ({"From": WORK, "To": f"ann@example.com, {PRIVATE}"}, ["ann@example.com"]),
        ({"From": WORK, "To": WORK, "Cc": "ann@example.com"}, ["ann@example.com"]),
        ({"From": WORK, "To": None, "Cc": "ann@example.com"}, ["ann@example.com"]),
        ({"From": "sam+shop@home.example", "To": "ann@example.com"}, ["ann@example.com"]),
        ({"Reply_To": f"ann@example.com, {WORK.upper()}"}, ["ann@example.com"]),
        ({"From": WORK, "To": PRIVATE}, [PRIVATE]),
    ],
)
def test_a_reply_goes_to_the_owner_only_if_there_is_nobody_else(sam, headers, people):
    action = reply(sam, sam.deliver(**headers), reply_all=True)
    assert load(action, sam.rig.service.now()).people() == people


def test_a_second_reply_is_told_of_one_that_is_set_for_later(sam):
    original = sam.deliver()
    sam.finish(reply(sam, original, send_at="tomorrow at 8"))
    [warning] = reply(sam, original, body="No.").effect.warnings
    assert "set for Thursday 7 January 2027, 08:00" in warning.message
    assert codes(reply(sam, sam.deliver())) == []


def test_the_sender_can_be_changed_on_the_card_but_only_to_an_own_address(sam, smtp):
    action = mail(sam)
    offered = load(action, sam.rig.service.now()).options()["sender"]
    assert [each.value for each in offered] == [WORK, PRIVATE]
    with at_fault("sender"):
        sam.rig.record(action, "save", args={"sender": "ceo@example.org"})
    sam.finish(action, "edit", args={"sender": PRIVATE.upper()})
    assert smtp.envelopes[0].mail_from == PRIVATE


def test_a_model_that_names_another_sender_is_told_the_owners_addresses(sam):
    args = {"to": ["bob@example.com"], "subject": "Hi", "body": "Hello", "sender": "private"}
    assert f"Use one of: {WORK}, {PRIVATE}." in sam.result("send_email", **args)


def test_only_a_model_that_would_show_the_main_address_to_an_alias_is_warned_of(sam):
    assert codes(reply(sam, sam.deliver(To=PRIVATE), sender=WORK)) == ["other_sender"]
    assert codes(reply(sam, sam.deliver(To=PRIVATE), sender=f"Sam <{PRIVATE}>")) == []
    assert codes(reply(sam, sam.deliver(), sender=PRIVATE)) == []


@on_both
def test_a_sent_reply_marks_its_original_answered_and_read_and_a_forward_forwarded(sam):
    answered, passed_on = sam.deliver(), sam.deliver(Subject="Lunch")
    assert sam.finish(reply(sam, answered)).status == "done"
    assert sam.finish(forward(sam, passed_on)).status == "done"
    flags = [mailbox(sam).read(each).summary.flags for each in (answered, passed_on)]
    assert flags == [{Flag.ANSWERED, Flag.SEEN}, {Flag.FORWARDED}]


def test_a_reply_that_reached_nobody_marks_nothing(sam, smtp, open_rig, model):
    original = sam.deliver()
    smtp.faults.append("554 No")
    assert sam.finish(reply(sam, original)).status == "failed"
    assert sam.finish(reply(sam, original, draft=True)).status == "done"
    sam.rig = open_rig(model="scripted", openai_base_url=model.url)
    assert sam.finish(reply(sam, original)).status == "done"
    assert mailbox(sam).read(original).summary.flags == set()


VIA = {"From": "Ana Ruiz via Staff <staff@example.com>", "List_Id": "<staff.example.com>"}


@pytest.mark.parametrize(
    ("headers", "to", "warning"),
    [
        (VIA, "staff@example.com", "list"),
        (VIA | {"Reply_To": "staff@example.com"}, "staff@example.com", "list"),
        (VIA | {"Reply_To": "Ana Ruiz <ana@example.com>"}, "ana@example.com", "reply_to"),
        (
            {"List_Post": "<mailto:s@example.com>", "Reply_To": "s@example.com"},
            "s@example.com",
            "list",
        ),
        ({"List_Post": "<mailto:s@example.com>"}, "bob@example.com", None),
        ({"From": "Bo Lee <noreply@example.com>"}, "noreply@example.com", "no_reply"),
    ],
)
def test_a_reply_to_a_list_or_a_robot_says_so(sam, headers, to, warning):
    action = reply(sam, deliver(sam.rig, received(**headers)))
    assert action.effect.terms["to"] == [to]
    assert set(codes(action)) - {"new_recipient"} == {warning} - {None}


def test_a_reply_that_is_sent_to_the_author_instead_has_no_such_warning(sam):
    action = reply(sam, sam.deliver(**VIA, X_Original_From="ana@example.com"))
    assert "ana@example.com" in action.effect.warnings[0].message
    assert codes(sam.rig.record(action, "save", args={"to": "ana@example.com"})) == []


def test_a_mark_that_is_refused_sends_nothing_again_and_can_be_tried_anew(sam, smtp, monkeypatch):
    def refuse(*_):
        raise Declined("The folder is read-only.")

    original = sam.deliver()
    with monkeypatch.context() as patched:
        patched.setattr(type(mailbox(sam)), "mark", refuse)
        action = sam.finish(reply(sam, original))
    assert "Could not mark the original as answered" in action.receipt.steps[-1]
    setbacks.try_now(sam.rig.service, action.id, action.revision, OWNER)
    sam.rig.work()
    assert (sam.rig.action(action).status, len(smtp.mails)) == ("done", 1)
    assert mailbox(sam).read(original).summary.answered


@pytest.mark.parametrize(
    "propose",
    [
        lambda desk: mail(desk, body="Love, Sam"),
        lambda desk: reply(desk, desk.deliver(), body="Love, Sam"),
        lambda desk: forward(desk, desk.deliver(html="<p>Hello</p>"), body="Love, Sam"),
    ],
    ids=["mail", "reply", "forward"],
)
def test_an_edit_sends_one_mail_without_the_signature(sam, smtp, model, propose):
    action = propose(sam)
    form = forms.fields(action, sam.rig.service.accounts.owner.zone)
    done = sam.finish(action, "edit", args=forms.changes(form, {"no_signature": "yes"}))
    assert done.status == "done"
    assert smtp.mails[0].get_body(["plain"]).get_content().startswith("Love, Sam\n")
    assert b"Acme" not in smtp.envelopes[0].content
    assert "no_signature" not in str(model.received["email"][0]["tools"])


def test_without_a_signature_the_form_does_not_offer_to_leave_it_out(local_desk):
    form = forms.fields(mail(local_desk), local_desk.rig.service.accounts.owner.zone)
    assert "no_signature" not in [field.name for field in form]
