"""Reading a request for a mail: its recipients and subject, then words that are only ever text."""

import re
import textwrap
from dataclasses import dataclass, replace

from assistant.agents.basic.clause import (
    ADDRESS,
    ADDRESSES,
    DAY,
    GAP,
    LIST_JOINER,
    PRONOUN,
    QUOTE,
    Call,
    Clause,
    NotUnderstood,
    capitalise,
    refuse_unsupported,
)
from assistant.agents.basic.event import CLOCK, EVENT_VERB, KIND, Event
from assistant.dates import describe_span
from assistant.dates.durations import COUNT, DURATION

_SEND = r"(?:send|write|compose|draft|shoot|drop)"
MAIL_VERB = rf"(?:e-?mail|mail|message|tell|remind|ask|let(?!'s| me| us)|{_SEND})\b"

_REMINDER = r"(?:e-?mail )?reminder(?: e-?mail)?"
_NOTE = rf"(?:an? )?(?:quick |short |brief |friendly )?(?:{_REMINDER}|e?-?mail|message|note)"
_PERSON = rf"(?:{ADDRESS}|{PRONOUN}|(?!and |cc )[\w'-]+ (?:\({ADDRESS}\)|at {ADDRESS}))"
_TO = rf"(?P<to>{_PERSON}(?:{LIST_JOINER}(?:{ADDRESS}|(?<=and ){PRONOUN}))*)"
_OPENINGS = (
    rf"(?:{_SEND}|e-?mail) {_NOTE} to:? {_TO}",
    rf"(?:send|e-?mail) (?P<body>{QUOTE}) to {_TO}",
    rf"(?:{_SEND}|e-?mail|mail|message)(?: to)?:? {_TO}(?: {_NOTE}\b)?",
    rf"(?P<verb>tell|remind|ask) {_TO}",
    rf"(?P<verb>let) {_TO} know\b",
)
_LINK = r"[,;.]? ?(?:and )?"
_CC = rf"{_LINK}\(?(?:with )?(?:cc(?:'?ing)?|copy(?:ing)?(?: in)?)(?: to)?:? ?({ADDRESSES})\)?"
_SUBJECT = r"(?:(?:with )?(?:the |a )?subject(?: line)?(?: of| is)?|titled)\b:? ?"
_TOPIC = r"(?:about|regarding|re)\b:? "
_SAYING = r"(?:saying|to say|(?:that|which) says|say)\b(?: that\b)?"
_BODY = r"(?:with )?(?:the |a )?(?:body|message|text)\b(?: is\b)?"
_THEM = rf"(?: {PRONOUN})?"
_RELAYS = {
    "tell": rf"(?:(?:to )?tell|telling){_THEM}|(?:(?:to )?let|letting){_THEM} know",
    "ask": rf"(?:(?:to )?ask|asking){_THEM}",
    "remind": rf"(?:(?:to )?remind|reminding){_THEM}",
}
_FIELD_END = (
    rf"(?=:(?!\d)|,? (?:and )?(?:{_SAYING}|cc\b|asking\b|telling\b)|(?:,| and) {_BODY}| body\b|$)"
)
_OFFSET = rf"(?:{DURATION}|(?:the|{COUNT}) (?:day|night|morning|week)s?)"
_LATER = (
    rf"\b(?P<words>later|in {DURATION}|(?:{_OFFSET} )?"
    r"(?:before(?:hand)?|after(?:wards)?|ahead|in advance)(?: it| the \w+)?)\b"
)
_THE_EVENT = r"(?:about |of |with )?(?:it|this|that|the (?:meeting|event|details|time))$"
_QUESTION_WORD = r"(?:if|whether|when|where|what|who|why|how|which)\b"
_DESCRIBES_A_MESSAGE = (
    rf"about |{_QUESTION_WORD}|(?:(?:an?|the|my|our) \w+|(?:every|some)thing|that|to)\W*$"
)
_WORD = r"[\w'-]+"
# Names where the list of recipients could go on, as in "bob@example.com, Ann and Joe that…".
_MORE_PEOPLE = (
    rf",? (?:and|or|&) (?!(?:then |also )?{EVENT_VERB})"
    rf"|[,;] (?!(?:i|we|it|you|that|to|not|about|please|thanks|sorry|hi|yes|no)\b|{_QUESTION_WORD})"
    rf"{_WORD}(?: {_WORD})?(?:,| & | (?:and|or|that|to|about|saying|if|i|we|the)\b)"
    rf"| {_WORD}(?:, {_WORD})* (?:and|&) {_WORD} (?:that|to|about)\b"
)
_WHEN = r",? (?:at|on|in|by|around|after|before|during|later)\b"
_A_MEETING = rf"for (?:(?:an?|another) (?:{_WORD} ){{0,2}}(?:{KIND}|chat|slot)|(?:some )?time)\b"
# Where a line break only wraps a sentence. Text given word for word may have a greeting, a list or
# a signature, so less of it is joined. Both match the end of one line and the start of the next.
_WRAPPED_REPORT = r"[^.!?:]\n(?![-*•]|\d+[.)] )"
_WRAPPED_TEXT = r"\w\n(?:[a-z]|I\b)"
_SUBJECT_WIDTH = 60


