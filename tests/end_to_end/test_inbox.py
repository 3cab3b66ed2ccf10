"""The pages in Chromium, served from the test's own process."""

from contextlib import ExitStack, closing

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support import showcase
from tests.support.browser import (  # noqa: F401
    DESKTOP,
    PHONE_WITHOUT_SCRIPTS,
    SMALL_PHONE,
    browser,
    card,
    click,
    watch,
)
from tests.support.plans import EVENT, MAIL, plan
from tests.support.rig import TOKEN

pytestmark = pytest.mark.slow

COLOUR_RULES = "{runOnly: ['color-contrast', 'link-in-text-block'], resultTypes: ['violations']}"


@pytest.fixture
def visit(browser):
    faults = []
    with ExitStack() as stack:

        def open_page(rig, **options):
            url = stack.enter_context(showcase.served(rig))
            page = stack.enter_context(closing(browser.new_page(base_url=url, **options)))
            watch(page, url, faults)
            page.goto("/")
            return page

        yield open_page
    assert faults == []


def sign_in(page):
    page.get_by_label("Token").fill(TOKEN)
    click(page, "Sign in")


@pytest.mark.parametrize("device", [DESKTOP, PHONE_WITHOUT_SCRIPTS], ids=["desktop", "phone"])
def test_working_through_the_queue(open_rig, smtp, visit, device):
    rig = open_rig(smtp_url=smtp.url, undo_seconds=60)
    subjects = ["Spam", "Junk", "Draft", "Greeting"]
    mails = {each: plan(rig, {**MAIL, "subject": each})[0] for each in subjects}
    plan(rig, MAIL, EVENT)
    page = visit(rig, **device)
    sign_in(page)

    def mail(subject):
        return page.locator(f"#{mails[subject].id}")

    expect(page.get_by_role("article").first).to_have_accessible_name("Event")
    expect(card(page, "Event").get_by_role("img")).to_have_js_property("complete", True)
    click(page, "Approve all")
    expect(page.locator(":target")).to_have_id(mails["Greeting"].id)
    expect(page.get_by_role("button", name="Undo").last).to_be_in_viewport()
    click(page.locator(".toast", has_text="Agenda"), "Undo")
    expect(page.locator(":target")).to_contain_text("Agenda")

    mail("Greeting").get_by_text("Send later…").click()
    mail("Greeting").get_by_label("Send at").fill("Friday at 9am")
    click(mail("Greeting"), "Approve for then")
    expect(page.locator("#later")).to_contain_text("Friday 8 January 2027, 09:00")

    mail("Draft").get_by_text("Ask for changes…").click()
    mail("Draft").get_by_label("What should change?").fill("Shorter")
    click(mail("Draft"), "Ask for changes")
    expect(page.get_by_role("status")).to_have_text("Mail rejected.")
    assert rig.action(mails["Draft"]).changes_wanted

    expect(page.get_by_role("button", name="Reject selected")).to_be_hidden()
    for subject in ("Spam", "Junk"):
        mail(subject).get_by_label("Select", exact=True).check()
    click(page, "Reject selected")
    expect(page.get_by_role("status")).to_have_text("2 rejected.")
    rig.clock.pass_(days=2)
    rig.work()
    assert [sent["Subject"] for sent in smtp.letters] == ["Greeting"]
    assert [event.title for event in rig.events()] == ["Review"]

    page.goto("/requests")
    page.get_by_role("searchbox").fill("shorter")
    click(page, "Search")
    click(page, "Dark")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    expect(page.get_by_role("main").get_by_role("listitem")).to_contain_text(["Rejected: 1 mail"])


def serious_faults(page):
    """Everything on a desk in the light theme, then the colours and the width of a dark phone."""
    page.evaluate("for (const each of document.querySelectorAll('details')) each.open = true")
    page.set_viewport_size(DESKTOP["viewport"])
    page.emulate_media(color_scheme="light")
    found = Axe().run(page).response["violations"]
    page.set_viewport_size(SMALL_PHONE["viewport"])
    page.emulate_media(color_scheme="dark")
    found += page.evaluate(f"axe.run({COLOUR_RULES})")["violations"]
    too_wide = page.evaluate("document.documentElement.scrollWidth > innerWidth")
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    return [(each["id"], each["nodes"][0]["html"]) for each in serious] + ["too wide"] * too_wide


def test_every_page_is_accessible_in_both_themes_and_fits_a_phone(scripted, model, smtp, visit):
    page = visit(scripted)
    faults = {"sign-in": serious_faults(page)}
    sign_in(page)
    for name, path in showcase.fill(scripted, model, smtp).items():
        assert page.goto(path).ok or name == "error"
        faults[name] = serious_faults(page)

    page.goto("/")
    expect(page.get_by_text("Reply · asked by triage")).to_be_visible()
    box = page.get_by_label("Select", exact=True).first
    box.check()
    box.evaluate("(box) => { box.value += '0' }")  # a revision that the card is not at
    page.get_by_placeholder("Why reject?").fill("Too soon")
    click(page, "Reject selected")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was decided")
    faults["stale"] = serious_faults(page)
    assert {name: found for name, found in faults.items() if found} == {}
