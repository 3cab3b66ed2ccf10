"""Triage on a slow phone. The test works the rig in place of a worker."""

import pytest
from playwright.sync_api import expect

from assistant.accounts import NO_MAILBOX
from tests.support.browser import browser, card, click, double_tap, phone  # noqa: F401
from tests.support.model_server import Http
from tests.support.showcase import served
from tests.support.triage import Switchable, local_desk  # noqa: F401

pytestmark = pytest.mark.slow

HAL = {"sender": "Hal <hal@example.com>", "message_id": "<hal@example.com>"}
TITLE = "Reply to Hal: Catch up"


@pytest.fixture
def desk(local_desk):
    return local_desk


@pytest.fixture
def visit(desk, phone):
    with served(desk.rig) as url:
        page = phone(url)

        def go(path):
            page.goto(f"{url.rstrip('/')}{path}")
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            return page

        yield go


def test_a_draft_goes_by_its_title_and_says_when_its_mail_is_overtaken(desk, visit):
    desk.turn_on()
    message_id, draft = desk.draft("Catch up", **HAL)
    for path in ("/", "/requests?q=Hal", f"/threads/{draft.thread_id}"):
        page = visit(path)
        expect(page.locator("main")).to_contain_text(TITLE)
        expect(page.locator("main")).not_to_contain_text("read_email")
    assert TITLE in page.title()

    Switchable(desk.model)
    desk.deliver("Re: Catch up", sender=HAL["sender"], references=HAL["message_id"], day=7)
    desk.work()
    expect(card(visit("/"), "Reply")).to_contain_text("has a newer message")
    desk.account.mailbox.move([message_id], "trash")
    desk.work()
    row = visit("/triage").locator(f"#{message_id}")
    expect(row).to_contain_text("Draft withdrawn The mail was moved to the trash.")


def test_the_page_says_what_waits_for_the_model_and_retries_it(desk, visit):
    desk.turn_on()
    model = Switchable(desk.model, "respond")
    model.failure = Http(401)
    desk.deliver("Quote", sender="me@example.org", reply_to="Cy Diaz <cy@example.net>")
    desk.wait(minutes=3)
    expect(visit("/").get_by_role("link", name="New mail waits for the model")).to_be_visible()
    page = visit("/triage")
    expect(page.locator("main")).to_contain_text("1 mail waits for the model.")
    expect(page.locator(".trouble")).to_contain_text("refused the API key")
    expect(page.get_by_role("link", name="Model settings")).to_be_visible()

    model.failure = Http(400)
    double_tap(page, "Retry now")
    desk.work()
    assert max(double_tap(visit("/triage"), "Retry Quote")) < 400
    model.failure = None
    desk.work()
    expect(visit("/triage").locator(".verdicts")).to_contain_text("Draft waits for you")
    expect(card(visit("/"), "Reply")).to_contain_text("cy@example.net")


def test_without_a_mailbox_the_page_says_so_and_turning_off_is_in_plain_sight(visit):
    page = visit("/triage")
    double_tap(page, "Save and turn on")
    expect(page.locator("main")).to_contain_text("Triage is on.")
    expect(page.locator("main")).to_contain_text(NO_MAILBOX)
    expect(page.get_by_role("button", name="Turn off")).to_be_in_viewport(ratio=1)
    assert max(double_tap(page, "Turn off")) < 400
    expect(page.locator("main")).to_contain_text("Triage is off.")
