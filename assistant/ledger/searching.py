"""Finding requests by their words.

The matching is done here because the databases fold case differently, and both keep JSON with
escapes and key names that LIKE would take for words.
"""

from collections.abc import Iterator, Mapping

import sqlalchemy as sa

from assistant.ledger.records import Page
from assistant.ledger.tables import actions, requests

ROWS_AT_ONCE = 1000


def search(connection: sa.Connection, words: str, cursor: int | None, limit: int) -> Page[str]:
    """The ids of requests that hold each word in their text, answer or actions. Newest first."""
    wanted = words.casefold().split()
    found: dict[str, int] = {}
    for seq, request_id, text in _texts(connection, cursor):
        if all(word in text for word in wanted):
            if len(found) == limit:
                return Page(list(found), min(found.values()))
            found[request_id] = seq
    return Page(list(found), None)


def _texts(connection: sa.Connection, cursor: int | None) -> Iterator[tuple[int, str, str]]:
    asked = sa.select(requests.c.seq, requests.c.id, requests.c.text, requests.c.answer)
    asked = asked.order_by(requests.c.seq.desc()).limit(ROWS_AT_ONCE)
    done = sa.select(actions.c.request_id, actions.c.effect, actions.c.message, actions.c.receipt)
    while rows := connection.execute(
        asked if cursor is None else asked.where(requests.c.seq < cursor)
    ).all():
        parts = {row.id: [row.text, row.answer] for row in rows}
        for row in connection.execute(done.where(actions.c.request_id.in_(parts))):
            shown = (row.effect["args"], row.effect["terms"], row.message, row.receipt)
            parts[row.request_id].extend(shown)
        for row in rows:
            yield row.seq, row.id, "\n".join(_strings(parts[row.id])).casefold()
        cursor = rows[-1].seq


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | Mapping):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(item)
