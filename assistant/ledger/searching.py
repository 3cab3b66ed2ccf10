"""Finding requests by their words, among those that meet some conditions.

The words are matched here because the databases fold case differently, and both keep JSON with
escapes and key names that LIKE would take for words.
"""

from collections.abc import Iterator, Mapping

import sqlalchemy as sa

from assistant.ledger import action_rows
from assistant.ledger.history import REFUSED
from assistant.ledger.records import MAYBE_DONE, ActionStatus, Request, RequestStatus
from assistant.ledger.tables import actions, history, is_set, requests

ROWS_AT_ONCE = 1000

Condition = sa.ColumnElement[bool]

# Adding "" keeps SQLite from using the index on status, which it would walk for each request.
_STATUS = actions.c.status + ""


def _with(*conditions: Condition) -> Condition:
    return sa.exists().where(actions.c.request_id == requests.c.id, *conditions)


def _warns(code: str) -> Condition:
    """It may also be met by a text that holds the code."""
    return sa.cast(actions.c.effect, sa.Text).contains(f'"{code}"')


def with_action(*statuses: ActionStatus) -> Condition:
    return _with(_STATUS.in_(statuses))


def ended(status: RequestStatus) -> Condition:
    return requests.c.status == status


_NOT_DONE = _STATUS != ActionStatus.DONE

NEEDS_PERSON = is_set(requests.c.setback_at) | requests.c.id.in_(
    sa.select(actions.c.request_id).where(action_rows.NEEDS_PERSON)
)
# With an action that is not done, and of which more may have happened than its status says.
TOUCHED = _with(_NOT_DONE, (sa.cast(actions.c.journal, sa.Text) != "{}") | _warns(MAYBE_DONE))
UNDELIVERED = _with(_warns("not_delivered"))
RESTORED = requests.c.backed_up_at.is_not(None)
REFUSED_PROPOSAL = sa.exists().where(
    history.c.request_id == requests.c.id, history.c.event == REFUSED
)
NOT_PLAINLY_DONE = sa.or_(
    ~ended(RequestStatus.DONE), _with(_NOT_DONE), UNDELIVERED, REFUSED_PROPOSAL
)


def search(
    connection: sa.Connection, words: str, cursor: int | None, *conditions: Condition
) -> Iterator[str]:
    """The ids of requests that hold each word in their text, answer or actions. Newest first."""
    wanted = words.casefold().split()
    texts = (requests.c.text, requests.c.answer) if wanted else ()
    asked = sa.select(requests.c.seq, requests.c.id, *texts).where(*conditions)
    asked = asked.order_by(requests.c.seq.desc()).limit(ROWS_AT_ONCE)
    while rows := connection.execute(
        asked if cursor is None else asked.where(requests.c.seq < cursor)
    ).all():
        if wanted:
            yield from _holding(
                connection, {row.id: [row.text, row.answer] for row in rows}, wanted
            )
        else:
            yield from (row.id for row in rows)
        cursor = rows[-1].seq


def _holding(
    connection: sa.Connection, parts: Mapping[str, list[object]], wanted: list[str]
) -> Iterator[str]:
    done = sa.select(actions.c.request_id, actions.c.effect, actions.c.message, actions.c.receipt)
    for row in connection.execute(done.where(actions.c.request_id.in_(parts))):
        shown = (row.effect["args"], row.effect["terms"], row.message, row.receipt)
        parts[row.request_id].extend(shown)
    for request_id, values in parts.items():
        if _holds(values, wanted):
            yield request_id


def asked_by(origin: str) -> Condition:
    return requests.c.origin == origin


def matches(request: Request, words: str) -> bool:
    """As `search` judges, but by a request in the form in which it is shown."""
    values: list[object] = [request.text, request.answer]
    for each in request.actions:
        values += [each.effect.args, each.effect.terms, each.message]
        values += [each.receipt.summary, *each.receipt.steps] if each.receipt else []
    return _holds(values, words.casefold().split())


def _holds(values: list[object], wanted: list[str]) -> bool:
    text = "\n".join(_strings(values)).casefold()
    return all(word in text for word in wanted)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | Mapping):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(item)
