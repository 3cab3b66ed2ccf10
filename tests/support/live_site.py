"""Separate web and worker processes behind a proxy, shared by the browser tests of a module."""

import os
from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect

from tests.support import vcards
from tests.support.browser import DESKTOP, click, watch
from tests.support.forks import Fork
from tests.support.installation import Installation
from tests.support.model_server import ModelServer
from tests.support.proxy import Proxy
from tests.support.rig import TOKEN
from tests.support.scripts import TO_EMAIL, mail
from tests.support.smtp_server import SmtpServer
from tests.support.waiting import wait_for


class LiveSite:
    def __init__(self, folder, stack):
        self.installation = stack.enter_context(closing(Installation(folder, Fork)))
        self.model = stack.enter_context(closing(ModelServer()))
        self.smtp = stack.enter_context(closing(SmtpServer()))
        self.proxy = stack.enter_context(closing(Proxy(self.installation.port)))
        self.url = f"{self.proxy.url}/"
        self.installation.configure(smtp_url=self.smtp.url, public_url=self.proxy.url)
        self.installation.use_model(self.model)
        contacts = self.installation.home / "contacts"
        contacts.mkdir(parents=True)
        (contacts / "carol.vcf").write_text(vcards.card("Carol", "carol@example.com"))
        worker = self.installation.launch("worker")
        self.web = self.installation.start("web")
        wait_for(worker.started, "the worker")

    def propose(self, subject, **fields):
        """A mail that waits for a decision. The model has its words ready for afterwards."""
        self.model.steps["supervisor"].appendleft(TO_EMAIL)
        self.model.steps["email"].appendleft(mail(subject=subject, **fields))
        self.model.script(supervisor=["Finished."], email=["Finished."])
        return self.installation.proposal(f"Write to bob@example.com about {subject}")

    def settle(self):
        def requests():
            return self.installation.api.get("/requests").json()["items"]

        def at_work():
            return any(
                each["status"] in ("queued", "running")
                or (
                    each["status"] == "waiting"
                    and not any(action["status"] == "pending" for action in each["actions"])
                )
                for each in requests()
            )

        wait_for(lambda: not at_work(), "the worker to rest")
        return requests()

    def clear(self):
        for request in self.settle():
            if request["status"] == "waiting":
                self.installation.api.post(f"/requests/{request['id']}/cancel")
        self.model.steps.clear()


@pytest.fixture(scope="module")
def live_site(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        # The fixture that does this for each test runs too late for a module's.
        for name in list(os.environ):
            if name.upper().startswith(("COUNTERSIGN_", "OPENAI_", "LANGSMITH_", "LANGCHAIN_")):
                patch.delenv(name)
        patch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        yield LiveSite(tmp_path_factory.mktemp("live"), stack)


@pytest.fixture
def page(browser, live_site):
    """The empty queue, signed in, with the pointer out of the way."""
    faults = []
    with closing(browser.new_context(**DESKTOP)) as context:
        context.on("page", lambda opened: watch(opened, live_site.url, faults))
        page = context.new_page()
        page.goto(live_site.url)
        page.locator("[name=token]").fill(TOKEN)
        click(page, "Sign in")
        expect(page.locator("#queue")).to_be_visible()
        page.mouse.move(0, 0)
        yield page
    live_site.clear()
    assert (faults, live_site.proxy.strays) == ([], [])


def card_of(page, action):
    return page.locator(f"article#{action['id']}")
