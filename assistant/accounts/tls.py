"""The TLS settings for mail servers."""

import ssl
import time
from functools import lru_cache

_KEPT_SECONDS = 300  # after which a change to the authorities' files counts


def client_context() -> ssl.SSLContext:
    """It is shared, because reading the authorities costs many times as much as sending a mail."""
    return _context(ssl.get_default_verify_paths(), time.monotonic() // _KEPT_SECONDS)


@lru_cache(maxsize=1)
def _context(_authorities: ssl.DefaultVerifyPaths, _period: float) -> ssl.SSLContext:
    return ssl.create_default_context()
