"""The Mail page on a phone."""

import pytest
from playwright.sync_api import expect

from tests.end_to_end.test_inbox import serious_faults
from tests.support.browser import browser, click, phone  # noqa: F401
from tests.support.inbox import deliver, received
from tests.support.mailboxes import MaildirAccount
from tests.support.showcase import served

pytestmark = pytest.mark.slow


def test_a_waiting_mail_is_found_opened_in_its_thread_and_asked_about(scripted, phone):
    account = MaildirAccount(scripted.home)
    first = received("Here it is.", Message_ID="<1@x>", Date="2 Jan 2027 09:00 +0100")
    files = [("Budget for the first quarter, with all remarks.pdf", "application/pdf", b"1")]
    reminder = received(Subject="Re: Budget", References="<1@x>", attachments=files)
    account.put(first.as_bytes(), flags="S")
    account.put(reminder.as_bytes(), flags="F")
    account.put(received(Subject="Sale" * 40, List_Id="<shop.example.com>").as_bytes())
    with served(scripted) as url:
        page = phone(url)
        page.link.latency = 0
        page.goto(f"{url}/mail")
        assert serious_faults(page) == []
        click(page, "Needs a reply", "link")
        expect(page.locator(".mails li")).to_contain_text(["Waiting for 4 days"])
        click(page, "Re: Budget", "link")
        expect(page.get_by_label("Earlier in this thread")).to_contain_text("Here it is.")
        assert serious_faults(page) == []
        page.get_by_label("Ask about this mail").fill("Say yes")
        click(page, "Ask")
        page.wait_for_url("**/threads/**")
        expect(page.get_by_role("main")).to_contain_text("Say yes")


def test_a_long_exchange_of_quotes_fits_a_phone_and_the_box_is_a_tap_away(scripted, phone):
    line = "Can we meet on Friday, or else on one of the days after it? "
    quotes = f"<blockquote><p>{line}</p>" * 8 + f"<pre>{line * 10}</pre>"
    mail = deliver(scripted, received(line, html=quotes))
    with served(scripted) as url:
        page = phone(url)
        page.link.latency = 0
        page.goto(f"{url}/mail/{mail}")
        assert page.locator(".letter").evaluate("it => it.scrollWidth <= it.clientWidth")
        assert page.locator(".letter pre").bounding_box()["width"] > 200
        box = page.get_by_label("Ask about this mail")
        expect(box).not_to_be_in_viewport()
        click(page, "Ask about it", "link")
        expect(box).to_be_in_viewport()
