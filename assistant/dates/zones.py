"""The time zone that a phrase names."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

from assistant.dates import places
from assistant.dates.describe import describe_zone
from assistant.dates.pieces import DateError, UnclearTime

ZONE_ADVICE = 'Name a big city, an IANA zone such as "Europe/Berlin", or an offset such as "UTC+2".'
_MAX_CHOICES = 3
_OFFSET = r"(?:utc|gmt) ?(?P<sign>[-+−])(?P<hours>\d{1,2})(?::?(?P<minutes>[0-5]\d))?"
_SAINT = re.compile(r"^(?:st\.|saint) ")
_OWN = r"(?P<own>(?:my|our) time)"
_AFTER_NAME = r"(?: (?:standard|daylight(?: savings?)?|summer|local))?(?: time(?: ?zone)?)?"
# IANA names only whole hours for their offsets. These places keep the others all year.
_STEADY = {210: "Asia/Tehran", 270: "Asia/Kabul", 330: "Asia/Kolkata", 345: "Asia/Kathmandu"}
_STEADY |= {390: "Asia/Yangon", 570: "Australia/Darwin"}


@dataclass(frozen=True)
class Named:
    """A zone, and the word for it in the phrase."""

    word: str
    zone: tzinfo

    def check(self, wall: datetime, home: tzinfo | None) -> None:
        """Ask, if the word also stands for a zone where that time of day is another moment."""
        rivals: list[tzinfo | None] = [
            home
            for start, words in places.AT_HOME.items()
            if self.word in words and str(home).startswith(start)
        ]
        if key := places.PART_OF_THE_YEAR.get(self.word):
            rivals.append(ZoneInfo(key))
        for rival in filter(None, rivals):
            if rival.utcoffset(wall) != self.zone.utcoffset(wall):
                raise _question(self.word, [self.zone, rival])


@lru_cache(maxsize=256)
def split_zone(text: str) -> tuple[str, Named | None]:
    """Return a normalised text without its zone, and the zone. Raises UnclearTime."""
    found = list(zone_pattern().finditer(places.plain(text)))
    if not found:
        return text, None
    rest = text
    for match in reversed(found):
        before, after = rest[: match.start()].rstrip(" ,"), rest[match.end() :].lstrip(" ")
        gap = " " if (before[-1:] + after[:1]).isascii() else ""
        rest = f"{before}{gap}{after}"
    rest = rest.strip(" ,")
    if not (named := [match for match in found if not match["own"]]):
        return rest, None
    # In "Portland, Oregon" or "CST (Chicago)", one word settles the other.
    zones = _meanings(named[0])
    for match in named[1:]:
        clocks = set(map(_clocks, _meanings(match)))
        zones = [zone for zone in zones if _clocks(zone) in clocks]
    if not zones or len(named) < len(found):
        raise DateError(f'"{text}" names more than one time zone. Give just one.')
    word = " ".join(match["name"] or match["han"] or match["offset"] for match in named)
    if len(choices := _distinct(zones)) > 1:
        raise _question(word, choices)
    return rest, Named(word, choices[0])


@cache
def zone_pattern() -> re.Pattern[str]:
    """Matches a zone in a plain, lower-case text, with the words that belong to it."""
    names = sorted(places.names(), key=len, reverse=True)
    latin = "|".join(re.escape(name) for name in names if name.isascii())
    latin = re.sub(r"(?<=\|)st\\ ", r"(?:st\\.?|saint) ", latin)
    han = "|".join(name for name in names if not name.isascii())
    words = rf"(?:in (?:the )?)?(?:{_OWN}|(?P<offset>{_OFFSET})|(?P<name>{latin})){_AFTER_NAME}"
    return re.compile(
        rf"(?P<open>[(\[])?(?:(?<![a-z/]){words}(?![a-z/]|(?<=\d)\d)(?:时间)?"
        rf"|(?P<han>{han})(?:标准|当地)?时间)(?(open)[)\]])",
        re.ASCII,
    )


def with_iana_name(zone: tzinfo) -> ZoneInfo | None:
    """The zone itself, or for an offset the IANA zone that keeps it all year, if there is one."""
    if isinstance(zone, ZoneInfo):
        return zone
    minutes = (zone.utcoffset(None) or timedelta()) // timedelta(minutes=1)
    # The signs of these names are the other way round.
    key = _STEADY.get(minutes) if minutes % 60 else f"Etc/GMT{-minutes // 60:+}"
    return ZoneInfo(key) if key else None


def _meanings(match: re.Match[str]) -> list[tzinfo]:
    if not match["offset"]:
        return [
            ZoneInfo(key)
            for key in places.names()[_SAINT.sub("st ", match["name"] or match["han"])]
        ]
    offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
    offset *= 1 if match["sign"] == "+" else -1
    if not timedelta(hours=-12) <= offset <= timedelta(hours=14):
        raise DateError(
            f'No place is at "{match["offset"].upper()}". Offsets run from UTC-12 to UTC+14.'
        )
    return [timezone(offset)]


def _clocks(zone: tzinfo) -> tuple[timedelta | None, ...]:
    """Its offsets through a year that is late enough for today's rules to hold."""
    return tuple(datetime(2100, month, 20, tzinfo=zone).utcoffset() for month in (1, 3, 7))


def _distinct(zones: Iterable[tzinfo]) -> list[tzinfo]:
    first: dict[object, tzinfo] = {}
    for zone in zones:
        first.setdefault(_clocks(zone), zone)
    return list(first.values())


def _question(word: str, zones: Sequence[tzinfo]) -> UnclearTime:
    shown = word.upper() if len(word) <= 4 else word.title()
    if len(zones) > _MAX_CHOICES:
        return UnclearTime(f'"{shown}" has several time zones. Which city do you mean?')
    *first, last = (
        f"{places.BETTER_KNOWN_AS.get(str(zone)) or describe_zone(zone)} time" for zone in zones
    )
    return UnclearTime(f'Does "{shown}" mean {", ".join(first)} or {last}? Say which.')
