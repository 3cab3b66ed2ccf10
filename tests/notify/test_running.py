"""A real process behind a reverse proxy, with one channel that works and one that hangs."""

import html
import re
from contextlib import closing

import httpx
import pytest

from tests.support.proxy import Proxy
from tests.support.receiver import SECRET, Receiver
from tests.support.rig import MAIL, TOKEN
from tests.support.waiting import wait_for


@pytest.fixture
def proxy(installation):
    with closing(Proxy(installation.port)) as server:
        yield server


@pytest.fixture
def hanging():
    with closing(Receiver()) as server:
        server.dripping = True
        yield server


@pytest.mark.slow
def test_a_link_survives_previews_and_opens_its_card_while_another_channel_hangs(
    installation, proxy, receiver, hanging, smtp
):
    installation.configure(public_url=proxy.url, notify_urls=f"{hanging.url} {receiver.url}")
    process = installation.start()
    action = installation.proposal(MAIL)
    wait_for(lambda: receiver.posts and hanging.posts, "the notifications")
    assert receiver.link == f"{proxy.url}/actions/{action['id']}"

    for method in ("HEAD", "GET", "GET"):
        preview = httpx.request(method, receiver.link, follow_redirects=True, trust_env=False)
        assert (preview.status_code, "bob@example.com" in preview.text) == (200, False)
    assert installation.action(action) == action

    with httpx.Client(follow_redirects=True, trust_env=False) as browser:
        form = browser.get(receiver.link)
        hidden = re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', form.text)
        target = re.search(r'<form[^>]* action="(.*?)"', form.text)[1]
        fields = {name: html.unescape(value) for name, value in hidden} | {"token": TOKEN}
        page = browser.post(form.url.join(html.unescape(target)), data=fields)
    assert (action["id"] in str(page.url), "bob@example.com" in page.text) == (True, True)
    assert (installation.action(action), proxy.strays) == (action, [])

    installation.decide(action, "approve")
    installation.until_action(action, "done")
    process.terminate()
    assert process.wait(60) == 0
    # The hanging send would have logged its failure, had anything waited for it.
    assert not re.search(f"notification.failed|{SECRET}", process.output())
    assert (len(receiver.posts), len(smtp.mails)) == (1, 1)
