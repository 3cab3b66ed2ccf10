"""Double taps, stale pages and errors, on a phone whose answers come late."""

import re

import pytest
from playwright.sync_api import expect

from assistant.access.guesses import MAX_FAILURES
from assistant.features.preferences import service as preferences
from assistant.features.routines import service as routines
from tests.support.browser import browser, click, double_tap, phone  # noqa: F401
from tests.support.rig import MAIL, OWNER, TOKEN
from tests.support.showcase import app_of, served
from tests.support.visitor import Visitor
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow

with_and_without_scripts = pytest.mark.parametrize("scripts", [True, False], ids=["js", "no js"])


@pytest.fixture
def rig(open_rig, smtp):
    return open_rig(smtp_url=smtp.url, undo_seconds=60)


@pytest.fixture
def url(rig):
    with served(rig) as address:
        yield address


def is_calm(page):
    expect(page.get_by_role("alert")).to_have_count(0)


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_double_tap_wastes_no_link_loses_no_secret_and_makes_one_routine(phone, url, rig):
    page = phone(url, scripts=False, signed_in=False)
    page.goto(f"{url}/sign-in?code={rig.app.access.new_code()}")
    assert double_tap(page, "Sign in") == [303, 303]
    expect(page.get_by_role("heading", name="Queue")).to_be_visible()

    page.goto(f"{url}/settings/tokens")
    page.get_by_label("Name", exact=True).fill("script")
    assert double_tap(page, "Make the token") == [200, 200]
    secret = page.get_by_label("Token for script").input_value()
    assert rig.app.access.identify(secret, "127.0.0.1").token.name == "script"

    page.goto(f"{url}/routines")
    page.locator("[name=text]").fill("Brief me")
    assert double_tap(page, "Make the routine") == [303, 303]
    expect(page.get_by_text("The routine is scheduled")).to_have_count(1)
    assert len(routines.every(rig.service)) == 1

    assert double_tap(page, "Sign out") == [303, 303]
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    is_calm(page)


@with_and_without_scripts
def test_a_double_tap_approves_one_card_and_undoes_it_once(phone, url, rig, scripts):
    older, newer = rig.proposal(MAIL), rig.proposal(MAIL.replace("Hi", "Again"))
    page = phone(url, scripts=scripts)
    assert double_tap(page.locator(f"#{newer.id}"), "Approve") == [303, 303]
    expect(page.get_by_text("Mail approved.")).to_have_count(1)
    assert [rig.action(each).status for each in (older, newer)] == ["pending", "approved"]
    assert double_tap(page, "Undo") == [303, 303]
    is_calm(page)
    assert rig.action(newer).status == "pending"


def test_a_late_second_tap_does_not_press_the_next_rows_button(phone, url, rig):
    for text in ("Be brief", "Be plain", "Be quick"):
        preferences.add(rig.service, text, OWNER)
    page = phone(url, scripts=False)
    page.goto(f"{url}/settings/preferences")
    session = page.context.new_cdp_session(page)
    first = page.get_by_role("button", name="Delete Be brief")
    first.tap(trial=True)
    session.send("Animation.setPlaybackRate", {"playbackRate": 0})  # the guard's time stands still
    with page.expect_event("load"):
        first.tap()
    posts = len(page.link.posts)
    page.touchscreen.tap(*middle(page.get_by_role("button", name="Delete Be plain")))
    session.send("Animation.setPlaybackRate", {"playbackRate": 1})
    click(page, "Delete Be quick")
    expect(page.get_by_text("Deleted “Be quick”")).to_be_visible()
    assert len(page.link.posts) == posts + 1
    assert [each.text for each in preferences.every(rig.service)] == ["Be plain"]


def test_the_spot_that_was_pressed_stays_covered_after_the_rest_of_the_page(phone, url, rig):
    action = rig.proposal(MAIL)
    page = phone(url)
    page.goto(f"{url}/threads/{action.thread_id}")
    approve = page.get_by_role("button", name="Approve", exact=True)
    approve.tap(trial=True)
    spot, session = middle(approve), page.context.new_cdp_session(page)
    session.send("Animation.setPlaybackRate", {"playbackRate": 0})
    with page.expect_event("load"):
        page.touchscreen.tap(*spot)

    def under_the_finger(after_ms):
        page.evaluate(
            "(ms) => document.getAnimations().forEach((a) => (a.currentTime = ms))", after_ms
        )
        return page.evaluate("([x, y]) => document.elementFromPoint(x, y).id", spot)

    assert under_the_finger(1000) == "spot"
    session.send("Animation.setPlaybackRate", {"playbackRate": 1})
    expect(page.locator("#spot")).to_have_count(0)
    click(page, "Undo")
    expect(approve).to_be_visible()


