"""What Countersign itself tells a model, set apart from what any person or model wrote.

Facts never stand in an assistant's message, where a small model would take them for its own way
of answering, and make some up.
"""

import re
from collections.abc import Iterable

OPENING, CLOSING = "<facts>", "</facts>"

_TAG = re.compile(r"</?(facts|untrusted)>\s?")


def stated(lines: Iterable[str]) -> str:
    """Whatever the lines quote must be defused or wrapped as untrusted."""
    return "\n".join([OPENING, *lines, CLOSING])


def split(result: str) -> tuple[str, str]:
    """The facts that a tool's result begins with, if any, and the rest of it."""
    if not result.startswith(OPENING):
        return "", result
    known, closing, rest = result.partition(CLOSING)
    return known + closing, rest


def added(result: str, line: str) -> str:
    """With one more fact at its beginning."""
    known, rest = split(result)
    return (
        f"{known.removesuffix(CLOSING)}{line}\n{CLOSING}{rest}"
        if known
        else f"{stated([line])}\n{rest}"
    )


def without_tags(words: str) -> str:
    """In a model's own words, for one, the tags can only be copied or made up."""
    return _TAG.sub("", words).strip()
