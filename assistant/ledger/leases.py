"""Leases: the sole right to work on something, which lapses when its holder stops renewing it."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa

from assistant.ledger.store import Store
from assistant.ledger.tables import leases

LEASE_TIME = timedelta(seconds=10)


class LeaseLost(Exception):
    """Another worker has taken over. The former holder must stop and write nothing."""


@dataclass(frozen=True)
class Lease:
    name: str
    holder: str  # new for each acquisition, so it also serves as the fencing token


class Leases(Store):
    def acquire(self, name: str) -> Lease | None:
        if self.is_held(name):
            return None
        lease = Lease(name, secrets.token_hex(16))
        self.connection.execute(leases.delete().where(leases.c.name == name))
        self.connection.execute(
            leases.insert().values(name=name, holder=lease.holder, expires_at=self.now + LEASE_TIME)
        )
        return lease

    def is_held(self, name: str) -> bool:
        return self._exists(leases.c.name == name, leases.c.expires_at > self.now)

    def any_held(self, prefix: str) -> bool:
        return self._exists(leases.c.name.startswith(prefix), leases.c.expires_at > self.now)

    def check(self, lease: Lease) -> None:
        """A lapsed lease that nobody took is still good: no other worker has acted."""
        if not self._exists(leases.c.name == lease.name, leases.c.holder == lease.holder):
            raise LeaseLost(lease.name)

    def renew(self, held: Collection[Lease]) -> None:
        self.connection.execute(
            leases.update().where(_among(held)).values(expires_at=self.now + LEASE_TIME)
        )

    def release(self, held: Collection[Lease]) -> None:
        self.connection.execute(leases.delete().where(_among(held)))

    def _exists(self, *conditions: sa.ColumnElement[bool]) -> bool:
        return bool(self.connection.scalar(sa.select(sa.exists().where(*conditions))))


def _among(held: Collection[Lease]) -> sa.ColumnElement[bool]:
    return leases.c.holder.in_([lease.holder for lease in held])
