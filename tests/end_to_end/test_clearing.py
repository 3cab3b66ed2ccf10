"""A snooze is changed and approved on a phone."""

import pytest
from playwright.sync_api import expect

from tests.support import showcase
from tests.support.browser import browser, card, click, phone  # noqa: F401
from tests.support.clutter import local  # noqa: F401
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow


def test_the_marks_and_the_time_of_a_snooze_are_edited_without_scripts(local, rig, phone):
    action = local.card(
        "mark_email", message_ids=[local.put()], flagged=True, snooze_until="Monday"
    )
    with showcase.served(rig) as url:
        page = phone(url, scripts=False)
        expect(card(page, "Marking")).to_contain_text("unread, on Monday 11 January 2027, 09:00")
        page.goto(f"{url}/actions/{action.id}/edit")
        page.get_by_label("Flag", exact=True).select_option(label="Leave as it is")
        page.get_by_label("Snooze until", exact=True).fill("Tuesday at 2pm")
        page.locator("button[value=edit]:visible").click()
        wait_for(lambda: rig.action(action).status == "approved")
    rig.work()
    assert "Snoozed until Tuesday 12 January 2027, 14:00" in rig.action(action).receipt.summary
    assert local.account.contents("Snoozed") == [("Hi", "")]
