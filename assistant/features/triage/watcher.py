"""When to look at the mailbox: one worker listens to it, and looks when something has changed."""

from contextlib import ExitStack, closing

from assistant.accounts.mail.watching import Polling, Watch
from assistant.features.triage import intake, stale_drafts, store
from assistant.ledger.database import Transaction
from assistant.ledger.leases import Lease, LeaseLost
from assistant.service import Service

LEASE = "triage-watch"


class Watcher:
    """One for each worker and set of settings. Only one thread may use it."""

    def __init__(self, service: Service) -> None:
        self._service, self._trouble = service, intake.Trouble()
        self._holding, self._listening = ExitStack(), ExitStack()
        self._lease: Lease | None = None
        self._watch: Watch | None = None
        self._pace = Polling(lambda: service.ledger.clock().timestamp())
        self._looked_with: object = None  # what the ledger said before the last whole look

    def run(self) -> None:
        """Call it again a moment later. While nothing changes, it asks the server nothing."""
        with self._service.ledger.read() as tx:
            state = store.state(tx)
            needed = state.problem or intake.is_needed(tx, state)
            ours, free = self._is_ours(tx), not tx.leases.is_held(LEASE)
        if not (needed and ours):
            self.rest()
            if not (needed and free and self._take_over()):
                return
        if state.problem:  # listening would try a refused password all the more often
            self._stop_listening()
            if self._pace.changed():
                self._look()
        elif self._listen().changed() or (
            self._pace.changed() and self._progress() != self._looked_with
        ):
            self._look()

    def rest(self) -> None:
        """Hang up, and leave the watch to whoever runs next."""
        self._stop_listening()
        self._lease = None
        self._holding.close()

    def _look(self) -> None:
        self._looked_with, before = None, self._progress()
        intake.collect(self._service, self._trouble)
        stale_drafts.look_for_discarded(self._service)
        self._looked_with = before

    def _progress(self) -> object:
        """A look may come too early for a card, or be lost to a change made at the same time."""
        with self._service.ledger.read() as tx:
            return store.state(tx), stale_drafts.progress(tx)

    def _is_ours(self, tx: Transaction) -> bool:
        if self._lease:
            try:
                tx.leases.check(self._lease)
            except LeaseLost:
                return False
        return bool(self._lease)

    def _take_over(self) -> bool:
        self._lease = self._holding.enter_context(self._service.ledger.hold(LEASE))
        return bool(self._lease)

    def _listen(self) -> Watch:
        if not self._watch:
            watch = self._service.accounts.mailbox.watch(["inbox", "sent"])
            self._watch = self._listening.enter_context(closing(watch))
        return self._watch

    def _stop_listening(self) -> None:
        self._watch = None
        self._listening.close()
