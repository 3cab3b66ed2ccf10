"""A stranger's HTML, and the card that leaves their list, as a phone draws them."""

from base64 import b64decode
from contextlib import closing

import pytest
from playwright.sync_api import expect

from assistant.actions.mail.originals import forward_html
from tests.support.browser import PHONE, browser, click, phone  # noqa: F401
from tests.support.inbox import deliver, local_desk, received  # noqa: F401
from tests.support.list_server import one_click
from tests.support.showcase import served

pytestmark = pytest.mark.slow

PIXEL = b64decode("R0lGODlhAQABAIAAAP8AAAAAACH5BAAAAAAALAAAAAABAAEAAAICRAEAOw==")
COVER = "inset:0;width:9999px;height:9999px;background:red;z-index:9"
HOSTILE = f"""
<style>
  body > div, :root > * > *, div:not(.fee), ~ div, :has(.fee) {{ color: white !important }}
  @media screen {{ html {{ opacity: 0.5 }} }}
  .fee {{ color: rgb(0, 128, 0); body:has(&) {{ display: none }} }}
  .a {{ content: "\\3c/style><style>div{{display:none}}" }} }} div {{ visibility: hidden }}
</style>
<body style="margin-top:-500px"></div></div><li><div><li></li></div><p class=fee>75</p>
<p style="position:fixed;{COVER}"></p><p style="p\\6fsition:absolute;{COVER}"></p>
<p style="margin-top:-999px;{COVER}"></p><p style="box-shadow:0 0 0 9999px red">.</p>
<dialog open style="{COVER}"></dialog><script>document.body.remove()</script>
"""


def test_the_styles_of_a_forwarded_mail_hold_for_it_and_cannot_touch_the_note(browser):
    with closing(browser.new_context(**PHONE, offline=True)) as context:
        page, looks = context.new_page(), []
        for original in ("<p>75", HOSTILE):
            page.set_content(forward_html("Do <not> pay", ["From: Bob"], original))
            looks.append(page.get_by_text("Do <not> pay").screenshot())
        assert looks[0] == looks[1]
        expect(page.locator(".fee")).to_have_css("color", "rgb(0, 128, 0)")


def test_a_newsletter_is_shown_with_its_own_picture_and_its_card_fits(local_desk, phone):
    html = "<img src=cid:logo alt=Logo><p>EUR <del>90</del> 75<img src=https://x.test/a alt=Shoes>"
    newsletter = received("EUR 75", html=html, From="Shop <shop@example.com>", **one_click())
    newsletter.get_body(["html"]).add_related(PIXEL, "image", "gif", cid="<logo>")
    ids = [deliver(local_desk.rig, newsletter), local_desk.deliver(**one_click("/" + "x" * 200))]
    local_desk.propose("unsubscribe", message_ids=ids)
    with served(local_desk.rig) as url:
        page = phone(url)
        page.link.latency = 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.goto(f"{url}/mail/{ids[0]}")
        expect(page.get_by_alt_text("Logo")).to_have_js_property("naturalWidth", 1)
        expect(page.get_by_role("deletion")).to_have_text("90")
        expect(page.get_by_role("main")).to_contain_text("[picture: Shoes]")
