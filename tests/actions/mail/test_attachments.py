"""Files on a mail, and what a forward keeps."""

import hashlib
import re
from contextlib import closing

import pytest

from assistant.accounts.mail.smtp import Smtp
from assistant.actions import load
from assistant.actions.mail import enclosures
from assistant.service import uploads
from assistant.service.reading import queries
from assistant.service.requests.submit import submit
from tests.support.inbox import Desk, deliver, received
from tests.support.model_server import call
from tests.support.rig import EVENT, OWNER, codes, refused
from tests.support.rules_and_tokens import add_rule
from tests.support.scripts import TO_EMAIL
from tests.support.smtp_server import SmtpServer, meanwhile
from tests.support.waiting import free_port
from tests.support.writing import (  # noqa: F401
    PDF,
    PRIVATE,
    erase,
    forward,
    mail,
    mailbox,
    on_both,
    reply,
    sam,
)

FILES = [("contract.pdf", "application/pdf", PDF), ("salaries.csv", "text/csv", b"Ann,90000")]
PNG = b"\x89PNG\r\n\x1a\n\x00"


def with_files(desk):
    """The ids of Ann's mail, and of its two files."""
    original = desk.deliver("Between us: it is too dear.", attachments=FILES)
    return original, *(each.id for each in mailbox(desk).read(original).attachments)


def with_picture(desk):
    message = received("Our plan", html='<p>Our <b>plan</b></p><img src="cid:plan@x" alt="Plan">')
    message.get_body(["html"]).add_related(PNG, "image", "png", cid="<plan@x>", filename="plan.png")
    return deliver(desk.rig, message, desk.imap)


def upload(desk, name="notes.txt", content=b"Notes\n"):
    return uploads.add(desk.rig.service, name, content, OWNER).id


def files_of(sent):
    return {it.get_filename(): it.get_payload(decode=True) for it in sent.iter_attachments()}


def facts(desk, action):
    return {it.label: it.text for it in queries.card(desk.rig.service, action).preview.facts}


@on_both
def test_one_file_of_a_mail_goes_without_the_others_and_without_its_text(sam, smtp):
    _, contract, _ = with_files(sam)
    action = mail(sam, body="The contract is attached.", attachments=[contract])
    covered = {"name": "contract.pdf", "size": len(PDF), "sha256": hashlib.sha256(PDF).hexdigest()}
    assert (action.effect.terms["attachments"], codes(action)) == ([covered], [])
    sam.finish(action)
    assert files_of(smtp.mails[0]) == {"contract.pdf": PDF}
    assert b"Between us" not in smtp.envelopes[0].content


def test_a_reply_takes_a_file_that_the_person_adds_on_the_card(sam, smtp):
    action = reply(sam, sam.deliver())
    sam.finish(action, "edit", args={"attachments": [upload(sam, "Maße.txt")]})
    assert files_of(smtp.mails[0]) == {"Maße.txt": b"Notes\n"}


@pytest.mark.parametrize(("encoding", "label"), [("utf-8", "utf-8"), ("cp1252", None)])
def test_a_text_file_goes_unchanged_and_says_if_it_is_utf8(sam, smtp, encoding, label):
    added = uploads.add(sam.rig.service, "notes.txt", content := "Grüße\n".encode(encoding), OWNER)
    sam.finish(mail(sam, attachments=[added.id]))
    [file] = smtp.mails[0].iter_attachments()
    assert (file.get_payload(decode=True), file.get_content_charset()) == (content, label)


def test_a_mails_file_that_an_edit_brings_in_is_seen_before_it_goes(sam, smtp):
    _, contract, salaries = with_files(sam)
    action = sam.rig.decide(mail(sam), "edit", args={"attachments": [contract, salaries]})
    assert (action.status, smtp.mails) == ("pending", [])
    sam.finish(action, "edit", args={"attachments": [contract]})
    assert files_of(smtp.mails[0]) == {"contract.pdf": PDF}


