"""Whoever has shown a valid token."""

from dataclasses import dataclass

from assistant.access.tokens import Scope, Token
from assistant.ledger.records import Actor

OWNER_NAME = "owner"


@dataclass(frozen=True)
class Caller:
    token: Token | None  # None for the owner

    @property
    def actor(self) -> Actor:
        return self.token.actor if self.token else Actor(OWNER_NAME, "api")

    def may(self, *any_of: Scope) -> bool:
        """The owner may do anything, also what no scope allows."""
        return self.token is None or any(scope in self.token.scopes for scope in any_of)
