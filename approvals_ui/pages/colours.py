"""A colour for each calendar, as six hexadecimal digits that are safe in a class and a style."""

import re
from collections.abc import Iterable
from zlib import crc32

from assistant.accounts.calendars import CalendarInfo

# Amber is left out, since it marks what waits for the person.
_SPARE = ("2f8f74", "3b78d8", "8a5cd0", "d0558c", "1f97b0", "6f9a2e", "d2623c", "6b7a90")


def is_colour(digits: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{6}", digits))


def of_calendars(calendars: Iterable[CalendarInfo]) -> dict[str, str]:
    """By name. One that has none gets a colour by its name, or the next that no other has."""
    colours = {each.name: each.colour.removeprefix("#").lower() for each in calendars}
    for name in sorted(name for name, given in colours.items() if not is_colour(given)):
        place = crc32(name.encode(errors="replace")) % len(_SPARE)
        in_turn = (*_SPARE[place:], *_SPARE[:place])
        colours[name] = next((it for it in in_turn if it not in colours.values()), in_turn[0])
    return colours
