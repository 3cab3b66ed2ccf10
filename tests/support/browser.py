"""Chromium, signed in to a running Countersign."""

from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import require
from tests.support.proxy import SlowLink
from tests.support.rig import TOKEN
from tests.support.waiting import wait_for

DESKTOP = {"viewport": {"width": 1100, "height": 900}}
PHONE = {"viewport": {"width": 360, "height": 740}}
PHONE_WITHOUT_SCRIPTS = {**PHONE, "java_script_enabled": False}
SMALL_PHONE = {"viewport": {"width": 320, "height": 568}}
LATENCY_SECONDS = 0.3

expect.set_options(timeout=60_000)


def chromium():
    # The shell is the same engine without the windows' own pages, and takes far less CPU.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return require("chromium", *names)


def launch(playwright):
    return playwright.chromium.launch(executable_path=chromium())


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


def watch(page, url, faults):
    """Note script errors, breaches of the content policy and requests to other sites."""

    def note_outsider(request):
        if not request.url.startswith(url):
            faults.append(request.url)

    def note_breach(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", note_outsider)
    page.on("console", note_breach)


@pytest.fixture
def sign_in(browser, installation):
    """Starts Countersign and follows the link that it prints."""
    contexts, faults = [], []

    def open_page(**options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        watch(page, installation.url, faults)
        page.goto(installation.sign_in_link(installation.start()))
        click(page, "Sign in")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def phone(browser):
    """Call it with the address of a running Countersign, for a phone's page on a slow network."""
    faults = []
    with ExitStack() as stack:

        def open_page(url, *, scripts=True, signed_in=True):
            link = stack.enter_context(closing(SlowLink(0)))
            context = browser.new_context(
                **PHONE, has_touch=True, java_script_enabled=scripts, proxy={"server": link.origin}
            )
            page = stack.enter_context(closing(context)).new_page()
            page.link = link
            watch(page, url, faults)
            page.goto(url)
            if signed_in:
                page.locator("[name=token]").fill(TOKEN)
                click(page, "Sign in")
                expect(page.locator("#nav")).to_be_visible()
                page.wait_for_load_state()
            link.latency = LATENCY_SECONDS
            return page

        yield open_page
    assert faults == []


def double_tap(scope, name):
    """Tap a button of a `phone` page twice. Both forms reach the server before any answer is back.

    It returns when the next page has loaded, with the statuses of the two answers.
    """
    button = scope.get_by_role("button", name=name, exact=True)
    page, link = button.page, button.page.link
    page.wait_for_load_state()
    button.tap(trial=True)  # waits until it is in view and takes a tap
    box = button.bounding_box()
    before = len(link.posts)
    link.open.clear()
    with page.expect_event("load", timeout=60_000):
        try:
            for count in (before + 1, before + 2):
                page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
                wait_for(lambda count=count: len(link.posts) >= count, "the form to be answered")
        finally:
            link.open.set()
    return link.posts[before:]


def click(scope, name, role="button"):
    target = scope.get_by_role(role, name=name, exact=True)
    target.page.wait_for_load_state()  # or the scripts could start between the look and the press
    target.click()


def card(page, noun):
    return page.get_by_role("article", name=noun)


def ask(page, text):
    page.get_by_label("What would you like done?").fill(text)
    click(page, "Ask")
