"""Adding files to a request on a phone, through the real web server."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import browser, click, phone  # noqa: F401
from tests.support.live_site import live_site  # noqa: F401

pytestmark = pytest.mark.slow

NAME = "Mietvertrag_Schönhauser_Allee_2027_endgültige_Fassung.pdf"


@pytest.mark.parametrize("scripts", [True, False])
def test_too_large_a_file_is_named_and_the_rest_of_the_request_goes_through(
    phone, live_site, tmp_path, scripts
):
    (tmp_path / NAME).write_bytes(b"%PDF" * 10**6)
    (tmp_path / "film.mp4").write_bytes(bytes(33 * 2**20))
    live_site.model.script(supervisor=["It is a lease."])
    page = phone(live_site.url, scripts=scripts)
    page.link.latency = 0
    page.get_by_label("What would you like done?").fill("What does it say?")
    page.get_by_label("Files to add").set_input_files([tmp_path / NAME, tmp_path / "film.mp4"])
    if not scripts:
        click(page, "Ask")
        expect(page.get_by_label(NAME)).to_be_checked()
    refusal = page.locator(".composer [role=alert]")
    expect(refusal).to_contain_text("33 MB, and the limit for a file is 25 MB")
    assert page.locator("html").bounding_box()["width"] <= 360

    click(page, "Ask")
    expect(page.locator(".said")).to_contain_text("What does it say?")
    expect(page.locator(".said a")).to_have_text([NAME])
    with page.expect_download() as download:
        click(page, NAME, "link")
    assert download.value.suggested_filename == NAME
    assert download.value.path().read_bytes() == (tmp_path / NAME).read_bytes()