@pytest.mark.parametrize("wrong", ["/etc/passwd", "contract.pdf", "file_" + "0" * 20])
def test_a_wrong_file_id_is_a_fault_of_its_field(sam, wrong):
    with refused("invalid") as caught:
        sam.rig.record(mail(sam), "save", args={"attachments": [wrong]})
    assert wrong in caught.value.fields["attachments"]


@pytest.mark.parametrize("args", [{}, {"attachments": None}])
def test_a_forward_that_names_no_files_lists_all_of_its_own_for_editing(sam, smtp, args):
    original, contract, salaries = with_files(sam)
    action = forward(sam, original, **args)
    offered = load(action, sam.rig.service.now()).options()["attachments"]
    assert [it.value for it in offered] == action.effect.args["attachments"] == [contract, salaries]

    action = sam.rig.record(action, "save", args={"attachments": [contract, upload(sam)]})
    assert (facts(sam, action)["Left out"], codes(action)) == ("salaries.csv", [])
    sam.finish(action)
    assert list(files_of(smtp.mails[0])) == ["contract.pdf", "notes.txt"]


def test_a_models_empty_list_strips_a_forward_only_with_a_warning(sam, smtp):
    action = forward(sam, with_files(sam)[0], attachments=[])
    assert codes(action) == ["files_left_out"]
    assert (sam.finish(action).status, files_of(smtp.mails[0])) == ("done", {})
    assert codes(forward(sam, sam.deliver(), attachments=[])) == []


@on_both
def test_a_forward_keeps_the_html_and_its_pictures(sam, smtp):
    action = forward(sam, with_picture(sam), body="See <this>", attachments=[upload(sam)])
    assert "plan.png" in facts(sam, action)["Format"]
    sam.finish(action)
    [sent] = smtp.mails
    assert [each.get_content_type() for each in sent.walk()] == [
        *("multipart/mixed", "multipart/alternative", "text/plain"),
        *("multipart/related", "text/html", "image/png", "text/plain"),
    ]
    page, picture = sent.get_body(["related"]).iter_parts()
    order = "See &lt;this&gt;.*Acme, Accounts.*bob@example.com.*<b>plan</b>.*cid:plan@x"
    assert re.search(order, page.get_content(), re.DOTALL)
    assert (picture["Content-ID"], picture.get_content()) == ("<plan@x>", PNG)


def test_a_picture_of_a_rare_kind_keeps_its_place_in_a_forward_and_has_none_alone(sam, smtp):
    message = received("Our plan", html='<img src="cid:plan@x">')
    message.get_body(["html"]).add_related(b"II*", "image", "tiff", cid="<plan@x>")
    original = deliver(sam.rig, message)
    sam.finish(forward(sam, original))
    sam.finish(mail(sam, attachments=[mailbox(sam).read(original).attachments[0].id]))
    assert [next(it.iter_attachments())["Content-ID"] for it in smtp.mails] == ["<plan@x>", None]


def test_files_arrive_under_the_names_on_their_card(sam, smtp):
    names = ['Maße "neu"; v2.pdf', "合同" * 60 + ".docx", "a b " * 60 + ".txt", "é" * 30 + ".eml"]
    ids = [upload(sam, name) for name in (*names, "../a.txt")] + [upload(sam, "a.txt", b"Other")]
    action = sam.finish(mail(sam, attachments=ids))
    arrived = [each.get_filename() for each in smtp.mails[0].iter_attachments()]
    assert arrived == [each["name"] for each in action.effect.terms["attachments"]]
    assert arrived == [*names, "a.txt", "a.txt"]


@pytest.mark.parametrize("swap", [(b"<b>plan", b"<i>plan"), (b"iVBOR", b"iVBOS")])
def test_html_or_a_picture_that_was_swapped_is_not_forwarded(sam, smtp, swap):
    action = forward(sam, with_picture(sam))
    [path] = (sam.rig.home / "mail").glob("new/*")
    path.write_bytes(path.read_bytes().replace(*swap))
    assert (sam.rig.decide(action, "approve").status, smtp.mails) == ("pending", [])


