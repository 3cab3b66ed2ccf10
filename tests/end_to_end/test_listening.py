"""A real worker's IDLE connections begin and end with its settings and its life."""

from contextlib import closing

import pytest

from tests.support.dovecot_server import dovecot  # noqa: F401
from tests.support.imap_front import ImapFront
from tests.support.mailboxes import ImapAccount, letter
from tests.support.triage import SORTING, imap_url, verdict
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow


def test_the_listening_follows_the_settings_and_ends_with_the_worker(installation, model, dovecot):
    with (
        closing(ImapAccount(dovecot)) as account,
        closing(ImapFront(dovecot.port)) as old,
        closing(ImapFront(dovecot.port)) as new,
    ):
        installation.use_model(model)
        model.prompts["triage"] = SORTING
        model.script(triage=[verdict("ignore")])
        installation.home.mkdir(exist_ok=True)
        config = installation.home / "config.toml"
        config.write_text(f'imap_url = "{imap_url(account.login, old.port)}"')
        process = installation.start()
        assert installation.run("triage", "on").returncode == 0
        wait_for(lambda: old.idling == 2, "the listening")

        config.write_text(f'imap_url = "{imap_url(account.login, new.port)}"')
        wait_for(lambda: new.idling == 2 and not old.connections, "the new settings")
        account.put(letter())
        wait_for(lambda: model.received["triage"], "the verdict")

        config.write_text("imap_url = 'broken'")
        wait_for(lambda: not new.idling, "work to be held")
        config.write_text(f'imap_url = "{imap_url(account.login, new.port)}"')
        wait_for(lambda: new.idling == 2, "the mended settings")
        process.terminate()
        assert process.wait(60) == 0
        wait_for(lambda: not new.connections, "the connections to end")
