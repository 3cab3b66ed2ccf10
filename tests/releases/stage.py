"""A home with the servers that its cards need, used as its owner would use it."""

import json
import shlex
import sys
import tomllib
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from unittest.mock import patch

import sqlalchemy as sa
from typer.testing import CliRunner

from countersign import cli
from tests.support import mcp_server
from tests.support.model_server import ModelServer
from tests.support.rig import TOKEN, Rig
from tests.support.search_server import SearchServer
from tests.support.showcase import app_of
from tests.support.smtp_server import SmtpServer

# A card names its server, and goes back if that changes. So team.toml can hold no port or path of
# one test run: `staged` puts a server behind each of these names.
TEAM = """\
[agents.clerk]
description = "Searches the web and keeps notes."
prompt = "You are the clerk."
tools = ["search_email", "web_search", "notes.*"]

[mcp.notes]
command = "../notes-server"

[search]
provider = "searxng"
url = "https://search.invalid"
"""
LISTS = ("rules", "tokens", "routines", "follow-ups", "preferences", "triage")


@dataclass
class Stage:
    rig: Rig
    model: ModelServer
    smtp: SmtpServer
    search: SearchServer

    @cached_property
    def app(self):
        return app_of(self.rig)

    @property
    def tool_calls(self):
        return mcp_server.calls_in(self.rig.home.parent / "calls")

    def api(self, path, body=None, token=TOKEN):
        response = self.app.test_client().open(
            f"/api/v1{path}",
            method="GET" if body is None else "POST",
            json=body,
            headers={"Authorization": f"Bearer {token}"},
        )
        assert response.status_code < 300, response.text
        return response.json if response.is_json else response.text

    def action(self, action_id):
        return self.api(f"/actions/{action_id}")

    def post(self, action_id, route, **body):
        """Act on the revision that is current."""
        revision = self.action(action_id)["revision"]
        return self.api(f"/actions/{action_id}/{route}", {"revision": revision, **body})

    def command(self, *arguments):
        """What it prints. It works on the rig, so that it goes by the rig's clock."""
        with patch("countersign.cli.terminal.wire", return_value=self.rig.app):
            result = CliRunner().invoke(cli.app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    def listed(self, name):
        return json.loads(self.command(name, "list", "--json"))["items"]

    def contents(self):
        """All that the API and the commands tell of what is stored."""
        history = [json.loads(line) for line in self.api("/history").splitlines()]
        for line in history:
            line["detail"].pop("outcome", None)  # it is worked out at each export
        return {
            "requests": self.api("/requests?limit=1000")["items"],
            "history": history,
            "events": self.api("/events?start=2027-01-01&end=2027-03-01&limit=1000")["items"],
            "messages": self.api("/messages?limit=1000")["items"],
            "contacts": self.api("/contacts")["items"],
            "triage settings": json.loads(self.command("triage", "status", "--json")),
        } | {name: self.listed(name) for name in LISTS}

    def rows(self):
        with self.rig.ledger.read() as tx:
            tables = sa.inspect(tx.connection).get_table_names()
        return {table: self.rig.rows(table) for table in tables}


@contextmanager
def staged(home, clock, **settings):
    """Start Countersign on a home that has its config.toml and team.toml."""
    program = home.parent / "notes-server"
    command = shlex.join([sys.executable, mcp_server.__file__, str(home.parent / "calls")])
    program.write_text(f"#!/bin/sh\nexec {command}\n")
    program.chmod(0o700)
    with ExitStack() as stack:
        model, smtp, search = (
            stack.enter_context(closing(server()))
            for server in (ModelServer, SmtpServer, SearchServer)
        )
        model.prompts["clerk"] = "You are the clerk."
        settings |= tomllib.loads((home / "config.toml").read_text())
        rig = Rig(home, clock, token=None, smtp_url=smtp.url, openai_base_url=model.url, **settings)
        stack.callback(rig.ledger.close)
        stack.callback(rig.service.accounts.mcp["notes"].close)
        rig.service.accounts.search.url = search.url
        yield Stage(rig, model, smtp, search)
