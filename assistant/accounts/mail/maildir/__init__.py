"""A mailbox kept as a Maildir, which mutt, Dovecot and most mail tools open."""

import logging
from dataclasses import dataclass
from datetime import datetime
from email import message_from_bytes, policy
from pathlib import Path

from assistant.accounts.mail import SentMail
from assistant.files import create_once

log = logging.getLogger(__name__)

DELIVERY_HEADER = "X-Countersign-Delivery"


@dataclass(frozen=True)
class Maildir:
    root: Path

    def file_sent(self, key: str, content: bytes, delivery: str, now: datetime) -> None:
        for folder in (self.root, self._sent):
            for part in ("cur", "new", "tmp"):
                (folder / part).mkdir(parents=True, exist_ok=True)
        # Mail clients rename a file when its flags change, so look for the key, not the name.
        if any(f".{key}." in path.name for path in self._files()):
            return
        copy = f"{DELIVERY_HEADER}: {delivery}\n".encode() + content.replace(b"\r\n", b"\n")
        name = f"{int(now.timestamp())}.{key}.countersign:2,S"
        create_once(self._sent / "cur" / name, copy, scratch=self._sent / "tmp")

    def sent(self, offset: int, limit: int) -> list[SentMail]:
        newest_first = sorted(self._files(), key=lambda path: path.lstat().st_mtime, reverse=True)
        return [_read(path) for path in newest_first[offset : offset + limit]]

    @property
    def _sent(self) -> Path:
        return self.root / ".Sent"

    def _files(self) -> list[Path]:
        return [*self._sent.glob("cur/[!.]*"), *self._sent.glob("new/[!.]*")]


def _read(path: Path) -> SentMail:
    try:
        message = message_from_bytes(path.read_bytes(), policy=policy.default)
        body = message.get_body(("plain",))
        return SentMail(
            to=str(message.get("To", "")),
            cc=str(message.get("Cc", "")),
            subject=str(message.get("Subject", "")),
            body=body.get_content() if body else "",
            date=getattr(message["Date"], "datetime", None),
            delivery=str(message.get(DELIVERY_HEADER, "")),
        )
    # Other programs write here too, and one bad file must not hide the rest.
    except Exception as error:
        log.warning("mail.unreadable", extra={"file": str(path), "cause": type(error).__name__})
        name = path.name.encode(errors="replace").decode()
        return SentMail("", "", f"(The file {name} could not be read)", "", None, "")
