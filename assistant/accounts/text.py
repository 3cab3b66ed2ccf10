"""Turning a file's bytes into text, when nothing says how they are encoded."""

import codecs

_WESTERN = "cp1252"
# The code pages that Windows and phones write by default, so that no rarer one wins by chance.
_LEGACY = [f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949, 950)] + ["gb18030"]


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
    matches = from_bytes(telling, cp_isolation=_LEGACY, preemptive_behaviour=False)
    best = matches.best()
    # A few accented names fit many code pages equally well.
    if best is None or any(
        _WESTERN in match.could_be_from_charset and match.chaos <= best.chaos for match in matches
    ):
        return _WESTERN
    return best.encoding
