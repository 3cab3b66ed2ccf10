import json
import re
from contextlib import ExitStack, closing
from threading import Event

import httpx
import pytest
from playwright.sync_api import expect

from approvals_ui.pages.live import MAX_STREAMS
from assistant.ledger import bulletins
from tests.support.browser import ask, browser, click  # noqa: F401
from tests.support.live_site import card_of, live_site, page  # noqa: F401
from tests.support.model_server import Stream
from tests.support.rig import Rig
from tests.support.scripts import TO_EMAIL, mail

pytestmark = pytest.mark.slow


def offer(page):
    return page.locator("#live-offer")


def revise(live_site, action):
    """An edit that names a contact stays pending, at a new revision."""
    live_site.installation.decide(action, "edit", args={"body": "Bring the plan.", "cc": ["Carol"]})


def test_the_agent_and_the_answer_show_as_they_come(live_site, page):
    asked, begun = Event(), Event()
    live_site.model.script(
        supervisor=[TO_EMAIL, Stream("<i>No</i> **mail**", lambda: begun.wait(60), " today.")],
        email=[lambda: asked.wait(60) and "Nothing."],
    )
    ask(page, "Any mail?")
    page.get_by_label("Your next message").fill("And tomor")
    expect(page.get_by_text("The email agent is working")).to_be_visible()
    asked.set()
    expect(page.locator("[data-progress] .text")).to_have_text("<i>No</i> **mail**")
    expect(page.locator(".outcome")).to_contain_text("So far, nothing has been")
    begun.set()
    expect(page.locator(".reply strong")).to_have_text("mail")
    expect(page.locator(".outcome")).to_have_text("Nothing was changed and no mail was sent.")
    expect(page.locator("[data-progress]")).to_have_count(0)
    expect(page.get_by_label("Your next message")).to_have_value("And tomor")


def test_a_card_under_the_pointer_neither_moves_nor_changes(live_site, page):
    first = live_site.propose("First")
    card = card_of(page, first)
    expect(page).to_have_title("(1) Queue · Countersign")
    card.hover()
    place = card.bounding_box()

    second = live_site.propose("Second")
    expect(offer(page)).to_have_text("Show 1 new")
    revise(live_site, first)
    expect(offer(page)).to_have_text("Show 1 new, 1 changed")
    expect(page).to_have_title("(2) Queue · Countersign")
    expect(card).to_have_attribute("data-stale", "")
    expect(card).to_contain_text("Bring them.")
    assert card.bounding_box() == place

    page.mouse.move(0, 0)
    expect(card).to_contain_text("Bring the plan.")
    expect(card_of(page, second)).to_be_visible()
    expect(offer(page)).to_be_hidden()


def test_a_new_bulletin_never_takes_the_place_of_what_is_about_to_be_dismissed(live_site, page):
    def post(title):
        with ledger.write() as tx:
            bulletins.post(tx, title, title, "News", "/triage")

    with closing(Rig(live_site.installation.home, None).ledger) as ledger:
        post("First")
        button = page.get_by_role("button", name="Dismiss First")
        button.hover()
        place = button.bounding_box()
        post("Second")
        expect(page.get_by_role("link", name="2 bulletins")).to_be_visible()
        assert abs(button.bounding_box()["y"] - place["y"]) < 2

        page.get_by_role("button", name="Dismiss all").hover()
        post("Third")
        expect(page.get_by_role("link", name="3 bulletins")).to_be_visible()
    expect(page.get_by_role("button", name="Dismiss all")).to_be_enabled()  # it has only just come
    page.mouse.down()
    page.mouse.up()
    expect(page.locator(".bulletin h3")).to_have_text(["Third"])
    click(page, "Dismiss Third")
    expect(page.locator(".bulletin")).to_have_count(0)


