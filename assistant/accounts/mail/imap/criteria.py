"""Questions in the language of IMAP's SEARCH. They are flat lists, whose parts must all hold."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta

from imapclient.imapclient import _literal

from assistant.accounts.mail import Query
from assistant.accounts.mail.headings import FIRST_DAY, LAST_DAY
from assistant.accounts.mail.searching import search_words

Criteria = list[object]

# Servers differ on the zone in which they take a message's day.
MARGIN = timedelta(days=2)
UNDATED: Criteria = ["OR", "NOT", "SENTSINCE", FIRST_DAY, "NOT", "HEADER", "Date", ""]
_RECIPIENTS = ("TO", "CC", "BCC")
_PEOPLE = ("FROM", *_RECIPIENTS)
_EVERYWHERE = ("SUBJECT", *_PEOPLE, "BODY")
_TELLING_WORDS = 4
_MAX_BREAKS = 24  # servers limit the depth of ORs, and no line holds more words than this


def of_query(query: Query) -> Criteria:
    """Wider than the query by a margin of days, which `within_dates` takes off again."""
    criteria = [
        *(part for phrase in search_words(query.words) for part in _anywhere(phrase)),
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


def within_dates(query: Query, sent: datetime | None) -> bool:
    if sent is None:
        return not (query.since or query.before)
    return (
        (query.since or date.min) <= sent.astimezone(query.zone).date() < (query.before or date.max)
    )


def around(day: date) -> Criteria:
    return ["SENTSINCE", day - timedelta(days=1), "SENTBEFORE", day + MARGIN]


def naming(words: str) -> Criteria:
    return _each_in(_PEOPLE, words)


def naming_others(words: str, known: Sequence[str]) -> Iterator[Criteria]:
    """For each header of people, that it holds the words and none of the known addresses."""
    for key in _PEOPLE:
        # Without the brackets, ann@x.org would also hide joann@x.org.
        others = (part for address in known for part in ("NOT", key, _text(f"<{address}>")))
        yield [*_each_in((key,), words), *others]


def having(headers: Sequence[str], message_ids: Iterable[str]) -> Criteria:
    return _any([["HEADER", name, _text(each)] for each in message_ids for name in headers])


def unbroken(words: str) -> Criteria:
    """That each phrase stands on one line, where the server sees it whole."""
    return _each_in(_EVERYWHERE, words)


def _anywhere(phrase: str) -> Criteria:
    """To a server a line break is no space, so it also gives mail that may wrap the phrase."""
    whole: list[Criteria] = [[key, _text(phrase)] for key in _EVERYWHERE]
    if len(words := phrase.split()) == 1:
        return _any(whole)
    wrapped: list[Criteria] = [["BODY", _text(f"\n{word}")] for word in words[1:]]
    longest = sorted(words, key=len)[-_TELLING_WORDS:]
    present = (part for word in longest for part in _any([[k, _text(word)] for k in _EVERYWHERE]))
    return [*_any([*whole, *wrapped[:_MAX_BREAKS]]), *present]


def _each_in(keys: Sequence[str], words: str) -> Criteria:
    wanted = search_words(words)
    return [part for word in wanted for part in _any([[key, _text(word)] for key in keys])]


def _any(choices: Sequence[Criteria]) -> Criteria:
    # IMAPClient forgets the character set inside brackets, and OR needs none.
    return [*["OR"] * (len(choices) - 1), *(part for choice in choices for part in choice)]


def _text(word: str) -> bytes:
    """IMAPClient leaves brackets and wildcards bare, unless told to send a literal."""
    content = word.encode()
    return content if re.fullmatch(rb"[\w.@<>=+-]+", content) else _literal(content)
