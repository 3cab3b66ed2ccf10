"""Turning bytes into text, when nothing says how they are encoded."""

import codecs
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


_WESTERN = "cp1252"
# The code pages that Windows and phones write by default, so that no rarer one wins by chance.
_OLD = [f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949, 950)] + ["gb18030"]


def without_bom(content: bytes) -> bytes:
    """UTF-16 becomes UTF-8, so that ASCII markers can be looked for. Other encodings stay."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", "replace").encode()
    for encoding, high in (("utf-16-le", content[1:8:2]), ("utf-16-be", content[0:8:2])):
        if high == bytes(4):
            return content.decode(encoding, "replace").encode()
    return content.removeprefix(codecs.BOM_UTF8)


def is_utf8(content: bytes) -> bool:
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return True


def guess_encoding(content: bytes) -> str:
    """The likeliest encoding of text that is not UTF-8."""
    from charset_normalizer import from_bytes

    telling = b"\n".join(line for line in content.splitlines() if not line.isascii())
    matches = from_bytes(telling, cp_isolation=_OLD, preemptive_behaviour=False)
    best = matches.best()
    # A few accented names fit many code pages equally well.
    if best is None or any(
        _WESTERN in match.could_be_from_charset and match.chaos <= best.chaos for match in matches
    ):
        return _WESTERN
    return best.encoding
