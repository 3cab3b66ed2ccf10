"""Turning bytes into text, when nothing says how they are encoded."""

import re
import sys

import chardet

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# The code pages that Windows and phones write. With rarer ones on offer, a short name fits one
# of those by chance, and plain ASCII can pass for UTF-7.
_PAGES = (*range(1250, 1258), 874, 932, 949, 950)
_LEGACY = (*(f"cp{page}" for page in _PAGES), "gb18030", "iso8859-9")  # the last helps with Turkish
_FOLD_IN_CHARACTER = re.compile(rb"(?<=[\x80-\xff])\r?\n[ \t](?!\0)")  # NUL follows in UTF-16


def encoding_of(content: bytes) -> str:
    found = chardet.detect(
        content, include_encodings=UNICODE + _LEGACY, max_bytes=sys.maxsize, compat_names=False
    )
    return found["encoding"] or "utf-8"


def to_text(content: bytes) -> str:
    return content.decode(encoding_of(content), "replace")


def mend_folds(content: bytes) -> bytes:
    """Some programs fold a long vCard or iCalendar line in the middle of a character."""
    return _FOLD_IN_CHARACTER.sub(b"", content)
