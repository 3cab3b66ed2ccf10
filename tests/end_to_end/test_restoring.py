import pytest
from playwright.sync_api import expect

from tests.support.browser import browser, phone  # noqa: F401

pytestmark = pytest.mark.slow


def test_a_running_new_home_takes_up_a_backup_and_says_what_is_missing(installation, phone, smtp):
    new, old = installation.home, installation.folder / "old"
    old.mkdir()
    (old / "config.toml").write_text(f'smtp_url = "{smtp.url.replace("//", "//sam:hush@")}"\n')
    installation.configure(home=old, smtp_url="")
    installation.run("rules", "add", "block", "Not Bob", "--address", "bob@example.com")
    installation.run("tokens", "add", "script")
    backup = installation.run("backup").stdout.strip()

    installation.configure(home=new)
    installation.start()
    assert installation.run("restore", backup, "--yes").returncode == 0
    page = phone(installation.url)
    told = page.locator("#bulletins")
    expect(told).to_contain_text("Not restored: the token script")
    expect(told).to_contain_text("Sending (sam on 127.0.0.1): enter its password again")
    told.get_by_role("link", name="Not everything came back").click()
    expect(page.locator("main")).to_contain_text("sam on 127.0.0.1")
    page.goto(f"{installation.url}/settings/rules")
    expect(page.locator("main")).to_contain_text("Blocks anything to bob@example.com")
