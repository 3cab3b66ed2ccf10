"""How much of a model's context a text takes. A tokeniser would have to be downloaded."""

from bisect import bisect_right
from math import ceil


def tokens(text: str) -> int:
    """Four ASCII characters make a token, and any other character makes one, as in Chinese."""
    plain = len(text.encode("ascii", "ignore"))
    return ceil(plain / 4) + len(text) - plain


def characters_within(text: str, limit: int) -> int:
    """The length of the longest beginning that takes at most `limit` tokens."""
    return bisect_right(range(1, len(text) + 1), limit, key=lambda end: tokens(text[:end]))
