"""Reading the mail and the contacts, through the API and on the pages."""

import pytest

from approvals_ui.sanitising import sanitised
from tests.support.inbox import deliver, received
from tests.support.visitor import parsed

HOSTILE = """
<style>body { background: url(http://tracker.invalid/a) }</style><script>alert(1)</script>
<p onclick="alert(1)" style="position: fixed" class="card" id="nav">Dear <b>reader</b></p>
<img src="http://tracker.invalid/b"><iframe src="http://tracker.invalid/c"></iframe>
<link rel="stylesheet" href="http://tracker.invalid/d">
<svg><image href="//tracker.invalid/e"/></svg>
<table background="http://tracker.invalid/f"><tr><td>Cell</td></tr></table>
<meta http-equiv="refresh" content="0; url=http://tracker.invalid/g">
<form action="/sign-out"><button>Approve</button></form>
<a href="javascript:alert(1)">One</a> <a href="/sign-out">Two</a>
<a href="https://example.com/">Three</a>
"""


def test_messages_are_searched_paged_and_read(rig, api):
    older = deliver(rig, received(attachments=[("plan.pdf", "application/pdf", b"12345")]))
    newer = deliver(rig, received("Lunch?", Date="6 Jan 2027 08:00 +0000", Subject="Food"))
    page = api.get("/api/v1/messages?limit=1").json
    rest = api.get(f"/api/v1/messages?limit=1&cursor={page['next']}").json
    assert [each["id"] for each in page["items"] + rest["items"]] == [newer, older]
    assert (page["items"][0]["date"], rest["next"]) == ("2027-01-06T09:00:00+01:00", None)
    assert [each["id"] for each in api.get("/api/v1/messages?q=friday").json["items"]] == [older]
    assert api.get("/api/v1/messages?folder=sent").json["items"] == []

    whole = api.get(f"/api/v1/messages/{older}").json
    assert (whole["from"], whole["to"]) == ("bob@example.com", ["me@example.org"])
    assert (whole["text"].strip(), whole["unread"]) == ("Can we meet on Friday?", True)
    [file] = whole["attachments"]
    assert rig.service.accounts.attachment(file.pop("id")).content == b"12345"
    assert file == {"name": "plan.pdf", "content_type": "application/pdf", "size": 5}


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("messages/msg_none", 404),
        ("messages/%00", 404),
        ("messages?folder=../..", 404),
        ("messages?q=%00", 422),
        ("messages?since=soon", 422),
        ("messages?since=0001-01-01&before=9999-12-31", 200),
        ("messages?cursor=999999999999999", 200),
        ("messages?q=%22+OR+*+NEAR(", 422),
        (f"contacts?q={'x' * 501}", 422),
    ],
)
def test_odd_questions_get_clear_answers(rig, api, path, status):
    deliver(rig, received())
    assert api.get(f"/api/v1/{path}").status_code == status


def test_contacts_come_from_the_book_and_from_past_mail(rig, api):
    (rig.home / "contacts").mkdir(exist_ok=True)
    card = "BEGIN:VCARD\nVERSION:3.0\nFN:Ann Lee\nEMAIL:ann@example.com\nEND:VCARD\n"
    (rig.home / "contacts/ann.vcf").write_text(card)
    (rig.home / "contacts/torn.vcf").write_bytes(b"\x00\x01")
    deliver(rig, received())
    book = api.get("/api/v1/contacts").json
    [ann] = book["items"]
    assert (ann["name"], ann["emails"], ann["groups"]) == ("Ann Lee", ["ann@example.com"], [])
    assert "torn.vcf" in book["warnings"][0]["message"]
    assert api.get("/api/v1/contacts?q=bob").json["items"][0]["emails"] == ["bob@example.com"]


def test_a_senders_html_keeps_its_words_and_loses_all_that_loads_or_acts():
    clean = str(sanitised(HOSTILE))
    assert "<p>Dear <b>reader</b></p>" in clean
    assert '<a href="https://example.com/" target="_blank" rel="noopener noreferrer' in clean
    unwanted = ("tracker", "alert", "sign-out", "<form", "<button", "style", "class", "id=")
    assert [each for each in unwanted if each in clean] == []


def test_the_pages_show_a_mail_as_text_and_its_files_only_as_downloads(rig, owner, stranger):
    files = [("<i>x.html", "text/html", b"<script>alert(1)</script>")]
    message_id = deliver(rig, received(html=HOSTILE, Subject="<i>Hi", attachments=files))
    for page in (owner.get("/mail?q=friday").text, owner.get(f"/mail/{message_id}").text):
        assert ("&lt;i&gt;Hi" in page, "<i>" in page, "tracker" in page) == (True, False, False)

    [address] = parsed(owner.get(f"/mail/{message_id}")).xpath("//*[@aria-label='Attached']//@href")
    download = owner.get(address)
    assert (download.mimetype, download.data) == ("application/octet-stream", files[0][2])
    assert download.headers["Content-Disposition"].startswith("attachment")
    assert download.headers["Cache-Control"] == "no-store"
    assert b"alert" not in stranger.get(address).data
