"""Reading a request for a new event.

Each recognised part is cut out of the clause. What remains must read as a title, so a word that
would change the meaning is refused and never dropped.
"""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from itertools import product

from assistant.agents.basic.clause import (
    ADDRESS,
    ADDRESSES,
    DAY,
    GAP,
    LIST_JOINER,
    PRONOUN,
    QUOTE,
    UNREAD_ZONE,
    Clause,
    NotUnderstood,
    capitalise,
    refuse_long,
    refuse_unsupported,
)
from assistant.agents.basic.zone import take_zone
from assistant.dates import DateError, describe_time, resolve_end, resolve_time, with_zone
from assistant.dates.durations import DURATION, NUMBER_WORD
from assistant.dates.english import HOUR, MERIDIEM, MONTH, PART
from assistant.owner import WorkingHours

EVENT_VERB = (
    r"(?:schedule|book(?: in)?|set ?up|add|put(?: in)?|create|arrange|organi[sz]e|plan|pencil in"
    r"|block(?: off| out)?|invite|make(?= an? (?:\w+ )?(?:appointment|event|meeting)))\b"
)
KIND = (
    r"(?:meeting|meet|call|lunch|dinner|breakfast|brunch|coffee|drinks|interview|appointment|sync"
    r"|stand-?up|review|demo|retro|workshop|catch[ -]?up|1:1|one-on-one|dentist|doctor|gym|haircut)"
)
_QUALIFIER = r"(?:team|design|project|client|quick|phone|video|budget|code|dentist|doctor(?:'s)?)"
_AFTER_KIND = rf"(?= (?:with|w/|at|in|on|about|from|for|{ADDRESS}|{GAP})|,)"
_QUICK_ADD = rf"(?:an? )?(?:{GAP} )*(?:{_QUALIFIER} )?{KIND}{_AFTER_KIND}"
_HAVING = r"i (?:have|need|want) (?!to )|i've got |i'd like (?=an? )"
_PLAIN_TITLE = rf"(?:{_QUALIFIER} )?{KIND}(?: with \w+)?|busy"
_CALENDAR = r"\b(?P<words>(?:on|to|in|into|onto) (?:my|the) (?:calendar|schedule|agenda|diary))\b"

_TIME = rf"(?:{HOUR}(?:[:.]\d\d| o'clock)?(?: ?{MERIDIEM})?|(?:12 )?(?:noon|midnight)|midday)"
_CLEAR_TIME = rf"(?={HOUR}(?::\d\d| o'clock|(?:\.\d\d)? ?{MERIDIEM})|(?:12 )?noon|mid){_TIME}"
_START, _END = r"(?<![\w:.+-])", r"(?!\w|:\d)"
_TO = r"(?: ?- ?| (?:to|until|till) )"
_RANGES = (
    rf"\bbetween (?P<first>{_TIME}) and (?P<last>{_TIME}){_END}",
    rf"\b(?:from|at) (?P<first>{_TIME}){_TO}(?P<last>{_TIME}){_END}",
    rf"{_START}(?:for )?(?P<first>{_TIME}){_TO}(?P<last>{_CLEAR_TIME}){_END}",
    rf"{_START}(?:for )?(?P<first>{_CLEAR_TIME}){_TO}(?P<last>{_TIME}){_END}",
)
_TIMESTAMP = r"\b(?:(?:at|on|for) )?(?P<words>\d{4}-\d\d-\d\dt[\d:]+(?:z|[+-][\d:]+)?)"
_FROM_NOW = rf"\b(?:starting )?(?P<words>in {DURATION}|{DURATION} from now|(?:right )?now)\b"
# The 10 of "at 10 Downing Street" is not an hour.
_BARE_HOUR = rf"(?<=at ){_TIME}(?=$|,| (?:{GAP}|(?:with|in|at|on|for|about|to|and|called)\b))"
_SPOKEN_TIME = rf"(?:half past|quarter past|quarter to) {_TIME}"
CLOCK = (
    rf"{_START}(?:(?:starting )?(?:at|for|from) |@ ?)?"
    rf"(?P<words>{_SPOKEN_TIME}|{_CLEAR_TIME}|{_BARE_HOUR}){_END}(?: sharp| my time)?"
)
_UNTIL = rf"\b(?:until|till|ending at) (?P<words>{_TIME}){_END}"
# Neither "with 3M" nor "$5m" is a length.
LENGTH = (
    rf"{_START}(?:for |lasting |(?<!with )(?<![$€£]))"
    rf"(?P<words>{DURATION}|hour(?=[ -]long))(?:[ -]long| of)?\b"
)
_BARE_RANGE = rf"{_START}{HOUR}{_TO}{HOUR}{_END}"
_EVENING_KIND = r"\b(?:dinner|supper|drinks|party)\b"
# Past this, "3-2pm" is likelier a slip than a meeting that starts at 3am.
_LONGEST_INFERRED = timedelta(hours=10)

