"""Date and time phrases in English, Chinese and ISO 8601, read strictly.

Working hours settle whether an hour is am or pm. Any other phrase with two readings is an error:
a refusal costs a person one more message, and a guess costs them a meeting.
"""

from assistant.dates.describe import describe_day, describe_span, describe_time
from assistant.dates.errors import DateError, UnclearHour
from assistant.dates.resolve import (
    is_bare_time,
    names_whole_day,
    resolve_day,
    resolve_end,
    resolve_end_day,
    resolve_moment_or_day,
    resolve_move,
    resolve_period,
    resolve_start_day,
    resolve_time,
)
from assistant.dates.spans import resolve_search_end, resolve_search_period

__all__ = [
    "DateError",
    "UnclearHour",
    "describe_day",
    "describe_span",
    "describe_time",
    "is_bare_time",
    "names_whole_day",
    "resolve_day",
    "resolve_end",
    "resolve_end_day",
    "resolve_moment_or_day",
    "resolve_move",
    "resolve_period",
    "resolve_search_end",
    "resolve_search_period",
    "resolve_start_day",
    "resolve_time",
]
