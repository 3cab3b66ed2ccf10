import html
import re
import threading

import httpx
import pytest
from playwright.sync_api import expect

from countersign.connecting.setup import Setup
from countersign.processes import Process
from countersign.sources import load_settings
from tests.support.browser import PHONE_WITHOUT_SCRIPTS, browser, click, sign_in  # noqa: F401
from tests.support.dav_servers import radicale  # noqa: F401
from tests.support.guarded_smtp import PASSWORD, guarded  # noqa: F401
from tests.support.keyrings import keyring  # noqa: F401
from tests.support.oauth_server import CLIENT, gmail, oauth  # noqa: F401
from tests.support.providers import ChatCompletions, Claude, serve  # noqa: F401
from tests.support.rig import MAIL, TOKEN
from tests.support.showcase import app_of
from tests.support.waiting import wait_for

MAIL_FORM = "/settings/connect/mail"


@pytest.fixture
def stop():
    return threading.Event()


@pytest.fixture
def process(stop):
    return Process(load_settings()[0], stop, can_restart=True)


@pytest.fixture
def app(rig, process):
    return app_of(rig, process)


def test_only_the_owner_with_a_form_from_here_changes_anything(stranger, owner, guarded):
    answers = guarded.answers(parts="sending")
    assert stranger.post(MAIL_FORM, **answers).request.path == "/sign-in"
    assert stranger.get("/settings").request.path == "/sign-in"
    assert owner.client.post(MAIL_FORM, data=answers).status_code == 400
    assert guarded.shown == []


def test_every_preset_has_a_form_that_the_page_leads_to(owner):
    links = re.findall(r'href="(/settings/connect/.+?)"', owner.get("/settings").text)
    assert [owner.get(link).status_code for link in links] == [200] * len(Setup.presets)
    assert owner.get("/settings/connect/other").status_code == 404


def test_a_failed_test_shows_the_fix_and_keeps_all_but_the_secret(owner, guarded):
    page = owner.post(MAIL_FORM, **guarded.answers(parts="sending", user="<me>", password="wr0ng"))
    assert page.status_code == 422
    assert "Check the user and the password" in page.text
    assert f'value="{guarded.url}"' in page.text
    assert 'value="&lt;me&gt;"' in page.text
    assert "wr0ng" not in page.text


def test_a_password_inside_an_address_is_never_shown(owner, rig):
    (rig.home / "config.toml").write_text('smtp_url = "smtp://me:s3cret@127.0.0.1:1"')
    typed = owner.post(MAIL_FORM, parts="mailbox", imap_url="imap://me:s3cret@127.0.0.1:1")
    assert "Leave the user and the password out" in typed.text
    assert "s3cret" not in typed.text + owner.get(MAIL_FORM).text + owner.get("/settings").text


def test_the_page_says_so_for_as_long_as_saved_settings_are_not_the_running_ones(owner, guarded):
    assert "old settings" not in owner.post("/settings/connect/you").text
    page = owner.post(MAIL_FORM, **guarded.answers(parts="sending")).text
    assert ("Tested and saved." in page, "Apply and restart" in page) == (True, True)
    assert "hunter" not in page + owner.get(MAIL_FORM).text
    assert owner.post("/settings/test").text.count(">Passed<") == 6
    owner.post("/settings/disconnect/sending")
    assert "old settings" not in owner.post("/settings/connect/you").text


def test_separate_processes_are_restarted_by_hand(owner, process, stop):
    process.can_restart = False
    page = owner.post("/settings/connect/you", buffer_minutes="5").text
    assert ("countersign worker</code> to apply" in page, "Apply and" in page) == (True, False)
    with owner.post("/settings/restart") as response:
        assert response.status_code == 409
    assert not stop.is_set()


@pytest.mark.parametrize("config", ['timezone = "Mars"', 'model = "m"', "oops"])
def test_there_is_no_restart_into_settings_that_would_not_start(owner, rig, stop, config):
    (rig.home / "config.toml").write_text(config)
    assert "would not start again" in owner.get("/settings").text
    with owner.post("/settings/restart") as response:
        assert response.status_code == 400
    assert not stop.is_set()


