"""Questions in the language of IMAP's SEARCH. They are flat lists, whose parts must all hold.

Keys are strings and texts are bytes. Servers ignore or misread some keys, so an answer about
headers only ever says which mail is worth fetching.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta

from imapclient.datetime_util import format_criteria_date

from assistant.accounts.mail import Query
from assistant.accounts.mail.headings import FIRST_DAY, LAST_DAY
from assistant.accounts.mail.imap.client import quoted
from assistant.accounts.mail.searching import search_words

Criteria = list[str | bytes | date]

# Servers differ on the zone in which they take a message's day.
MARGIN = timedelta(days=2)
UNDATED: Criteria = ["OR", "NOT", "SENTSINCE", FIRST_DAY, "NOT", "HEADER", "Date", b""]
_RECIPIENTS = ("TO", "CC", "BCC")
_PEOPLE = ("FROM", *_RECIPIENTS)
_EVERYWHERE = ("SUBJECT", *_PEOPLE, "BODY")
_TELLING_WORDS = 4
_MAX_CHOICES = 15  # servers limit the length of a command and the depth of its ORs
_QUOTABLE = re.compile(rb"[ -~]*")
_SIGNS = re.compile(r"[\s(){}%*\]]")


def spelled_out(criteria: Criteria, *, literals: bool) -> list[str]:
    """Its lines. Without `literals`, each after the first must wait for the server's go-ahead."""
    plain = all(part.isascii() for part in criteria if isinstance(part, bytes))
    lines: list[list[str]] = [[] if plain else ["CHARSET", "UTF-8"]]
    for part in criteria:
        if isinstance(part, date):
            lines[-1].append(format_criteria_date(part).decode())
        elif isinstance(part, str):
            lines[-1].append(part)
        elif _QUOTABLE.fullmatch(part):
            lines[-1].append(quoted(part.decode()))
        elif literals:
            lines[-1].append(f"{{{len(part)}+}}\r\n{part.decode()}")
        else:
            lines[-1].append(f"{{{len(part)}}}")
            lines.append([part.decode()])
    return [" ".join(line) for line in lines]


def of_query(query: Query) -> Criteria:
    """Wider than the query."""
    criteria = [
        *_each_in(_EVERYWHERE, query.words),
        *_each_in(("SUBJECT",), query.subject),
        *_each_in(("FROM",), query.sender),
        *_each_in(_RECIPIENTS, query.recipient),
    ]
    if query.unread is not None:
        criteria.append("UNSEEN" if query.unread else "SEEN")
    if query.flagged is not None:
        criteria.append("FLAGGED" if query.flagged else "UNFLAGGED")
    if query.since and query.since > FIRST_DAY:
        criteria += ["SENTSINCE", min(query.since, LAST_DAY) - MARGIN]
    if query.before and query.before < LAST_DAY:
        criteria += ["SENTBEFORE", max(query.before, FIRST_DAY) + MARGIN]
    return criteria


def around(days: Iterable[date]) -> Iterator[Criteria]:
    spans: list[list[date]] = []
    for day in sorted(days):
        first, following = day - timedelta(days=1), day + MARGIN
        if spans and first <= spans[-1][1]:
            spans[-1][1] = following
        else:
            spans.append([first, following])
    # "Both" is "not either not", which needs no brackets.
    return _some([["NOT", "OR", "SENTBEFORE", first, "SENTSINCE", end] for first, end in spans])


def naming(words: str) -> Criteria:
    return _each_in(_PEOPLE, words)


def naming_others(words: str, known: Sequence[str]) -> Iterator[Criteria]:
    """For each header of people, that it holds the words and none of the known addresses."""
    # Without the brackets, ann@x.org would also hide joann@x.org.
    addresses = [f"<{each}>".encode() for each in known if not _SIGNS.search(each)]
    for key in _PEOPLE:
        others = (part for address in addresses for part in ("NOT", key, address))
        yield [*_each_in((key,), words), *others]


def having(headers: Sequence[str], message_ids: Iterable[str]) -> Iterator[Criteria]:
    pieces = [_longest_piece(each.strip("<>")) for each in message_ids]
    return _some([_any([["HEADER", name, each] for name in headers]) for each in pieces])


def in_text(spellings: Sequence[str]) -> Iterator[Criteria]:
    """Between them, exactly the mail whose text has one of the spellings."""
    return _some([["BODY", it.encode()] for it in spellings])


def in_any_text(spellings: Sequence[str]) -> Criteria:
    """Of a phrase, which may be wrapped, it asks for the longest word."""
    return _any([["BODY", max(it.split(" "), key=len).encode()] for it in spellings])


def maybe_wrapped(phrase: str, *, literals: bool) -> Criteria:
    """To a server a line break is no space. Only a literal can hold one, and narrow the answer."""
    words = phrase.split()
    longest = sorted(words, key=len)[-_TELLING_WORDS:]
    criteria = [part for word in longest for part in _any([["BODY", _longest_piece(word)]])]
    if literals and phrase.isascii() and len(words) <= _MAX_CHOICES:
        criteria += _any([["BODY", f"\n{word}".encode()] for word in words[1:]])
    return criteria


def _each_in(keys: Sequence[str], words: str) -> Criteria:
    wanted = map(_longest_piece, search_words(words))
    return [part for word in wanted for part in _any([[key, word] for key in keys])]


def _some(choices: Sequence[Criteria]) -> Iterator[Criteria]:
    for start in range(0, len(choices), _MAX_CHOICES):
        yield _any(choices[start : start + _MAX_CHOICES])


def _any(choices: Sequence[Criteria]) -> Criteria:
    return [*["OR"] * (len(choices) - 1), *(part for choice in choices for part in choice)]


def _longest_piece(text: str) -> bytes:
    return max(_SIGNS.split(text), key=len).encode()
