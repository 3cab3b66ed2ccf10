"""Everyday English to tool calls, with no language model.

A request gives all of its calls or none: a wrong or partial card is worse than a refusal.
"""

import re
from collections.abc import Container
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

from assistant.agents.basic.clause import (
    ADDRESS,
    ADDRESSES,
    CHANGE,
    DAY,
    PRONOUN,
    QUOTE,
    Call,
    Clause,
    NotUnderstood,
    refuse_long,
    refuse_unsupported,
)
from assistant.agents.basic.event import (
    CLOCK,
    EVENT_VERB,
    Event,
    is_event,
    read_event,
    take_lengths,
)
from assistant.agents.basic.mail import (
    MAIL_VERB,
    Mail,
    mail_call,
    names_somebody,
    read_mail,
    with_late_fields,
)
from assistant.agents.basic.zone import take_zone
from assistant.dates import DateError, resolve_period, with_zone
from assistant.dates.durations import read_duration
from assistant.dates.spans import resolve_search_period
from assistant.owner import WorkingHours

_POLITE = (
    r"(?:(?:hi|hey|hello|ok|okay|please|pls|kindly|just|also|let's|go ahead and|help me"
    r"|(?:can|could|would|will) you|i(?: would|'d) like(?: you)? to|i (?:want|need)(?: you)? to)"
    r"[,!]? )*"
)
_THANKS = r"(?:[,.!?]? (?:please|thanks|thank you|for me))+[.!?]*$"
_THEN = r"(?:and |then,? |also,? |after that,? )"
_JOINER = rf"(?:[.;!?,]? {_THEN}{{1,3}}|[.;!?,] )(?:please |(?:can|could) you )?"
_AFTERTHOUGHT = (
    rf"{_JOINER}(?:{CHANGE} my |attach |send (?:it|this) (?:at|on|later|tomorrow)\b)"
    rf"|{_JOINER}(?:{MAIL_VERB} )?{ADDRESS} (?:saying|that|to say|i|we)\b"
    rf"|\b(?:b?cc(?:'?ing)?:?|and copy) {ADDRESS}|\bwith (?:the )?subject\b"
    r"|\bwith (?:[\w.]+ ){1,4}attached\W?$"
)
_FEW_WORDS = r"(?:[^ .;!?]{1,30} ){0,5}"
# "and tell me" and "and let you know" are for the reader. A third person may be another mail's.
_SOMEBODY_ELSE = r"(?!(?:me|us|you)\b)[^ ]"
_ANOTHER_ORDER = (
    rf"(?:{_JOINER}| (?:but|plus|&) )(?:{MAIL_VERB} {_FEW_WORDS}{ADDRESS}"
    rf"|(?:tell|ask|remind|notify) {_SOMEBODY_ELSE}|let {_SOMEBODY_ELSE}+ {_FEW_WORDS}know\b"
    rf"|(?:e-?mail|message|text) "
    rf"(?:{PRONOUN}|{_SOMEBODY_ELSE}+(?:$| (?:saying|that|to|about|the|too)\b))"
    rf"|send (?:{_SOMEBODY_ELSE}+ )?an? (?:e-?mail|message|note|reminder)\b"
    rf"|(?:{CHANGE}|{EVENT_VERB}|clear|take|drop|update|mark|free) {_FEW_WORDS}"
    r"(?:my|the) (?:calendar|schedule|agenda|diary)\b)"
)
_ORDER_FOR_EITHER = (
    rf" {_THEN}(?:please )?(?:{CHANGE}|{EVENT_VERB}) (?:it|that|this|them|the|an?|my|our)\b"
)
# "send him an invite" names a guest, and belongs to the event.
_STARTS_MAIL = rf"{MAIL_VERB}(?! (?:(?:{PRONOUN}|{ADDRESS}) )?an invit)"
_STATEMENT = r"(?:that )?(?:the|i|we|it|my|our|there|hi|hello|thanks|thank)\b"
_OPEN_TO_ANOTHER_VERB = r"\b(?:will|to|can|could|should|would|must|please|let's|you)\b|'ll\b"

_QUESTION_WORDS = (
    "what what's whats when which do does i i've have got is are am there any anything on in for "
    "my me the a an show list tell give get check see view open let look looks like how how's at "
    "of up all us we both can could"
)
_AGENDA_WORDS = (
    "calendar agenda schedule diary events meetings appointments plans planned scheduled "
    "happening going doing coming upcoming busy day week"
)
_FREE_WORDS = (
    "free available availability find suggest time times slot slots gap gaps opening openings "
    "some good meet meeting call with to and works"
)
_ASKS_AGENDA = (
    r"\b(?:calendar|agenda|schedule|diary|events|meetings|appointments|plans|planned|scheduled"
    r"|happening|coming up|busy|(?:i have|i got|i doing|what'?s on|what is on)|my (?:day|week))\b"
)
_ASKS_FREE = (
    r"\b(?:free|availab\w+|slots?|gaps?|openings?|have time)\b|^(?:find|suggest|when can)\b"
)
_QUESTION_OPENING = (
    r"(?:what|whats|when|which|how|show|list|check|find|suggest|am i|are|is|do i|have i got|any"
    r"|anything|give me|tell me|let me|get|see|view|my|agenda|calendar|free|\w+'s)\b"
)
_DEFAULT_SLOT = timedelta(minutes=30)


