"""What belongs to one origin, which is all that a named token may know of."""

import sqlalchemy as sa

from assistant.ledger.database import Transaction
from assistant.ledger.records import ActionStatus, Page, RequestStatus
from assistant.ledger.store import Store
from assistant.ledger.tables import actions, requests

_OF_REQUEST = sa.select(requests.c.origin).where(requests.c.id == sa.bindparam("id"))


class Origins(Store):
    @staticmethod
    def of(tx: Transaction) -> "Origins":
        return Origins(tx.connection, tx.now, tx.work)

    def of_request(self, request_id: str) -> str:
        return str(self.connection.scalar(_OF_REQUEST, {"id": request_id}))

    def has_asked(self, origin: str) -> bool:
        return self._exists(requests.c.origin == origin)

    def has_request(self, origin: str, request_id: str) -> bool:
        return self._exists(requests.c.origin == origin, requests.c.id == request_id)

    def has_action(self, origin: str, action_id: str) -> bool:
        request_id = sa.select(actions.c.request_id).where(actions.c.id == action_id)
        return self._exists(requests.c.origin == origin, requests.c.id.in_(request_id))

    def request_ids(
        self,
        origin: str,
        thread_id: str | None,
        status: RequestStatus | None,
        cursor: int | None,
        limit: int,
    ) -> Page[str]:
        query = sa.select(requests.c.seq, requests.c.id).where(requests.c.origin == origin)
        if thread_id is not None:
            query = query.where(requests.c.thread_id == thread_id)
        if status is not None:
            query = query.where(requests.c.status == status)
        return self._page(query, lambda row: row.id, cursor, limit)

    def action_ids(
        self, origin: str, status: ActionStatus | None, cursor: int | None, limit: int
    ) -> Page[str]:
        query = (
            sa.select(actions.c.seq, actions.c.id)
            .join(requests, requests.c.id == actions.c.request_id)
            .where(requests.c.origin == origin)
        )
        if status is not None:
            query = query.where(actions.c.status == status)
        return self._page(query, lambda row: row.id, cursor, limit)

    def _exists(self, *conditions: sa.ColumnElement[bool]) -> bool:
        return bool(self.connection.scalar(sa.select(sa.exists().where(*conditions))))
