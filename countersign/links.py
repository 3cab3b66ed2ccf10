"""Links to the pages."""

from contextlib import suppress

from assistant.access.sign_in import Access
from assistant.files import creating
from countersign.settings import Settings

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8765


def remember_address(settings: Settings, host: str, port: int) -> None:
    """Note where the pages are, for a `countersign login` in another process."""
    host = {"0.0.0.0": DEFAULT_HOST, "::": "::1"}.get(host, host)
    authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    with suppress(OSError), creating(settings.home / "address") as file:  # it is only a hint
        file.write(f"http://{authority}\n".encode())


def sign_in_link(settings: Settings, access: Access) -> str:
    return f"{pages_url(settings)}/sign-in?code={access.new_code()}"


def pages_url(settings: Settings) -> str:
    """Where a link leads: the public address, or else where the pages last listened."""
    noted = settings.home / "address"
    local = noted.read_text().strip() if noted.exists() else f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"
    return (settings.public_url or local).rstrip("/")