@dataclass(frozen=True)
class Mail:
    """A mail as it was asked for.

    `manner` is "say" or "exact" when `words` are the message itself; only the text after "say"
    may run on into another instruction. With "tell", "ask" and "remind" they report it.
    """

    to: Clause
    cc: list[str]
    subject: str
    manner: str
    words: Clause


def read_mail(clause: Clause) -> Mail:
    """Read the instruction at the clause's start. All that follows is in `words`."""
    opening = next(filter(None, map(clause.match, _OPENINGS)), None)
    if clause.match(r"remind me\b"):
        raise NotUnderstood('Reminders to yourself are not supported. Use "add" for an event.')
    if opening is None:
        refuse_unsupported(_before_text(clause))
        raise NotUnderstood("The mail needs an email address for each recipient, before its text.")
    to, rest = clause.group(opening, "to"), clause[opening.end() :]
    manner = (opening.groupdict().get("verb") or "").replace("let", "tell")
    if "reminder" in opening[0]:
        manner = "remind"

    cc: list[str] = []
    subject = ""
    while True:
        if not cc and (match := rest.match(_CC)):
            cc = rest.group(match, 1).addresses
        elif not subject and (match := _match_subject(rest, takes_topic=not manner)):
            subject = _subject(rest, match)
        else:
            break
        rest = rest[match.end() :]

    if "body" in opening.groupdict():
        quote = clause.group(opening, "body")
        return Mail(to, cc, subject, "exact", Clause.of(quote.parts[0] + "".join(rest.parts)))
    manner, words = _find_words(rest, manner)
    return Mail(to, cc, subject, manner, words.strip())


def _match_subject(rest: Clause, takes_topic: bool) -> re.Match[str] | None:
    label = f"(?P<label>{_SUBJECT})" + (f"|{_TOPIC}" if takes_topic else "")
    return rest.match(rf"{_LINK}(?:{label})(?P<words>{QUOTE}|.{{1,150}}?{_FIELD_END})")


def _subject(rest: Clause, match: re.Match[str]) -> str:
    words = rest.group(match, "words").strip(" ,.")
    if words.search(rf"\b(?:if|unless|bcc|attach\w*)\b|{ADDRESS}"):
        raise NotUnderstood("It is unclear where the subject ends. Put it in quotes.")
    if words.mask == QUOTE or match["label"]:
        return words.line
    return "" if words.match(_THE_EVENT) else capitalise(words.line)


