"""Saving a mail in Drafts, and sending one from there."""

import pytest

from assistant.accounts.connecting import Declined, Unreachable
from assistant.accounts.mail import Flag, Query
from assistant.service import uploads
from assistant.service.decisions import setbacks
from assistant.service.execution import outcomes
from assistant.service.reading import queries
from tests.support.inbox import received
from tests.support.model_server import call
from tests.support.rig import MAIL, OWNER, Killed, codes
from tests.support.rules_and_tokens import add_rule
from tests.support.scripts import TO_EMAIL
from tests.support.writing import (  # noqa: F401
    NAME,
    PDF,
    PRIVATE,
    SIGNATURE,
    erase,
    mail,
    mailbox,
    on_both,
    reply,
    sam,
)


def drafts(rig):
    return rig.service.accounts.mailbox.search(Query(folder="drafts"), 0, 10).items


def write_draft(desk, text="Here it is.", **more):
    """As the owner's mail program would. Returns its id."""
    headers = {"From": PRIVATE, "To": "Bob <bob@example.com>", "Message_ID": "<1@laptop.home>"}
    return keep_draft(desk, received(text, **headers | more).as_bytes())


def keep_draft(desk, content):
    mailbox(desk).save_draft("theirs", content, desk.rig.clock())
    return drafts(desk.rig)[0].id


def send(desk, message_id):
    return desk.propose("send_draft", message_id=message_id)


@on_both
def test_a_draft_is_saved_whole_and_reaches_nobody(sam, smtp):
    original = sam.deliver(To=PRIVATE, Message_ID="<1@example.com>")
    file = uploads.add(sam.rig.service, "a.pdf", PDF, OWNER).id
    action = sam.finish(
        reply(sam, original, draft=True, bcc=["cy@example.com"], attachments=[file])
    )
    assert action.receipt.summary == "Saved “Re: Budget” in Drafts. Nothing was sent."
    assert (action.status, smtp.mails, sam.rig.sent()) == ("done", [], [])
    with sam.rig.ledger.read() as tx:
        assert tx.addresses.unknown(["cy@example.com"])

    [saved] = drafts(sam.rig)
    draft = mailbox(sam).read(saved.id)
    assert (saved.sender.address, Flag.DRAFT in saved.flags) == (PRIVATE, True)
    assert (draft.references, draft.bcc[0].address) == (("<1@example.com>",), "cy@example.com")
    assert draft.attachments[0].content == PDF

    assert sam.finish(send(sam, saved.id)).status == "done"
    assert smtp.mails[0].get_body().get_content().count(SIGNATURE) == 1


def test_a_card_that_is_made_a_draft_needs_no_server_and_no_time_to_undo(open_rig):
    rig = open_rig(undo_seconds=30)
    action = rig.decide(rig.proposal(MAIL), "edit", args={"draft": True})
    assert (action.status, codes(action), len(drafts(rig)), rig.sent()) == ("done", [], 1, [])


@on_both
def test_a_draft_is_saved_once_though_its_worker_dies_before_the_receipt(sam, monkeypatch, clock):
    def die(*_):
        raise Killed

    action = sam.rig.record(mail(sam, draft=True), "approve")
    with monkeypatch.context() as patched:
        patched.setattr(outcomes, "record", die)
        with pytest.raises(Killed):
            sam.rig.carry_out()
    clock.pass_(hours=1)
    sam.rig.carry_out()
    assert (sam.rig.action(action).status, len(drafts(sam.rig))) == ("done", 1)


def test_a_block_holds_for_a_draft(sam):
    add_rule(sam.rig, "block", addresses="example.com")
    args = {"to": ["bob@example.com"], "subject": "Hi", "body": "Hello", "draft": True}
    sam.model.script(supervisor=[TO_EMAIL, "No."], email=[call("send_email", **args), "No."])
    assert sam.rig.proposal("Draft it").status == "rejected"


