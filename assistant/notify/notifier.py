"""Telling a channel of plans and bulletins. Any number of workers may do so at any time."""

import logging
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

import sqlalchemy as sa

from assistant.access import delegates
from assistant.errors import Unavailable
from assistant.ledger.bulletins import bulletins
from assistant.ledger.database import Transaction
from assistant.ledger.leases import Lease, LeaseLost
from assistant.ledger.records import RequestStatus
from assistant.ledger.tables import history, requests
from assistant.notify import deliveries, news, wording
from assistant.service import Channel, Service

log = logging.getLogger(__name__)

# Some causes change no row, such as another worker's death in the middle of a try.
LOOK_ANYWAY_AFTER = timedelta(minutes=2)

_LAST_LINES = sa.select(
    *(sa.select(sa.func.max(it.c.seq)).scalar_subquery() for it in (history, bulletins))
)
# A plan is told of when its agents come to rest, which adds no line to the history.
_AT_WORK = sa.select(requests.c.seq).where(
    requests.c.status.in_([RequestStatus.QUEUED, RequestStatus.RUNNING])
)


RETRY_AFTER = tuple(timedelta(minutes=minutes) for minutes in (0.5, 2, 10, 60))


class Notifier:
    """Calls `tell`, but saves its search of all waiting plans when nothing has happened."""

    def __init__(self, service: Service, channel: Channel) -> None:
        self._service, self._channel = service, channel
        self._seen: object = None
        self._look_at: datetime | None = None

    def look(self) -> None:
        with self._service.ledger.read() as tx:
            now, fingerprint = tx.now, _fingerprint(tx)
        if fingerprint == self._seen and self._look_at and now < self._look_at:
            return
        tell(self._service, self._channel)
        anyway = now + LOOK_ANYWAY_AFTER
        with self._service.ledger.read() as tx:
            # A plan that was set to work meanwhile has been passed over.
            self._seen = fingerprint if _fingerprint(tx) == fingerprint else None
            self._look_at = min(anyway, deliveries.next_try(tx, self._channel.key, now) or anyway)


def _fingerprint(tx: Transaction) -> object:
    return tx.connection.execute(_LAST_LINES).one(), tx.connection.scalars(_AT_WORK).all()


def keep_channels(service: Service) -> None:
    """A channel hears only of what happens after the first call that knows it."""
    with service.write() as tx:
        deliveries.keep_channels(tx, [channel.key for channel in service.channels])


def tell(service: Service, channel: Channel) -> None:
    """For a delegate's channel, the service is the one that is narrowed to them."""
    with service.ledger.read() as tx:
        known = _since(service, tx, channel)
        due = deliveries.next_due(tx, channel.key, service.delegate)
    if not (known or service.delegate):  # a restore can remove it
        keep_channels(service)
    if due:
        with service.ledger.hold(f"channel:{channel.key}") as lease, suppress(LeaseLost):
            while lease and _tell_next(service, channel, lease):
                pass


def _since(service: Service, tx: Transaction, channel: Channel) -> datetime | None:
    """From when on the channel hears of things. None once its delegate's grant has ended."""
    if not service.delegate:
        return deliveries.known_since(tx, channel.key)
    delegate = delegates.named(tx, service.delegate.name)
    # The name may have gone to a new grant, whose news is not for this channel.
    is_live = delegate == service.delegate and service.delegate.is_live(service.local(tx.now))
    return service.delegate.created_at if is_live else None


def _tell_next(service: Service, channel: Channel, lease: Lease) -> bool:
    """The news is read afresh for each try, so a late one never names a card that is decided."""
    with service.write(lease) as tx:
        since = _since(service, tx, channel)
        if not since or not (due := deliveries.next_due(tx, channel.key, service.delegate)):
            return False
        found: news.News | news.Digest | None
        if due.request_id == deliveries.BULLETINS:
            found, last = news.digest(service, tx, due.told, since)
        else:
            found, last = news.look(service, tx, due.request_id, due.told, since)
        done = replace(due, told=last, tries=0)
        retry = found and due.tries < len(RETRY_AFTER)
        # The try is counted before it is made, in case it is what brings the worker down.
        if retry:
            deliveries.save(tx, replace(due, tries=due.tries + 1), tx.now + RETRY_AFTER[due.tries])
        else:
            deliveries.save(tx, done, tx.now)
    if not found:
        return True
    about = {"channel": channel.name, "request_id": due.request_id, "tries": due.tries + 1}
    try:
        channel.send(*wording.of(service, found, content=channel.content))
    except Unavailable as error:
        event = "notification.failed" if retry else "notification.given_up"
        log.warning(event, extra={**about, "cause": str(error)})
    else:
        log.info("notification.sent", extra=about)
        with service.write() as tx:  # not fenced: it is true even if the lease has gone
            deliveries.save(tx, done, tx.now)
    return True
