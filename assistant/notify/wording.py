"""The words of a notification."""

import re
import unicodedata
from collections import Counter

from assistant.actions import load, noun_of
from assistant.ledger.records import Action, ActionStatus
from assistant.notify.news import MAX_HEADLINES, Digest, News
from assistant.service import Service

MAX_HEADLINE_CHARACTERS = 120
MAX_BULLETIN_CHARACTERS = 1500

_ASSISTANT = "The assistant says:"
_TROUBLES = {
    ActionStatus.UNKNOWN: " with an unknown outcome",
    ActionStatus.FAILED: " that failed",
    ActionStatus.PARTIAL: " that is only partly done",
    ActionStatus.DONE: " that your mailbox has not caught up with",
}

# Each service has a markup of its own, and some ping or unfurl even in plain text. None of them
# gives a meaning to the full-width twins of these characters.
_TWINS = {ord(sign): ord(sign) + 0xFEE0 for sign in "@#<>&*_~`|[]{}\\/"}
_DOT_IN_HOST = re.compile(r"(?<=\w)\.(?=\w)")
_COLON_IN_CODE = re.compile(r":(?=[^\s\d])")


def of(service: Service, news: News | Digest, *, content: bool) -> tuple[str, str]:
    """The title and the body."""
    if isinstance(news, News) and news.failed:
        lines = [f"{service.pages_url()}/threads/{news.failed.thread_id}"]
        lines += [f"Asked: {inert(news.failed.text)}"] if content else []
        lines += [_body(service, news, content=content)] if news.cards else []
        cards = f", and {_need_you(news)}" if news.cards else ""
        return f"Countersign: a request has failed{cards}", "\n".join(lines)
    if isinstance(news, News):
        title = f"Countersign{' reminder' if news.reminder else ''}: {_need_you(news)}"
        return title, _body(service, news, content=content)
    if news.count > 1:
        return f"Countersign: {news.count:,} bulletins", _listing(service, news, content=content)
    [bulletin] = news.newest
    lines = [service.pages_url() + bulletin.path, bulletin.outcome]
    if content:
        text = _cut(bulletin.text, MAX_BULLETIN_CHARACTERS).splitlines()
        words = [inert(line, len(line)) for line in text]
        if bulletin.outcome:
            # The bar keeps a line of the model's from passing for the outcome.
            barred = [f"│ {line}" for line in words if line]
            words = [f"Asked: {inert(bulletin.answers)}", _ASSISTANT, *barred]
        lines += words
    return f"Countersign: {inert(bulletin.title)}", "\n".join(filter(None, lines))


def _listing(service: Service, digest: Digest, *, content: bool) -> str:
    lines = [f"{service.pages_url()}/#bulletins"]
    for each in digest.newest:
        if each.outcome:
            lines.append(f"• {inert(each.title)}. {each.outcome}")
            lines += [f"│ {_ASSISTANT} {inert(each.text)}"] if content else []
        else:
            lines.append(f"• {inert(f'{each.title}: {each.text}' if content else each.title)}")
    if more := digest.count - len(digest.newest):
        lines.append(f"and {more:,} more")
    return "\n".join(lines)


def _need_you(news: News) -> str:
    return "1 card needs you" if len(news.cards) == 1 else f"{len(news.cards)} cards need you"


def _body(service: Service, news: News, *, content: bool) -> str:
    kinds = Counter(map(_kind, news.cards))
    lines = [", ".join(kind if n == 1 else f"{kind} ({n})" for kind, n in kinds.items())]
    # The link comes ahead of the content, which a service with little room then cuts instead.
    lines.append(f"{service.pages_url()}/actions/{news.cards[0].id}")
    if content:
        shown = news.cards[:MAX_HEADLINES]
        lines += [f"• {inert(load(card, service.now()).headline())}" for card in shown]
        if more := len(news.cards) - len(shown):
            lines.append(f"and {more} more")
    return "\n".join(lines)


def inert(text: str, limit: int = MAX_HEADLINE_CHARACTERS) -> str:
    """Other people's words as one short line that mentions, formats and links nothing."""
    line = " ".join(text.split())
    line = "".join(each for each in line if not unicodedata.category(each).startswith("C"))
    line = _DOT_IN_HOST.sub("\N{ONE DOT LEADER}", _cut(line, limit))
    return _COLON_IN_CODE.sub("\N{FULLWIDTH COLON}", line).translate(_TWINS)


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def _kind(card: Action) -> str:
    noun = noun_of(card)
    return f"{noun} that is stuck" if card.stuck else noun + _TROUBLES.get(card.status, "")
