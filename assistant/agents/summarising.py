"""Folding a thread's oldest turns into its summary, with one call of the model."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from importlib.resources import files

from assistant.agents import briefing, sizes, untrusted
from assistant.agents.basic.model import BasicModel
from assistant.agents.model_calls import Models
from assistant.errors import Unavailable
from assistant.ledger import summaries
from assistant.ledger.database import Transaction
from assistant.ledger.excerpts import Excerpt
from assistant.ledger.leases import LeaseLost
from assistant.ledger.records import Request
from assistant.ledger.summaries import Summary
from assistant.service.reading import queries
from assistant.service.requests.turn import Turn, TurnCancelled

log = logging.getLogger(__name__)

# Of the model's context.
SUMMARY_SHARE = 1 / 16
READING_SHARE = 2 / 3


def is_possible(models: Models) -> bool:
    return not isinstance(models.named(None), BasicModel)


def extend(turn: Turn, models: Models, summary: Summary, older: Excerpt) -> Summary:
    """What one call cannot read, or fails to, is left for the next request."""
    summary = replace(summary, tried_for=turn.request.seq)
    room = int(turn.service.context_tokens * READING_SHARE)
    with turn.service.ledger.read() as tx:
        read = fitting(turn, tx, older, room, newest_first=False) or _first(turn, tx, older)
    if read and (text := _written(turn, models, summary.text, read, room)):
        summary = replace(summary, text=text, through=read[-1].seq)
    with turn.service.write(turn.lease) as tx:
        summaries.save(tx, summary)
    return summary


def fitting(
    turn: Turn, tx: Transaction, excerpt: Excerpt, room: int, *, newest_first: bool
) -> list[Request]:
    """The requests from one end of the excerpt, with their actions, until the room is used up."""
    pages = excerpt.pages(tx, newest_first=newest_first)
    requests = (each for page in pages for each in queries.with_actions(turn.service, tx, page))
    return within(turn, requests, room)


def within(turn: Turn, requests: Iterable[Request], room: int) -> list[Request]:
    taken = []
    for request in requests:
        if (room := room - sizes.tokens(_told(turn, request))) < 0:
            break
        taken.append(request)
    return taken


def _told(turn: Turn, request: Request) -> str:
    return f"{briefing.exchange(turn, request)}\n"


def _first(turn: Turn, tx: Transaction, excerpt: Excerpt) -> list[Request]:
    """It is read in part if it is too long, or it would hold up the summary for ever."""
    page = next(excerpt.pages(tx, newest_first=False), [])
    return queries.with_actions(turn.service, tx, page[:1])


def _written(turn: Turn, models: Models, notes: str, read: list[Request], room: int) -> str:
    """Empty if the model fails."""
    limit = int(turn.service.context_tokens * SUMMARY_SHARE)
    prompt = files("assistant.agents").joinpath("prompts", "summarise.txt").read_text("utf-8")
    turns = "".join(_told(turn, request) for request in read)
    parts = ["The notes so far:", untrusted.marked(notes, len(notes))] if notes else []
    parts += ["The turns:", untrusted.marked(turns, sizes.characters_within(turns, room))]
    try:
        text = models.consult(turn, "summary", prompt.format(words=limit // 3), "\n".join(parts))
    except (LeaseLost, TurnCancelled, Unavailable):
        raise
    except Exception as fault:
        extra = {"request_id": turn.request.id, "cause": type(fault).__name__}
        log.warning("summary.failed", extra=extra)
        return ""
    kept = sizes.characters_within(text, limit)
    return text.strip() if kept == len(text) else f"{text[:kept]} [cut]"
