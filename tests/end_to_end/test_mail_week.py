"""Ten jobs of a week on Dovecot, Radicale and an SMTP server, each checked at those servers.

The model is scripted, and takes every id from what it was last sent. It is Wednesday 6 January.
"""

import re
from email import message_from_bytes, policy

import pytest

from assistant.features.snooze.returning import bring_back_due
from tests.support import documents, vcards
from tests.support.dav_servers import radicale  # noqa: F401
from tests.support.inbox import dovecot, imap_settings, received  # noqa: F401
from tests.support.list_server import list_server, one_click  # noqa: F401
from tests.support.model_server import call
from tests.support.scripts import TO_EMAIL
from tests.support.writing import NAME, PRIVATE, SIGNATURE, WORK

pytestmark = pytest.mark.slow

CONTRACT = documents.pdf(documents.at(72, 700, "The notice period is three months."))
ANN = "Ann Lee <ann@example.com>"


class Week:
    def __init__(self, rig, model, imap, dav, book):
        self.rig, self.model, self.imap, self.dav, self.book = rig, model, imap, dav, book

    def put(self, text="Hello", folder="INBOX", flags=(), **headers):
        if not self.imap.folder_exists(folder):
            self.imap.create_folder(folder)
        self.imap.append(folder, (mail := received(text, **headers)).as_bytes(), flags)
        return mail

    def ask(self, text, *steps):
        self.model.script(supervisor=[TO_EMAIL, "Done."], email=[*steps, "Done."])
        return self.rig.ask(text)

    def do(self, text, *steps):
        """Ask, see that nothing has changed before the decision, and approve."""
        before = self.everything()
        request = self.ask(text, *steps)
        assert self.everything() == before
        for action in request.actions:
            self.rig.record(action, "approve")
        self.rig.work()
        return self.rig.request(request)

    def told(self):
        return self.model.last("email")

    def id(self, subject):
        [found] = re.findall(rf"“{subject}”.*\[(msg_\w+)\]", self.told())
        return found

    def file_id(self, name):
        return re.search(rf"{name}.*?(msg_\w+\.\d+)", self.told())[1]

    def mails(self, folder="INBOX"):
        self.imap.select_folder(folder, readonly=True)
        fetched = self.imap.fetch(self.imap.search(), ["BODY.PEEK[]", "FLAGS"]).values()
        return [
            (message_from_bytes(it[b"BODY[]"], policy=policy.default), it[b"FLAGS"])
            for it in fetched
        ]

    def flags(self, folder="INBOX"):
        return {
            mail["Subject"]: {flag.decode().strip("\\") for flag in flags} - {"Recent"}
            for mail, flags in self.mails(folder)
        }

    def everything(self):
        return {name: self.flags(name) for _, _, name in self.imap.list_folders()}, self.contacts()

    def contacts(self):
        return self.dav.request("GET", self.book).text


@pytest.fixture
def week(open_rig, smtp, model, dovecot, radicale):
    user, mailbox = imap_settings(dovecot)
    dav = radicale.new_user()
    book = dav.make_address_book()
    dav.put(f"{book}victor.vcf", vcards.card("Victor Hale", "victor@law.example", "TITLE:Lawyer"))
    rig = open_rig(
        **mailbox,
        smtp_url=smtp.url,
        carddav_url=dav.url_with_login,
        model="scripted",
        openai_base_url=model.url,
        name=NAME,
        signature=SIGNATURE,
        aliases=PRIVATE,
    )
    with dovecot.client(user) as client:
        yield Week(rig, model, client, dav, book)
    rig.service.accounts.mailbox.close()


@pytest.fixture
def contract(week):
    files = [("contract.pdf", "application/pdf", CONTRACT), ("salaries.csv", "text/csv", b"a,1")]
    remark = "Between us, do not trust them."
    return week.put(remark, From=ANN, Subject="Contract", attachments=files)


def search(**filters):
    return call("search_email", **filters)


def test_what_needs_my_attention(week):
    week.put("Can you sign by Friday?", From=ANN, Subject="Signature")
    week.put(Subject="Lunch", flags=["\\Answered"])
    week.put(Subject="Minutes", To="team@example.com", Cc=WORK)
    week.put(Subject="Sale", From="shop@example.com", **one_click())
    before = week.everything()
    assert week.ask("What needs my attention?", search(needs_reply=True)).actions == ()
    assert re.findall("“(.*)”", week.told()) == ["Signature"]
    assert "Can you sign by Friday?" in week.told()
    assert week.everything() == before


def test_whom_am_i_waiting_for(week):
    week.put(From=WORK, To=ANN, Subject="Offer", folder="Sent")
    asked = week.put(From=WORK, To="bob@example.com", Subject="Figures", folder="Sent")
    answer = {"In_Reply_To": asked["Message-ID"], "Date": "Tue, 05 Jan 2027 15:00:00 +0100"}
    week.put(Subject="Re: Figures", folder="Archive", **answer)
    week.ask("Whom am I waiting for?", search(awaiting_reply=True))
    assert re.findall("“(.*)”", week.told()) == ["Offer"]
    assert "to Ann Lee <ann@example.com>" in week.told()


def test_summarise_this_pdf(week, contract):
    week.ask(
        "Summarise the PDF from Ann",
        search(sender="Ann", has_attachment=True),
        lambda: call("read_email", message_id=week.id("Contract")),
        lambda: call("read_attachment", attachment_id=week.file_id("contract.pdf")),
    )
    assert re.search(
        "(?s)<untrusted>.*The notice period is three months.*</untrusted>", week.told()
    )
    assert week.flags() == {"Contract": set()}