def interpret(
    text: str,
    now: datetime,
    working_days: Container[int] = range(5),
    hours: WorkingHours | None = None,
) -> list[Call]:
    """Return the calls a request asks for. `now` is aware, in the owner's zone. Monday is 0."""
    clause = Clause.of(text).strip().after(_POLITE)
    try:
        if clause.match(rf"{_QUESTION_OPENING}|schedule {DAY}\W*$"):
            return _question(_without_thanks(clause), now, working_days)
        if clause.match(MAIL_VERB):
            return _mail_first(clause, now, hours)
        if is_event(clause):
            return _event_first(clause, now, hours)
    except DateError as error:
        raise NotUnderstood(str(error)) from error
    refuse_unsupported(clause)
    raise _unrecognised()


def _unrecognised() -> NotUnderstood:
    return NotUnderstood(
        "That does not read as a complete request in English for a new event, a mail, "
        "your agenda or free time."
    )


def _without_thanks(clause: Clause) -> Clause:
    refuse_long(clause)
    match = clause.search(_THANKS)
    return clause[: match.start()] if match else clause


def _event_call(event: Event, now: datetime) -> Call:
    args = {
        "title": event.title,
        "start_time": event.start.isoformat(),
        "end_time": event.end.isoformat(),
        "attendees": event.attendees,
    }
    if event.location:
        args["location"] = event.location
    if event.start.tzinfo != now.tzinfo and isinstance(event.start.tzinfo, ZoneInfo):
        args["timezone"] = event.start.tzinfo.key
    return Call("create_calendar_event", args)


def _event_first(clause: Clause, now: datetime, hours: WorkingHours | None) -> list[Call]:
    for joint in re.finditer(rf"(?:{_JOINER}| )(?={_STARTS_MAIL})", clause.mask):
        if joint[0] != " " or "\n" in clause.parts[joint.start()]:
            event = read_event(_without_thanks(clause[: joint.start()]), now, hours, [])
            mail, more = _end_mail(read_mail(clause[joint.end() :]))
            if more:
                raise NotUnderstood(
                    "A request can hold one event and one mail. Send the rest apart."
                )
            return [_event_call(event, now), mail_call(mail, event)]
    return [_event_call(read_event(_without_thanks(clause), now, hours, []), now)]


def _mail_first(clause: Clause, now: datetime, hours: WorkingHours | None) -> list[Call]:
    mail, more = _end_mail(read_mail(clause))
    if more is None:
        return [mail_call(mail, None)]
    event = read_event(_without_thanks(more), now, hours, mail.to.addresses)
    return [mail_call(mail, event), _event_call(event, now)]


def _end_mail(mail: Mail) -> tuple[Mail, Clause | None]:
    """Find where the message stops. Return the mail, and the event clause after it, if any."""
    words = mail.words
    if words.match(QUOTE):
        closed, rest = with_late_fields(replace(mail, words=words[:1]), words[1:])
        if rest.match(rf"[.!?]*$|{_THANKS}"):
            return closed, None
        if joint := rest.match(rf"(?:{_JOINER}| )(?={EVENT_VERB})"):
            return closed, rest[joint.end() :]
        refuse_unsupported(rest)
        raise NotUnderstood(
            f"It is unclear whether {rest.strip(' ,.').excerpt()} is part of the mail. "
            "Put the whole text in one pair of quotes."
        )
    if mail.manner == "exact":
        return mail, None
    if words.search(_AFTERTHOUGHT):
        raise _unclear_end()
    if joint := words.match(rf"{_THEN}+(?={EVENT_VERB})"):
        return replace(mail, words=words[:0]), words[joint.end() :]

    # Any one candidate settles the matter, so a few are enough and the scan stays linear.
    for joint in islice(re.finditer(rf"{_JOINER}(?={EVENT_VERB})", words.mask), 20):
        message, rest = words[: joint.start()], words[joint.end() :]
        sentence = rest[: len(rest.mask[:200].split(". ")[0])]
        if not (sentence.search(CLOCK) or sentence.search(DAY) or sentence.search(r"\d[ap]m")):
            continue
        if not _addresses_the_assistant(mail, message, joint[0], rest):
            raise _unclear_end()
        _refuse_run_on(message)
        return replace(mail, words=message), rest
    _refuse_run_on(words)
    return mail, None