def _find_words(rest: Clause, manner: str) -> tuple[str, Clause]:
    """Return how the message is given, and the clause from its first word on."""
    if match := rest.match(rf"{_LINK}(?:(?:{_SAYING}|{_BODY})?[:,]? ?(?={QUOTE}))"):
        return "exact", rest[match.end() :]
    if match := rest.match(rf"{_LINK}(?:(?:{_SAYING}|{_BODY})? ?:|- )"):
        return "exact", rest[match.end() :]
    if match := rest.match(rf"{_LINK}(?:{_SAYING}|{_BODY}),? "):
        return "say", rest[match.end() :]
    for relay, pattern in _RELAYS.items():
        if match := rest.match(rf"{_LINK}(?:{pattern})\b"):
            return _find_words(rest[match.end() :], relay)
    if not rest.strip(" .!?,").mask:
        return manner, rest[:0]
    if not manner and rest.match(r" that "):
        return "tell", rest
    if not manner and rest.mask[0] == " " and "\n" in rest.parts[0]:
        return "exact", rest
    if not manner and rest.match(rf" {_THE_EVENT[:-1]}[.!]?$"):
        return "tell", rest

    lead = _before_text(rest)
    for pattern in (DAY, CLOCK, _LATER):
        lead = lead.take(pattern)[1]
    if _says_when_to_send(rest, lead, manner):
        raise NotUnderstood("Mail cannot be sent at a later time. Ask when you want it to go.")
    if rest.match(_MORE_PEOPLE):
        raise NotUnderstood("The mail needs an email address for each recipient, before its text.")
    if not manner or rest.match(r",? \(?(?:b?cc|but|unless|every|only|not (?!to))"):
        refuse_unsupported(lead)
        raise NotUnderstood(
            f"It is unclear what {rest.strip(' ,').excerpt()} means for the mail. "
            'Give the addresses, then "saying" and the text.'
        )
    return manner, rest.strip(" ,")


def _says_when_to_send(rest: Clause, lead: Clause, manner: str) -> bool:
    """`lead` is the start of `rest`, with gaps for its times. "Tomorrow is fine" is a message."""
    if lead.mask.strip() and not re.search(rf"[\w{ADDRESS}{QUOTE}]", lead.mask):
        return True
    if lead.match(rf"[, ]*{GAP}[{GAP}, ]*(?:about|of|regarding|for|{_QUESTION_WORD})\b"):
        return True
    if not manner or not rest.match(_WHEN):
        return False
    return manner == "remind" or bool(
        lead.match(rf"[, ]*(?:by |around )?{GAP}")
        or rest.match(rf"{_WHEN}(?: {_WORD}){{1,3}} (?:that|about)\b")
    )


def _before_text(clause: Clause) -> Clause:
    head = clause[:100]
    text = head.search(r" (?:saying|that|to) |:(?!\d)")
    return head[: text.start()] if text else head


def with_late_fields(mail: Mail, fields: Clause) -> tuple[Mail, Clause]:
    """Take a subject and cc that follow a quoted message, and return what is left."""
    for _ in ("cc", "subject"):
        if not mail.cc and (match := fields.match(_CC)):
            mail = replace(mail, cc=fields.group(match, 1).addresses)
        elif not mail.subject and (match := _match_subject(fields, takes_topic=False)):
            mail = replace(mail, subject=_subject(fields, match))
        else:
            break
        fields = fields[match.end() :]
    return mail, fields


def mail_call(mail: Mail, event: Event | None) -> Call:
    # The frame of a reported request has its own "Please".
    if mail.manner not in ("say", "exact") and (please := mail.words.search(r",? please[.!]?$")):
        mail = replace(mail, words=mail.words[: please.start()])
    if mail.manner != "exact":
        wrapped = _WRAPPED_TEXT if mail.manner == "say" else _WRAPPED_REPORT
        mail = replace(mail, words=mail.words.unwrapped(wrapped))
    to = _recipients(mail.to, event)
    # A mail to somebody who is not invited may have nothing to do with the event.
    guests = {address.lower() for address in event.attendees} if event else set()
    words = mail.words.strip(" .!")
    if words.mask and not words.match(_THE_EVENT) and guests.isdisjoint(map(str.lower, to)):
        event = None

    message = _message(mail, event, several=len(to) > 1)
    body = message
    if event and (mail.manner not in ("say", "exact") or not message):
        place = f", {event.location}" if event.location else ""
        details = f"{event.title}: {describe_span(event.start, event.end)}"
        body = f"{message}\n\n{details} ({event.start.tzname()}){place}".lstrip()
    if not body.strip():
        raise NotUnderstood('The mail has nothing to say. Add "saying" and the text.')

    subject = mail.subject
    if not subject:
        subject = event.title if event else _headline(mail, message)
        subject = f"Reminder: {subject}" if mail.manner == "remind" else subject
    args = {"to": to, "subject": subject, "body": body}
    return Call("send_email", {**args, "cc": mail.cc} if mail.cc else args)