_INVITING = r"(?:with|w/|(?:and )?invit(?:e|ing)|(?:and )?send an invit(?:e|ation) to|between)"
_GUESTS_OF_GROUP = rf"\bwith (?:the|my|our) [\w ]{{1,30}}\((?P<words>{ADDRESSES})\)"
_GUESTS = rf"\b{_INVITING} (?:me and )?(?P<words>{ADDRESSES})(?:{LIST_JOINER}(?:me|myself)\b)?"
_GUESTS_AFTER_NAME = rf"(?:,? and |, )(?P<words>{ADDRESSES})"
_SENDING_INVITE = rf"\band send (?:{PRONOUN}|(?P<words>{ADDRESSES})) an invit(?:e|ation)\b"
_PLACE = r"\b(?:\w*room|office|caf[eé]|hall|lobby|kitchen|library|building|floor|home|hq)\b"
_PLACE_END = rf"(?= ?{GAP}|,|$| (?:with|about|for|to|called|titled|named|re)\b)"
_LOCATION = rf"(?<!look )\b(?P<lead>in|at|location:) (?!with\b)(?P<words>[^{GAP},]+?){_PLACE_END}"
_ONLINE = r"\b(?:on|via|over) (?P<words>zoom|teams|google meet|skype|webex|slack)\b"
_NAMED = rf"\b(?:called|titled|named|with (?:the )?title):? (?P<words>[^{GAP}]+)"

_CONTINUES_TITLE = r"(?:with|about|regarding|re|for|to) \D|in person$"
_NOT_A_TITLE = (
    r"^(?:it|that|this|one|another|them|off|me|us|something)\b|\b(?:again|same|back|ish)$",
    r"\b(?:is|are|was|were|has|will|should|i|you|when|once|but|or|then|also|cc|cancell?ed|same)\b",
    r"\b(?:before|after|until|by|around|sometime|earlier|later|next|last|ago|all[ -]day)\b",
    rf"\b(?:and {EVENT_VERB}|invit(?:e|ing)|remind|notify|{PRONOUN}$)|[.;?!] |{ADDRESS}|@",
    r"\b(?:\d+|a|two|three) (?:days?|weeks?|months?)\b|\b(?:about|at|from|on|to|and|of)$",
    r"\b(?:the|following|other|first|second|third|fourth)$",
    rf"\bin (?:{MONTH}|\d{{4}})\b|\bat \d|\bwith$",
    rf"(?:\d|\b(?:{NUMBER_WORD}|hundred|few|several|couple(?: of)?))"
    r"[ -]?(?:min(?:ute)?|hour|hr)s?\b",
)


@dataclass(frozen=True)
class Event:
    title: str
    start: datetime  # in the zone that the request names, or else in the owner's
    end: datetime
    attendees: list[str]
    location: str | None


