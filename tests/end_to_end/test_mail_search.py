"""Searching imported mail on a slow phone."""

import pytest
from playwright.sync_api import expect

from assistant.accounts.mail.importing import import_mbox
from assistant.accounts.mail.maildir import Maildir
from tests.support.browser import browser, click, phone  # noqa: F401
from tests.support.live_site import live_site  # noqa: F401
from tests.support.mailboxes import letter

pytestmark = pytest.mark.slow


def test_the_mail_page_takes_operators_and_names_one_that_it_lacks(phone, live_site, tmp_path):
    mails = [
        letter("Devis", x_gmail_labels="Boîte de réception,Non lus"),
        letter("Merci", sender="bob@example.com", x_gmail_labels="Boîte de réception,Non lus"),
        letter("Facture", x_gmail_labels="Boîte de réception,Ouvert"),
    ]
    takeout = tmp_path / "Tous les messages.mbox"
    takeout.write_bytes(b"".join(b"From 1@xxx Sat Jan 06 10:00:00 2024\n" + each for each in mails))
    list(import_mbox(Maildir(live_site.installation.home / "mail", tmp_path / "index"), takeout))
    page = phone(live_site.url)
    page.goto(f"{live_site.url}mail")
    box, rows = page.get_by_label("Words to find"), page.locator("main a[href*='/mail/msg_']")

    box.fill("from:ann in:inbox is:unread")
    click(page, "Search")
    expect(rows).to_contain_text(["Devis"])
    expect(rows).to_have_count(1)

    box.fill("larger:5M")
    click(page, "Search")
    expect(page.locator("main [role=alert]")).to_contain_text("larger:5M is not supported")
    expect(box).to_have_value("larger:5M")
