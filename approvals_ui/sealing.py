"""Encrypting what has to pass through the database or the browser without being read there."""

import base64
import hmac
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from flask import current_app
from flask.json.tag import TaggedJSONSerializer

_JSON = TaggedJSONSerializer()


def digest(*parts: object) -> bytes:
    """Keyed with the owner's token, so a guess at the parts cannot be tested against it."""
    return hmac.digest(current_app.config["SECRET_KEY"].encode(), ascii(parts).encode(), "sha256")


def seal(value: dict[str, Any], key: bytes) -> str:
    return _fernet(key).encrypt(_JSON.dumps(value).encode()).decode()


def unseal(sealed: str, key: bytes) -> dict[str, Any] | None:
    try:
        opened: dict[str, Any] = _JSON.loads(_fernet(key).decrypt(sealed.encode()).decode())
    except InvalidToken:
        return None
    return opened


def _fernet(key: bytes) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(key))