def test_a_half_typed_reason_outlives_a_change_and_a_decision_elsewhere(live_site, page):
    action = live_site.propose("Typed")
    card = card_of(page, action)
    card.get_by_text("Reject…").click()
    card.get_by_label("Reason").fill("Too ear")
    revise(live_site, action)
    click(page, "Show 1 changed")
    expect(card).to_contain_text("Bring the plan.")
    expect(card.get_by_label("Reason")).to_have_value("Too ear")

    live_site.installation.decide(live_site.installation.action(action), "reject")
    click(page, "Show 1 changed")
    expect(card).to_have_count(0)
    expect(page.get_by_text("You had typed: Too ear")).to_be_visible()


def test_a_revision_cannot_be_approved_before_there_was_time_to_see_it(live_site, page):
    action = live_site.propose("Unseen")
    card = card_of(page, action)
    card.focus()
    revise(live_site, action)
    expect(offer(page)).to_be_visible()
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 10"))
    page.keyboard.press("u")
    expect(card).to_contain_text("Bring the plan.")
    page.evaluate("addEventListener('submit', (e) => (window.sent ||= !e.defaultPrevented))")
    page.keyboard.press("a")
    card.get_by_role("button", name="Approve", exact=True).click(force=True)
    assert page.evaluate("window.sent") is False
    page.clock.resume()
    click(card, "Approve")
    live_site.installation.until_action(action, "done")


def test_results_show_at_once_and_push_no_card_from_under_the_pointer(live_site, page):
    mails = [mail(subject=name, to=[f"{name}@example.com"]) for name in ("ann", "bob", "eve")]
    live_site.model.script(supervisor=[TO_EMAIL, "Finished."], email=[mails, "Sent."])
    request = live_site.installation.until(live_site.installation.submit("Write"), "waiting")
    page.goto(f"{live_site.url}threads/{request['thread_id']}")
    first, second, third = (page.get_by_role("article").nth(index) for index in range(3))
    second.hover()
    place = second.bounding_box()
    above = next(each for each in request["actions"] if each["id"] == first.get_attribute("id"))
    live_site.installation.decide(above, "approve")
    expect(first.get_by_role("region", name="Receipt")).to_be_visible()
    assert second.bounding_box() == pytest.approx(place, abs=1)

    click(second, "Approve")
    expect(third).to_be_focused()
    second.hover()
    expect(second.get_by_role("region", name="Receipt")).to_be_visible()


@pytest.mark.parametrize("locks", [True, False], ids=["shared stream", "plain http"])
def test_more_tabs_than_connections_all_keep_up(live_site, page, locks):
    context = page.context
    if not locks:
        context.add_init_script("delete Navigator.prototype.locks")
    tabs = [context.new_page() for _ in range(20 if locks else 7)]
    for tab in tabs:
        tab.goto(live_site.url)
    tabs.pop().close()  # it had the stream
    action = live_site.propose("Everywhere")
    for tab in (page, *tabs):
        expect(card_of(tab, action)).to_be_attached()
        expect(tab).to_have_title(re.compile(r"^\(1\)"))


def test_twenty_clients_leave_room_for_pages_and_all_get_the_state(live_site, page):
    cookies = {each["name"]: each["value"] for each in page.context.cookies()}
    page.close()
    url = f"{live_site.installation.url}/live"
    with httpx.Client(cookies=cookies, trust_env=False, timeout=60) as client, ExitStack() as stack:

        def connect():
            lines = stack.enter_context(client.stream("GET", url)).iter_lines()
            return (json.loads(line.removeprefix("data:"))["waiting"] for line in lines if line)

        streams = [connect() for _ in range(20)]
        assert [next(stream) for stream in streams] == [0] * 20
        live_site.propose("Many")
        assert client.get(live_site.installation.url).status_code == 200
        assert 0 < sum(1 in stream for stream in streams) <= MAX_STREAMS
        assert next(connect()) == 1


