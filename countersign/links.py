"""Links to the pages, also for a process that does not serve them."""

import fcntl
import os
import time
from contextlib import suppress
from pathlib import Path

from assistant.access.sign_in import Access
from assistant.files import creating
from countersign.settings import Settings

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8765
DEFAULT_URL = f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"


def announce_address(settings: Settings, host: str, port: int) -> str:
    """Note where this process listens, in a file that stays locked for as long as it lives.

    The lock ends however the process does, and holds across containers that share the folder.
    """
    host = {"0.0.0.0": DEFAULT_HOST, "::": "::1"}.get(host, host)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    folder = settings.home / "listening"
    with suppress(OSError):  # it is only a hint
        folder.mkdir(exist_ok=True)
        for note in _notes(settings):
            if not _address_if_live(note):
                note.unlink(missing_ok=True)
        with creating(folder / str(time.time_ns())) as file:
            fcntl.flock(os.dup(file.fileno()), fcntl.LOCK_EX)
            file.write(f"{url}\n".encode())
        with creating(settings.home / "address") as file:
            file.write(f"{url}\n".encode())
    return url


def live_url(settings: Settings) -> str | None:
    """Of the process that has served this data folder's pages for longest, if any does."""
    return next(filter(None, map(_address_if_live, _notes(settings))), None)


def sign_in_link(settings: Settings, access: Access, local_url: str) -> str:
    return access.new_link(settings.public_url or local_url)


def pages_url(settings: Settings) -> str:
    """For a link that is opened later. While no pages run, they may come back where they were."""
    if url := settings.public_url or live_url(settings):
        return url.rstrip("/")
    last = settings.home / "address"
    return last.read_text().strip() if last.exists() else DEFAULT_URL


def _notes(settings: Settings) -> list[Path]:
    return sorted(settings.home.glob("listening/[0-9]*"))


def _address_if_live(note: Path) -> str | None:
    with suppress(OSError), note.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return file.read().strip()
    return None
