"""Editing cards on a phone with a slow network."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.browser import browser, click, phone  # noqa: F401
from tests.support.live_site import card_of, live_site  # noqa: F401
from tests.support.scripts import TO_CALENDAR, TO_EMAIL, event, mail

pytestmark = pytest.mark.slow

SOON = datetime.now(UTC).date() + timedelta(days=14)
FRIDAY = SOON + timedelta(days=4 - SOON.weekday())
either_way = pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no scripts"])


@pytest.fixture
def site(live_site):
    yield live_site
    live_site.clear()


def propose_event(site, start, end):
    call = event(start_time=start, end_time=end, attendees=[])
    site.model.script(supervisor=[TO_CALENDAR, "Finished."], calendar=[call, "Finished."])
    return site.installation.proposal("Book it")


def picker(scope, group, part):
    return scope.get_by_role("group", name=group).get_by_label(part, exact=True)


def pick_friday(card):
    card.get_by_text("Send later…").click()
    picker(card, "Send at", "Day").fill(str(FRIDAY))
    picker(card, "Send at", "Time").fill("09:00")


def due(site, action):
    return site.installation.until_action(action, "approved")["due_at"][:16]


@either_way
def test_a_time_that_is_typed_or_undone_outlasts_edit_and_save(site, phone, scripts):
    action = site.propose("Plans")
    page = phone(site.url, scripts=scripts)
    card = card_of(page, action)
    pick_friday(card)
    click(card, "Edit", "link")
    page.get_by_label("Subject").fill("New plans")
    click(page, "Save and approve")
    assert due(site, action) == f"{FRIDAY}T09:00"

    click(card, "Undo")
    expect(card).to_contain_text(f"If you approve it, it goes out on Friday {FRIDAY.day} ")
    click(card, "Edit", "link")
    page.get_by_label("Subject").fill("Newer plans")
    page.get_by_label("Subject").press("Enter")
    expect(page.get_by_text("Saved, and not approved yet.")).to_be_visible()
    expect(card).to_contain_text("Newer plans")
    assert site.installation.action(action)["status"] == "pending"

    click(card, "Approve")
    assert (due(site, action), site.smtp.mails) == (f"{FRIDAY}T09:00", [])
    site.installation.api.post(f"/requests/{action['request_id']}/cancel")


def test_the_key_for_approving_takes_a_typed_time_along(site, phone):
    action = site.propose("Plans")
    page = phone(site.url)
    card = card_of(page, action)
    pick_friday(card)
    page.keyboard.press("Escape")
    expect(card.get_by_role("button", name="Approve", exact=True)).to_be_enabled()
    page.keyboard.press("a")
    assert due(site, action) == f"{FRIDAY}T09:00"
    site.installation.api.post(f"/requests/{action['request_id']}/cancel")


def test_without_scripts_a_typed_time_takes_away_the_buttons_that_would_drop_it(site, phone):
    mails = [mail(subject=name, to=[f"{name}@example.com"]) for name in ("ann", "bob")]
    site.model.script(supervisor=[TO_EMAIL], email=[mails])
    request = site.installation.until(site.installation.submit("Write"), "waiting")
    page = phone(site.url, scripts=False)
    card = card_of(page, request["actions"][0])
    card.get_by_role("checkbox").check()
    buttons = [page.get_by_role("button", name=f"Approve {it}") for it in ("all", "selected")]
    for button in buttons:
        expect(button).to_be_visible()
    card.get_by_text("Send later…").click()
    card.get_by_label("Send at").press_sequentially("noon")
    card.get_by_text("Send later…").click()
    for button in buttons:
        expect(button).to_be_hidden()


@either_way
def test_changing_only_the_start_keeps_the_length(site, phone, scripts):
    day = FRIDAY - timedelta(days=scripts)
    action = propose_event(site, f"{day} 14:00", f"{day} 15:00")
    page = phone(site.url, scripts=scripts)
    click(card_of(page, action), "Edit", "link")
    page.wait_for_url("**/edit*")
    picker(page, "Start", "Time").fill("10:00")
    expect(picker(page, "End", "Time")).to_have_value("11:00" if scripts else "15:00")
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    click(page, "Save and approve")
    args = site.installation.until_action(action, "done")["args"]
    assert (args["start_time"][11:16], args["end_time"][11:16]) == ("10:00", "11:00")


def test_the_form_of_an_event_in_another_zone_goes_by_its_clocks(site, phone):
    action = propose_event(site, "2040-03-10 23:30 New York time", "4 hours")
    page = phone(site.url)
    click(card_of(page, action), "Edit", "link")
    page.wait_for_url("**/edit*")
    hint = "In America/New_York. That is Sunday 11 March 2040, 05:30 in Berlin."
    expect(page.get_by_role("group", name="Start")).to_contain_text(hint)
    picker(page, "Start", "Time").fill("19:00")
    expect(picker(page, "End", "Time")).to_have_value("23:00")
    click(page, "Save")
    expect(card_of(page, action)).to_contain_text("10 March 2040, 19:00–23:00 in New York")


def test_the_end_follows_across_a_clock_change_until_it_is_set_by_hand(site, phone):
    action = propose_event(site, "2040-03-24 01:30", "2040-03-24 02:30")
    page = phone(site.url)
    click(card_of(page, action), "Edit", "link")
    page.wait_for_url("**/edit*")
    picker(page, "Start", "Day").fill("2040-03-25")
    expect(picker(page, "End", "Time")).to_have_value("03:30")

    picker(page, "End", "Day").fill("2040-03-24")
    picker(page, "End", "Time").fill("02:30")
    picker(page, "Start", "Day").fill("2040-03-23")
    page.get_by_label("Title").clear()
    page.get_by_label("Attendees").fill("Xavier")
    click(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Correct what is marked: Title, Attendees.")
    page.get_by_label("Title").fill("Night shift")
    page.get_by_label("Attendees").clear()
    click(page, "Save")
    expect(card_of(page, action)).to_contain_text("Night shift")
    args = site.installation.action(action)["args"]
    assert (args["start_time"][:16], args["end_time"][:16]) == (
        "2040-03-23T01:30",
        "2040-03-24T02:30",
    )
