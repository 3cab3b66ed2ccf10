"""Save a picture of every page and kind of card, in both themes and at two widths.

Run `python -m scripts.screenshots FOLDER`. The README shows `cards-desktop-light.png`.
"""

import sys
import tempfile
from contextlib import closing
from itertools import product
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from tests.support import showcase
from tests.support.browser import DESKTOP, SMALL_PHONE, card, click, launch
from tests.support.chat import Phone, bot_settings
from tests.support.model_server import ModelServer
from tests.support.rig import TOKEN, Clock, Rig
from tests.support.smtp_server import SmtpServer
from tests.support.telegram.server import TelegramServer

DEVICES = {"desktop": DESKTOP["viewport"], "phone": SMALL_PHONE["viewport"]}


def save(page: Page, path: Path) -> None:
    page.wait_for_load_state()
    expect(page.locator("[aria-disabled=true]")).to_have_count(0)  # new cards rest for a moment
    for (device, size), theme in product(DEVICES.items(), ("light", "dark")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=theme)
        # A window as tall as the page keeps the fixed parts at its edges.
        height = page.evaluate("document.documentElement.scrollHeight")
        page.set_viewport_size({**size, "height": height})
        page.evaluate("new Promise(requestAnimationFrame)")
        page.evaluate("for (const image of document.images) image.loading = 'eager'")
        page.evaluate("Promise.allSettled([...document.images].map((image) => image.decode()))")
        page.screenshot(path=f"{path}-{device}-{theme}.png")


def walk(page: Page, rig: Rig, model: ModelServer, smtp: SmtpServer, folder: Path) -> None:
    page.goto("/")
    save(page, folder / "sign-in")
    page.get_by_label("Token").fill(TOKEN)
    click(page, "Sign in")
    page.get_by_text("Nothing waits for you").wait_for()
    save(page, folder / "empty-queue")
    page.goto("/today")
    save(page, folder / "empty-today")

    pages = showcase.fill(rig, model, smtp)
    for name, path in pages.items():
        page.goto(path)
        if name in ("receipts", "by-rule"):
            page.get_by_text("History of this conversation").click()
        if name == "calls":
            page.get_by_text("model calls").click()
        save(page, folder / name)

    page.goto("/")
    click(page.locator(".plan").first, "Approve all")
    first = page.get_by_role("article").first
    first.get_by_label("Select", exact=True).check()
    first.get_by_text("Ask for changes…").click()
    save(page, folder / "deciding")
    first.get_by_label("Select", exact=True).evaluate("(box) => { box.value += '0' }")
    click(page, "Approve selected")
    page.get_by_text("Nothing was decided").wait_for()
    save(page, folder / "stale")

    page.goto(pages["receipts"])
    click(page, "Take back the whole plan")
    save(page, folder / "taking-back")


def pair_a_chat(page: Page, phone: Phone, folder: Path) -> None:
    page.goto("/settings/telegram")
    click(page, "Make a pairing code")
    save(page, folder / "telegram-code")
    phone.person.write(page.get_by_label("Code for").input_value())
    phone.hear()
    click(page, "I have sent it", "link")
    save(page, folder / "telegram-paired")


def add_a_delegate(page: Page, theirs: Page, folder: Path) -> None:
    page.goto("/settings/delegates")
    page.get_by_label("Name", exact=True).fill("Pat Lee")
    page.get_by_label("Mail cards").check()
    click(page, "Add the delegate")
    save(page, folder / "delegate-added")
    link = page.get_by_label("Sign-in link").input_value()
    theirs.goto(link[link.index("/sign-in") :])
    save(theirs, folder / "delegate-sign-in")
    click(theirs, "Sign in")
    save(theirs, folder / "delegate-queue")
    click(card(theirs, "Reply").first, "Approve")
    click(theirs, "Decided", "link")
    save(theirs, folder / "delegate-decided")
    theirs.get_by_role("main").get_by_role("link").first.click()
    save(theirs, folder / "delegate-cards")
    theirs.locator("a[href^='/originals/']").first.click()
    save(theirs, folder / "delegate-mail")
    page.get_by_role("link", name="Decisions").click()
    save(page, folder / "delegates-decisions")


def main(folder: Path) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(SmtpServer()) as smtp,
        closing(ModelServer()) as model,
        closing(TelegramServer()) as telegram,
        sync_playwright() as playwright,
    ):
        settings = {"smtp_url": smtp.url, "model": "scripted", "openai_base_url": model.url}
        rig = Rig(Path(scratch), Clock(), **settings, **bot_settings(telegram))
        with showcase.served(rig) as url:
            browser = launch(playwright)
            page = browser.new_page(base_url=url)
            walk(page, rig, model, smtp, folder)
            add_a_delegate(page, browser.new_page(base_url=url), folder)
            pair_a_chat(page, Phone(rig, telegram), folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
