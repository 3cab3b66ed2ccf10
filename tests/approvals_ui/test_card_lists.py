"""A card's files, ticks, sender and Save as draft, as a browser without scripts posts them."""

from io import BytesIO

import pytest

from assistant.accounts.mail import Query
from assistant.service.uploads import MAX_FILE_BYTES
from tests.support.clutter import NEWSLETTERS, local  # noqa: F401
from tests.support.inbox import deliver, local_desk, received  # noqa: F401
from tests.support.plans import MAIL, plan
from tests.support.rig import TOKEN
from tests.support.showcase import app_of
from tests.support.visitor import Form, Visitor, parsed

FILES = [("contract.pdf", "application/pdf", b"%PDF"), ("private.csv", "text/csv", b"a,b")]


def signed_in(rig):
    owner = Visitor(app_of(rig))
    owner.post("/sign-in", token=TOKEN)
    return owner


def attach(owner, name, content):
    return owner.form("/", "Attach").send(files=(BytesIO(content), name))


def labelled(owner, xpath):
    return Form(owner.client, parsed(owner.get("/")).xpath(xpath)[0])


def sent_files(smtp):
    return [[part.get_filename() for part in mail.iter_attachments()] for mail in smtp.mails]


@pytest.fixture
def forward(rig):
    original = deliver(rig, received(attachments=FILES))
    call = {"tool": "forward_email", "message_id": original, "to": ["ida@example.org"]}
    return plan(rig, call)[0]


def test_a_file_is_removed_on_the_card_and_only_the_new_revision_can_be_approved(
    owner, rig, smtp, forward
):
    stale = owner.form("/", "Approve")
    labelled(owner, "//button[@aria-label='Remove private.csv']").send()
    assert rig.action(forward).status == "pending"
    assert stale.send().status_code == 409
    owner.form("/", "Approve").send()
    rig.work()
    assert sent_files(smtp) == [["contract.pdf"]]


def test_a_file_that_was_removed_by_mistake_is_put_back(owner, rig, smtp, forward):
    for label in ("Remove contract.pdf", "Remove private.csv", "Put back contract.pdf"):
        labelled(owner, f"//button[@aria-label='{label}']").send()
    owner.form("/", "Approve").send()
    rig.work()
    assert sent_files(smtp) == [["contract.pdf"]]


def test_a_file_is_attached_on_the_card_and_can_be_opened_from_it(owner, rig, smtp):
    plan(rig, MAIL)
    [link] = parsed(attach(owner, "Grüße <b>.txt", b"Hello")).xpath("//ul[@class='files']//a")
    assert (link.text_content(), owner.get(link.get("href")).data) == ("Grüße <b>.txt", b"Hello")
    owner.form("/", "Approve").send()
    rig.work()
    assert sent_files(smtp) == [["Grüße <b>.txt"]]


def test_a_file_over_the_limit_is_refused_with_the_figure_and_the_card_stays(owner, rig):
    [mail] = plan(rig, MAIL)
    page = attach(owner, "film.mov", bytes(MAX_FILE_BYTES + 1))
    assert "the limit for a file is 25 MB" in page.text
    assert rig.action(mail).revision == mail.revision


@pytest.mark.parametrize("kept", [[], ["contract.pdf"], ["contract.pdf", "private.csv"]])
def test_the_edit_form_sends_the_files_that_are_left_ticked(owner, rig, smtp, forward, kept):
    form = owner.form(f"/actions/{forward.id}/edit", "Save and approve")
    form.send(attachments=form.fields.getlist("attachments")[: len(kept)], body="See these")
    rig.work()
    assert sent_files(smtp) == [kept]


def test_senders_are_unticked_and_ticked_again_on_the_card(owner, local):
    for sender in ("news", "shop", "club"):
        local.newsletters(2, sender)
    local.card(search=NEWSLETTERS, folder="archive")
    for sender in ("shop", "club", "shop"):
        labelled(owner, f"//button[@role='checkbox'][@value='{sender}@example.com']").send()
    owner.form("/", "Approve").send()
    local.rig.work()
    assert local.subjects() == ["club 0", "club 1"]


def test_many_senders_are_unticked_at_once_in_the_edit_form(owner, local):
    for sender in ("news", "shop", "club"):
        local.newsletters(1, sender)
    action = local.card(search=NEWSLETTERS, folder="archive")
    owner.form(f"/actions/{action.id}/edit", "Save and approve").send(left_out="news@example.com")
    local.rig.work()
    assert local.subjects() == ["club 0", "shop 0"]


def test_save_as_draft_sends_nothing_drops_the_time_and_says_so(owner, rig, smtp):
    [mail] = plan(rig, MAIL)
    rig.record(mail, "save", send_at="Friday at 9am")
    owner.form("/", "Save as draft").send()
    rig.work()
    drafts = rig.service.accounts.mailbox.search(Query(folder="drafts"), 0, 5)
    assert (drafts.total, smtp.mails, rig.action(mail).send_at) == (1, [], None)
    page = owner.get(f"/threads/{mail.thread_id}").text
    assert "Done: 1 draft." in page
    assert "Draft edited and approved" in page


def test_the_sender_is_changed_on_the_card(open_rig, smtp):
    rig = open_rig(smtp_url=smtp.url, aliases="me@home.example")
    plan(rig, MAIL)
    owner = signed_in(rig)
    owner.form("/", "From me@home.example").send()
    assert "From me@example.org" in owner.get("/").text
    owner.form("/", "Approve").send()
    rig.work()
    assert [each.mail_from for each in smtp.envelopes] == ["me@home.example"]


def test_a_proposed_draft_offers_no_time_and_warns_of_a_stranger(local_desk):
    local_desk.propose(**{**MAIL, "to": ["eve@example.net"], "draft": True})
    owner = signed_in(local_desk.rig)
    [card] = parsed(owner.get("/")).xpath("//article[@aria-label='Draft']")
    assert "Send later" not in card.text_content()
    assert "eve@example.net has never been seen" in card.text_content()
