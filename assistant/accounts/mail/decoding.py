"""Turning the bytes of a mail into text, whatever its labels claim."""

import binascii
import codecs
import re
from contextlib import suppress

# Mail programs name a character set and then write its Windows superset.
_SUPERSETS = {
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "tis-620": "cp874",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "euc_kr": "cp949",
    "shift_jis": "cp932",
    "iso2022_jp": "iso2022_jp_ext",
}
_LABELS = {"windows-874": "cp874", "windows-31j": "cp932", "iso-8859-8-i": "iso8859-8"}
_NOT_CHARSETS = {"idna", "punycode", "raw-unicode-escape", "unicode-escape", "undefined"}
_DOUBLE_BYTE = {"gb18030", "cp950", "cp949", "cp932", "euc_jp"}
_UNSAFE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufeff]")

ENCODED_WORD = re.compile(r"=\?([^?\s*]+)[^?\s]{0,20}\?([bBqQ])\?([^?]*)\?=", re.ASCII)


def clean(text: str) -> str:
    """Without what databases and terminals choke on: control characters and lone surrogates."""
    return _UNSAFE.sub("", text)


def decode(content: bytes, label: str = "") -> str:
    codec = _codec(label)
    with suppress(UnicodeError):
        text = content.decode()
        # Valid UTF-8 is no accident, except in a few characters of a double-byte set.
        if max(text, default="") >= ("\u0800" if codec in _DOUBLE_BYTE else "\x80"):
            return clean(text)
    with suppress(UnicodeError, LookupError):
        return clean(content.decode(codec))
    return clean(content.decode(_guess(content, codec), errors="replace"))


def decode_header(value: str, label: str = "") -> str:
    """One line of text. `label` is the best guess for bytes outside encoded words."""
    runs: list[tuple[str, bytes]] = []
    pieces = ENCODED_WORD.split(value)
    for start in range(0, len(pieces), 4):
        plain, *word = pieces[start : start + 4]
        if plain.strip():
            runs.append(("", raw_bytes(plain)))
        if word:
            charset, content = word[0].lower(), _unwrap(word[1], raw_bytes(word[2]))
            # Some programs cut a word in the middle of a character.
            if runs and runs[-1][0] == charset and not charset.startswith("utf-16"):
                content = runs.pop()[1] + content
            runs.append((charset, content))
    return " ".join("".join(decode(content, charset or label) for charset, content in runs).split())


def raw_bytes(value: str) -> bytes:
    """The bytes behind a string that the standard library's mail parser gave."""
    return value.encode(errors="surrogateescape")


def _unwrap(encoding: str, content: bytes) -> bytes:
    if encoding in "qQ":
        return binascii.a2b_qp(content, header=True)
    try:
        return binascii.a2b_base64(content + b"==")
    except binascii.Error:
        return content


def _codec(label: str) -> str:
    label = label.strip().lower().removeprefix("x-")
    try:
        name = codecs.lookup(_LABELS.get(label, label)).name
        b" ".decode(name, errors="ignore")  # refuses codecs that do not give text
    except (LookupError, ValueError):
        return "ascii"
    return "ascii" if name in _NOT_CHARSETS else _SUPERSETS.get(name, name)


def _guess(content: bytes, codec: str) -> str:
    """The character set of bytes that do not fit their label."""
    sample = content[:50_000]
    for likely in (codec, "utf-8"):
        text = sample.decode(likely, errors="replace")
        if text.count("\ufffd") * 3 <= sum(letter > "\x7f" for letter in text):
            return likely  # the right one, with a few damaged bytes
    # A detector has too little to go on when accents are all there is.
    if not re.search(rb"[\x80-\xff]{4}", sample):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(sample).best()
    return best.encoding if best else "cp1252"
