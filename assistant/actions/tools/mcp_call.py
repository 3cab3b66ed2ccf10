"""A call of an MCP server's tool. Its name is SERVER.TOOL, and its arguments are the tool's own."""

import json
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any, Self
from zoneinfo import ZoneInfo

from pydantic import PrivateAttr, create_model

from assistant.accounts import Accounts
from assistant.accounts.connecting import AccountError, Start
from assistant.accounts.mail.compose import distinct
from assistant.accounts.tools import Endpoint, ToolAnswer, ToolServer
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import MAX_PEOPLE, FormField, printable_line
from assistant.actions.tools.arguments import Schema, addresses, check_storable, shown
from assistant.actions.tools.call import Call, CallTerms
from assistant.ledger.records import Caution, Effect


class McpTerms(CallTerms):
    input_schema: dict[str, Any]


class McpCall(Call[McpTerms]):
    noun = "Tool call"
    plural = "MCP calls that need approval"
    terms_type = McpTerms

    # Not fields: the server chooses their names, and only it can say which there are.
    _args: dict[str, Any] = PrivateAttr()

    @classmethod
    def resolve(
        cls,
        args: Mapping[str, Any],
        anchor: datetime,
        accounts: Accounts | None = None,
        *,
        editing: Mapping[str, Any] | None = None,
    ) -> Self:
        call = cls()
        call._args = dict(args)
        check_storable(call._args)
        return call

    @classmethod
    def after_edit(
        cls, seen: Effect, changes: Mapping[str, Any], now: datetime, accounts: Accounts
    ) -> tuple[Self, list[Caution]]:
        """It asks no server: the process that shows the card may be unable to reach it."""
        terms = McpTerms.read(seen.terms)
        schema = Schema(terms.input_schema)
        call = cls.resolve(schema.merged(seen.args, changes, now), now)
        schema.check(call._args)
        return call.under(terms), []

    @classmethod
    def essence(cls, args: Mapping[str, Any]) -> object:
        """Case, order and spacing may all matter to the server."""
        return json.dumps(args, sort_keys=True)

    @classmethod
    def endpoint(cls, accounts: Accounts) -> Endpoint:
        return cls._server(accounts).endpoint

    @classmethod
    def is_read_only(cls, accounts: Accounts) -> bool:
        return cls._remote_name() in cls._server(accounts).read_only

    @classmethod
    def returns_private_data(cls, accounts: Accounts) -> bool:
        """Only the owner can know that a server holds nothing private."""
        return not cls.endpoint(accounts).public

    def arguments(self) -> dict[str, Any]:
        return self._args

    def look(self, accounts: Accounts) -> tuple[McpTerms, list[Caution]]:
        endpoint, tools = self.endpoint(accounts), self._server(accounts).tools()
        if self._remote_name() not in tools:
            raise AccountError(f"{endpoint.label} no longer has this tool.")
        schema = tools[self._remote_name()].schema
        Schema(schema).check(self._args)
        terms = McpTerms(
            place=endpoint.place, fingerprint=endpoint.fingerprint, input_schema=dict(schema)
        )
        return terms, []

    def headline(self) -> str:
        return f"Call of {printable_line(self.tool, 200)}"

    def preview(self, now: datetime) -> Preview:
        """The server's titles and descriptions stay off the card, where they could mislead."""
        facts = tuple(Fact(shown(name), shown(value)) for name, value in self._args.items())
        return Preview(f"{shown(self.tool)} ({self.terms.place})", facts)

    def people(self) -> list[str]:
        """The tool may write to them, so blocks and the warning about strangers apply."""
        return distinct(list(islice(addresses(self._args), MAX_PEOPLE)))

    def form(self, zone: ZoneInfo) -> list[FormField]:
        return list(Schema(self.terms.input_schema).form(self._args, zone))

    def send(self, accounts: Accounts, start: Start) -> ToolAnswer:
        return self._server(accounts).call(self._remote_name(), self._args, start)

    @classmethod
    def _remote_name(cls) -> str:
        return cls.tool.partition(".")[2]

    @classmethod
    def _server(cls, accounts: Accounts) -> ToolServer:
        name = cls.tool.partition(".")[0]
        if name not in accounts.mcp:
            raise AccountError(
                f"The MCP server {name} is no longer in team.toml.", code="not_set_up"
            )
        return accounts.mcp[name]


@cache
def mcp_kind(tool: str) -> type[McpCall]:
    kind = create_model("McpCall", __base__=McpCall)
    kind.tool = tool
    # One at a time, so that a server that hangs cannot take all the threads that send mail.
    kind.lease = f"mcp:{tool.partition('.')[0]}"
    return kind
