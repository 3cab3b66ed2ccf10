"""Channels, through Apprise. A channel's URL is a secret, and never leaves this module."""

import hashlib
import logging
import re
import threading
from dataclasses import dataclass, field
from functools import cached_property
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from assistant.errors import Unavailable

if TYPE_CHECKING:
    from apprise import NotifyBase

DEADLINE_SECONDS = 30


def scheme(url: str) -> str:
    """The only part of a URL that may be shown."""
    found = re.match(r"[a-z][a-z0-9]{0,19}://", url, re.IGNORECASE)
    return found[0] if found else "no scheme"


def plugin_for(url: str) -> "NotifyBase | None":
    """Apprise's sender for the URL, if it has one. Nothing connects."""
    # Their warnings quote URLs, or the tokens in them.
    for library in ("apprise", "urllib3"):
        logging.getLogger(library).setLevel(logging.CRITICAL + 1)
    from apprise import Apprise, AppriseAsset

    asset = AppriseAsset(app_id="Countersign", app_desc="Countersign")
    try:
        return Apprise.instantiate(url, asset)
    except Exception:  # each service has a parser of its own, and what it raises may quote the URL
        return None


@dataclass(frozen=True)
class AppriseChannel:
    url: str = field(repr=False)
    name: str
    content: bool

    @property
    def key(self) -> str:
        """Short, so that it is of little use for checking guesses at the URL."""
        return hashlib.sha256(self.url.encode(errors="replace")).hexdigest()[:8]

    def send(self, title: str, body: str) -> None:
        # Apprise's timeouts are for each read, so a server that drips would outlast them.
        faults: SimpleQueue[str | None] = SimpleQueue()
        threading.Thread(target=lambda: faults.put(self._try(title, body)), daemon=True).start()
        try:
            fault = faults.get(timeout=DEADLINE_SECONDS)
        except Empty:
            fault = f"The service did not finish within {DEADLINE_SECONDS} seconds."
        if fault:
            raise Unavailable(f"{fault} Check the channel's URL, and that the service is up.")

    def _try(self, title: str, body: str) -> str | None:
        try:
            if self._plugin and self._plugin.notify(body=body, title=title, body_format="text"):
                return None
        except Exception as error:
            return f"Sending failed ({type(error).__name__})."
        return "The service could not be reached, or refused the notification."

    @cached_property
    def _plugin(self) -> "NotifyBase | None":
        """Kept, because it paces itself to the service's rate limit."""
        return plugin_for(self.url)
