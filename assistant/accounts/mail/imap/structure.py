"""Which files a mail has, told from the server's outline of its parts (BODYSTRUCTURE)."""

import mimetypes
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any
from urllib.parse import unquote

from assistant.accounts.mail.bodies import PICTURES
from assistant.accounts.mail.decoding import decode_header
from assistant.accounts.mail.text_parts import TEXT_TYPES

# Where a part's disposition stands. Texts and attached mail have more fields before it.
_DISPOSITION_AT = {"text": 9, "message/rfc822": 11}
_USUALLY_AT = 8


@dataclass(frozen=True)
class _Part:
    kind: str
    name: str
    attached: bool  # by its disposition
    citable: bool  # it has a Content-ID, and stands where a page's pictures do
    method: str  # of an iCalendar part

    @property
    def is_text(self) -> bool:
        return self.kind in TEXT_TYPES and not (self.name or self.attached)

    @property
    def is_picture(self) -> bool:
        untyped = self.kind == "application/octet-stream"  # as some of Outlook's are
        return (mimetypes.guess_type(self.name)[0] if untyped else self.kind) in PICTURES


def file_names(outline: Any) -> tuple[str, ...]:
    """One for each of `Message.attachments`. It is empty if the file has no name.

    Without the HTML, a picture that is put where the HTML could show it is taken to be shown.
    """
    parts = list(_parts(outline, related=False))
    page = any(part.is_text and part.kind == "text/html" for part in parts)
    return tuple(
        part.name
        for part in parts
        if not (part.is_text or (page and part.citable and part.is_picture))
    )


def labels(outline: Any) -> list[tuple[str, str, str]]:
    """The type, the name and the `method` of each part."""
    return [(part.kind, part.name, part.method) for part in _parts(outline, related=False)]


def _parts(outline: Any, *, related: bool) -> Iterator[_Part]:
    if not isinstance(outline, tuple) or not outline:
        return
    if children := list(takewhile(lambda each: isinstance(each, tuple), outline)):
        kind = _text(_at(outline, len(children))).lower()
        for child in children:
            if not (kind == "signed" and _text(_at(child, 1)).lower().endswith("-signature")):
                yield from _parts(child, related=related or kind == "related")
        return
    major = _text(outline[0]).lower()
    kind = f"{major}/{_text(_at(outline, 1)).lower()}"
    disposition = _at(outline, _DISPOSITION_AT.get(kind) or _DISPOSITION_AT.get(major, _USUALLY_AT))
    attached = _text(_at(disposition, 0)).lower() == "attachment"
    name = _parameter(_at(disposition, 1), "filename") or _parameter(_at(outline, 2), "name")
    citable = bool(_at(outline, 3)) and (related or not attached)
    yield _Part(kind, name, attached, citable, _parameter(_at(outline, 2), "method"))


def _parameter(items: Any, name: str) -> str:
    """Some servers join and decode the pieces of RFC 2231, and others pass them on."""
    texts = [_text(each) for each in items] if isinstance(items, tuple) else []
    return decode_header(
        "".join(
            unquote(value.split("'", 2)[-1]) if key.endswith("*") else value
            for key, value in zip(texts[::2], texts[1::2], strict=False)
            if key.lower().partition("*")[0] == name
        )
    )


def _at(fields: Any, place: int) -> Any:
    return fields[place] if isinstance(fields, tuple) and place < len(fields) else None


def _text(value: Any) -> str:
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else ""
