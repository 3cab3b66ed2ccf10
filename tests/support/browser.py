"""Chromium, signed in to a running Countersign."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import require

DESKTOP = {"viewport": {"width": 1100, "height": 900}}
PHONE = {"viewport": {"width": 360, "height": 740}}
PHONE_WITHOUT_SCRIPTS = {**PHONE, "java_script_enabled": False}
SMALL_PHONE = {"viewport": {"width": 320, "height": 568}}

expect.set_options(timeout=60_000)


def launch(playwright):
    # The shell is the same engine without the windows' own pages, and takes far less CPU.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    path = require("chromium", *names)
    return playwright.chromium.launch(executable_path=path)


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


def click(scope, name, role="button"):
    target = scope.get_by_role(role, name=name, exact=True)
    target.page.wait_for_load_state()  # or the scripts could start between the look and the press
    target.click()


def card(page, noun):
    return page.get_by_role("article", name=noun)


def ask(page, text):
    page.get_by_label("What would you like done?").fill(text)
    click(page, "Ask")
