"""Whoever has shown a valid token, link or session."""

from dataclasses import dataclass

from assistant.access.delegates import Delegate
from assistant.access.tokens import OWNER_NAME, Scope, Token
from assistant.ledger.records import Actor


@dataclass(frozen=True)
class Caller:
    """With neither a token nor a delegate, it is the owner."""

    token: Token | None = None
    delegate: Delegate | None = None

    @property
    def name(self) -> str:
        named = self.token or self.delegate
        return named.name if named else OWNER_NAME

    @property
    def is_owner(self) -> bool:
        return not (self.token or self.delegate)

    @property
    def actor(self) -> Actor:
        return self.token.actor if self.token else Actor(self.name, "api")

    @property
    def only_origin(self) -> str | None:
        """A named token may know only of what it has asked itself.

        What a delegate may know is a matter of the narrowed service.
        """
        return self.token.name if self.token else None

    def may(self, *any_of: Scope) -> bool:
        """The owner may do anything, also what no scope allows. A delegate has no scope."""
        scopes = self.token.scopes if self.token else ()
        return self.is_owner or any(scope in scopes for scope in any_of)
