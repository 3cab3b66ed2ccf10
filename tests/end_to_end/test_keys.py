import pytest
from playwright.sync_api import expect

from tests.support.browser import browser, click  # noqa: F401
from tests.support.live_site import card_of, live_site, page  # noqa: F401

pytestmark = pytest.mark.slow


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def ready(card):
    expect(card).to_be_focused()
    expect(card.locator("[data-key=a]")).to_be_enabled()


def test_a_queue_is_worked_through_by_keys_alone(live_site, page):
    last, middle, top = (live_site.propose(subject) for subject in ("Last", "Middle", "Top"))
    expect(page.get_by_role("article")).to_have_count(3)
    page.get_by_label("What would you like done?").press_sequentially("jar x?")
    press(page, "Escape", "j", "j", "j", "x", "k", "k")
    expect(card_of(page, last).get_by_role("checkbox")).to_be_checked()
    ready(card_of(page, top))
    expect(card_of(page, top)).to_have_css("outline-style", "solid")

    press(page, "a")
    ready(card_of(page, middle))
    live_site.installation.until_action(top, "done")
    expect(page.get_by_label("What would you like done?")).to_have_value("jar x?")
    expect(card_of(page, last).get_by_role("checkbox")).to_be_checked()

    press(page, "r", "Escape")
    expect(card_of(page, middle).get_by_label("Reason")).to_be_hidden()
    ready(card_of(page, middle))
    press(page, "r", *"a jerk", "Enter")
    ready(card_of(page, last))
    assert live_site.installation.action(middle)["status"] == "rejected"
    press(page, "e")
    expect(page.get_by_label("Subject")).to_have_value("Last")


def test_keys_do_nothing_with_a_modifier_on_repeat_or_when_turned_off(live_site, page):
    card = card_of(page, live_site.propose("Kept"))
    box = card.get_by_role("checkbox")
    card.focus()
    press(page, "Control+x", "Alt+x", "Meta+x")
    expect(box).not_to_be_checked()
    for _ in range(2):
        page.keyboard.down("x")
    page.keyboard.up("x")
    expect(box).to_be_checked()

    press(page, "?", "x")
    page.get_by_label("Use single-key shortcuts").uncheck()
    press(page, "Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(box).to_be_checked()
    page.reload()
    box.uncheck()
    press(page, "x")
    expect(box).not_to_be_checked()

    click(page, "Keyboard shortcuts")
    page.get_by_label("Use single-key shortcuts").check()
    press(page, "Escape")
    card.press("x")
    expect(box).to_be_checked()


def test_moving_to_a_long_mail_shows_its_warning(live_site, page):
    live_site.propose("Short")
    card = card_of(page, live_site.propose("Long", to=["eve@example.net"], body="Line\n" * 90))
    expect(page.get_by_role("article")).to_have_count(2)
    for keys in ("j", "jk"):
        press(page, *keys)
        expect(card).to_be_focused()
        expect(card.locator(".notice").first).to_be_in_viewport(ratio=1)