@pytest.mark.parametrize("same_machine", [True, False])
def test_google_is_signed_in_to_from_the_page(owner, gmail, oauth, same_machine):
    page = owner.post("/settings/connect/gmail", parts="calendar", email="me@example.org", **CLIENT)
    back = oauth.consent(html.unescape(re.search(r'href="(https://.+?)"', page.text)[1]))
    assert "has not answered yet" in owner.post("/settings/google").text
    if same_machine:
        onward = httpx.get(back, trust_env=False).headers["Location"]
        assert "Google has answered" in owner.get(onward).text
    done = owner.post("/settings/google", pasted="" if same_machine else back)
    assert "Tested and saved." in done.text
    assert "s3cret" not in page.text + done.text


@pytest.mark.slow
def test_a_model_is_chosen_from_the_list_without_scripts(sign_in, installation, serve):
    server = serve(Claude)
    server.models = ("<b>bold</b>", server.model)
    installation.configure(anthropic_base_url=server.url)
    page = sign_in(**PHONE_WITHOUT_SCRIPTS)
    page.goto(f"{installation.url}/settings")
    click(page, "Anthropic", "link")
    page.get_by_label("API key").fill("wr0ng")
    click(page, "List the models")
    expect(page.get_by_text("The server refused this key")).to_be_visible()
    page.get_by_label("API key").fill(server.key)
    page.keyboard.press("Enter")
    page.get_by_label("<b>bold</b>").check()
    page.get_by_label("Or type a model's name").fill("unknown")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing was saved")).to_be_visible()
    assert server.key not in page.content()
    page.get_by_label(server.model).check()
    click(page, "Test and save")
    expect(page.get_by_text(f"{server.model}, from Anthropic")).to_be_visible()


def test_a_typed_key_is_kept_for_its_own_server_until_another_is_typed(owner, serve):
    first, second = serve(ChatCompletions), serve(ChatCompletions)

    def post(server, **fields):
        form = "/settings/connect/compatible"
        return owner.post(form, parts="model", openai_base_url=server.url, **fields).text

    ticket = re.search(r'name="ticket" value="(.+?)"', post(first, password=first.key))[1]
    assert first.model in post(first, ticket=ticket)
    assert "asks for a key" in post(first)
    assert "asks for a key" in post(second, ticket=ticket)
    assert second.model in post(second, password=second.key)
    assert "no longer kept" in post(first, ticket=ticket, model=first.model)


@pytest.mark.slow
def test_serve_restarts_itself_on_the_same_port_and_uses_what_was_saved(installation, guarded):
    del installation.env["COUNTERSIGN_SMTP_URL"]
    serve = installation.start()
    waiting = installation.proposal(MAIL)
    # A connection that is kept open would end with the old process.
    browser = httpx.Client(base_url=installation.url, headers={"Connection": "close"}, timeout=120)

    def post(path, **fields):
        form = browser.get("/", follow_redirects=True).text
        token = re.search(r'name="csrf_token" value="(.+?)"', form)[1]
        return browser.post(path, data={"csrf_token": token, **fields})

    with browser:
        post("/sign-in", token=TOKEN)
        post(MAIL_FORM, **guarded.answers(parts="sending"))
        assert "old settings" in browser.get("/settings").text
        assert "Restarting" in post("/settings/restart").text
        wait_for(lambda: "worker.stopping" in serve.output(), "the clean stop")
        wait_for(lambda: serve.output().count("Data:") == 2, "the second start")
        assert "old settings" not in browser.get("/settings").text

    assert installation.action(waiting)["status"] == "pending"
    action = installation.proposal(MAIL)
    installation.decide(action, "approve")
    installation.until_action(action, "done")
    assert (len(guarded.mails), serve.poll()) == (1, None)
    assert "Calendar: local, in the data folder" in serve.output()
    assert PASSWORD[:6] not in serve.output()
