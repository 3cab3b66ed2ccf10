"""Handing other people's words to the model: bounded in size, and wrapped in tags that say so."""

import re

OPENING, CLOSING = "<untrusted>", "</untrusted>"

_LOOK_ALIKE = re.compile(r"<(?=\W{0,8}(untrusted|facts))", re.IGNORECASE)
# Invisible to the person who reads the same mail, so they can serve only to hide an instruction.
_HIDDEN = re.compile("[\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]")


def wrapped(text: str, limit: int) -> str:
    """Nothing in the text can end the wrapping."""
    text = _HIDDEN.sub("", text)
    cut = f"\n[{len(text) - limit:,} more characters are left out.]" if len(text) > limit else ""
    return f"{OPENING}\n{defused(text[:limit])}\n{CLOSING}{cut}"


def wrapped_line(text: str, limit: int) -> str:
    return wrapped(text, limit).replace("\n", " ")


def defused(text: str) -> str:
    """With nothing that could pass for these tags, or for those around our own facts."""
    return _LOOK_ALIKE.sub("‹", text)


def unwrapped(text: str) -> str:
    """For showing a tool's result to the person."""
    return text.replace(f"{OPENING}\n", "").replace(f"\n{CLOSING}", "")
