"""Turning bytes into text, when nothing says how they are encoded."""

import re
import sys

import chardet

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# The code pages that Windows and phones write. With rarer ones on offer, a short name fits one
# of those by chance, and plain ASCII can pass for UTF-7. The last one helps with Turkish.
_PAGES = (*range(1250, 1258), 874, 932, 949)
GUESSED = (*(f"cp{page}" for page in _PAGES), "gb18030", "big5hkscs", "iso8859-9")
# The second byte of a double-byte character may be a sign, and in GB18030 a digit.
_WORD = re.compile(rb"(?:[\x80-\xff][0-9]?|[@-~]+)+")
_LATIN = re.compile(rb"[A-Za-z]{2}")
_FOLD_IN_CHARACTER = re.compile(rb"(?<=[\x80-\xff])\r?\n[ \t](?!\0)")  # NUL follows in UTF-16


def encoding_of(content: bytes) -> str:
    sample = content if b"\0" in content else _accented(content)  # UTF-16 has no ASCII words
    found = chardet.detect(
        sample, include_encodings=UNICODE + GUESSED, max_bytes=sys.maxsize, compat_names=False
    )
    return found["encoding"] or "utf-8"


def to_text(content: bytes) -> str:
    return content.decode(encoding_of(content), "replace")


def _accented(content: bytes) -> bytes:
    """A line for each word that is not ASCII. One in Latin letters has six neighbours a side.

    Given a whole export, the library judges the language of its column titles and keywords, and
    takes Polish names for Western. Given the accented words alone, it takes Spanish for Czech.
    """
    words = list(dict.fromkeys(word[0] for word in _WORD.finditer(content)))
    return b"\n".join(
        b" ".join(words[max(place - 6, 0) : place + 7]) if _LATIN.search(word) else word
        for place, word in enumerate(words)
        if not word.isascii()
    )


def mend_folds(content: bytes) -> bytes:
    """Some programs fold a long vCard or iCalendar line in the middle of a character."""
    return _FOLD_IN_CHARACTER.sub(b"", content)
