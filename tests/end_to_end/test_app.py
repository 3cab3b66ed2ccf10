"""The pages as an installed app."""

import json
from contextlib import closing
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import PHONE, ask, browser, card, chromium, click, sign_in, watch  # noqa: F401
from tests.support.proxy import Proxy
from tests.support.rig import TOKEN
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow

SECRET = "zinnwaldite"
SIZE = """async (src) => {
    const picture = Object.assign(new Image(), {src});
    await picture.decode();
    return `${picture.width}x${picture.height}`;
}"""
# The share sheet of an app on iOS. The first tap has lapsed by the time that the file is there.
IOS = """
    navigator.standalone = true;
    window.shared = [];
    let taps = 0;
    navigator.share = async ({files: [file]}) => {
        if (!taps++) throw new DOMException("", "NotAllowedError");
        shared.push([file.name, await file.text()]);
    };
"""


def test_the_app_installs_under_a_prefix_and_leaves_nothing_private_on_the_phone(
    installation, tmp_path
):
    profile, faults = tmp_path / "profile", []
    with closing(Proxy()) as proxy, sync_playwright() as playwright:
        installation.configure(public_url=proxy.url)
        installation.start()
        proxy.upstream = installation.port
        context = playwright.chromium.launch_persistent_context(
            profile, executable_path=chromium(), **PHONE
        )
        page = context.new_page()
        watch(page, proxy.url, faults)
        page.goto(f"{proxy.url}/")

        found = context.new_cdp_session(page).send("Page.getAppManifest")
        read = found["manifest"]
        assert found["errors"] == []
        assert (read["startUrl"], read["scope"]) == (f"{proxy.url}/", f"{proxy.url}/")
        assert read["display"] == "kStandalone"
        icons = json.loads(found["data"])["icons"]
        sizes = [page.evaluate(SIZE, urljoin(found["url"], icon["src"])) for icon in icons]
        assert sizes == [icon["sizes"] for icon in icons]
        assert {"192x192", "512x512"} <= set(sizes)

        page.locator("[name=token]").fill(TOKEN)
        click(page, "Sign in")
        ask(page, f"Email ann@example.org that the word is {SECRET}")
        expect(card(page, "Mail")).to_contain_text(SECRET)
        click(page, "History", "link")
        expect(page.locator("main")).to_contain_text(SECRET)
        assert page.evaluate("navigator.serviceWorker.getRegistrations()") == []
        context.close()
        assert (faults, proxy.strays) == ([], [])

    caches = [each for each in profile.rglob("*") if each.is_file() and "Cache" in str(each)]
    kept = b"".join(each.read_bytes() for each in caches)
    assert b"--warn-ink" in kept  # the style sheet, so this is where the browser keeps things
    assert SECRET.encode() not in kept


def test_on_ios_a_download_goes_to_the_share_sheet_and_the_page_stays(sign_in):
    page, names = sign_in(**PHONE), ["Süd plan.txt", "a; b.txt", "c.txt"]
    page.add_init_script(IOS)
    files = [{"name": name, "mimeType": "text/plain", "buffer": name.encode()} for name in names]
    page.get_by_label("Files to add").set_input_files(files)
    ask(page, "Hello")

    page.get_by_role("link", name=names[0]).click()
    expect(page.get_by_text("Tap its link again")).to_be_visible()
    for count, name in enumerate(names, 1):
        page.get_by_role("link", name=name).click()
        wait_for(lambda count=count: page.evaluate("shared.length") == count)
    assert page.evaluate("shared") == [[name, name] for name in names]

    page.context.clear_cookies()
    page.get_by_role("link", name=names[0]).click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
