"""Moving a time by a length, as in "two hours later"."""

import re
from datetime import datetime, timedelta

from assistant.dates.clock import after, place
from assistant.dates.days import check_year
from assistant.dates.durations import COUNT, DURATION, read_count, read_duration
from assistant.dates.errors import DateError

_SHIFT = re.compile(
    rf"(?:by )?(?P<amount>(?P<length>{DURATION})|(?P<count>{COUNT}) (?P<unit>day|week)s?)"
    r"(?: (?P<way>later|earlier))?",
    re.ASCII,
)


def shifted(text: str, current: datetime) -> datetime | None:
    """Return the new time, or None if the normalised text is not a shift."""
    if not (match := _SHIFT.fullmatch(text)):
        return None
    if not match["way"]:
        amount = match["amount"]
        raise DateError(
            f'"{text}" does not say which way. Write "{amount} later" or "{amount} earlier".'
        )
    sign = 1 if match["way"] == "later" else -1
    if match["length"]:
        moved = after(current, sign * (read_duration(match["length"]) or timedelta()))
    else:
        # Whole days keep the time of day across a clock change.
        days = timedelta(read_count(match["count"]) * (7 if match["unit"] == "week" else 1))
        moved = place(current.replace(tzinfo=None) + sign * days, current.tzinfo)
    check_year(moved.year)
    return moved
