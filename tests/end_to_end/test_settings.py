"""Changing the settings of a running `serve`, on a phone with a slow network."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from countersign.sources import load_settings
from tests.support.browser import ask, browser, card, click, phone  # noqa: F401
from tests.support.inbox import dovecot  # noqa: F401
from tests.support.mailboxes import ImapAccount, letter
from tests.support.rig import MAIL
from tests.support.waiting import free_port

pytestmark = pytest.mark.slow


@pytest.fixture
def serve(installation):
    """Starts it with these saved settings, and none of them in the environment."""

    def start(**settings):
        for name in ("SMTP_URL", "EMAIL", "TIMEZONE"):
            del installation.env[f"COUNTERSIGN_{name}"]
        installation.env["TZ"] = "UTC"
        installation.home.mkdir()
        lines = (f'{name} = "{value}"\n' for name, value in settings.items())
        (installation.home / "config.toml").write_text("".join(lines))
        installation.start()
        return installation.url

    return start


def test_a_mail_approved_after_forgetting_sending_is_not_delivered(serve, phone, smtp):
    page = phone(url := serve(email="me@example.org", smtp_url=smtp.url))
    ask(page, MAIL)
    expect(card(page, "Mail")).to_be_visible()
    settings = page.context.new_page()
    settings.goto(f"{url}/settings")
    settings.get_by_text("Disconnect Sending").click()
    click(settings, "Forget it")
    expect(settings.get_by_text("Sending: its saved settings are removed")).to_be_visible()

    click(card(page, "Mail"), "Approve")
    expect(page.get_by_text("kept locally and not delivered").first).to_be_visible()
    assert smtp.offered == []


def test_a_mailbox_that_is_down_leads_to_its_form_which_saves_a_changed_address(
    serve, phone, dovecot
):
    with closing(ImapAccount(dovecot)) as account:
        account.put(letter("Budget"))
        url = serve(email="me@example.org", imap_url=f"imap://me@127.0.0.1:{free_port()}")
        page = phone(url)
        page.goto(f"{url}/mail?q=budget")
        expect(page.get_by_role("heading", name="Mail", exact=True)).to_be_visible()
        expect(page.get_by_label("Words to find")).to_have_value("budget")
        expect(page.get_by_role("alert")).to_contain_text("under Mailbox in Settings")
        click(page, "Mailbox settings", "link")
        click(page, "Change", "link")
        page.get_by_label("Your address").fill("new@example.org")
        page.get_by_label("IMAP server").fill(f"imap://127.0.0.1:{dovecot.port}")
        page.get_by_label("User name").fill(account.login.user)
        page.get_by_label("Password").fill(account.login.password)
        click(page, "Test and save")
        expect(page.get_by_text("Tested and saved.")).to_be_visible()
        assert load_settings()[0].email == "new@example.org"
        click(page, "Mail", "link")
        expect(page.get_by_text("Budget")).to_be_visible()


def test_the_zone_the_hours_and_the_signature_are_picked_without_scripts(serve, phone):
    url = serve()
    page = phone(url, scripts=False)
    page.goto(f"{url}/settings/connect/you")
    page.get_by_label("Your address").fill("me")
    page.get_by_label("Time zone").select_option("Asia/Tokyo")
    page.get_by_label("From", exact=True).fill("18:00")
    page.get_by_label("Mon").uncheck()
    page.get_by_label("Your name").fill("Zoë Li")
    page.get_by_label("Signature").fill("Zoë Li\n\n<Studio> & Co")
    click(page, "Save")
    expect(page.locator(".error")).to_have_count(2)
    page.get_by_label("Your address").fill("me@example.org")
    page.get_by_label("To", exact=True).fill("22:30")
    click(page, "Save")
    expect(page.get_by_text("Times in Asia/Tokyo")).to_be_visible()
    settings = load_settings()[0]
    assert [f"{each:%H:%M}" for each in settings.working_hours] == ["18:00", "22:30"]
    assert settings.working_days == {1, 2, 3, 4}
    assert (settings.name, settings.signature) == ("Zoë Li", "Zoë Li\n\n<Studio> & Co")


def test_a_machine_on_utc_takes_the_zone_of_the_first_browser(serve, browser, installation):
    serve()
    for zone in ("America/Chicago", "Asia/Tokyo"):
        with closing(browser.new_context(timezone_id=zone)) as context:
            page = context.new_page()
            page.goto(installation.run("login").stdout.strip())
            click(page, "Sign in")
            expect(page.get_by_text("Times in America/Chicago")).to_be_visible()
