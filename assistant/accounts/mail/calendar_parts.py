"""The parts of a mail that hold iCalendar (RFC 6047)."""

import re
from collections.abc import Iterable
from typing import Any

from assistant.accounts.mail import Attachment
from assistant.accounts.mail.decoding import decode
from assistant.accounts.text import mend_folds

MAX_BYTES = 2**19  # of all the parts of one mail
TOO_LARGE = "(too large)"  # stands for a part that is beyond that
_MAX_PARTS = 10
_TYPES = ("text/calendar", "application/ics")
_BEGINNING = re.compile(r"^BEGIN:VCALENDAR\s*\n", re.IGNORECASE | re.MULTILINE)
_METHOD = re.compile(r"^METHOD[:;]", re.IGNORECASE | re.MULTILINE)


def _is_calendar(content_type: str, name: str) -> bool:
    return content_type in _TYPES or name.lower().endswith(".ics")


def traits(parts: Iterable[tuple[str, str, str]]) -> dict[str, Any]:
    """For a heading, from the type, the name and the `method` of each part of its mail."""
    methods = {method.upper() for kind, name, method in parts if _is_calendar(kind, name)}
    return {"has_calendar": bool(methods), "scheduling": bool(methods - {"", "PUBLISH"})}


def texts(files: Iterable[Attachment]) -> tuple[str, ...]:
    """Most programs send the same text twice, as a version of the body and as a file."""
    found: dict[str, None] = {}
    room = MAX_BYTES
    for file in [it for it in files if _is_calendar(it.content_type, it.name)][:_MAX_PARTS]:
        text = _text(file) if len(file.content) <= room else TOO_LARGE
        room -= 0 if text in found else len(text)
        found[text] = None
    return tuple(found)


def _text(file: Attachment) -> str:
    """Without its METHOD, a cancellation would pass for an event to add."""
    text = decode(mend_folds(file.content), file.parameters.get("charset", ""))
    text = text.replace("\r\n", "\n").replace("\r", "\n").strip()
    if (method := file.parameters.get("method")) and not _METHOD.search(text):
        return _BEGINNING.sub(f"BEGIN:VCALENDAR\nMETHOD:{method}\n", text)
    return text
