"""Acting on one update once, whatever crashes and however often it is delivered."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from assistant.access.tokens import OWNER_NAME
from assistant.features.chat import store, text
from assistant.features.chat.errands import Errands
from assistant.features.chat.messenger import Messenger, Update
from assistant.features.chat.store import Pairing
from assistant.features.chat.text import Line
from assistant.ledger.database import Transaction
from assistant.ledger.leases import Lease
from assistant.ledger.records import Actor
from assistant.service import Service


class Unpaired(Exception):
    """The pairing has ended since the update was taken up."""


@dataclass(frozen=True)
class Handling:
    service: Service
    messenger: Messenger
    errands: Errands
    lease: Lease
    has_model: bool
    pairing: Pairing
    update: Update

    @property
    def actor(self) -> Actor:
        return Actor(OWNER_NAME, self.messenger.name)

    @property
    def key(self) -> str:
        return f"{self.messenger.key}:{self.update.id}"

    def once(
        self, also: Callable[[Transaction], object] = lambda tx: None
    ) -> AbstractContextManager[None]:
        """The block's first write, in whichever use case, records the update and does `also`."""

        def record(tx: Transaction) -> None:
            tx.leases.check(self.lease)
            if store.was_handled(tx, self.key):
                return
            present = store.pairing(tx, self.messenger.key)
            if not present or present.id != self.pairing.id:
                raise Unpaired
            store.mark_handled(tx, self.key)
            also(tx)

        return self.service.ledger.with_each_write(record)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with self.once(), self.service.write() as tx:
            yield tx

    def tell(self, *lines: Line) -> None:
        with self.write() as tx:
            store.post(tx, text.message(*lines))
