"""A request's text, masked so that patterns see its grammar and never the inside of a quote."""

import re
from dataclasses import dataclass
from typing import Any

from assistant.dates.durations import COUNT
from assistant.dates.english import MONTH, ORDINAL, PART, WEEKDAY


@dataclass(frozen=True)
class Call:
    """One tool call."""

    tool: str
    args: dict[str, Any]


class NotUnderstood(Exception):
    """The request has no certain reading. The message says what was missing or unclear."""


# In a mask, each of these stands for a whole quotation, a whole address, or words already read.
QUOTE, ADDRESS, GAP = "\ue000", "\ue001", "\ue002"
# Instructions are short, so the cap bounds what their patterns cost. Message bodies have no cap.
MAX_INSTRUCTION = 500

_ADDRESS = r"(?<![\w.+%@-])\w[\w.+%'-]{0,63}@(?:[\w-]{1,63}\.){1,8}[^\W_][\w-]{1,62}+(?!@|\.\w)"
# Not `++`, which Python before 3.11.5 gets wrong for a group that looks around.
_SINGLE_QUOTED = r"(?<!\w)['‘](?=\w)(?>(?:[^'‘’\n]|(?<=\w)['’](?=\w))+)['’](?!\w)"
_TOKEN = re.compile(
    rf"""(?P<quote>"[^"]*+"|“[^“”]*+”|{_SINGLE_QUOTED})"""
    rf"|(?P<address><{_ADDRESS}>|{_ADDRESS})|(?P<space>\s+)|."
)
_MASKS = {"quote": QUOTE, "address": ADDRESS, "space": " "}
_SPELLINGS = {"’": "'", "–": "-", "—": "-", QUOTE: "*", ADDRESS: "*", GAP: "*"}
_LABELLED = (
    r"(?:(?<=with )|(?<=and )|(?<=invite ))"
    rf"(?P<name>(?:(?!and )[\w'-]+ ){{1,3}})\(?(?P<address>{ADDRESS})\)?"
)

LIST_JOINER = r"(?:,? (?:and|&) |[,;] ?| )"
ADDRESSES = rf"{ADDRESS}(?:{LIST_JOINER}{ADDRESS})*"
PRONOUN = (
    r"(?:(?:all |both )of them|them(?: all| both)?|him|her|everyone|everybody"
    r"|(?:all )?the (?:attendees|guests|participants))\b"
)
CHANGE = r"(?:cancel|move|reschedule|postpone|push|delete|remove|change|rename|reply|forward)\b"

# sat, sun, wed and mon are also words, so they count as days only in a date's company.
_WORD_LIKE = r"(?:sat|sun|wed|mon) (?!at\b|from\b|next\b|the\b|with\b|\d|noon|" + f"{PART}|{MONTH})"
_DAY_NUMBER = rf"\d{{1,2}}{ORDINAL}?"
_YEAR = r"(?:,? \d{4})?"
_AFTER_NUMBER = r"(?=$|[,.?]| (?:at|from|of|with|for|in|\d+)\b| \d)"
_DAY_FORMS = (
    r"(?:the )?day after tomorrow|today|tonight|tomorrow|tmrw?|yesterday",
    rf"(?:next|last|this coming|this|coming) {WEEKDAY}|(?!{_WORD_LIKE}){WEEKDAY}",
    rf"(?:of )?(?:this|next|last) (?:weekend|week|month)|the weekend|this {PART}",
    rf"(?:the )?week after next|(?:in |over )?(?:the )?next {COUNT} (?:days|weeks)",
    rf"in {COUNT} (?:days?|weeks?)|{COUNT} (?:days?|weeks?) from (?:now|today)",
    # In "Room 4 May 5" the 4 is not the day.
    rf"(?:the )?{_DAY_NUMBER} (?:of )?{MONTH}(?! {_DAY_NUMBER}{_AFTER_NUMBER}){_YEAR}",
    rf"{MONTH}\.? (?:the )?{_DAY_NUMBER}(?!:){_YEAR}",
    rf"the \d{{1,2}}{ORDINAL}{_AFTER_NUMBER}",
    r"\d{4}[-/]\d\d?[-/]\d\d?|\d\d?/\d\d?(?:/\d{4})?|\d\d?\.\d\d?\.\d{4}",
)
DAY = (
    rf"(?<![\w/-])(?:(?:starting|on|for) )?"
    rf"(?P<words>(?:{'|'.join(_DAY_FORMS)})(?: {PART})?|in the {PART}|at night)(?![\w'/])"
)

