"""The data folder, and the token in it."""

import re
import secrets
import stat
from pathlib import Path

from assistant.errors import Refusal
from assistant.files import create_once


def make_private(home: Path) -> None:
    """Create the folder, or close one that is there already to other users."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = home.stat().st_mode
    if mode & stat.S_ISVTX:
        raise Refusal(f"COUNTERSIGN_HOME is shared by all users. Name a folder inside {home}.")
    if mode & (stat.S_IRWXG | stat.S_IRWXO):
        home.chmod(0o700)


def stored_token(home: Path) -> str:
    path = home / "token"
    if not path.exists():
        create_once(path, f"{secrets.token_urlsafe(32)}\n".encode())
    token = path.read_text("utf-8-sig", errors="replace").strip()
    if re.fullmatch(r"[!-~]+", token):
        return token
    raise Refusal(f"{path} holds no token in plain ASCII. Delete it to have a new one made.")
