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
_NAMED = leases.c.name == sa.bindparam("name")
_AMONG = leases.c.holder.in_(sa.bindparam("holders"))

_EXPIRY = sa.select(leases.c.expires_at).where(_NAMED)
_HOLDER = sa.select(leases.c.holder).where(_NAMED)
_DROP = leases.delete().where(_NAMED)
_RENEW = leases.update().where(_AMONG)
_RELEASE = leases.delete().where(_AMONG)


class LeaseLost(Exception):
    """Another worker has taken over. The former holder must stop and write nothing."""


@dataclass(frozen=True)
class Lease:
    name: str
    holder: str  # new for each acquisition, so it also serves as the fencing token
    inherited: bool = False  # the last holder never let go, so it died or froze
    background: bool = False  # its writes give way to those that a person waits for


@dataclass(frozen=True)
class Leases(Store):
    lease_time: timedelta

    def acquire(self, name: str, *, background: bool = False) -> Lease | None:
        if expiry := self.connection.scalar(_EXPIRY, {"name": name}):
            if expiry > self.now:
                return None
            self.connection.execute(_DROP, {"name": name})
        lease = Lease(name, secrets.token_hex(16), inherited=bool(expiry), background=background)
        row = {"name": name, "holder": lease.holder, "expires_at": self.now + self.lease_time}
        self.connection.execute(leases.insert(), row)
        return lease

    def is_held(self, name: str) -> bool:
        expiry = self.connection.scalar(_EXPIRY, {"name": name})
        return bool(expiry and expiry > self.now)

    def workers(self) -> int:
        """How many workers are alive."""
        query = sa.select(sa.func.count()).where(_OF_WORKER, leases.c.expires_at > self.now)
        return self.connection.execute(query).scalar_one()

    def check(self, lease: Lease) -> None:
        """A lapsed lease that nobody took is still good: no other worker has acted."""
        if self.connection.scalar(_HOLDER, {"name": lease.name}) != lease.holder:
            raise LeaseLost(lease.name)

    def renew(self, held: Collection[Lease]) -> None:
        values = {"holders": _holders(held), "expires_at": self.now + self.lease_time}
        self.connection.execute(_RENEW, values)

    def release(self, held: Collection[Lease]) -> None:
        self.connection.execute(_RELEASE, {"holders": _holders(held)})

    def revoke_all_work(self) -> None:
        """Fence every worker out of whatever it is doing."""
        self.connection.execute(leases.delete().where(~_OF_WORKER))

    def forget_dead_workers(self, since: datetime) -> None:
        self.connection.execute(leases.delete().where(_OF_WORKER, leases.c.expires_at < since))


def _holders(held: Collection[Lease]) -> list[str]:
    return [lease.holder for lease in held]