def is_event(clause: Clause) -> bool:
    """Say whether the clause opens with a scheduling verb, or is plainly an event's name."""
    head = clause[:120].after(_HAVING)
    for pattern in (DAY, LENGTH, CLOCK):
        head = head.take(pattern)[1]
    if head.match(rf"[{GAP}, ]*(?:please )?(?:{EVENT_VERB}|new (?:event|meeting)\b)"):
        return True
    return bool(head.match(_QUICK_ADD)) and not clause.mask.endswith("?")


def read_event(
    clause: Clause, now: datetime, hours: WorkingHours | None, recipients: list[str]
) -> Event:
    """`recipients` are those of an earlier mail, whom "with him" would mean."""
    zone, clause = take_zone(clause)
    refuse_unsupported(clause)
    refuse_long(clause)
    if clause.match(r"book (?:me )?an? (?:flight|table|taxi|cab|hotel|train|ticket)"):
        raise NotUnderstood('Reservations cannot be made. To note one, use "add" in its place.')
    rest = clause.strip(" .!?").without_labels().take(_CALENDAR)[1]
    if rest.search(r"\b(?:add|put) .*\b(?:to|on) (?:the|my|our|\w+'s) (?!\d|day after)"):
        raise NotUnderstood("Only new events can be added, and only to your own calendar.")
    start, end, rest = _take_span(rest, now, hours, zone)
    if start.timestamp() < now.replace(second=0, microsecond=0).timestamp():
        raise NotUnderstood(f"{describe_time(start)} has already passed. Give a later day or time.")
    rest = rest.after(rf"[{GAP}, ]+(?:please )?(?={EVENT_VERB})")
    verb = rest.match(EVENT_VERB)
    attendees, rest = _take_attendees(rest, recipients)
    location, rest = _take_location(rest)
    untitled = "Meeting" if attendees else "Busy" if verb and "block" in verb[0] else ""
    title = _title(rest, untitled)
    # With no day, today is assumed only if the title cannot hide one, as "review tomorow" does.
    dated = any(clause.search(pattern) for pattern in (DAY, _FROM_NOW, _TIMESTAMP))
    if not dated and not re.fullmatch(_PLAIN_TITLE, title.lower()):
        raise NotUnderstood('No day was recognised. Add one, such as "today" or "5 January".')
    there = zone or now.tzinfo
    return Event(title, start.astimezone(there), end.astimezone(there), attendees, location)


def take_lengths(clause: Clause) -> tuple[list[Clause], Clause]:
    """Take the lengths, unless one may be a name ("3M") or the tail of a longer number."""
    for match in re.finditer(LENGTH, clause.mask):
        words, before = clause.group(match, "words"), clause.mask[: match.start("words")]
        tail = words.match(NUMBER_WORD) and re.search(rf"\b(?:{NUMBER_WORD}|hundred) $", before)
        if tail or re.fullmatch(r"[\d.]+ ?[MH]", words.text):
            raise NotUnderstood(
                f"It is unclear whether {words.excerpt()} is the length. "
                'Write a length like "25 minutes", and put a title in quotes.'
            )
    return clause.take(LENGTH)