def test_the_copy_in_sent_is_what_went_though_the_original_is_erased_meanwhile(sam, smtp):
    action = forward(sam, with_files(sam)[0])
    smtp.faults.append(meanwhile(lambda: erase(sam)))
    assert sam.finish(action).status == "done"
    [copy] = sam.rig.sent()
    kept = mailbox(sam).source(copy.id).replace(b"\r\n", b"\n")
    assert kept.endswith(smtp.envelopes[0].content.replace(b"\r\n", b"\n"))


def test_no_rule_approves_files_pictures_another_sender_or_a_draft(sam, smtp):
    add_rule(sam.rig, "mail", addresses="example.com")
    original, contract, _ = with_files(sam)
    cards = [
        mail(sam, attachments=[contract]),
        forward(sam, original),
        forward(sam, with_picture(sam)),
        mail(sam, sender=PRIVATE),
        reply(sam, original, draft=True),
    ]
    assert ([each.status for each in cards], smtp.mails) == (["pending"] * 5, [])
    to_alias = sam.deliver(To=PRIVATE)
    sam.model.script(supervisor=[TO_EMAIL, "Done."], email=[answer(to_alias), "Done."])
    assert sam.rig.proposal("Say yes").status == "done"


def answer(message_id):
    return call("reply_to_email", message_id=message_id, body="Yes.", sender=PRIVATE)


def test_a_mail_over_the_servers_size_is_refused_before_approval_with_both_figures(open_rig, model):
    with closing(SmtpServer(data_size_limit=100_000)) as smtp:
        desk = Desk(open_rig(smtp_url=smtp.url, model="scripted", openai_base_url=model.url), model)
        large, fitting = (upload(desk, "a.bin", b"x" * size) for size in (80_000, 72_000))
        args = {"to": ["bob@example.com"], "subject": "Hi", "body": "Hello"}
        told = desk.result("send_email", **args, attachments=[large])
        assert re.search(r"this mail has .*\(110,\d{3} bytes\).*\(100,000 bytes\)", told)
        assert mail(desk, attachments=[large], draft=True).status == "pending"
        assert desk.finish(mail(desk, attachments=[fitting])).status == "done"


def test_files_over_the_limit_for_one_mail_are_refused_with_the_figure(sam, monkeypatch):
    monkeypatch.setattr(enclosures, "MAX_BYTES", 2**20)
    halves = [upload(sam, name, name.encode() * 600_000) for name in "ab"]
    with refused("too_large") as caught:
        sam.rig.record(mail(sam), "save", args={"attachments": halves})
    assert re.search("1,200,000 bytes.* 1 MB", caught.value.fields["attachments"])


def test_the_server_is_asked_once_and_only_for_files_and_its_absence_holds_no_card(sam, smtp):
    mail(sam)
    assert smtp.greetings == 0
    for name in "ab":
        mail(sam, attachments=[upload(sam, name)])
    assert smtp.greetings == 1
    assert Smtp("127.0.0.1", free_port()).size_limit() is None


@pytest.mark.parametrize(
    "opening", ["Email", "Send this to", "Please email the attached files to", "Send the file to"]
)
def test_basic_mode_sends_a_requests_files_with_its_mail(open_rig, smtp, opening):
    rig = open_rig(smtp_url=smtp.url)
    files = [uploads.add(rig.service, "Maße.pdf", PDF, OWNER).id]
    asked = submit(rig.service, f"{opening} bob@example.com saying Hello", OWNER, file_ids=files)
    rig.work()
    rig.decide(*rig.request(asked).actions, "approve")
    [sent] = smtp.mails
    assert (sent.get_body().get_content(), files_of(sent)) == ("Hello\n", {"Maße.pdf": PDF})


def test_basic_mode_proposes_nothing_for_a_file_without_a_mail_or_a_mail_without_its_file(rig):
    files = [uploads.add(rig.service, "notes.txt", b"Notes", OWNER).id]
    asked = submit(rig.service, EVENT, OWNER, file_ids=files)
    assert rig.ask("Send this file to bob@example.com saying Hello").actions == ()
    asked = rig.request(asked)
    assert (asked.actions, "only be attached to a mail" in asked.answer) == ((), True)
