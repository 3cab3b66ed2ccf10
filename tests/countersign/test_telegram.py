"""Connecting the bot, in Settings and by command, and keeping its token secret."""

import gzip
import json
import re

import keyring.errors as keyring_errors
import pytest
from typer.testing import CliRunner

from assistant.errors import Refusal
from countersign.cli import app
from countersign.sources import read_sources
from tests.support.chat import open_phone  # noqa: F401
from tests.support.keyrings import keyring  # noqa: F401
from tests.support.rig import TOKEN
from tests.support.showcase import app_of
from tests.support.telegram import telegram  # noqa: F401
from tests.support.visitor import Visitor, parsed

WARNING = "The contents of your cards will pass through Telegram"


@pytest.fixture(autouse=True)
def _on_loopback(monkeypatch, telegram):
    monkeypatch.setenv("COUNTERSIGN_TELEGRAM_API_URL", telegram.url)


def run(*arguments, typed=""):
    return CliRunner().invoke(app, arguments, input=typed, catch_exceptions=False)


def connect(token):
    return run("telegram", "connect", typed=f"{token}\n")


def saved_token():
    token = read_sources().checked().telegram_token
    return token and token.get_secret_value()


def signed_in(rig):
    owner = Visitor(app_of(rig))
    owner.post("/sign-in", token=TOKEN)
    return owner


def test_the_token_goes_to_the_keyring_and_into_no_file_or_backup(rig, telegram, keyring):
    assert telegram.bot.user["username"] in connect(telegram.token).output
    assert list(keyring.secrets.values()) == [saved_token()] == [telegram.token]
    run("backup")
    files = {each.name: each.read_bytes() for each in rig.home.rglob("*") if each.is_file()}
    [backup] = [gzip.decompress(it) for name, it in files.items() if name.endswith("gz")]
    assert not any(telegram.token.encode() in each for each in (backup, *files.values()))
    run("telegram", "disconnect")
    assert (keyring.secrets, saved_token()) == ({}, None)


@pytest.mark.parametrize(
    ("token", "cause"),
    [("", "whole token"), ("1:a/../b", "whole token"), ("1:unheard-of", "does not know")],
)
def test_a_token_that_does_not_work_is_not_saved_or_shown(rig, token, cause):
    with pytest.raises(Refusal, match=cause):
        connect(token)
    page = signed_in(rig).form("/settings/telegram", "Test and save").send(password=token)
    assert (page.status_code, saved_token()) == (422, None)
    assert cause in page.text
    assert not token or token not in page.text


def test_a_saved_token_is_sent_to_no_other_address(rig, telegram, monkeypatch):
    connect(telegram.token)
    monkeypatch.setenv("COUNTERSIGN_TELEGRAM_API_URL", f"{telegram.url}/elsewhere")
    assert saved_token() is None
    assert "Telegram: the saved secret is for another server" in read_sources().ignored()[0]


def test_a_keyring_that_withholds_the_token_holds_no_other_work(rig, telegram, keyring):
    connect(telegram.token)
    keyring.error = keyring_errors.KeyringLocked()
    assert saved_token() is None
    assert read_sources().ignored()[0].startswith("Telegram: ")


@pytest.mark.parametrize("webhook", ["", "https://hook.example"])
def test_the_doctor_checks_that_the_bot_can_be_listened_to(rig, telegram, webhook):
    connect(telegram.token)
    telegram.bot.webhook = webhook
    report = json.loads(run("doctor", "--json").stdout)
    [check] = [each for each in report["checks"] if each["part"] == "telegram"]
    assert (check["ok"], "webhook" in check["detail"]) == (not webhook, bool(webhook))


def test_the_command_warns_before_it_makes_a_code(rig, telegram):
    connect(telegram.token)
    declined = run("telegram", "pair", typed="n\n")
    assert WARNING in declined.output
    assert (declined.exit_code, rig.rows("chat_pairing")) == (1, 0)
    assert re.search(r"https://t\.me/\w+\?start=\w{10}\n", run("telegram", "pair", "--yes").output)
    run("telegram", "unpair")
    assert rig.rows("chat_pairing") == 0


def test_the_page_connects_warns_pairs_and_unpairs(open_phone, telegram):
    phone = open_phone(telegram.person("<b>Olive</b>"))
    owner = signed_in(phone.rig)
    page = owner.form("/settings/telegram", "Test and save").send(password=telegram.token)
    assert saved_token() == telegram.token
    assert WARNING in page.text
    assert telegram.token not in page.text
    phone.write(
        parsed(owner.form(page, "Make a pairing code").send()).get_element_by_id("code").value
    )
    assert "&lt;b&gt;Olive" in owner.get("/settings/telegram").text
    assert "No chat is paired" in owner.form("/settings/telegram", "Unpair").send().text
    assert phone.rig.rows("chat_pairing") == 0