def _take_span(
    clause: Clause, now: datetime, hours: WorkingHours | None, zone: tzinfo | None
) -> tuple[datetime, datetime, Clause]:
    stamps, rest = clause.take(_TIMESTAMP)
    days, rest = rest.take(DAY)
    relative, rest = rest.take(_FROM_NOW)
    lengths, rest = take_lengths(rest)
    starts, ends = [found.mask for found in relative] + [stamp.text for stamp in stamps], []
    for pattern in _RANGES:
        if match := rest.search(pattern):
            starts.append(match["first"])
            ends.append(match["last"])
            rest = rest.cut(match)
    untils, rest = rest.take(_UNTIL)
    clocks, rest = rest.take(CLOCK)
    starts += [clock.mask for clock in clocks]
    ends += [until.mask for until in untils]
    if len(starts) > 1 or len(ends) + len(lengths) > 1:
        raise NotUnderstood("The event has more than one time or length. Give just one of each.")
    if not starts and (bare := rest.search(_BARE_RANGE)):
        raise NotUnderstood(f'"{bare[0]}" is ambiguous. Add am or pm, as in "10-11am".')
    if not starts and not days:
        raise NotUnderstood('The event has no day or time. Add them, as in "tomorrow at 2pm".')

    day = " ".join(found.mask for found in days)
    # 10:30 is on the 24-hour clock, but hardly for a dinner.
    open_hour = re.fullmatch(r"1[01]:\d\d[\d:]*", "".join(starts + ends))
    if open_hour and rest.search(_EVENING_KIND) and not re.search(PART, day):
        raise NotUnderstood(f'"{starts[0]}" is ambiguous. Add am or pm.')
    if rest.search(_EVENING_KIND):
        hours = None  # they say nothing about a dinner
    if starts and ends:
        return *_settle_range(day, starts[0], ends[0], now, hours, zone), rest
    at = "at " if clocks else ""
    phrase = with_zone(f"{day} {at}{''.join(starts)}", zone)
    start = resolve_time(phrase, now.replace(second=0, microsecond=0), hours)
    length = lengths[0].mask if lengths and lengths[0].mask != "hour" else "1 hour"
    return start, resolve_end(length, start, now), rest


def _settle_range(
    day: str, first: str, last: str, now: datetime, hours: WorkingHours | None, zone: tzinfo | None
) -> tuple[datetime, datetime]:
    """Let one end of a range lend its am or pm to the other, as in "11-1pm"."""

    def readings(time: str) -> list[str]:
        open_hour = re.fullmatch(rf"(?!0|1[3-9]|2\d){HOUR}(?:[:.]\d\d)?", time)
        return [f"{time} am", f"{time} pm"] if open_hour else [time]

    # An end on the 24-hour clock puts the start on it too, as in "9:00-17:00".
    if re.fullmatch(r"[89]:\d\d", first) and re.fullmatch(r"(?:1[3-9]|2\d):\d\d", last):
        first = f"0{first}"
    firsts = readings(first) if last[-1].isalpha() and len(readings(last)) == 1 else [first]
    lasts = [last] if re.match(r"0|1[3-9]|2\d", first) else readings(last)
    spans, errors = [], []
    for opening, closing in product(firsts, lasts):
        try:
            start = resolve_time(with_zone(f"{day} at {opening}", zone), now, hours)
            spans.append((start, resolve_end(with_zone(closing, zone), start, now)))
        except DateError as error:
            errors.append(error)
    if not spans:
        raise errors[0]
    start, end = min(spans, key=lambda span: span[1] - span[0])
    if len(firsts) + len(lasts) > 2 and end - start > _LONGEST_INFERRED:
        raise NotUnderstood(f'"{first} to {last}" is unclear. Add am or pm to both times.')
    return start, end


def _take_attendees(clause: Clause, recipients: list[str]) -> tuple[list[str], Clause]:
    attendees, rest = [], clause
    if recipients and (match := rest.search(rf"\b{_INVITING} {PRONOUN}(?! \w+ing)(?: to\b)?")):
        attendees, rest = [*recipients], rest.cut(match)
    elif match := rest.match(rf"invite (?P<words>{ADDRESSES})(?: {GAP})* (?:to|for)\b"):
        attendees, rest = rest.group(match, "words").addresses, rest.cut(match)
    elif rest.match(rf"invite (?!{ADDRESS})"):
        raise NotUnderstood("An invitation needs an email address for each guest.")
    elif match := rest.search(rf"(?:(?<=^call )|(?<=^meet ))(?P<words>{ADDRESSES})"):
        attendees, rest = rest.group(match, "words").addresses, rest.cut(match)
    groups, rest = rest.take(_GUESTS_OF_GROUP)
    guests, rest = rest.take(_GUESTS)
    guests += groups
    if match := rest.search(_SENDING_INVITE):
        if not (match["words"] or guests):
            raise NotUnderstood("An invitation needs an email address for each guest.")
        guests.append(rest.group(match))
        rest = rest.cut(match)
    if rest.search(rf"(?:\bwith|{GAP},? and) [\w'-]+(?:,? [a-z'-]+)?{_GUESTS_AFTER_NAME}"):
        more, rest = rest.take(_GUESTS_AFTER_NAME)
        guests += more
    attendees += [address for found in guests for address in found.addresses]
    return Clause.of(" ".join(attendees)).addresses, rest