def test_an_undo_that_an_update_brings_takes_no_tap_at_once(phone, url, rig):
    action = rig.proposal(MAIL)
    page = phone(url)
    expect(page.get_by_role("button", name="Approve", exact=True)).to_be_enabled()
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 10"))
    page.evaluate("addEventListener('submit', () => (window.sent = true))")
    rig.record(action, "approve")
    undo = page.get_by_role("button", name="Undo")
    expect(undo).to_be_disabled()
    page.touchscreen.tap(*middle(undo))
    assert page.evaluate("window.sent") is None
    page.clock.resume()
    undo.tap()
    expect(page.get_by_role("button", name="Approve", exact=True)).to_be_visible()


def test_z_undoes_the_approval_that_a_has_just_moved_on_from(phone, url, rig):
    last, top, earlier = (rig.proposal(MAIL.replace("Hi", word)) for word in ("A", "B", "C"))
    rig.record(earlier, "approve")
    page = phone(url)
    page.keyboard.press("j")
    expect(page.locator(f"#{top.id} [data-key=a]")).to_be_enabled()
    page.keyboard.press("a")
    expect(page.locator(f"#{last.id}")).to_be_focused()
    page.wait_for_load_state()
    page.keyboard.press("z")
    expect(page.locator(f"article#{top.id}")).to_be_focused()
    statuses = [rig.action(each).status for each in (last, top, earlier)]
    assert statuses == ["pending", "pending", "approved"]


def test_z_before_the_next_page_undoes_that_approval_and_a_second_z_no_other(phone, url, rig):
    top, earlier = (rig.proposal(MAIL.replace("Hi", word)) for word in "AB")
    rig.record(earlier, "approve")
    page = phone(url)
    page.keyboard.press("j")
    expect(page.locator(f"#{top.id} [data-key=a]")).to_be_enabled()
    page.add_init_script("performance.now = () => 0")  # every later page has only just come
    posts = len(page.link.posts)
    page.link.open.clear()
    page.keyboard.press("a")
    wait_for(lambda: len(page.link.posts) > posts, "the approval")
    page.keyboard.press("z")
    page.link.open.set()
    expect(page).to_have_url(re.compile(f"#{top.id}$"))
    page.wait_for_load_state()
    assert [rig.action(each).status for each in (top, earlier)] == ["pending", "approved"]
    page.evaluate("addEventListener('submit', () => (window.sent = true))")
    page.keyboard.press("z")
    assert page.evaluate("window.sent") is None


def test_revoke_on_an_old_rules_page_says_already_revoked(phone, url, rig):
    elsewhere = Visitor(app_of(rig))
    elsewhere.post("/sign-in", token=TOKEN)
    typed = {"name": "Quiet", "tools": "forward_email"}
    elsewhere.post("/settings/rules/new/block", **typed)
    page = phone(url)
    page.goto(f"{url}/settings/rules")
    elsewhere.form("/settings/rules", "Revoke Quiet").send()
    elsewhere.post("/settings/rules/new/block", **typed)
    click(page, "Revoke Quiet")
    expect(page.get_by_role("alert")).to_contain_text("already revoked")
    expect(page.get_by_role("button", name="Revoke Quiet")).to_be_visible()


def test_a_form_comes_back_after_a_sign_out_which_also_voids_a_link(phone, url, rig):
    rig.proposal("Schedule a review tomorrow at 2pm")
    page, code = phone(url), rig.app.access.new_code()
    page.get_by_label("What would you like done?").fill(MAIL)
    other = page.context.new_page()
    other.goto(f"{url}/settings/tokens")
    click(other, "Sign out")
    expect(other).to_have_url(re.compile("sign-in"))
    other.goto(f"{url}/sign-in?code={code}")
    expect(other.get_by_role("alert")).to_contain_text("has been used or has expired")
    other.close()

    click(page, "Ask")
    expect(page.get_by_text("You have been signed out")).to_be_visible()
    page.get_by_label("Token").fill(TOKEN)
    click(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("Send the form again")
    expect(page.get_by_label("What would you like done?")).to_have_value(MAIL)
    click(page, "Ask")
    expect(page.get_by_role("heading", name="Conversation")).to_be_visible()
    assert rig.rows("requests") == 2


def test_others_wrong_tokens_do_not_keep_the_owner_from_signing_in(phone, url, rig):
    stranger = Visitor(app_of(rig))
    answers = [stranger.post("/sign-in", token="wrong") for _ in range(MAX_FAILURES + 1)]
    assert answers[-1].status_code == 429
    expect(phone(url).get_by_role("heading", name="Queue")).to_be_visible()


def test_an_error_stands_in_the_usual_page_with_a_way_on(phone, url, rig):
    rig.proposal(MAIL)
    page = phone(url)
    page.goto(f"{url}/threads/gone")
    expect(page.locator("#nav .count")).to_have_text("1")
    expect(page.get_by_role("heading", name="This is not here")).to_be_visible()
    click(page, "Go to the queue", "link")
    expect(page.get_by_role("heading", name="Queue")).to_be_visible()
