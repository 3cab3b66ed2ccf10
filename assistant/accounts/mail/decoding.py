"""Turning the bytes of a mail into text, by the character set that it declares."""

import binascii
import codecs
import re

from assistant.accounts.text import to_text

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
# "ascii" is what a mail says when its program did not look.
_NOT_CHARSETS = {"ascii", "idna", "punycode", "raw-unicode-escape", "unicode-escape", "undefined"}
_DOUBLE_BYTE = {"gb18030", "cp950", "cp949", "cp932", "euc_jp"}
_UNSAFE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufeff]")

ENCODED_WORD = re.compile(r"=\?([^?\s*]+)[^?\s]{0,20}\?([bBqQ])\?([^?]*)\?=", re.ASCII)


def clean(text: str) -> str:
    """Without what databases and terminals choke on: control characters and lone surrogates."""
    return _UNSAFE.sub("", text)


def decode(content: bytes, label: str = "") -> str:
    codec = _declared(content, label)
    return clean(content.decode(codec, "replace") if codec else to_text(content))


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


def _declared(content: bytes, label: str) -> str:
    """The codec that the label names, or nothing if it says nothing about these bytes."""
    codec = codec_of(label)
    if content.isascii():
        return codec or "ascii"
    # Programs put their default label on whatever they are given: UTF-8 on text without one
    # such character, or a legacy one on text that is all UTF-8. The latter is no accident,
    # except in a few characters of a double-byte set.
    utf8 = content.decode(errors="ignore")
    if codec == "utf-8":
        return "" if utf8.isascii() else codec
    if utf8.encode() == content and (codec not in _DOUBLE_BYTE or max(utf8) >= "\u0800"):
        return "utf-8"
    return codec


def codec_of(label: str) -> str:
    """Python's name for a character set, or nothing."""
    label = label.strip().lower().removeprefix("x-")
    try:
        name = codecs.lookup(_LABELS.get(label, label)).name
        b" ".decode(name, errors="ignore")  # refuses codecs that do not give text
    except (LookupError, ValueError):
        return ""
    return "" if name in _NOT_CHARSETS else _SUPERSETS.get(name, name)
