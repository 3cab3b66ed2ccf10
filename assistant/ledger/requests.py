"""Requests: one message from a person, and what came of it."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from assistant.errors import NotFound
from assistant.ledger.history import History
from assistant.ledger.records import Actor, File, Page, Request, RequestStatus, new_id
from assistant.ledger.store import Store
from assistant.ledger.tables import requests


def _where(*conditions: sa.ColumnElement[bool]) -> sa.Select[Any]:
    return sa.select(requests).where(*conditions).order_by(requests.c.seq)


_THE_ONE = requests.c.id == sa.bindparam("request")
_IN_THREAD = requests.c.thread_id == sa.bindparam("thread")
_FROM = requests.c.origin == sa.bindparam("origin")

_GET = _where(_THE_ONE)
_ORIGIN = sa.select(requests.c.origin).where(_THE_ONE)
_WITH_KEY = _where(_FROM, requests.c.idempotency_key == sa.bindparam("key"))
_NAMED = _where(requests.c.id.in_(sa.bindparam("ids")))
_OF_THREAD = _where(_IN_THREAD)
_WITH_FILES = _where(
    _IN_THREAD, requests.c.seq < sa.bindparam("before"), requests.c.files.is_not(None)
)
# Adding "" keeps SQLite from using the index on status, which would walk every waiting request.
_HAVING = _where(_IN_THREAD, (requests.c.status + "").in_(sa.bindparam("statuses")))
_MAY_ASK = _where(
    _IN_THREAD,
    (requests.c.status + "").in_([RequestStatus.WAITING, RequestStatus.FAILED])
    | (requests.c.task.is_not(None) & (requests.c.model_calls == 0)),
)
_LAST_STATUS = (
    sa.select(requests.c.status).where(_IN_THREAD).order_by(requests.c.seq.desc()).limit(1)
)
_QUEUED = sa.select(sa.func.count()).where(requests.c.status == RequestStatus.QUEUED, _FROM)
_UPDATE = requests.update().where(_THE_ONE)
_COUNT_CALLS = _UPDATE.values(model_calls=requests.c.model_calls + sa.bindparam("more"))


class Requests(Store):
    def add(
        self,
        thread_id: str,
        text: str,
        by: Actor,
        idempotency_key: str | None,
        files: Sequence[File] = (),
    ) -> Request:
        request_id = new_id("req")
        listed = [file._asdict() for file in files]
        self.connection.execute(
            requests.insert(),
            {
                "id": request_id,
                "thread_id": thread_id,
                "origin": by.name,
                "idempotency_key": idempotency_key,
                "text": text,
                "files": listed or None,
                "status": RequestStatus.QUEUED,
                "model_calls": 0,
                "starts": 0,
                "created_at": self.now,
            },
        )
        self._log(request_id, "submitted", by, text=text, **({"files": listed} if files else {}))
        return self.get(request_id)

    def get(self, request_id: str, origin: str | None = None) -> Request:
        """Given an origin, the requests of all others do not exist."""
        found = self._all(_GET, request=request_id)
        if found and (origin is None or origin == self.origin(request_id)):
            return found[0]
        raise NotFound(f"There is no request {request_id!r}. Check the id.")

    def origin(self, request_id: str) -> str:
        return str(self.connection.scalar(_ORIGIN, {"request": request_id}))

    def with_key(self, origin: str, idempotency_key: str) -> Request | None:
        found = self._all(_WITH_KEY, origin=origin, key=idempotency_key)
        return found[0] if found else None

    def named(self, request_ids: Collection[str]) -> list[Request]:
        return self._all(_NAMED, ids=list(request_ids))

    def of_thread(self, thread_id: str) -> list[Request]:
        return self._all(_OF_THREAD, thread=thread_id)

    def files_before(self, request: Request) -> list[File]:
        """Of the earlier requests of its thread, each once, and the latest last."""
        found = self._all(_WITH_FILES, thread=request.thread_id, before=request.seq)
        latest_first = (file for each in reversed(found) for file in reversed(each.files))
        return list(dict.fromkeys(latest_first))[::-1]

    def is_last(self, request: Request) -> bool:
        """Whether its thread has no newer one."""
        return self.of_thread(request.thread_id)[-1].id == request.id

    def having(self, thread_id: str, *statuses: RequestStatus) -> list[Request]:
        return self._all(_HAVING, thread=thread_id, statuses=list(statuses))

    def that_may_ask(self, thread_id: str) -> list[Request]:
        """Those that wait or have failed, and those that code has made and ended with a card."""
        return self._all(_MAY_ASK, thread=thread_id)

    def last_status(self, thread_id: str) -> RequestStatus | None:
        status = self.connection.scalar(_LAST_STATUS, {"thread": thread_id})
        return RequestStatus(status) if status else None

    def page(self, cursor: int | None, limit: int, **wanted: str | None) -> Page[Request]:
        """Of those whose columns have the wanted values. None stands for any value."""
        given = {column: value for column, value in wanted.items() if value is not None}
        return self._page(sa.select(requests).filter_by(**given), _request, cursor, limit)

    def queued(self, origin: str) -> int:
        return self.connection.execute(_QUEUED, {"origin": origin}).scalar_one()

    def tally(self) -> dict[RequestStatus, int]:
        query = sa.select(requests.c.status, sa.func.count()).group_by(requests.c.status)
        return {RequestStatus(status): count for status, count in self.connection.execute(query)}

    def set_backed_up_at(self, backed_up_at: datetime) -> None:
        """Note the time of a restored backup. A request restored before keeps that earlier time."""
        never_restored = requests.update().where(requests.c.backed_up_at.is_(None))
        self.connection.execute(never_restored.values(backed_up_at=backed_up_at))

    def update(self, request_id: str, **values: Any) -> None:
        self.connection.execute(_UPDATE, {"request": request_id, **values})

    def count_model_calls(self, request_id: str, more: int) -> None:
        self.connection.execute(_COUNT_CALLS, {"request": request_id, "more": more})

    def end(
        self,
        request_id: str,
        status: RequestStatus,
        by: Actor,
        *,
        answer: str | None = None,
        error: str | None = None,
    ) -> None:
        self.update(
            request_id, status=status, answer=answer, error=error, starts=0, setback_at=None
        )
        self._log(request_id, status, by, answer=answer, error=error)

    def requeue(self, request_id: str, by: Actor) -> None:
        self.update(
            request_id, status=RequestStatus.QUEUED, error=None, model_calls=0, setback_at=None
        )
        self._log(request_id, "retried", by)

    def _all(self, query: sa.Select[Any], **values: Any) -> list[Request]:
        return [_request(row) for row in self.connection.execute(query, values)]

    def _log(self, request_id: str, event: str, by: Actor, **detail: Any) -> None:
        history = History(self.connection, self.now, self.work)
        history.append(request_id, None, f"request.{event}", by, **detail)


def _request(row: sa.Row[Any]) -> Request:
    kept = {k: v for k, v in row._asdict().items() if k not in ("origin", "idempotency_key")}
    files = tuple(File(**each) for each in row.files or ())
    return Request(**{**kept, "status": RequestStatus(row.status), "files": files})
