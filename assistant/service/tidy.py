"""Forgetting what is old."""

import logging
from datetime import timedelta

from assistant.ledger import bulletins, retention, summaries
from assistant.service import Service

log = logging.getLogger(__name__)

# Few enough that a decision never waits long for its turn to write.
REQUESTS_AT_ONCE = 100


def tidy(service: Service) -> None:
    with service.write() as tx:
        tx.leases.forget_dead_workers(tx.now - timedelta(days=30))
        retention.delete_empty_threads(tx)
        if service.retention:
            bulletins.dismiss(tx, bulletins.bulletins.c.posted_at < tx.now - service.retention)
            for feature in service.features:
                feature.tidy(tx, tx.now - service.retention)
    while service.retention:
        with service.write() as tx:
            deleted = retention.delete_requests(tx, tx.now - service.retention, REQUESTS_AT_ONCE)
            summaries.forget(tx, deleted)  # they retell what was deleted
        if not deleted:
            return
        log.info("history.pruned", extra={"requests": len(deleted)})
