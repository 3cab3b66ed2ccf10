"""The pieces a phrase is made of. Each language's rules turn words into these."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import Enum
from typing import Literal


@dataclass(frozen=True)
class DaysAhead:
    count: int
    months: int = 0


@dataclass(frozen=True)
class CalendarDate:
    day: int
    month: int | None = None
    year: int | None = None


@dataclass(frozen=True)
class Weekday:
    index: int  # Monday is 0.


@dataclass(frozen=True)
class Week:
    ahead: int


@dataclass(frozen=True)
class Weekend:
    pass


@dataclass(frozen=True)
class Month:
    ahead: int


@dataclass(frozen=True)
class NamedMonth:
    month: int


@dataclass(frozen=True)
class Year:
    ahead: int = 0
    number: int | None = None


@dataclass(frozen=True)
class ComingDays:
    count: int
    months: int = 0


@dataclass(frozen=True)
class PastDays:
    count: int
    months: int = 0


@dataclass(frozen=True)
class Elapsed:
    length: timedelta


@dataclass(frozen=True)
class Clock:
    """A time of day as it was written.

    `dial` is "24h" when the hour stands on its own, "open" when it may be am or pm, "bare" for a
    number with nothing to mark it as an hour, and "midnight" for the end of the day. `shift` is the
    minutes of "quarter to".
    """

    hour: int
    minute: int
    dial: Literal["am", "pm", "24h", "open", "bare", "midnight"]
    shift: int = 0


class PartOfDay(Enum):
    """The first and last hour each part can mean. Hour 24 is the midnight that ends the day."""

    SMALL_HOURS = (0, 6)
    MORNING = (1, 11)
    MIDDAY = (11, 14)
    AFTERNOON = (12, 19)
    EVENING = (16, 24)
    NIGHT = (18, 24)


Piece = (
    DaysAhead
    | CalendarDate
    | Weekday
    | Week
    | Weekend
    | Month
    | NamedMonth
    | Year
    | ComingDays
    | PastDays
    | Elapsed
    | Clock
    | PartOfDay
)
Reader = Callable[[re.Match[str]], Sequence[Piece]]


@dataclass(frozen=True)
class Rule:
    pattern: re.Pattern[str]
    read: Reader
