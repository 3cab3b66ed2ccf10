"""Event ids. They are made of what the account holds, so any machine can follow one."""

import hashlib
import re
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime

_SHAPE = re.compile(r"evt_([0-9a-f]{16})([0-9a-f]{8})?(?:_(\d{8}(?:T\d{6}Z?)?))?")


@dataclass(frozen=True)
class EventId:
    key: str  # stands for the UID
    copy: str = ""  # tells apart events that share a UID, as one meeting in two calendars does
    original: str = ""  # which one of a series

    def __str__(self) -> str:
        return f"evt_{self.key}{self.copy}" + (f"_{self.original}" if self.original else "")

    @classmethod
    def read(cls, text: str) -> "EventId | None":
        match = _SHAPE.fullmatch(text)
        return cls(*match.groups("")) if match else None


def key_of(uid: str) -> str:
    return hashlib.sha256(uid.strip().encode()).hexdigest()[:16]


def copy_of(name: str, position: int) -> str:
    return hashlib.sha256(f"{position}/{name}".encode()).hexdigest()[:8]


def original_of(start: date | None) -> str:
    if start is None:
        return ""
    if isinstance(start, datetime) and start.tzinfo:
        return f"{original_of(start.astimezone(UTC).replace(tzinfo=None))}Z"
    return re.sub("[-:]", "", start.isoformat())


def moved_to(event_id: str, start: date) -> str:
    """The id of an occurrence once its whole series has moved, so that it begins at `start`."""
    parts = EventId.read(event_id)
    if not (parts and parts.original):
        return event_id
    if isinstance(start, datetime) and not parts.original.endswith("Z"):
        start = start.replace(tzinfo=None)  # the series has no zone
    return str(replace(parts, original=original_of(start)))
