"""Addresses that an approved action has gone to before."""

from collections.abc import Iterable

import sqlalchemy as sa

from assistant.ledger.store import Store
from assistant.ledger.tables import known_addresses

_address = known_addresses.c.address
_KNOWN = sa.select(_address).where(_address.in_(sa.bindparam("wanted")))


class Addresses(Store):
    def unknown(self, addresses: Iterable[str]) -> set[str]:
        """Those of the addresses that are not known, in lower case."""
        wanted = {address.lower() for address in addresses}
        return wanted - set(self.connection.scalars(_KNOWN, {"wanted": list(wanted)}))

    def remember(self, addresses: Iterable[str]) -> None:
        for address in self.unknown(addresses):
            self.connection.execute(known_addresses.insert(), {"address": address})
