"""Comparing and showing the names of people and groups."""

import re
import unicodedata
from functools import lru_cache

_ACCENTS = re.compile("[\u0300-\u036f]")
# Unicode does not take these apart into a letter and an accent.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "ħ": "h", "æ": "ae", "œ": "oe"}
)
_UNSPACED = re.compile("[\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff]+")
_ARTICLES = frozenset({"the", "my", "our"})
_COLLECTIVES = frozenset({"team", "group", "list"})
_COLLECTIVE_SUFFIX = re.compile("(团队|團隊|小组|小組|组|組|チーム|グループ|팀)$")
_WIDTH = 60


def fold(text: str) -> str:
    """Without case and accents. The marks of other scripts stay: they tell names apart."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN)


@lru_cache(maxsize=1024)
def name_words(name: str) -> frozenset[str]:
    """The words of a name, without case and accents."""
    return frozenset(_split(name))


def known_as(name: str) -> frozenset[str]:
    """The words of a name, and the whole of one that is also written without spaces."""
    words = _split(name)
    unspaced = [word for word in words if _UNSPACED.fullmatch(word)]
    return frozenset({*words, "".join(unspaced), "".join(reversed(unspaced))} - {""})


@lru_cache(maxsize=1024)
def group_words(name: str) -> frozenset[str]:
    """The words that tell a group from others: those of "the design team" are "design"."""
    words = name_words(name) - _ARTICLES
    return frozenset({_COLLECTIVE_SUFFIX.sub("", w) for w in words - _COLLECTIVES} - {""}) or words


def shown(name: str) -> str:
    """One short line that cannot pass for an address in angle brackets."""
    line = " ".join("".join(c if c.isprintable() and c not in "<>" else " " for c in name).split())
    return f"{line[:_WIDTH]}…" if len(line) > _WIDTH else line


def _split(name: str) -> list[str]:
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in fold(name)).split()
