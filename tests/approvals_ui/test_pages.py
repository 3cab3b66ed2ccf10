import pytest

from tests.support.rig import MAIL
from tests.support.smtp_server import DROP_AFTER_STORING

MARKUP = "<b onclick='x'>{{ 7 * 7 }}</b>"


def test_markup_stays_text_on_every_page(owner, rig):
    thread = f"/threads/{rig.ask(MARKUP).thread_id}"
    mail, event = rig.proposal(MAIL), rig.proposal("Book a call today at 2pm")
    rig.decide(mail, "edit", args={"subject": MARKUP, "body": f"</textarea>{MARKUP}"})
    rig.decide(event, "edit", args={"title": MARKUP, "location": MARKUP})
    clash = rig.proposal("Book a chat today at 2pm")

    pages = ["/", "/requests", "/agenda", "/mail", thread, f"/actions/{clash.id}/edit"]
    for path in [*pages, f"/threads/{mail.thread_id}", f"/threads/{event.thread_id}"]:
        text = owner.get(path).text
        assert "&lt;b onclick=&#39;x&#39;&gt;{{ 7 * 7 }}" in text, path
        assert "<b " not in text, path


def test_a_stale_edit_shows_the_present_card_and_keeps_what_was_typed(owner, rig):
    action = rig.proposal(MAIL)
    rig.decide(action, "reject")
    page = owner.post(f"/actions/{action.id}/decision", type="edit", revision=1, body="My words")
    assert page.status_code == 409
    assert ">Rejected</span>" in page.text
    assert "My words</textarea>" in page.text


def test_text_that_is_too_long_is_handed_back(owner):
    page = owner.post("/requests", text="y" * 100_001)
    assert page.status_code == 422
    assert "Shorten it to 100,000" in page.text
    assert "y" * 100_001 in page.text


def test_an_unknown_mail_stays_in_the_queue_until_it_is_settled(owner, rig, smtp):
    smtp.faults.append(DROP_AFTER_STORING)
    action = rig.decide(rig.proposal(MAIL), "approve")
    assert "sending again makes a duplicate" in owner.get("/").text
    owner.post(f"/actions/{action.id}/settle", outcome="done", revision=action.revision)
    assert "Nothing waits for you" in owner.get("/").text


def test_the_pages_name_basic_mode_and_a_missing_worker(owner, rig):
    assert "Basic mode" in owner.get("/").text
    assert "No worker is running" in owner.get("/").text
    with rig.ledger.hold("worker:1"):
        assert "No worker is running" not in owner.get("/").text


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/threads/none", 404, "no conversation"),
        ("/actions/none/edit", 404, "no action"),
        ("/agenda?start=soon", 422, "YYYY-MM-DD"),
        ("/agenda?start=0001-01-01", 422, "1900"),
        ("/mail?cursor=-5", 200, "No mail yet"),
    ],
)
def test_a_bad_address_gets_a_page_that_explains(owner, path, status, words):
    page = owner.get(path)
    assert (page.status_code, page.mimetype) == (status, "text/html")
    assert words in page.text
