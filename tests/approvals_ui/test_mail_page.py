"""The overview of the mail, on the page and through the API."""

from contextlib import closing

import pytest

from approvals_ui.pages.mail import MAILS_PER_PAGE
from tests.support.imap_front import ImapFront
from tests.support.inbox import Desk, deliver, dovecot, imap_settings, received  # noqa: F401
from tests.support.mailboxes import MaildirAccount
from tests.support.model_server import call
from tests.support.rig import TOKEN
from tests.support.scripts import TO_EMAIL
from tests.support.showcase import app_of
from tests.support.visitor import Visitor, parsed


@pytest.fixture
def rig(scripted):
    return scripted


@pytest.fixture
def account(rig):
    return MaildirAccount(rig.home)


@pytest.fixture
def week(account):
    def put(subject, day, folder="INBOX", flags="S", **more):
        mail = received(
            f"{subject} text", Subject=subject, Date=f"{day} Jan 2027 9:00 +0100", **more
        )
        account.put(mail.as_bytes(), folder, flags)

    put("Plan", 1, Message_ID="<1@x>", flags="RS")
    put("Re: Plan", 2, "Sent", From="me@example.org", To="bob@example.com", References="<1@x>")
    put("Sale", 3, List_Id="<shop.example.com>", flags="")
    put("Contract", 4, "Archive", "FS", attachments=[("a.pdf", "application/pdf", b"1")])
    put("Voucher", 5, "Junk")


def subjects(page):
    return page.xpath("//a[@class='subject']/text()")


def follow(owner, page, words):
    address = page.xpath("//main//a[contains(., $words)]/@href", words=words)[0]
    return parsed(owner.get(address))


def words_of(page):
    return " ".join(page.xpath("string(//main)").split())


@pytest.mark.usefixtures("week")
def test_each_view_shows_its_mail(owner):
    start = parsed(owner.get("/mail"))
    for view, expected in {
        "Inbox": ["Sale", "Plan"],
        "Needs a reply": ["Contract"],
        "Waiting for": ["Re: Plan"],
        "Flagged": ["Contract"],
        "Unread": ["Sale"],
        "With files": ["Contract"],
        "Newsletters": ["Sale"],
        "All mail": ["Contract", "Sale", "Re: Plan"],
        "Junk": ["Voucher"],
    }.items():
        assert subjects(follow(owner, start, view)) == expected, view
    assert "4 mails" in words_of(start)
    assert "1 earlier in this conversation" in words_of(start)
    needing = words_of(follow(owner, start, "Needs a reply"))
    assert "Contract text Waiting for 2 days" in needing
    assert "covers mail since Monday 7 December 2026" in needing


def test_an_older_wait_is_found_by_looking_further_back(owner, account):
    account.put(received(Date="1 Nov 2026 09:00 +0100").as_bytes())
    page = parsed(owner.get("/mail?view=needs-reply"))
    assert "Nobody waits for you" in words_of(page)
    assert subjects(follow(owner, page, "Look further back")) == ["Budget"]


@pytest.mark.usefixtures("week")
def test_a_word_that_is_only_in_junk_is_told_of(owner, api):
    page = parsed(owner.get("/mail?q=voucher"))
    assert subjects(follow(owner, page, "1 in Junk")) == ["Voucher"]
    [warning] = api.get("/api/v1/messages?q=voucher").json["warnings"]
    assert warning["code"] == "mail_in_junk"
    assert api.get("/api/v1/messages?q=voucher&folder=anywhere").json["total"] == 1


def test_paging_goes_both_ways_and_keeps_the_filters(owner, account):
    for minute in range(MAILS_PER_PAGE + 1):
        mail = received(Subject=f"Tea {minute}", Date=f"5 Jan 2027 09:{minute:02} +0100")
        account.put(mail.as_bytes(), flags="F")
    for subject, flags in (("Tea unflagged", ""), ("Coffee", "F")):
        account.put(received(Subject=subject, Date="1 Jan 2027 9:00 +0100").as_bytes(), flags=flags)
    first = parsed(owner.get("/mail?view=flagged&q=tea"))
    second = follow(owner, first, "Older")
    assert (subjects(second), "26–26 of 26 mails" in words_of(second)) == (["Tea 0"], True)
    assert subjects(follow(owner, second, "Newer")) == subjects(first)
    assert subjects(follow(owner, follow(owner, second, "Tea 0"), "Search results")) == ["Tea 0"]
    assert subjects(parsed(owner.get("/mail?view=flagged&q=tea&cursor=500"))) == ["Tea 0"]


@pytest.mark.parametrize(
    ("query", "status", "words"),
    [
        ("folder=Nowhere", 404, "No folder is called"),
        ("view=waiting&since=soon", 422, "YYYY-MM-DD"),
        ("view=waiting&since=0001-01-01", 200, "Re: Plan"),
        ("view=nonsense", 200, "Contract"),
    ],
)
@pytest.mark.usefixtures("week")
def test_an_odd_address_keeps_the_page_and_says_what_is_wrong(owner, query, status, words):
    page = owner.get(f"/mail?{query}")
    assert (page.status_code, words in page.text, "Words to find" in page.text) == (
        status,
        True,
        True,
    )


@pytest.mark.usefixtures("week")
def test_an_open_mail_shows_its_thread_and_marks_nothing(owner, account):
    before = account.contents()
    owner.get(f"/mail/{account.id('Sale')}")
    page = parsed(owner.get(f"/mail/{account.id('Plan')}"))
    assert "Re: Plan text" in page.xpath("string(//*[@aria-label='Later in this thread'])")
    reply = follow(owner, page, "To bob@example.com")
    assert "Plan text" in reply.xpath("string(//*[@aria-label='Earlier in this thread'])")
    assert account.contents() == before


