"""Comparing and showing the names of people and groups, and reading their addresses."""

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
_LINKS = frozenset({"a", "an", "at", "from", "of", "for", "in", "and"})
_COLLECTIVES = frozenset({"team", "group", "list"})
_COLLECTIVE_SUFFIX = re.compile("(团队|團隊|小组|小組|组|組|チーム|グループ|팀)$")
_WIDTH = 60

_PART = r'[^\s\x00-\x1f<>()\[\],;:"@\\]+'
# An Exchange (X.500) address starts with a slash, and may hold an @ further on.
_ADDRESS = rf"(?!/){_PART}@{_PART}"
_BARE = re.compile(rf"(?:mailto:|smtp:)?({_ADDRESS})", re.IGNORECASE)
_NAMED = re.compile(rf"[^<]*<({_ADDRESS})>|[^(]*\(({_ADDRESS})\)")
_LONGEST_ADDRESS = 254


def fold(text: str) -> str:
    """Without case and accents. The vowel signs of other scripts stay: they tell names apart."""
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


def job_words(text: str) -> frozenset[str]:
    """The words that tell a job from others: those of "our lawyer at Acme" are two."""
    return frozenset(_split(text)) - _ARTICLES - _LINKS


def digits(number: str) -> str:
    """Of a phone number, without the zeros that are dialled only from some places."""
    dialled = number.replace("(0)", "")
    return "".join(str(int(each)) for each in dialled if each.isdecimal()).lstrip("0")


def same_number(one: str, other: str) -> bool:
    """However each is written, and if only one of them has its country's code."""
    short, long = sorted((one, other), key=lambda number: len(digits(number)))
    code = digits(long).removesuffix(digits(short))
    if not code:
        return bool(digits(long))
    return len(code) <= 3 and len(digits(short)) > 5 and _is_abroad(long) and not _is_abroad(short)


def _is_abroad(number: str) -> bool:
    return "+" in number or number.lstrip("( ").startswith("00")


def shown(name: str) -> str:
    """One short line that cannot pass for an address in angle brackets."""
    line = " ".join("".join(c if c.isprintable() and c not in "<>" else " " for c in name).split())
    return f"{line[:_WIDTH]}…" if len(line) > _WIDTH else line


def read_addresses(field: str) -> list[str]:
    """Nothing, unless the whole field is addresses: half of a mistyped one is someone else's."""
    if whole := _address(field):
        return [whole]
    found = [_address(entry) for entry in re.split("[,;]", field) if entry.strip()]
    return found if all(found) else []


def _address(entry: str) -> str:
    match = _BARE.fullmatch(entry.strip()) or _NAMED.fullmatch(entry.strip())
    address = "".join(match.groups("")) if match else ""
    others = entry.replace(address, "")
    return address if len(address) <= _LONGEST_ADDRESS and "@" not in others else ""


def _split(name: str) -> list[str]:
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in fold(name)).split()