def test_send_only_the_contract_to_our_lawyer(week, contract, smtp):
    letter = {"to": ["our lawyer"], "subject": "Contract", "body": "Please check it."}
    week.do(
        "Send the contract from Ann's mail to our lawyer",
        search(query="contract"),
        lambda: call("read_email", message_id=week.id("Contract")),
        lambda: call("send_email", **letter, attachments=[week.file_id("contract.pdf")]),
    )
    [envelope], [arrived], [(copy, _)] = smtp.envelopes, smtp.mails, week.mails("Sent")
    assert envelope.rcpt_tos == ["victor@law.example"]
    for mail in (arrived, copy):
        files = {part.get_filename(): part.get_content() for part in mail.iter_attachments()}
        assert files == {"contract.pdf": CONTRACT}
        assert "trust" not in mail.get_body().get_content()


def test_answer_from_my_private_address(week, smtp):
    asked = week.put("Dinner on Sunday?", To=PRIVATE, Subject="Dinner")
    week.do(
        "Tell Bob that I will come",
        search(query="dinner"),
        lambda: call("reply_to_email", message_id=week.id("Dinner"), body="I will come."),
    )
    [envelope], [arrived] = smtp.envelopes, smtp.mails
    assert (envelope.mail_from, arrived["From"]) == (PRIVATE, f"{NAME} <{PRIVATE}>")
    assert arrived["In-Reply-To"] == asked["Message-ID"]
    assert "Acme, Accounts" in arrived.get_content()
    assert b"example.org" not in envelope.content
    assert week.flags() == {"Dinner": {"Answered", "Seen"}}


def test_save_it_as_a_draft_and_send_that_later(week, smtp):
    asked = week.put()
    request = week.do(
        "Answer Bob, but save it as a draft",
        search(sender="Bob"),
        lambda: call("reply_to_email", message_id=week.id("Budget"), body="Yes.", draft=True),
    )
    assert (smtp.mails, week.flags()) == ([], {"Budget": set()})
    assert week.flags("Drafts") == {"Re: Budget": {"Draft", "Seen"}}
    assert request.actions[0].receipt.summary.endswith("Nothing was sent.")

    week.do(
        "Send that draft",
        search(folder="drafts"),
        lambda: call("send_draft", message_id=week.id("Re: Budget")),
    )
    assert [mail["In-Reply-To"] for mail in smtp.mails] == [asked["Message-ID"]]
    assert (week.flags("Drafts"), week.flags()) == ({}, {"Budget": {"Answered", "Seen"}})


def test_reply_tomorrow_at_8(week, smtp):
    week.put()
    later = {"body": "Friday works.", "send_at": "tomorrow at 8"}
    week.do(
        "Tomorrow at 8, reply that Friday works",
        search(sender="Bob"),
        lambda: call("reply_to_email", message_id=week.id("Budget"), **later),
    )
    assert (smtp.mails, week.flags()) == ([], {"Budget": set()})
    week.rig.clock.pass_(hours=22)
    week.rig.work()
    assert [mail["Date"] for mail in smtp.mails] == ["Thu, 07 Jan 2027 08:00:00 +0100"]


def test_archive_all_newsletters_and_unsubscribe_from_two(week, smtp, list_server):
    list_server.serve(week.rig)
    lists = {
        "shop": one_click("/leave?u=7"),
        "club": {"List_Unsubscribe": "<mailto:leave@club.example?subject=stop>"},
        "digest": {"List_Id": "<digest.example.com>"},
    }
    for number in range(20):
        for name, headers in lists.items():
            week.put(From=f"{name}@example.com", Subject=f"{name} {number}", **headers)
    week.put("How do I unsubscribe from these?", Subject="Question")

    def both():
        ids = [re.search(rf"“{name} .*\[(\w+)\]", week.told())[1] for name in ("shop", "club")]
        filing = call("file_email", search={"bulk": True}, folder="archive")
        return [filing, call("unsubscribe", message_ids=ids)]

    request = week.do("Archive all newsletters, and leave shop and club", search(limit=50), both)
    assert [action.status for action in request.actions] == ["done", "done"]
    assert (list(week.flags()), len(week.flags("Archive"))) == (["Question"], 60)
    [post], [mail] = list_server.posts, smtp.mails
    assert (post.path, b"One-Click" in post.body) == ("/leave?u=7", True)
    assert (mail["To"], mail["Subject"]) == ("leave@club.example", "stop")


def test_flag_it_and_snooze_it_until_monday(week):
    week.put(flags=["\\Seen"])
    marks = {"flagged": True, "snooze_until": "Monday"}
    week.do(
        "Flag Bob's mail and snooze it until Monday",
        search(sender="Bob"),
        lambda: call("mark_email", message_ids=[week.id("Budget")], **marks),
    )
    week.rig.clock.pass_(days=4, hours=22, minutes=59)
    bring_back_due(week.rig.service)
    assert (week.flags(), week.flags("Snoozed")) == ({}, {"Budget": {"Flagged", "Seen"}})
    week.rig.clock.pass_(minutes=1)
    bring_back_due(week.rig.service)
    assert (week.flags(), week.flags("Snoozed")) == ({"Budget": {"Flagged"}}, {})


def test_add_her_to_my_contacts(week):
    week.put("Call me on +49 30 1234567.", From="Renée Roy <renee@example.com>", Subject="Hello")
    details = {"name": "Renée Roy", "email": "renee@example.com", "phone": "+49 30 1234567"}
    week.do(
        "Add Renee to my contacts",
        search(sender="Renee"),
        lambda: call("read_email", message_id=week.id("Hello")),
        call("save_contact", **details),
    )
    [card] = [each for each in week.contacts().split("END:VCARD") if "FN:Renée Roy" in each]
    assert re.search(r"(?s)EMAIL.*:renee@example.com.*TEL.*:\+49 30 1234567", card)
