"""The time zone that a request gives with its time."""

import re
from datetime import tzinfo

from assistant import dates
from assistant.agents.basic.clause import (
    DAY,
    MAX_INSTRUCTION,
    UNREAD_ZONE,
    ZONE_LETTERS,
    Clause,
    NotUnderstood,
)
from assistant.dates.english import HOUR, MERIDIEM
from assistant.dates.places import plain
from assistant.dates.zones import zone_pattern

_TIME = rf"(?:at|to|until|till) {HOUR}|\d[:.]\d\d|{HOUR} ?{MERIDIEM}|o'clock|noon|midday|midnight"
_AFTER_TIME = re.compile(rf"(?:{_TIME})(?:,? {DAY})*,? ?$")
_ONLY_A_ZONE = re.compile(rf"\btime|[/\d]|^(?!in ).*,|\b(?![ecmp]t\b)(?:{ZONE_LETTERS})\b")
_MAY_BE_A_ZONE = re.compile(r"(?:in )?\(?[ecmp]t\b")
# In "at 2pm PT session", the name goes on.
_NAME_ENDS = re.compile(rf"$|[,.?!]| (?:with|about|for|to|at|in|and|called|titled)\b| {DAY}")


def take_zone(clause: Clause) -> tuple[tzinfo | None, Clause]:
    """Return the zone that follows a time, and the clause without it.

    A bare name may be a person's or part of a title, and is left. So is "in Berlin", which is the
    location: "in Phoenix" may as well be a meeting room, and "in French" is no place at all.
    """
    mask, zones, rest = plain(clause.mask[:MAX_INSTRUCTION]), set(), clause
    for start, end in reversed(_spans(mask)):
        words = mask[start:end]
        stands_alone = _MAY_BE_A_ZONE.match(words) and _NAME_ENDS.match(mask, end)
        is_zone = _ONLY_A_ZONE.search(words) or stands_alone
        follows_time = _AFTER_TIME.search(mask, 0, start)
        if not follows_time and re.search(r"\btime\b|/", words):
            raise NotUnderstood(UNREAD_ZONE)  # it would become part of the title
        if not (is_zone and follows_time):
            continue
        zones.add(dates.read_zone(words))
        start = len(mask[:start].rstrip(" ,"))
        rest = Clause(rest.mask[:start] + rest.mask[end:], rest.parts[:start] + rest.parts[end:])
    if len(zones) > 1:
        raise NotUnderstood("The request names more than one time zone. Give just one.")
    return next(iter(zones), None), rest


def _spans(mask: str) -> list[tuple[int, int]]:
    """Where zones are named. "Portland, Oregon" and "CST (Chicago)" are one name each."""
    spans: list[tuple[int, int]] = []
    for match in zone_pattern().finditer(mask):
        if spans and mask[spans[-1][1] : match.start() + 1] in (" (", f", {match[0][0]}"):
            spans[-1] = (spans[-1][0], match.end())
        elif not match["own"]:
            spans.append(match.span())
    return spans
