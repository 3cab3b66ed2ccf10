"""A server that refuses, stays silent or is away, on a slow phone."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import ask, browser, card, click, phone  # noqa: F401
from tests.support.rig import MAIL
from tests.support.smtp_server import DROP_AFTER_STORING

pytestmark = pytest.mark.slow

PLAN = (
    "Schedule a design review next Tuesday at 2pm with ann@example.com and bbo@example.com "
    'and email cy@example.com with subject "Agenda" and body "See you"'
)


@pytest.fixture
def page(installation, phone):
    installation.start()
    return phone(installation.url)


def expect_count(page, number):
    expect(page.locator("#nav-queue")).to_have_text(f"Queue {number or ''}")
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def recipients(smtp):
    return [envelope.rcpt_tos for envelope in smtp.envelopes]


def test_a_refused_invitation_is_corrected_and_the_held_mail_then_goes(page, installation, smtp):
    smtp.refuse["bbo@example.com"] = "550 No such user"
    installation.until(installation.submit(PLAN), "waiting")
    page.reload()
    click(page, "Approve all")
    expect(card(page, "Event")).to_contain_text("550 No such user")
    expect(card(page, "Mail")).to_contain_text("Held until")
    expect_count(page, 1)

    click(page, "Correct and finish", "link")
    expect(page.get_by_label("Invite")).to_have_value("bbo@example.com")
    page.get_by_label("Invite").fill("bob@example.com")
    click(page, "Propose again")
    expect(card(page, "Invitation")).to_contain_text("bob@example.com")
    assert recipients(smtp) == [["ann@example.com"]]
    click(card(page, "Invitation"), "Approve")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    expect(page.locator("#recent")).to_contain_text("Done: 1 ")
    expect(page.locator("#recent .badge")).to_have_text("Done")
    assert recipients(smtp) == [["ann@example.com"], ["bob@example.com"], ["cy@example.com"]]


def test_a_mail_that_is_refused_or_met_with_silence_stays_in_the_queue(page, installation, smtp):
    smtp.faults.extend(["550 Relaying denied", DROP_AFTER_STORING])
    installation.decide(installation.proposal(MAIL), "approve")
    expect(card(page, "Mail")).to_contain_text("550 Relaying denied")
    expect(page.get_by_text("Nothing waits for you")).to_have_count(0)
    expect_count(page, 1)
    click(page, "Dismiss")
    expect_count(page, 0)

    page.mouse.move(0, 0)
    installation.decide(installation.proposal(MAIL), "approve")
    expect(card(page, "Mail")).to_contain_text("It is not known whether")
    expect_count(page, 1)
    click(page, "It arrived")
    expect_count(page, 0)
    assert len(smtp.mails) == 1


def test_an_invitation_whose_server_is_away_says_why_and_is_stopped(page, installation, smtp):
    smtp.faults.extend(["421 Service not available"] * 10)
    event = installation.proposal("Schedule a review tomorrow at 2pm with bob@example.com")
    installation.decide(event, "approve")
    expect(card(page, "Event")).to_contain_text("Stuck")
    expect(card(page, "Event")).to_contain_text("421 Service not available")
    expect(card(page, "Event").get_by_role("link", name="Check the settings")).to_be_visible()
    expect_count(page, 1)
    click(page, "Stop trying")
    expect(card(page, "Event")).to_contain_text("The rest was not done. It was stopped.")
    expect(card(page, "Event")).to_contain_text("Not mailed: bob@example.com")

    smtp.faults.clear()
    click(page, "Correct and finish", "link")
    click(page, "Propose again")
    click(card(page, "Invitation"), "Approve")
    expect(page.locator("#recent .badge")).to_have_text("Done")
    assert recipients(smtp) == [["bob@example.com"]]


def test_a_stuck_mail_that_gets_through_says_so_though_it_has_the_focus(page, installation, smtp):
    smtp.faults.extend(["421 Service not available"] * 10)
    mail = installation.proposal(MAIL)
    page.goto(f"{installation.url}/actions/{mail['id']}")
    click(page, "Approve")
    expect(card(page, "Mail")).to_contain_text("Stuck")
    card(page, "Mail").focus()
    smtp.faults.clear()
    expect(card(page, "Mail")).to_contain_text("Sent “Hi”")