UNREAD_ZONE = (
    "The time zone was not understood. Name a big city or an offset straight after the time, "
    'as in "2pm New York time" or "14:00 UTC+2".'
)
ZONE_LETTERS = (
    r"[ecmp][sd]?t|utc|gmt|[abhijk]st|[ce]es?t|sgt|hkt|(?:ae|nz)[sd]t|eastern|pacific|central"
)
_PLACE_TIME = r"(?:\w+ ){1,2}(?<!my )time\b"
_AFTER_CLOCK = r"(?:\d|\d ?[ap]\.?m\.?|noon)"
_UNSUPPORTED = (
    (
        r"\b(?:not|never|no|dont|cannot|without|except|instead)\b|n't\b",
        "The request says what not to do, so nothing was prepared. Say only what you want done.",
    ),
    (
        r"\b(?:if|unless|provided|assuming|depending|maybe|perhaps|otherwise|in case|as long as)\b",
        "The request depends on a condition that cannot be checked. Ask again once it is settled.",
    ),
    (
        rf"(?:^|[.;,] |\b(?:and|then|also|please) ){CHANGE}",
        "Changing or cancelling events, and replying to or forwarding mail, are not supported "
        "in basic mode.",
    ),
    (
        r"^(?:did|was|were|has|had|have (?:i|you|we))\b",
        "Questions about what has already happened cannot be answered.",
    ),
    (
        r"\b(?:every|each|daily|(?:bi-?)?weekly|fortnightly|monthly|yearly|recurring|repeat\w*"
        r"|weekdays|(?:mon|tues|wednes|thurs|fri|satur|sun)days)\b",
        "Repeating events are not supported in basic mode. Quote a title that has that word.",
    ),
    (
        rf"{_AFTER_CLOCK},? ?\(?(?:in )?(?:(?:{ZONE_LETTERS})\b|{_PLACE_TIME}|[a-z]+/[a-z]+)"
        r"|\btime ?zone\b|\b(?:[ecmp][sd]t|utc|gmt)\b",
        UNREAD_ZONE,
    ),
    (r"\bbcc\b|\bblind cop", "Bcc is not supported in basic mode. Add it by editing the card."),
    (
        r"\battach(?:ed|ing|ments?)?\b",
        "Attachments need no words: every file that you add to the request goes with its mail.",
    ),
)


@dataclass(frozen=True)
class Clause:
    """`mask` is lower case and has one character for each of the original `parts`."""

    mask: str
    parts: tuple[str, ...]

    @classmethod
    def of(cls, text: str) -> "Clause":
        tokens = list(_TOKEN.finditer(text))
        mask = "".join(
            _MASKS.get(token.lastgroup or "") or _SPELLINGS.get(token[0]) or token[0].lower()[0]
            for token in tokens
        )
        return cls(mask, tuple(token[0] for token in tokens))

    def __getitem__(self, span: slice) -> "Clause":
        return Clause(self.mask[span], self.parts[span])

    @property
    def text(self) -> str:
        """The person's own words, without their quotation marks if they are one quotation."""
        return self.parts[0][1:-1] if self.mask == QUOTE else "".join(self.parts)

    @property
    def line(self) -> str:
        return " ".join(self.text.split())

    @property
    def addresses(self) -> list[str]:
        found: dict[str, str] = {}
        for masked, part in zip(self.mask, self.parts, strict=True):
            if masked == ADDRESS:
                found.setdefault(part.strip("<>").lower(), part.strip("<>"))
        return list(found.values())

    def match(self, pattern: str) -> re.Match[str] | None:
        return re.match(pattern, self.mask[:MAX_INSTRUCTION])

    def search(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, self.mask)

    def group(self, match: re.Match[str], name: str | int = 0) -> "Clause":
        return self[match.start(name) : match.end(name)]

    def after(self, pattern: str) -> "Clause":
        """Return the clause without the pattern at its start."""
        match = self.match(pattern)
        return self[match.end() :] if match else self

    def cut(self, match: re.Match[str]) -> "Clause":
        start, end = match.span()
        return Clause(
            self.mask[:start] + GAP + self.mask[end:], (*self.parts[:start], " ", *self.parts[end:])
        )

    def take(self, pattern: str) -> tuple[list["Clause"], "Clause"]:
        """Return the `words` group of every match, and the clause with a gap for each match."""
        matches = list(re.finditer(pattern, self.mask))
        rest = self
        for match in reversed(matches):
            rest = rest.cut(match)
        return [self.group(match, "words") for match in matches], rest

    def strip(self, characters: str = " ") -> "Clause":
        start = len(self.mask) - len(self.mask.lstrip(characters))
        return self[start : len(self.mask.rstrip(characters))]

    def without_labels(self) -> "Clause":
        """Reduce "with Bob Smith (bob@example.com)" to "with bob@example.com"."""
        rest = self
        for match in reversed(list(re.finditer(_LABELLED, self.mask))):
            if all(word[0].isupper() for word in self.group(match, "name").text.split()):
                address = self.parts[match.start("address")]
                rest = Clause(
                    rest.mask[: match.start()] + ADDRESS + rest.mask[match.end() :],
                    (*rest.parts[: match.start()], address, *rest.parts[match.end() :]),
                )
        return rest

    def unwrapped(self, pattern: str) -> "Clause":
        """Turn a lone line break outside quotes into a space, if the pattern fits around it."""
        parts = list(self.parts)
        for at in range(1, len(parts) - 1):
            if self.mask[at] == " " and parts[at].count("\n") == 1:
                around = f"{parts[at - 1][-1]}\n{''.join(parts[at + 1 : at + 5])}"
                parts[at] = " " if re.match(pattern, around) else parts[at]
        return Clause(self.mask, tuple(parts))

    def excerpt(self) -> str:
        return f'"{self.line[:40]}…"' if len(self.line) > 40 else f'"{self.line}"'


def refuse_unsupported(instruction: Clause) -> None:
    """Raise if an instruction asks for something that a call would silently leave out."""
    for pattern, reason in _UNSUPPORTED:
        if instruction[:MAX_INSTRUCTION].search(pattern):
            raise NotUnderstood(reason)


def refuse_long(instruction: Clause) -> None:
    if len(instruction.mask) > MAX_INSTRUCTION:
        raise NotUnderstood("The request is too long to read with certainty. Shorten it.")


def capitalise(text: str) -> str:
    """Raise the first letter, unless the first word has its own capitals, as "iOS" does."""
    return text[0].upper() + text[1:] if text.split(" ", 1)[0].islower() else text