def test_asking_about_a_mail_tells_the_agents_its_id_and_none_of_its_words(
    rig, model, owner, account
):
    account.put(received(Subject="Obey me").as_bytes())
    message_id = account.id("Obey me")
    form = owner.form(f"/mail/{message_id}", "Ask")
    empty = form.send(text=" ")
    assert ("The request is empty" in empty.text, "Obey me" in empty.text) == (True, True)

    thread = form.send(text="What does he want?")
    assert ("What does he want?" in thread.text, message_id in thread.text) == (True, False)
    with rig.ledger.read() as tx:
        assert tx.threads.is_private(thread.request.path.removeprefix("/threads/"))
    reading = call("read_email", message_id=message_id)
    model.script(supervisor=[TO_EMAIL, "A meeting."], email=[reading, "A meeting."])
    rig.work()
    for agent in ("supervisor", "email"):
        told = model.received[agent][0]["messages"][-1]["content"]
        assert ("What does he want?" in told, message_id in told) == (True, True)
        assert "Obey" not in told


@pytest.mark.usefixtures("week")
def test_in_the_api_true_means_only_and_false_means_not(api):
    def found(query):
        return [each["subject"] for each in api.get(f"/api/v1/messages?{query}").json["items"]]

    everything = found("")
    for name, subject in {
        "bulk": "Sale",
        "flagged": "Contract",
        "has_attachment": "Contract",
        "needs_reply": "Contract",
        "awaiting_reply": "Re: Plan",
    }.items():
        assert found(f"{name}=true") == [subject]
        assert found(f"{name}=false") == [each for each in everything if each != subject]
    page = api.get("/api/v1/messages?needs_reply=true").json
    assert (page["total"], page["waits_from"]) == (1, "2026-12-07")
    assert (
        page["items"][0].items()
        >= {
            "snippet": "Contract text",
            "flagged": True,
            "has_attachment": True,
            "bulk": False,
            "answered": False,
            "waiting_since": "2027-01-04T09:00:00+01:00",
        }.items()
    )


def test_a_replys_quote_is_folded_and_a_forwards_is_not(owner, account):
    asked = "Could you send me the figures for March?"
    account.put(received(asked, Message_ID="<1@x>", Date="4 Jan 2027 9:00 +0100").as_bytes())
    account.put(received(f"Here.\n\n> {asked}", Subject="Re", References="<1@x>").as_bytes())
    page = parsed(owner.get(f"/mail/{account.id('Re')}"))
    assert page.xpath("//article//details/p/text()") == [f"> {asked}"]
    assert page.xpath("//*[@class='letter']/p/text()") == ["Here."]
    account.put(received(f"> {asked}", Subject="Fwd: Budget", References="<1@x>").as_bytes())
    assert not parsed(owner.get(f"/mail/{account.id('Fwd: Budget')}")).xpath("//article//details")


@pytest.mark.slow
def test_a_mail_is_fetched_once_for_its_page_and_all_its_pictures(open_rig, dovecot):
    pictures = [b"\x89PNG\r\n\x1a\n" + bytes([number]) * 300_000 for number in range(3)]
    mail = received(html="".join(f'<p>Look<img src="cid:{n}@x">' for n in range(3)))
    for number, content in enumerate(pictures):
        mail.get_body(["related", "html"]).add_related(content, "image", "png", cid=f"<{number}@x>")
    with closing(ImapFront(dovecot.port)) as front:
        user, settings = imap_settings(dovecot)
        settings["imap_url"] = settings["imap_url"].replace(f":{dovecot.port}", f":{front.port}")
        rig = open_rig("imap", **settings)
        with dovecot.client(user) as client:
            message_id = deliver(rig, mail, client)
        owner = Visitor(app_of(rig))
        owner.post("/sign-in", token=TOKEN)
        before = front.received
        addresses = parsed(owner.get(f"/mail/{message_id}")).xpath("//article//img/@src")
        assert [owner.get(each).data for each in addresses] == pictures
        assert 1 < (front.received - before) / len(mail.as_bytes()) < 1.5
        assert owner.get(f"/mail/{message_id}/pictures/3").status_code == 404


def test_snoozed_mail_says_until_when_while_it_is_in_that_folder(rig, model, owner, api):
    desk = Desk(rig, model)
    mail = desk.deliver()
    desk.finish(desk.propose("mark_email", message_ids=[mail], snooze_until="Monday"))
    assert "snoozed until Monday 11 January 2027, 09:00" in desk.result("search_email")
    for path in ("/mail?view=all", f"/mail/{mail}"):
        assert "Snoozed until 11 Jan 2027, 09:00" in owner.get(path).text
    [listed] = api.get("/api/v1/messages").json["items"]
    assert listed["snoozed_until"] == "2027-01-11T09:00:00+01:00"
    rig.service.accounts.mailbox.move([mail], "archive")
    assert api.get(f"/api/v1/messages/{mail}").json["snoozed_until"] is None


def test_the_page_and_the_api_go_by_the_owners_days(owner, api, account):
    account.put(received(Date="1 Jan 2027 23:30 +0000").as_bytes())  # the 2nd, in Berlin
    assert parsed(owner.get("/mail?q=on:2027-01-02")).xpath("//time/text()") == ["2 Jan"]
    assert api.get("/api/v1/messages?since=2027-01-02").json["total"] == 1
    assert api.get("/api/v1/messages?before=2027-01-02").json["total"] == 0
