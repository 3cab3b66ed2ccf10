"""One worker's turn at the chat: it holds the lease, listens and sends, and bears outages."""

import logging
import threading
from contextlib import ExitStack, suppress
from datetime import datetime, timedelta

from assistant.features.chat import receiving, store
from assistant.features.chat.errands import Errands
from assistant.features.chat.handling import Unpaired
from assistant.features.chat.messenger import Declined, Messenger, Outage, Update
from assistant.features.chat.pairing import BULLETINS
from assistant.features.chat.sending import Pace, Round
from assistant.ledger import bulletins
from assistant.ledger.leases import Lease, LeaseLost
from assistant.service import Service

log = logging.getLogger(__name__)

LEASE = "chat"
POLL_SECONDS = 25
LOOK_ANYWAY_AFTER = timedelta(minutes=1)
MAX_PAUSE_SECONDS = 60
LOG_AGAIN_AFTER = timedelta(hours=1)
TRIES_BEFORE_BULLETIN = 3  # one conflict is usual when a worker takes over from another


class Session:
    """`listen`, `send` and `errands.run` each have a thread, so that none waits for another."""

    def __init__(self, service: Service, messenger: Messenger, *, has_model: bool) -> None:
        self._service, self._messenger, self._has_model = service, messenger, has_model
        self.errands = Errands()
        self._lock, self._holding = threading.Lock(), ExitStack()
        self._lease: Lease | None = None
        self._handled: Update | None = None
        self._listening = _Patience(service, messenger, "listening")
        self._sending = _Patience(service, messenger, "sending")
        self._pace = Pace()
        self._seen: object = None
        self._look_at: datetime | None = None

    def listen(self, wait_seconds: int = POLL_SECONDS) -> None:
        if not (self._listening.is_over() and (lease := self._own_lease())):
            return
        # It is passed once only. If that call fails, the updates come again, and are known.
        handled, self._handled = self._handled, None
        try:
            updates = self._messenger.receive(handled, wait_seconds)
        except (Outage, Declined) as outage:
            if lease is self._lease:  # or it is the successor's poll that has ended this one
                self._listening.failed(outage)
            return
        self._listening.worked()
        with suppress(LeaseLost):
            for update in updates:
                given = self._service, self._messenger, self.errands, lease, update
                receiving.take_up(*given, has_model=self._has_model)
                self._handled = update

    def send(self) -> None:
        if not ((lease := self._lease) and self._sending.is_over()):
            return
        with self._service.ledger.read() as tx:
            now, seen = tx.now, store.fingerprint(tx)
            anyway = not self._look_at or now >= self._look_at
            if seen == self._seen and not anyway:
                return
            pairing = store.pairing(tx, self._messenger.key)
        try:
            if pairing and pairing.chat:
                Round(self._service, self._messenger, lease, pairing, self._pace).run(
                    open_too=anyway
                )
        except Outage as outage:
            self._sending.failed(outage)
        except (LeaseLost, Unpaired):
            pass
        else:
            self._sending.worked()
            self._seen = seen
            self._look_at = now + LOOK_ANYWAY_AFTER if anyway else self._look_at

    def rest(self) -> None:
        """A poll that is still open is fenced out, so the successor need not wait for it."""
        with self._lock:
            self._lease = None
            self._holding.close()

    def _own_lease(self) -> Lease | None:
        ledger = self._service.ledger
        with self._lock, ledger.read() as tx, suppress(LeaseLost):
            if self._lease:
                tx.leases.check(self._lease)
                return self._lease
            if tx.leases.is_held(LEASE):
                return None
        self.rest()
        with self._lock:
            self._lease = lease = self._holding.enter_context(ledger.hold(LEASE))
        if lease:
            with self._service.write() as tx:
                store.unpair_other_bots(tx, self._messenger.key)
        return lease


class _Patience:
    """Pauses after failures, and tells of each cause once."""

    def __init__(self, service: Service, messenger: Messenger, task: str) -> None:
        self._service, self._messenger, self._task = service, messenger, task
        self._prefix = f"{BULLETINS}{task}:"
        self._failures = 0
        self._until: datetime | None = None
        self._logged: dict[str, datetime] = {}
        self._may_have_posted = True  # or an earlier worker has

    def is_over(self) -> bool:
        return not self._until or self._service.ledger.clock() >= self._until

    def failed(self, error: Outage | Declined) -> None:
        outage = error if isinstance(error, Outage) else Outage(str(error))
        now, cause = self._service.ledger.clock(), str(outage)
        self._failures += 1
        pause = min(2 ** min(self._failures - 1, 10), MAX_PAUSE_SECONDS)
        self._until = now + timedelta(seconds=outage.wait_seconds or pause)
        if cause not in self._logged or now - self._logged[cause] >= LOG_AGAIN_AFTER:
            self._logged[cause] = now
            log.warning("chat.failed", extra={"task": self._task, "cause": cause})
        if outage.mendable and self._failures >= TRIES_BEFORE_BULLETIN:
            title, name = f"{self._messenger.title} does not work", self._messenger.name
            self._may_have_posted = True
            with self._service.write() as tx:
                bulletins.post(tx, f"{self._prefix}{now:%F}", title, cause, f"/settings/{name}")

    def worked(self) -> None:
        self._failures, self._until = 0, None
        if self._may_have_posted:
            with self._service.write() as tx:
                bulletins.withdraw(tx, self._prefix)
            self._may_have_posted = False
