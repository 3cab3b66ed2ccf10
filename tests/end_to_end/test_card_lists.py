"""Files and ticks on a card, on a slow phone."""

import pytest
from playwright.sync_api import expect

from tests.support import showcase
from tests.support.browser import browser, card, click, phone  # noqa: F401
from tests.support.clutter import NEWSLETTERS, local  # noqa: F401
from tests.support.plans import MAIL, plan
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture
def page(rig, phone):
    with showcase.served(rig) as url:
        yield phone(url)


def test_no_approval_can_overtake_a_file_that_is_being_attached(page, rig, smtp):
    [mail] = plan(rig, MAIL)
    page.reload()
    approve = page.get_by_role("button", name="Approve", exact=True)
    expect(approve).to_be_enabled()
    page.evaluate("""addEventListener("submit", () => {
        const approve = document.querySelector("button[value=approve]");
        setTimeout(() => approve.click());
    }, { once: true })""")
    file = {"name": "offer.txt", "mimeType": "text/plain", "buffer": b"75 euros"}
    page.get_by_label("Attach a file").set_input_files(file)
    expect(card(page, "Mail").get_by_role("link", name="offer.txt")).to_be_visible()
    assert (rig.action(mail).status, len(page.link.posts)) == ("pending", 2)  # and the sign-in

    click(page, "Approve")
    wait_for(lambda: rig.action(mail).status == "approved")
    rig.work()
    assert [part.get_content() for part in smtp.mails[0].iter_attachments()] == ["75 euros"]


def test_a_sender_is_unticked_with_one_tap(page, local):
    local.newsletters(2, "news")
    local.newsletters(1, "shop")
    local.card(search=NEWSLETTERS, folder="archive")
    page.reload()
    shop = page.get_by_role("checkbox", name="shop@example.com")
    shop.tap()
    expect(shop).not_to_be_checked()
    expect(card(page, "Filing")).to_contain_text("2 messages")
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_quick_taps_far_down_a_list_all_count_and_keep_their_place(page, local, rig):
    for number in range(20):
        local.newsletters(1, f"shop{number}")
    action = local.card(search=NEWSLETTERS, folder="archive")
    page.reload()
    page.get_by_text("12 more").tap()
    boxes = page.locator(".ticks button")
    boxes.nth(16).tap(trial=True)
    places = [boxes.nth(number).bounding_box() for number in (15, 16, 17)]
    spared = [boxes.nth(number).get_attribute("value") for number in (15, 17)]
    page.link.open.clear()
    for place in (*places, places[1]):
        page.touchscreen.tap(place["x"] + 100, place["y"] + 20)
    expect(page.get_by_role("button", name="Approve", exact=True)).to_be_disabled()
    page.link.open.set()
    expect(card(page, "Filing")).to_contain_text("Move 18 messages")
    assert boxes.nth(17).bounding_box() == pytest.approx(places[2], abs=1)

    click(page, "Approve")
    wait_for(lambda: rig.action(action).status == "approved")
    rig.work()
    assert local.subjects() == sorted(each.replace("@example.com", " 0") for each in spared)


def test_a_tick_that_is_refused_says_why(page, local):
    local.newsletters(6, "news")
    local.card(search=NEWSLETTERS, folder="archive")
    page.reload()
    page.get_by_role("checkbox", name="news@example.com").tap()
    expect(page.locator("main")).to_contain_text("No sender is ticked")
    expect(page.get_by_role("checkbox", name="news@example.com")).to_be_checked()
