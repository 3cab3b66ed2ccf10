"""The agenda and Today in Chromium, without JavaScript."""

import pytest
from playwright.sync_api import expect

from tests.end_to_end.test_inbox import sign_in, visit  # noqa: F401
from tests.support.browser import DESKTOP, SMALL_PHONE, browser  # noqa: F401
from tests.support.showcase_week import CALL, guests, store, timed

pytestmark = pytest.mark.slow


def test_the_week_is_a_grid_on_a_desk_and_a_list_on_a_phone_and_works_by_keys(rig, visit):
    store(rig, "", timed("Plan", "06T1100", "1300"), timed("Next day", "07T1100", "1200"))
    store(rig, "", timed("Call", "06T1200", "1300", CALL, *guests(bob="DECLINED")))
    store(rig, "", timed("Far off", "27T1100", "1200"))
    page = visit(rig, **DESKTOP, java_script_enabled=False)
    sign_in(page)
    page.get_by_role("link", name="Agenda").click()
    page.wait_for_url("**/agenda")

    def boxes():
        page.wait_for_load_state()
        links = (page.get_by_role("link", name=it) for it in ("Plan", "Call", "Next day"))
        return [link.bounding_box() for link in links]

    plan, call, next_day = boxes()
    assert plan["x"] + plan["width"] <= call["x"] < call["x"] + call["width"] <= next_day["x"]
    assert plan["y"] == next_day["y"]
    assert call["y"] == pytest.approx(plan["y"] + plan["height"] / 2, abs=2)

    page.get_by_role("link", name="List").press("Enter")
    page.wait_for_url("**view=list")
    assert len({box["x"] for box in boxes()}) == 1

    page.goto("/agenda")
    page.set_viewport_size(SMALL_PHONE["viewport"])
    plan, call, next_day = boxes()
    assert plan["x"] == call["x"] == next_day["x"]
    assert plan["y"] + plan["height"] <= call["y"] < next_day["y"]
    for tab in page.locator("#nav a").all():
        expect(tab).to_be_in_viewport(ratio=0.99)

    page.get_by_label("Go to date").fill("2027-01-27")
    page.get_by_role("button", name="Go", exact=True).press("Enter")
    page.get_by_role("link", name="Far off").press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Far off")

    page.locator("#nav-today").press("Enter")
    join = page.get_by_role("link", name="Join at meet.example.com")
    page.locator("summary", has_text="Call").focus()
    expect(join).to_be_hidden()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(join).to_be_focused()
