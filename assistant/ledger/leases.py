"""Leases: the sole right to work on something, which lapses when its holder stops renewing it."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from assistant.ledger.store import Store
from assistant.ledger.tables import leases

LEASE_TIME = timedelta(seconds=10)
# Each worker holds one lease with this prefix, as its sign of life.
WORKER_PREFIX = "worker:"

_OF_WORKER = leases.c.name.startswith(WORKER_PREFIX)


class LeaseLost(Exception):
    """Another worker has taken over. The former holder must stop and write nothing."""


@dataclass(frozen=True)
class Lease:
    name: str
    holder: str  # new for each acquisition, so it also serves as the fencing token
    inherited: bool = False  # the last holder never let go, so it died or froze


class Leases(Store):
    def acquire(self, name: str) -> Lease | None:
        if self.is_held(name):
            return None
        lapsed = self.connection.execute(leases.delete().where(leases.c.name == name))
        lease = Lease(name, secrets.token_hex(16), inherited=lapsed.rowcount == 1)
        self.connection.execute(
            leases.insert().values(name=name, holder=lease.holder, expires_at=self.now + LEASE_TIME)
        )
        return lease

    def is_held(self, name: str) -> bool:
        return self._exists(leases.c.name == name, leases.c.expires_at > self.now)

    def workers(self) -> int:
        """How many workers are alive."""
        query = sa.select(sa.func.count()).where(_OF_WORKER, leases.c.expires_at > self.now)
        return self.connection.execute(query).scalar_one()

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

    def revoke_all_work(self) -> None:
        """Fence every worker out of whatever it is doing."""
        self.connection.execute(leases.delete().where(~_OF_WORKER))

    def forget_dead_workers(self, since: datetime) -> None:
        self.connection.execute(leases.delete().where(_OF_WORKER, leases.c.expires_at < since))

    def _exists(self, *conditions: sa.ColumnElement[bool]) -> bool:
        return bool(self.connection.scalar(sa.select(sa.exists().where(*conditions))))


def _among(held: Collection[Lease]) -> sa.ColumnElement[bool]:
    return leases.c.holder.in_([lease.holder for lease in held])
