"""On a slow phone: what a conversation, its history and the History page say is true now."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import browser, click, phone  # noqa: F401
from tests.support.live_site import card_of, live_site  # noqa: F401
from tests.support.scripts import TO_CALENDAR, TO_EMAIL, event, mail
from tests.support.smtp_server import DROP_AFTER_STORING
from tests.support.stories import NOT_NOW, REFUSAL

pytestmark = pytest.mark.slow


@pytest.fixture
def open_thread(live_site, phone):
    def one(action):
        request = live_site.installation.api.get(f"/requests/{action['request_id']}").json()
        page = phone(live_site.url)
        page.goto(f"{live_site.url}threads/{request['thread_id']}")
        return page

    yield one
    live_site.smtp.faults.clear()
    live_site.clear()


def propose(live_site, subject, answer):
    live_site.model.script(supervisor=[TO_EMAIL, answer], email=[mail(subject=subject), "."])
    return live_site.installation.proposal(f"Write to bob@example.com about {subject}")


def act(live_site, action, verb, **fields):
    """From elsewhere, so that the open page has to follow by itself."""
    revision = live_site.installation.action(action)["revision"]
    path = f"/actions/{action['id']}/{verb}"
    answer = live_site.installation.api.post(path, json={"revision": revision, **fields})
    return answer.raise_for_status().json()


def fits(page):
    page.wait_for_load_state()
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_outcome_closes_a_conversation_whose_refused_mail_went_after_all(
    live_site, open_thread
):
    live_site.smtp.faults.append(REFUSAL)
    action = propose(live_site, "Offer", "The server refused it.")
    page = open_thread(action)
    click(card_of(page, action), "Approve")
    expect(page.get_by_text("The server refused it.")).to_be_visible()

    click(card_of(page, act(live_site, action, "propose-again")), "Approve")
    expect(page.locator(".reply > .outcome")).to_have_text("Done: 1 mail.")
    expect(page.get_by_text("The server refused it.")).to_be_hidden()
    page.get_by_text("What the assistant said at the time").tap()
    expect(page.get_by_text("The server refused it.")).to_be_visible()
    assert fits(page)


def test_a_mail_set_for_later_and_then_rejected_is_nowhere_called_done(live_site, open_thread):
    action = propose(live_site, "Friday", "It goes tomorrow.")
    act(live_site, action, "decision", type="approve", send_at="tomorrow at 9am")
    page = open_thread(action)
    expect(page.get_by_text("It goes tomorrow.")).to_be_visible()
    click(card_of(page, action), "Undo")
    expect(page.get_by_text("It goes tomorrow.")).to_be_hidden()

    click(page.locator("#nav"), "History", "link")
    badge = page.locator(f"#{action['request_id']} .badge")
    expect(badge).to_have_text("Needs you")
    act(live_site, action, "decision", type="reject")
    expect(badge).to_have_text("Rejected")
    page.get_by_label("Outcome").select_option("Rejected")
    click(page, "Search")
    expect(page.locator(".deeds")).to_have_text("Mail “Friday” to bob@example.com Rejected")
    assert fits(page)


def test_cancelling_stops_an_invitation_that_waits_for_a_retry(live_site, open_thread):
    live_site.smtp.faults.extend([NOT_NOW] * 10)
    live_site.model.script(supervisor=[TO_CALENDAR], calendar=[event()])
    action = live_site.installation.proposal("Book the review with bob@example.com")
    page = open_thread(action)
    click(card_of(page, action), "Approve")
    expect(card_of(page, action)).to_contain_text("Try later")
    click(page, "Cancel request")
    expect(page.locator(".fates dt")).to_have_text("Stopped after a part had been done:")
    expect(page.locator(".reply > .outcome")).to_have_text("Partly done: 1 event.")
    assert live_site.installation.action(action)["status"] == "partial"
    assert fits(page)


def test_the_history_says_what_happened_to_which_mail(live_site, open_thread):
    live_site.smtp.faults.extend([NOT_NOW, DROP_AFTER_STORING])
    drafts = [mail(subject="Long"), mail(subject="Short"), "."]
    live_site.model.script(supervisor=[TO_EMAIL, "Finished."], email=drafts)
    first = live_site.installation.proposal("Write to bob@example.com")
    page = open_thread(first)
    page.get_by_text("Ask for changes…").tap()
    page.get_by_label("What should change?").fill("Make it shorter.")
    click(page, "Ask for changes")
    click(page.locator("article.pending", has_text="Short"), "Approve")
    click(page, "Send again")
    expect(page.locator(".reply > .outcome")).to_contain_text("Done: 1 mail.")

    page.get_by_text("History of this conversation").tap()
    for line in (
        r"sent back for changes by you on this page\s+Mail “Long”.*\s+Make it shorter",
        r"put off for another try\s+Mail “Short”.*\s+.*Try later",
        r"released to be sent again by you on this page\s+Mail “Short”",
    ):
        expect(page.locator("#log li", has_text=re.compile(line))).to_be_visible()
    assert fits(page)