def _recipients(to: Clause, event: Event | None) -> list[str]:
    pronoun = to.search(rf"\b{PRONOUN}(?! at {ADDRESS})")
    if pronoun is None:
        return to.addresses
    if event is None or not event.attendees:
        raise NotUnderstood(f'It is unclear who "{pronoun[0]}" is. Give an email address.')
    singular = pronoun[0] in ("him", "her")
    # A guest named without an address may be the one meant, and cannot be mailed.
    if (singular and len(event.attendees) > 1) or re.search(r"\bwith [A-Z]", event.title):
        raise NotUnderstood(f'It is unclear which guests "{pronoun[0]}" means. Give addresses.')
    return Clause.of(" ".join(event.attendees + to.addresses)).addresses


def _message(mail: Mail, event: Event | None, several: bool) -> str:
    """Return the person's words, framed as a sentence if they were reported."""
    words = mail.words
    if mail.manner in ("say", "exact"):
        return words.text
    if not words.mask or words.strip(" .!").match(_THE_EVENT):
        return "This is a reminder." if event and mail.manner == "remind" else ""
    _refuse_third_person(words, several)
    stop = "" if words.mask.endswith((".", "!", "?")) else "."
    if words.match(r"(?:not )?to "):
        opening = "Please remember" if mail.manner == "remind" else "Please"
        if mail.manner != "remind":
            opening += " do not" if words.match("not ") else ""
            words = words.after(r"(?:not )?to (?:please )?")
        return f"{opening} {words.text.rstrip('?')}{'.' if words.mask[-1] == '?' else stop}"
    if mail.manner == "remind" and words.match(r"(?:that|about|of) "):
        return f"This is a reminder {words.text}{stop}"
    if mail.manner == "ask" and words.match(_A_MEETING):
        raise NotUnderstood(
            'It is unclear whether that is an event or a mail. Use "schedule" with a day and time, '
            'or "saying" and the text.'
        )
    if mail.manner == "ask" and words.match(r"for "):
        # The frame has no verb of its own, since help or a lift cannot be sent.
        return f"Could I ask you {words.text.rstrip('.?!')}?"
    if mail.manner == "ask" and words.match(rf"{_QUESTION_WORD}(?! (?:is|are|do|does|did|can) )"):
        return f"Could you let me know {words.text.rstrip('.?!')}?"
    is_question = mail.manner == "ask" and words.mask.endswith("?")
    if not is_question and (mail.manner == "ask" or words.match(_DESCRIBES_A_MESSAGE)):
        raise NotUnderstood('It is unclear what the mail should say. Add "saying" and the text.')
    return words.after("that ").text


def _refuse_third_person(words: Clause, several: bool) -> None:
    """Sent as it stands, "bring his laptop" would be about somebody other than its reader."""
    pronoun = words.search(r"\b(?:he|she|him|his|her" + (r"|they|their)\b" if several else r")\b"))
    if pronoun and not names_somebody(words[: pronoun.start()]):
        raise NotUnderstood(
            f'It is unclear whether "{pronoun[0]}" is the person you are writing to. '
            'Give the exact text after "saying".'
        )


def names_somebody(words: Clause) -> bool:
    return ADDRESS in words.mask or bool(re.search(r" (?!\w+day\b)[A-Z][a-z]", words.text))


def _headline(mail: Mail, message: str) -> str:
    if mail.manner == "remind":
        message = mail.words.after(r"(?:to|that|about|of) ").text
    lines = [line for line in message.strip()[:1000].splitlines() if line.strip()]
    # A greeting on a line of its own says nothing about the mail.
    first = next((line for line in lines if not line.rstrip().endswith(",")), "")
    sentence = re.split(r"(?<=\w{4}[.!?]) ", first)[0].rstrip(". ")
    short = textwrap.shorten(sentence, _SUBJECT_WIDTH, placeholder="…")
    return capitalise(short) if short.strip("…") else "Message"
