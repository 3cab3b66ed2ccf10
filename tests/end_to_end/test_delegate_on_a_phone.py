"""A delegate's day, in a browser."""

from contextlib import closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from assistant.service.delegates import managing
from tests.support.browser import PHONE, ask, browser, card, click, watch  # noqa: F401
from tests.support.rig import MAIL, MAIN_JOB, OWNER, TOKEN, by_tool
from tests.support.showcase import served
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow

PAT = "Pat Lee"


def test_the_owner_hands_a_phone_to_a_delegate_and_then_revokes(browser, rig):
    faults = []
    with served(rig) as url, closing(browser.new_context(**PHONE, has_touch=True)) as context:
        context.on("page", lambda opened: watch(opened, url, faults))
        left_open, page = context.new_page(), context.new_page()
        page.goto(f"{url}/settings/delegates")
        page.locator("[name=token]").fill(TOKEN)
        click(page, "Sign in")
        page.get_by_label("Name", exact=True).fill(PAT)
        click(page, "Add the delegate")
        link = urlsplit(page.get_by_label("Sign-in link").input_value())

        rig.proposal(MAIL)
        left_open.goto(url)
        page.goto(url)
        page.get_by_label("What would you like done?").fill("About my tumour")
        click(card(page, "Mail"), "Approve")  # the tab keeps what was typed, for the next queue
        expect(page.get_by_label("What would you like done?")).to_have_value("About my tumour")
        rig.work()
        rig.proposal(MAIL)
        click(card(page, "Mail"), "Edit", "link")
        expect(page.get_by_role("heading", name="Edit mail")).to_be_visible()

        page.goto(f"{url}{link.path}?{link.query}")
        expect(page.locator("main")).to_contain_text("signed in as the owner")
        click(page, "Sign in")
        expect(page.locator("#acting")).to_have_text(
            f"Signed in as {PAT}, to decide calendar cards"
        )
        expect(page.get_by_label("What would you like done?")).to_have_value("")
        expect(left_open.locator("#live-signed-out")).to_be_visible()

        event, _ = by_tool(rig.ask(MAIN_JOB))
        expect(card(page, "Event")).to_be_visible()  # by the live stream
        expect(card(page, "Mail")).to_have_count(0)
        expect(card(left_open, "Event")).to_have_count(0)
        left_open.close()
        click(card(page, "Event"), "Edit", "link")
        page.get_by_label("Title").fill("Review of the mockups")
        click(page, "Save and approve")
        wait_for(lambda: rig.action(event).status == "approved", "the approval")
        rig.work()
        assert [each.title for each in rig.events()] == ["Review of the mockups"]

        ask(page, "Schedule a lunch on Friday at 1pm")
        expect(page.get_by_role("heading", name="Conversation")).to_be_visible()
        rig.work()
        expect(card(page, "Event")).to_contain_text("Friday")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]

        managing.revoke(rig.service, PAT, OWNER)
        expect(page.locator("#live-signed-out")).to_be_visible()
        click(card(page, "Event"), "Approve")
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert (faults, len(rig.events())) == ([], 1)
