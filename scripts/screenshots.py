"""Walk through the pages and save a picture of each.

Run `python -m scripts.screenshots FOLDER`. The README shows the one named `cards.png`.
"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from tests.support.installation import Installation
from tests.support.programs import require
from tests.support.rig import MAIL, MAIN_JOB
from tests.support.smtp_server import DROP_AFTER_STORING, SmtpServer


def walk(page: Page, link: str, smtp: SmtpServer, folder: Path) -> None:
    def save(name: str) -> None:
        page.wait_for_load_state()
        page.screenshot(path=folder / f"{name}.png", full_page=True)
        size = page.viewport_size or {"width": 0, "height": 0}
        page.set_viewport_size({"width": 375, "height": 667})
        page.emulate_media(color_scheme="dark")
        page.screenshot(path=folder / f"{name}-phone.png", full_page=True)
        page.emulate_media(color_scheme="light")
        page.set_viewport_size(size)

    def click(name: str) -> None:
        page.locator("a, button").get_by_text(name, exact=True).first.click()

    def ask(text: str) -> None:
        click("Countersign")
        page.get_by_label("What would you like done?").fill(text)
        click("Ask")
        page.get_by_text("Waiting for your decision").wait_for()

    page.goto(link)
    save("sign-in")
    page.get_by_role("button").click()
    save("empty-queue")
    ask(MAIN_JOB)
    save("cards")
    click("Countersign")
    save("queue")
    page.get_by_label("Event").get_by_text("Approve").click()
    click("Edit")
    page.get_by_label("Cc", exact=True).fill("ann")
    click("Save and approve")
    save("edit")
    page.get_by_label("Cc", exact=True).fill("ann@example.com")
    click("Save and approve")
    page.get_by_text("Answer", exact=True).wait_for()
    page.get_by_text("History of this conversation").click()
    save("receipts")
    smtp.faults.append(DROP_AFTER_STORING)
    ask(MAIN_JOB)
    page.get_by_label("Mail").get_by_text("Approve").click()
    page.get_by_role("button", name="It arrived").wait_for()
    page.get_by_text("Reject…").click()
    save("warnings")
    click("Send again")
    page.get_by_text("Goes ahead").or_(page.get_by_text("Filed a copy")).wait_for()
    smtp.faults.append("550 5.7.1 Blocked by policy")
    ask(MAIL)
    click("Approve")
    page.get_by_text("Edit and propose again").wait_for()
    save("failed")
    click("Edit and propose again")
    save("propose-again")
    for name in ("History", "Agenda", "Mail", "Settings"):
        page.get_by_role("navigation").get_by_text(name).click()
        save(name.lower())


def main(folder: Path) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(SmtpServer()) as smtp,
        closing(Installation(Path(scratch))) as installation,
        sync_playwright() as playwright,
    ):
        installation.env["COUNTERSIGN_SMTP_URL"] = smtp.url
        link = installation.sign_in_link(installation.start())
        browser = playwright.chromium.launch(executable_path=require("chromium"))
        walk(browser.new_page(viewport={"width": 860, "height": 600}), link, smtp, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
