"""Where a model is, and how it is called."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from pydantic import SecretStr

from assistant.team.providers import Provider

RETRIES = 3
RETRIES_BEFORE_FALLBACK = 1


@dataclass(frozen=True)
class SetBy:
    """Where the owner has set each part of a connection, as it follows "Check the key"."""

    name: str
    provider: str
    url: str
    key: str
    timeout: str
    context: str


@dataclass(frozen=True)
class Connection:
    provider: Provider
    name: str
    url: str
    key: SecretStr | None
    set_by: SetBy
    timeout: float
    context_tokens: int
    retries: int = RETRIES
    calls_per_minute: float | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    proxy: str | None = field(default=None, repr=False)
    # Called before each attempt. It raises once these settings are no longer the owner's.
    check: Callable[[], None] = field(default=lambda: None, repr=False, compare=False)

    @property
    def secret(self) -> str:
        """Local servers have no key, but the clients insist on one."""
        return self.key.get_secret_value() if self.key else "not-needed"

    @property
    def author(self) -> str:
        """Tells this model's messages from any other's. An address may hold a password."""
        parts = f"{self.provider} {self.url.rstrip('/')} {self.name}"
        return hashlib.sha256(parts.encode()).hexdigest()[:16]