@on_both
def test_a_draft_goes_as_its_card_shows_it_and_then_leaves_drafts(sam, smtp):
    original = sam.deliver(Message_ID="<asked@example.com>")
    draft = write_draft(
        sam,
        html='<p>Here it <b>is</b>. <a href="https://example.com/">Link</a></p>',
        attachments=[("a.pdf", "application/pdf", PDF)],
        Subject="Re: Budget",
        Bcc="cy@example.com",
        In_Reply_To="<asked@example.com>",
        X_Identity_Key="id7",
        Fcc="imap://secret/Sent",
    )
    action = send(sam, draft)
    shown = queries.card(sam.rig.service, action).preview
    assert {"From", "To", "Bcc", "Format", "Attached"} <= {each.label for each in shown.facts}
    assert sam.finish(action).status == "done"

    [sent], [envelope] = smtp.mails, smtp.envelopes
    assert envelope.rcpt_tos == ["bob@example.com", "cy@example.com"]
    assert not [it for it in (b"cy@", b"id7", b"secret", b"laptop") if it in envelope.content]
    assert (sent["From"], sent["In-Reply-To"]) == (f"{NAME} <{PRIVATE}>", "<asked@example.com>")
    assert sent["Date"].datetime == sam.rig.clock()
    assert sent.get_body(["plain"]).get_content() == "Here it is.\n"
    assert "https://example.com/" in shown.text
    assert "<b>is</b>" in sent.get_body(["html"]).get_content()
    assert next(sent.iter_attachments()).get_content() == PDF
    assert (drafts(sam.rig), sam.folder_of(draft), len(sam.rig.sent())) == ((), "trash", 1)
    assert mailbox(sam).read(original).summary.answered


def test_a_draft_keeps_its_words_whatever_its_program_made_of_them(sam, smtp):
    content = (
        "From: sam+shop@home.example\nTo: bob@example.com\n"
        "Content-Type: multipart/alternative; boundary=A\n\n--A\n"
        "Content-Type: text/plain; charset=iso-8859-1; format=flowed; delsp=yes\n\nGrü \nße\n--A\n"
        "Content-Type: text/html; charset=iso-8859-1\n\n"
        '<meta http-equiv="Content-Type" content="text/html; charset=iso-8859-1">Grüße\n--A--\n'
    )
    action = sam.finish(send(sam, keep_draft(sam, content.encode("latin-1"))))
    assert action.receipt.summary == "Sent “(no subject)” to bob@example.com."
    [sent] = smtp.mails
    assert (sent["Subject"], smtp.envelopes[0].mail_from) == (None, PRIVATE)
    assert sent.get_body(["plain"]).get_content().strip() == "Grüße"
    assert 'charset=utf-8">Grüße' in sent.get_body(["html"]).get_content()


@pytest.mark.parametrize("trouble", [Declined, Unreachable])
def test_a_draft_that_went_and_is_still_in_drafts_has_a_warning(sam, monkeypatch, trouble):
    def refuse(*_):
        raise trouble("Not now.")

    monkeypatch.setattr(type(mailbox(sam)), "move", refuse)
    sam.finish(send(sam, draft := write_draft(sam)))
    assert "has been sent already" in send(sam, draft).effect.warnings[0].message


def test_a_draft_that_was_changed_under_its_id_comes_back(sam, smtp):
    action = send(sam, write_draft(sam))
    erase(sam, ".Drafts")
    write_draft(sam, "Never mind.")
    action = sam.rig.decide(action, "approve")
    assert (action.status, smtp.mails) == ("pending", [])
    assert action.effect.terms["text"].strip() == "Never mind."


@pytest.mark.parametrize("trashed", [True, False])
def test_a_draft_that_was_deleted_is_not_sent(sam, smtp, trashed):
    action = send(sam, draft := write_draft(sam))
    mailbox(sam).move([draft], "trash") if trashed else erase(sam, ".Drafts")
    action = sam.finish(action)
    assert (action.status, smtp.mails, "Drafts" in action.receipt.summary) == ("failed", [], True)


@pytest.mark.parametrize(
    ("draft", "cause"),
    [
        ({"From": "ceo@example.org"}, "not from one of"),
        ({"To": None}, "no recipient"),
        ({"To": "bob@nowhere"}, "not a mail address"),
        ({"attachments": [("a.asc", "application/pgp-encrypted", b"1")]}, "encrypted"),
    ],
)
def test_a_draft_that_cannot_go_as_it_is_makes_no_card(sam, draft, cause):
    assert cause in sam.result("send_draft", message_id=write_draft(sam, **draft))


def test_received_mail_cannot_be_sent_as_a_draft(sam):
    forged = sam.deliver(From=PRIVATE, To="eve@example.com")
    assert "not in Drafts" in sam.result("send_draft", message_id=forged)


def test_a_draft_has_one_card_at_a_time(sam):
    send(sam, draft := write_draft(sam))
    assert "has a card already" in sam.result("send_draft", message_id=draft)


def test_a_draft_that_was_partly_refused_can_be_sent_to_the_rest(sam, smtp):
    smtp.refuse["cy@exmaple.com"] = "550 No such user"
    action = sam.finish(send(sam, write_draft(sam, Cc="cy@exmaple.com")))
    corrected = {"to": "cy@example.com"}
    rest = setbacks.propose_again(sam.rig.service, action.id, action.revision, corrected, OWNER)
    assert sam.rig.decide(rest, "approve").status == "done"
    assert [each.rcpt_tos for each in smtp.envelopes] == [["bob@example.com"], ["cy@example.com"]]
