import html
import re
from contextlib import closing

import httpx

from tests.support.proxy import Proxy
from tests.support.rig import MAIL, TOKEN
from tests.support.waiting import wait_for


def hidden_fields(page):
    found = re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', page)
    return {name: html.unescape(value) for name, value in found}


def test_everything_stays_under_the_prefix_whether_or_not_the_proxy_strips_it(installation):
    with closing(Proxy()) as proxy:
        installation.configure(public_url=proxy.url)
        installation.start()
        proxy.upstream = installation.port
        for proxy.strip in (True, False):
            follow_a_link_to_a_card(proxy)
        assert proxy.strays == []


def follow_a_link_to_a_card(proxy):
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    with httpx.Client(base_url=proxy.origin, follow_redirects=True, timeout=60) as client:
        made = client.post(f"{proxy.url}/api/v1/requests", json={"text": MAIL}, headers=bearer)

        def actions():
            return client.get(made.headers["Location"], headers=bearer).json()["actions"]

        [action] = wait_for(actions)
        form = client.get(f"{proxy.url}/actions/{action['id']}").text
        target = re.search(r'<form.*? action="(.+?)"', form)[1]
        card = client.post(target, data={**hidden_fields(form), "token": TOKEN})

        assert card.history[0].headers["Location"] == f"{proxy.prefix}/actions/{action['id']}"
        assert (str(card.url).startswith(proxy.url), action["id"] in card.text) == (True, True)
        assert [cookie.path for cookie in client.cookies.jar] == [proxy.prefix]
        addresses = set(re.findall(r'(?<!value)="(/.*?)"', card.text))
        assert {address.split("/")[1] for address in addresses} == {"countersign"}
        assert {client.get(each).status_code for each in addresses if "/static/" in each} == {200}
        assert actions()[0]["status"] == "pending"
