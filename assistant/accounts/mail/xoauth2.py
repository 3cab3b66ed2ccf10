"""Signing in to IMAP and SMTP with an OAuth access token."""

from collections.abc import Callable


def xoauth2(user: str, token: str) -> Callable[..., str]:
    """Answers the server. A challenge describes a refusal, and gets an empty line."""
    return lambda challenge=b"": "" if challenge else f"user={user}\x01auth=Bearer {token}\x01\x01"