def _take_location(clause: Clause) -> tuple[str | None, Clause]:
    for match in re.finditer(_LOCATION, clause.mask):
        place, before = clause.group(match, "words"), clause.mask[: match.start()]
        if place.match(rf"(?:{MONTH}|\d+|(?:the )?{PART})$") or re.search(_NAMED + "$", before):
            continue
        if match["lead"] == "in" and before.endswith(("check ", "dial ", "drop ")):
            continue
        # "in Python" straight after the title is the title's, and after the time it is a place.
        set_apart = match["lead"] != "in" or before.rstrip(" ,").endswith(GAP)
        named = not place.text[:1].islower() or place.match(r"(?:the|my|our) ")
        if place.mask == QUOTE or place.search(_PLACE) or (set_apart and named):
            if place.search(r" time$"):
                raise NotUnderstood(UNREAD_ZONE)
            _refuse_stray_words(place)
            return place.line, clause.cut(match)
    if online := clause.search(_ONLINE):
        return capitalise(clause.group(online, "words").line), clause.cut(online)
    return None, clause


def _title(clause: Clause, untitled: str) -> str:
    rest = clause.after(rf"{EVENT_VERB}(?: me(?= an? ))?|{_HAVING}|new (?=event|meeting)")
    names, rest = rest.take(_NAMED)
    words: list[str] = []
    for match in re.finditer(rf"[^{GAP}]+", rest.mask):
        piece = rest.group(match).strip(" ,.;:-()")
        if not words:
            piece = piece.after(r"(?:(?:some )?time (?=for |to )|event:? (?=for )|event: )")
            piece = piece.after(r"(?:for|to|as) ").after(r"(?:an?|the|my|our|some)(?: new)?(?: |$)")
        if piece.mask in ("", "and"):
            continue
        if piece.match(rf"(?:(?:event|meeting|call|appointment|as) )?{QUOTE}$"):
            names.append(piece[-1:])
            continue
        if piece.match("and ") and piece.text[4].isupper():
            piece = Clause.of("with" + piece.text[3:])
        _refuse_stray_words(piece)
        if words and not piece.match(_CONTINUES_TITLE):
            raise _unclear(piece)
        if not words and piece.match(r"(?:with|about|regarding) "):
            words.append("Meeting")
        words.append("Meeting" if piece.mask == "meet" else piece.line)
    if len(names) > 1:
        raise NotUnderstood("The event has more than one title. Give just one.")
    if names:
        name = names[0].strip(" ,.")
        _refuse_stray_words(name)
        # The name replaces "a meeting", but not "with Sam" or "about the budget".
        extra = re.search(r"\b(?:with|about) .*", " ".join(words))
        title = name.line if name.mask == QUOTE else capitalise(name.line)
        title += f" {extra[0]}" if extra else ""
    else:
        title = untitled if words in ([], ["time"], ["event"]) else capitalise(" ".join(words))
    if not title.strip():
        raise NotUnderstood('The event has no title. Say what it is, as in "a design review".')
    return title


def _refuse_stray_words(piece: Clause) -> None:
    piece = piece.take(r"\b(?P<words>(?:dr|mr|mrs|ms|prof|st|vs)\.|next steps)")[1]
    if any(piece.search(pattern) for pattern in _NOT_A_TITLE):
        raise _unclear(piece)


def _unclear(piece: Clause) -> NotUnderstood:
    return NotUnderstood(
        f"It is unclear what {piece.excerpt()} means for the event. "
        "Give every detail in this one request, and put the title in quotes."
    )
