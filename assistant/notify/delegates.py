"""The delegates' channels. They are kept in the ledger, so they change while a worker runs."""

from dataclasses import dataclass
from datetime import datetime

from assistant.access import delegates
from assistant.access.delegates import Delegate
from assistant.ledger.database import Transaction
from assistant.notify.channels import AppriseChannel
from assistant.notify.deliveries import key_of
from assistant.service import Service


@dataclass(frozen=True)
class _DelegatesChannel(AppriseChannel):
    delegate: str

    @property
    def key(self) -> str:
        """The owner or another delegate may have the same URL, and be told other things."""
        return key_of(self.delegate)


def channels(service: Service) -> dict[Delegate, AppriseChannel]:
    """Of those who are live and have one. Each is told through the service narrowed to them."""
    with service.ledger.read() as tx:
        return of_live(tx, service.local(tx.now))


def of_live(tx: Transaction, now: datetime) -> dict[Delegate, AppriseChannel]:
    live = [each for each in delegates.every(tx) if each.is_live(now)]
    return {
        it: _DelegatesChannel(url, f"The URL of the delegate {it.name}", it.notify_content, it.name)
        for it in live
        if (url := it.notify_url)
    }
