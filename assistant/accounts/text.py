"""Turning bytes into text, when nothing says how they are encoded."""

import codecs
import re
import sys
from collections.abc import Iterable
from contextlib import suppress

import chardet

from assistant.errors import Refusal

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# The code pages that Windows and phones write. With rarer ones on offer, a short name fits one
# of those by chance, and plain ASCII can pass for UTF-7.
_PAGES = (*range(1250, 1258), 874, 932, 949)
# The last one helps with Turkish.
_GUESSED = (*(f"cp{page}" for page in _PAGES), "gb18030", "big5hkscs", "iso8859-9")
# Those that a person may name. The list is closed, so that an earlier reading can be recognised.
LEGACY = (
    *_GUESSED,
    *(f"iso8859-{part}" for part in (1, 2, 5, 7, 8, 13, 15)),
    *("cp1258", "cp437", "cp850", "cp852", "cp866", "koi8-r", "koi8-u", "mac-roman"),
)
_SUBSETS = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "big5hkscs",
    "cp950": "big5hkscs",
}
# The second byte of a double-byte character may be a sign, and in GB18030 a digit.
_WORD = re.compile(rb"(?:[\x80-\xff][0-9]?|[@-~]+)+")
_LATIN = re.compile(rb"[A-Za-z]{2}")
_NEIGHBOURS = 6
_FOLD_IN_CHARACTER = re.compile(rb"(?<=[\x80-\xff])\r?\n[ \t](?!\0)")  # NUL follows in UTF-16


def encoding_of(content: bytes, named: str = "") -> str:
    """`named` is the one of LEGACY that the content is in, unless it is Unicode."""
    found = chardet.detect(
        _telling(content),
        include_encodings=UNICODE + ((named,) if named else _GUESSED),
        no_match_encoding=named or "cp1252",
        max_bytes=sys.maxsize,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"


def to_text(content: bytes) -> str:
    return content.decode(encoding_of(content), "replace")


def _telling(content: bytes) -> bytes:
    """Each word that is not ASCII, once, and the neighbours of those in Latin letters.

    Given a whole export, the library judges the language of its column titles and keywords, and
    takes Polish names for Western. Given the accented words alone, it takes Spanish for Czech.
    """
    if b"\0" in content:  # UTF-16 cannot be cut at ASCII signs
        return content
    words = list(dict.fromkeys(word[0] for word in _WORD.finditer(content)))
    latin = {
        place
        for middle, word in enumerate(words)
        if not word.isascii() and _LATIN.search(word)
        for place in range(middle - _NEIGHBOURS, middle + _NEIGHBOURS + 1)
    }
    return b"".join(
        word + (b" " if place in latin else b"\n")  # with spaces, Chinese passes for Korean
        for place, word in enumerate(words)
        if place in latin or not word.isascii()
    )


def legacy_named(name: str) -> str:
    """The one of LEGACY that a person means."""
    with suppress(LookupError, ValueError):
        codec = codecs.lookup(name.strip()).name
        if (codec := _SUBSETS.get(codec, codec)) in LEGACY:
            return codec
    raise Refusal(
        f"{name[:40]!r} is not an encoding that can be named. Give one of {', '.join(LEGACY)}. "
        "UTF-8 and UTF-16 need no naming.",
    )


def spellings(texts: Iterable[str]) -> set[bytes]:
    """The bytes that these may have been read from. Two readings of one text share some."""
    found = set()
    for text in texts:
        for encoding in ("ascii",) if text.isascii() else ("utf-8", *LEGACY):
            with suppress(UnicodeError):
                found.add(text.encode(encoding))
    return found


def mend_folds(content: bytes) -> bytes:
    """Some programs fold a long vCard or iCalendar line in the middle of a character."""
    return _FOLD_IN_CHARACTER.sub(b"", content)
