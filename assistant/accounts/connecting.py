"""What the adapters for servers share: a way to sign in, and the ways to fail."""

import ipaddress
from collections.abc import Callable
from dataclasses import dataclass, field

from assistant.errors import Refusal

TIMEOUT_SECONDS = 30

# A write calls this just before its point of no return. If it raises, nothing is written.
Start = Callable[[], None]


@dataclass(frozen=True)
class Login:
    user: str
    password: str = field(default="", repr=False)
    # Gives a valid OAuth access token, which is then used in place of the password.
    token: Callable[[], str] | None = field(default=None, repr=False)


class AccountError(Refusal):
    """An account cannot be used until someone mends it. The message says how."""

    code = "account_error"


class Declined(AccountError):
    """The account said no to a write, which therefore had no effect.

    Any other error leaves it open whether a write was made.
    """

    code = "account_declined"


class Unreachable(AccountError):
    """The same call may work later. A write that ends this way may have been made, or land late."""

    code = "account_unreachable"


def is_loopback(host: str) -> bool:
    """Only such a server may be spoken to without TLS."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def xoauth2(user: str, token: str) -> Callable[..., str]:
    """Answers the server. A challenge describes a refusal, and gets an empty line."""
    return lambda challenge=b"": "" if challenge else f"user={user}\x01auth=Bearer {token}\x01\x01"
