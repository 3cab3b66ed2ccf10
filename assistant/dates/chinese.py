"""The Chinese words for days and times."""

import re
from datetime import timedelta

from assistant.dates import pieces
from assistant.dates.durations import (
    CHINESE_COUNT,
    DAYS,
    DURATION,
    read_count,
    read_days,
    read_duration,
)
from assistant.dates.pieces import Piece, Rules

RULES = Rules()

# Applied before the rules, which then need only one spelling of each character.
SPELLINGS = str.maketrans(
    "後週點時鐘個這禮號兩两現來頭裡裏過〇間國東紐約倫臺灣韓爾舊磯標準當華頓溫歐",
    "后周点时钟个这礼号二二现来头里里过零间国东纽约伦台湾韩尔旧矶标准当华顿温欧",
)

_DAYS = {"前": -2, "昨": -1, "今": 0, "明": 1, "后": 2, "大后": 3}
_AHEAD = {"上": -1, "本": 0, "这": 0, "下": 1, "下下": 2}
_YEARS = "零一二三四五六七八九"
_PARTS = {
    "凌晨": pieces.PartOfDay.SMALL_HOURS,
    **dict.fromkeys(("早上", "早晨", "清晨", "上午", "早"), pieces.PartOfDay.MORNING),
    "中午": pieces.PartOfDay.MIDDAY,
    "下午": pieces.PartOfDay.AFTERNOON,
    **dict.fromkeys(("傍晚", "晚上", "晚"), pieces.PartOfDay.EVENING),
    "夜里": pieces.PartOfDay.NIGHT,
}
_FRACTIONS = {"半": 30, "一刻": 15, "三刻": 45}

_WHICH = r"(?P<which>下下|[上本这下])个?"
_WEEK = r"(?:周|星期|礼拜)"
_LATER = r"[以之]?后"


RULES.fixed(r"[的在于](?=.)")  # joining words say nothing


@RULES.add(r"(?P<day>大后|[前昨今明后])[天日]")
def _named_day(match: re.Match[str]) -> list[Piece]:
    return [pieces.DaysAhead(_DAYS[match["day"]])]


@RULES.add(r"(?P<day>[昨今明])(?P<part>[早晚])上?")
def _named_day_and_part(match: re.Match[str]) -> list[Piece]:
    return [pieces.DaysAhead(_DAYS[match["day"]]), _PARTS[match["part"]]]


@RULES.add(rf"(?P<days>{DAYS}){_LATER}")
def _days_ahead(match: re.Match[str]) -> list[Piece]:
    return [pieces.DaysAhead(*read_days(match["days"]))]


@RULES.add(rf"(?:(?P<coming>未来|今后|接下来)|过去|最近)的?(?P<days>{DAYS})")
def _coming_or_past_days(match: re.Match[str]) -> list[Piece]:
    return [(pieces.ComingDays if match["coming"] else pieces.PastDays)(*read_days(match["days"]))]


@RULES.add(r"(?P<which>[去今明])年")
def _year(match: re.Match[str]) -> list[Piece]:
    return [pieces.Year("去今明".index(match["which"]) - 1)]


@RULES.add(r"(?P<year>\d{4})年")
def _numbered_year(match: re.Match[str]) -> list[Piece]:
    return [pieces.Year(number=int(match["year"]))]


@RULES.add(r"(?P<month>1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九])月份?")
def _named_month(match: re.Match[str]) -> list[Piece]:
    return [pieces.NamedMonth(read_count(match["month"]))]


@RULES.add(rf"(?:{_WHICH})?{_WEEK}(?P<name>[一二三四五六日天末])")
def _weekday(match: re.Match[str]) -> list[Piece]:
    week = pieces.Week(_AHEAD[match["which"] or "本"])
    if match["name"] == "末":
        return [week, pieces.Weekend()]
    weekday = pieces.Weekday("一二三四五六日".index(match["name"].replace("天", "日")))
    return [week, weekday] if match["which"] else [weekday]


@RULES.add(rf"{_WHICH}(?P<unit>{_WEEK}|月)")
def _week_or_month(match: re.Match[str]) -> list[Piece]:
    ahead = _AHEAD[match["which"]]
    return [pieces.Month(ahead) if match["unit"] == "月" else pieces.Week(ahead)]


@RULES.add(
    rf"(?:(?:(?P<year>\d{{4}}|[{_YEARS}]{{4}})年)?(?P<month>{CHINESE_COUNT})月)?"
    rf"(?P<day>{CHINESE_COUNT})[日号]"
)
def _written_date(match: re.Match[str]) -> list[Piece]:
    year = int("".join(str(read_count(digit)) for digit in match["year"] or "0"))
    month = read_count(match["month"]) if match["month"] else None
    return [pieces.CalendarDate(read_count(match["day"]), month, year if match["year"] else None)]


@RULES.add("|".join(sorted(_PARTS, key=len, reverse=True)))
def _part_of_day(match: re.Match[str]) -> list[Piece]:
    return [_PARTS[match[0]]]


@RULES.add(
    rf"(?P<hour>{CHINESE_COUNT})[点时]"
    rf"(?:(?P<fraction>半|一刻|三刻)|(?P<minute>{CHINESE_COUNT})分?|钟?整|钟)?"
)
def _clock(match: re.Match[str]) -> list[Piece]:
    hour = read_count(match["hour"])
    minute = _FRACTIONS.get(match["fraction"]) or read_count(match["minute"] or "0")
    ambiguous = 1 <= hour <= 7 and not match["hour"].startswith("0")
    return [pieces.Clock(hour, minute, "open" if ambiguous else "24h")]


@RULES.add(rf"现在|(?P<length>{DURATION}){_LATER}")
def _elapsed(match: re.Match[str]) -> list[Piece]:
    return [pieces.Elapsed(read_duration(match["length"] or "") or timedelta())]
