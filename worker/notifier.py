"""Telling a channel, without searching all the plans that wait when nothing has happened."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from assistant.ledger.bulletins import bulletins
from assistant.ledger.database import Transaction
from assistant.ledger.records import RequestStatus
from assistant.ledger.tables import history, requests
from assistant.notify.deliveries import deliveries
from assistant.notify.telling import tell
from assistant.service import Channel, Service

# For what leaves no sign, such as another worker's death in the middle of a try.
LOOK_ANYWAY_AFTER = timedelta(minutes=2)

_LAST_LINES = sa.select(
    *(sa.select(sa.func.max(it.c.seq)).scalar_subquery() for it in (history, bulletins))
)
# A plan is told of when its agents come to rest, which adds no line to the history.
_AT_WORK = sa.select(requests.c.seq).where(
    requests.c.status.in_([RequestStatus.QUEUED, RequestStatus.RUNNING])
)


class Notifier:
    def __init__(self, service: Service, channel: Channel) -> None:
        self._service, self._channel = service, channel
        self._seen: object = None
        self._look_at: datetime | None = None

    def look(self) -> None:
        with self._service.ledger.read() as tx:
            now, signs = tx.now, _signs(tx)
        if signs == self._seen and self._look_at and now < self._look_at:
            return
        tell(self._service, self._channel)
        next_try = sa.select(sa.func.min(deliveries.c.due_at)).where(
            deliveries.c.channel == self._channel.key, deliveries.c.due_at > now
        )
        anyway = now + LOOK_ANYWAY_AFTER
        with self._service.ledger.read() as tx:
            # A plan that was set to work meanwhile has been passed over.
            self._seen = signs if _signs(tx) == signs else None
            self._look_at = min(anyway, tx.connection.scalar(next_try) or anyway)


def _signs(tx: Transaction) -> object:
    return tx.connection.execute(_LAST_LINES).one(), tx.connection.scalars(_AT_WORK).all()