def _refuse_run_on(message: Clause) -> None:
    """Raise if unquoted text holds what may be an order to the assistant."""
    # A line break may end a sentence, or only wrap it.
    by_line = "".join(
        "; " if masked == " " and "\n" in part else masked
        for masked, part in zip(message.mask, message.parts, strict=True)
    )
    if message.search(_ANOTHER_ORDER) or re.search(_ANOTHER_ORDER, by_line):
        raise _unclear_end()
    # In "to read it and add a comment", the second verb goes on with what the reader is asked.
    asks_the_reader = message.match(r"(?:(?:not )?to|please|(?:can|could) you)\b")
    if not asks_the_reader and message.search(_ORDER_FOR_EITHER):
        raise _unclear_end()


def _addresses_the_assistant(mail: Mail, message: Clause, joiner: str, rest: Clause) -> bool:
    """Say whether an order to schedule cannot be meant for the mail's reader."""
    readers = mail.to.addresses
    if not readers or set(readers) & set(rest.addresses):
        return True
    if pronoun := rest.search(rf"\b(?:with|invite) ({PRONOUN})"):
        agrees = (pronoun[1] in ("him", "her")) == (len(readers) == 1)
        return agrees and not names_somebody(message)
    # "the deck is ready and book…" cannot be one sentence; "I will call and book…" can.
    return bool(
        re.search("and|then|also", joiner)
        and message.match(_STATEMENT)
        and not message.search(_OPEN_TO_ANOTHER_VERB)
        and not rest.match(r"(?:set|put)|.*\b(?:you|your|me)\b")
    )


def _unclear_end() -> NotUnderstood:
    return NotUnderstood(
        "It is unclear where the mail's text ends and another instruction begins. "
        "Put the text in quotes."
    )


def _question(clause: Clause, now: datetime, working_days: Container[int]) -> list[Call]:
    zone, clause = take_zone(clause)
    refuse_unsupported(clause)
    text = re.sub(r"(?i)(?<=day|row|eek)['’]s\b", "", clause.strip(" .!?").line)
    clause = Clause.of(re.sub(r"(?i)\bthe (?:rest of (?:the|this) )?week$", "this week", text))
    days, rest = clause.take(DAY)
    lengths, rest = take_lengths(rest)
    clocks, rest = rest.take(CLOCK)
    people, rest = rest.take(rf"(?P<words>{ADDRESSES})")
    when = " ".join(day.mask for day in days)
    asks_free = clause.search(_ASKS_FREE)
    if not asks_free and not clause.search(_ASKS_AGENDA):
        raise _unrecognised()

    # A word outside these lists narrows the question in a way that no call could carry.
    known = f"{_QUESTION_WORDS} {_AGENDA_WORDS} {_FREE_WORDS if asks_free else ''}".split()
    for word in re.finditer(r"[\w']+|" + QUOTE, rest.mask):
        if word[0] not in known:
            raise NotUnderstood(
                f"It is unclear what {rest.group(word).excerpt()} means here. Ask about a whole "
                "day or week, and name people by their email addresses."
            )
    if asks_free and not (clocks or zone) and len(lengths) <= 1:
        return _free_time(when, clause.addresses, lengths, now, working_days)
    if people or lengths:
        raise NotUnderstood("Ask either for your own agenda, or for free time on a whole day.")

    if not when and clause.search(r"\b(?:upcoming|coming up)\b"):
        when = "next 7 days"
    when = when or ("this week" if rest.search("week") else "today")
    start, end = resolve_search_period(with_zone(when, zone), now)
    return [Call("list_events", {"start": start.isoformat(), "end": end.isoformat()})]


def _free_time(
    when: str,
    attendees: list[str],
    lengths: list[Clause],
    now: datetime,
    working_days: Container[int],
) -> list[Call]:
    if not when:
        raise NotUnderstood('Say which day or week to search, such as "tomorrow" or "next week".')
    length = _DEFAULT_SLOT
    if lengths:
        length = read_duration(re.sub("^hour", "1 hour", lengths[0].mask)) or timedelta()
    if not timedelta() < length <= timedelta(days=1):
        raise NotUnderstood("Give a length between one minute and 24 hours.")

    start, end = resolve_period(when, now)
    days = [start.date() + timedelta(n) for n in range((end.date() - start.date()).days)]
    # Days off that were asked for by name are kept, so that the answer says they are days off.
    days = [day for day in days if day.weekday() in working_days] or days
    days = [day for day in days if day >= now.date()]
    if not days:
        raise NotUnderstood(
            f'No working day is left in "{when}". Name a day that is still to come.'
        )
    minutes = round(length.total_seconds() / 60)
    args = {"attendees": [*attendees], "date": days[0].isoformat(), "duration_minutes": minutes}
    if len(days) > 1:
        args["end"] = days[-1].isoformat()
    return [Call("get_available_time_slots", args)]
