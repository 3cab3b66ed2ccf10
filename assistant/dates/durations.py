"""Lengths of time, and the number words they are counted in."""

import re
from datetime import timedelta

_UNITS = "one|two|three|four|five|six|seven|eight|nine"
_TEENS = "ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_ENGLISH_NUMBERS = {
    **{word: value for value, word in enumerate(f"{_UNITS}|{_TEENS}".split("|"), 1)},
    **{word: 10 * value for value, word in enumerate(_TENS.split("|"), 2)},
    **{"a": 1, "an": 1},
}
_CHINESE_DIGITS = "零一二三四五六七八九"
_ANY_DIGIT = f"[{_CHINESE_DIGITS}]"
_UNIT_DIGIT = f"[{_CHINESE_DIGITS[1:]}]"

NUMBER_WORD = rf"(?:(?:{_TENS})(?:[ -](?:{_UNITS}))?|{_TEENS}|{_UNITS})"
COUNT = rf"(?:\d{{1,4}}|{NUMBER_WORD}|an?)"
CHINESE_COUNT = rf"(?:\d{{1,4}}|{_UNIT_DIGIT}?十{_UNIT_DIGIT}?|零?{_ANY_DIGIT})"

_AMOUNT = rf"(?:\d{{1,3}}\.\d{{1,2}}|{COUNT})"
_HOURS = r"[ -]?(?:hours?|hrs?|h)"
_MINUTES = r"[ -]?(?:minutes?|mins?|m)"
# "a" and "an" need a gap after them, or "am" would be a minute long.
_SPACED = r"(?!an?[hm])"

# Each form, with the minutes it adds to what its groups count.
_FORMS = (
    (rf"{_SPACED}(?P<hours>{_AMOUNT}){_HOURS},?(?: and)? ?(?P<minutes>{COUNT}){_MINUTES}", 0),
    (rf"(?P<hours>{COUNT}) and a half{_HOURS}", 30),
    (rf"(?P<hours>{COUNT}){_HOURS} and a half", 30),
    (r"(?P<hours>\d{1,2})h(?P<minutes>[0-5]\d)", 0),
    (r"(?:a )?half(?: an |[ -])hour", 30),
    (r"(?:a )?quarter(?: of an |[ -])hour", 15),
    (rf"{_SPACED}(?P<hours>{_AMOUNT}){_HOURS}", 0),
    (rf"{_SPACED}(?P<minutes>{COUNT}){_MINUTES}", 0),
    (rf"(?P<hours>{CHINESE_COUNT})个?小时(?P<minutes>{CHINESE_COUNT})分钟?", 0),
    (rf"(?P<hours>{CHINESE_COUNT})个半(?:小时|钟头)", 30),
    (rf"(?P<hours>\d{{1,3}}\.\d{{1,2}}|{CHINESE_COUNT})个?(?:小时|钟头)", 0),
    (r"半个?(?:小时|钟头)", 30),
    (r"一刻钟", 15),
    (rf"(?P<minutes>{CHINESE_COUNT})分钟", 0),
)
_COMPILED = [(re.compile(form, re.ASCII), extra) for form, extra in _FORMS]

# Without group names, so that it can sit inside other patterns.
DURATION = "(?:" + "|".join(re.sub(r"\?P<\w+>", "?:", form) for form, _ in _FORMS) + ")"

_CHINESE_UNIT = "天|个?(?:周|星期|礼拜)|个月|年"
DAYS = rf"(?:{COUNT}[ -](?:day|week|month|year)s?|{CHINESE_COUNT}(?:{_CHINESE_UNIT})|半年)"
_DAYS_AND_MONTHS = {
    "days?|天": (1, 0),
    "weeks?|个?(?:周|星期|礼拜)": (7, 0),
    "months?|个月": (0, 1),
    "years?|年": (0, 12),
}


def read_days(text: str) -> tuple[int, int]:
    """Return the days and the months in anything DAYS matches."""
    for unit, (days, months) in _DAYS_AND_MONTHS.items():
        if match := re.fullmatch(rf"([^半]+?)[ -]?(?:{unit})", text):
            return days * read_count(match[1]), months * read_count(match[1])
    return 0, 6  # 半年


def read_count(word: str) -> int:
    """Return the value of anything COUNT or CHINESE_COUNT matches."""
    if word.isascii():
        return sum(_ENGLISH_NUMBERS.get(part) or int(part) for part in re.split("[ -]", word))
    if "十" not in word:
        return _CHINESE_DIGITS.index(word[-1])
    tens, units = word.split("十")
    return 10 * _CHINESE_DIGITS.index(tens or "一") + _CHINESE_DIGITS.index(units or "零")


def read_duration(text: str) -> timedelta | None:
    """Return the length that the whole of a normalised text names, if it names one."""
    for pattern, extra in _COMPILED:
        if match := pattern.fullmatch(text):
            hours = match.groupdict().get("hours", "0")
            minutes = match.groupdict().get("minutes", "0")
            return timedelta(
                hours=float(hours) if "." in hours else read_count(hours),
                minutes=read_count(minutes) + extra,
            )
    return None