def test_a_page_catches_up_after_a_restart_and_stops_with_its_session(live_site, page):
    action = live_site.propose("Meanwhile")
    expect(card_of(page, action)).to_be_visible()
    live_site.web.kill()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    page.context.set_offline(True)
    live_site.web = live_site.installation.start("web")
    live_site.installation.decide(action, "reject")
    live_site.settle()
    page.context.set_offline(False)
    expect(card_of(page, action)).to_have_count(0)
    expect(page.get_by_text("Reconnecting")).to_be_hidden()

    other = page.context.new_page()
    other.goto(live_site.url)
    click(other, "Sign out")
    expect(page.get_by_text("You are signed out")).to_be_visible()


def test_going_back_moves_no_tick_or_note_to_another_card(live_site, page):
    card = card_of(page, live_site.propose("Ticked"))
    card.get_by_role("checkbox").check()
    card.get_by_text("Ask for changes…").click()
    card.get_by_label("What should change?").fill("Shorter")
    click(page, "History", "link")
    newer = card_of(page, live_site.propose("Newer"))
    page.go_back()
    expect(newer.get_by_role("button", name="Approve", exact=True)).to_be_enabled()
    assert not newer.get_by_role("checkbox").is_checked()
    assert newer.get_by_label("What should change?").input_value() == ""


@pytest.fixture
def long_undo(live_site):
    def restart(seconds):
        live_site.web.kill()
        live_site.installation.configure(undo_seconds=seconds)
        live_site.web = live_site.installation.start("web")

    restart("600")
    yield
    restart("0")


def test_an_undo_under_the_pointer_stays_there(live_site, long_undo, page):
    installation = live_site.installation
    first, second = live_site.propose("First"), live_site.propose("Second")
    installation.decide(first, "approve")
    undo = page.locator(f"#{first['id']}-outgoing button")
    undo.hover()
    place = undo.bounding_box()
    installation.decide(second, "approve")
    expect(page.locator("#nav .count")).to_have_count(0)
    assert page.locator("#outgoing .toast").count() == 1
    assert undo.bounding_box() == pytest.approx(place, abs=1)

    page.mouse.move(0, 0)
    expect(page.locator("#outgoing .toast")).to_have_count(2)
    for action in (first, second):
        click(page.locator(f"#{action['id']}-outgoing"), "Undo")
        expect(card_of(page, action)).to_be_visible()


def test_a_typed_time_stops_every_approval_that_would_send_now(live_site, page):
    mails = [mail(subject=name, to=[f"{name}@example.com"]) for name in ("ann", "bob")]
    live_site.model.script(supervisor=[TO_EMAIL, "Finished."], email=[mails, "Sent."])
    request = live_site.installation.until(live_site.installation.submit("Write"), "waiting")
    card = card_of(page, request["actions"][0])
    card.get_by_role("checkbox").check()
    card.get_by_text("Send later…").click()
    time = card.get_by_label("Send at")
    time.fill("tomorrow at 9am")
    card.get_by_text("Send later…").click()
    for name in ("Approve all", "Approve selected"):
        click(page, name)
        expect(time).to_be_focused()
        expect(card.get_by_role("alert")).to_contain_text("Nothing was approved")
    assert {live_site.installation.action(a)["status"] for a in request["actions"]} == {"pending"}

    time.clear()
    click(page, "Approve all")
    live_site.installation.until_action(request["actions"][0], "done")


def test_typed_text_outlives_a_change_of_theme_and_a_decision(live_site, page):
    ticked, other = (card_of(page, live_site.propose(subject)) for subject in ("Ticked", "Other"))
    expect(other).to_be_visible()
    ticked.get_by_role("checkbox").check()
    page.get_by_placeholder("Why reject?").fill("Too soon")
    page.get_by_label("What would you like done?").fill("Half a")
    with page.expect_response("**/theme"):
        click(page, "Dark")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    expect(page.get_by_role("button", name="Dark")).to_have_attribute("aria-pressed", "true")

    click(other, "Approve")
    expect(page.get_by_text("Mail approved.")).to_be_visible()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    expect(page.get_by_label("What would you like done?")).to_have_value("Half a")
    expect(page.get_by_placeholder("Why reject?")).to_have_value("Too soon")
