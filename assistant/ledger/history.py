"""The history: rows are added, never changed."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from assistant.ledger.records import ASSISTANT, Actor, Entry
from assistant.ledger.store import Change, Store
from assistant.ledger.tables import history, requests

LATEST_ENTRIES = 300

SUBMITTED = "request.submitted"
REFUSED = "request.proposal_refused"
REPLACED = "request.proposal_replaced"
ACCOUNT_MISSING = "request.account_missing"
LATE_RECEIPT = "action.late_receipt"
APPROVED = "action.approved"
UNKNOWN = "action.unknown"
_REMARKED = (REFUSED, REPLACED, ACCOUNT_MISSING, LATE_RECEIPT, UNKNOWN)

_LAST_SEQ = sa.select(sa.func.max(history.c.seq))
_OF_REQUESTS = (
    sa.select(history).where(history.c.request_id.in_(sa.bindparam("ids"))).order_by(history.c.seq)
)
_REMARKS = (
    sa.select(history)
    .join(requests, requests.c.id == history.c.request_id)
    .where(
        history.c.request_id.in_(sa.bindparam("ids")),
        sa.or_(
            *(history.c.event == event for event in _REMARKED),
            # As text, since PostgreSQL cannot look into JSON that holds a NUL.
            (history.c.event == APPROVED) & sa.cast(history.c.detail, sa.Text).like('%"send_at"%'),
            requests.c.backed_up_at.is_not(None) & history.c.action_id.is_(None),
        ),
    )
    .order_by(history.c.seq)
)


class History(Store):
    def append(
        self, request_id: str, action_id: str | None, event: str, by: Actor, **detail: Any
    ) -> None:
        self.work.check(Change(by, event, request_id, action_id))
        self.connection.execute(
            history.insert(),
            {
                "at": self.now,
                "request_id": request_id,
                "action_id": action_id,
                "event": event,
                "actor": by.name,
                "via": by.via,
                "detail": {name: value for name, value in detail.items() if value is not None},
            },
        )
        # The log never gets the detail, which holds people's words.
        fields = {"request_id": request_id, "action_id": action_id, "by": by.name, "via": by.via}
        self.work.events.append((event, {key: value for key, value in fields.items() if value}))

    def asker(self, request_id: str) -> Actor | None:
        return self._last_actor(history.c.request_id == request_id, history.c.event == SUBMITTED)

    def approver(self, action_id: str) -> Actor | None:
        """On whose approval it rests, or last did. A worker only puts one back for another try."""
        approvals = (history.c.event == APPROVED) & (history.c.via != ASSISTANT.via)
        return self._last_actor(history.c.action_id == action_id, approvals)

    def names(self) -> set[str]:
        """Of all who have acted, but for rules, whose names may be given again."""
        query = sa.select(history.c.actor).where(history.c.via != "rule").distinct()
        return set(self.connection.scalars(query))

    def after(self, seq: int, limit: int) -> list[Entry]:
        query = sa.select(history).where(history.c.seq > seq).order_by(history.c.seq).limit(limit)
        return self._all(query)

    def last_seq(self) -> int:
        return self.connection.scalar(_LAST_SEQ) or 0

    def latest_requests(self) -> list[str]:
        """The ids of the requests that something happened to last, the latest first."""
        query = sa.select(history.c.request_id).order_by(history.c.seq.desc())
        return list(dict.fromkeys(self.connection.scalars(query.limit(LATEST_ENTRIES))))

    def of_requests(self, request_ids: Collection[str]) -> list[Entry]:
        return self._all(_OF_REQUESTS, ids=list(request_ids))

    def remarks(self, request_ids: Collection[str]) -> list[Entry]:
        """What the rows do not tell.

        That is refusals, missing accounts, late receipts, that an action was once unknown or set
        for later, and when a restored request ended.
        """
        return self._all(_REMARKS, ids=list(request_ids))

    def of_thread(self, thread_id: str) -> list[Entry]:
        query = (
            sa.select(history)
            .join(requests, requests.c.id == history.c.request_id)
            .where(requests.c.thread_id == thread_id)
            .order_by(history.c.seq)
        )
        return self._all(query)

    def _last_actor(self, *conditions: sa.ColumnElement[bool]) -> Actor | None:
        query = sa.select(history.c.actor, history.c.via).where(*conditions)
        last = self.connection.execute(query.order_by(history.c.seq.desc()).limit(1)).first()
        return Actor(*last) if last else None

    def _all(self, query: sa.Select[Any], **values: Any) -> list[Entry]:
        return [_entry(row) for row in self.connection.execute(query, values)]


def _entry(row: sa.Row[Any]) -> Entry:
    by = Actor(row.actor, row.via)
    return Entry(row.seq, row.at, row.request_id, row.action_id, row.event, by, row.detail)
