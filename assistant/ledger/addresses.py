"""Addresses that an approved action has gone to before."""

from collections.abc import Iterable

import sqlalchemy as sa

from assistant.ledger.store import Store
from assistant.ledger.tables import known_addresses


class Addresses(Store):
    def unknown(self, addresses: Iterable[str]) -> set[str]:
        """Those of the addresses that are not known, in lower case."""
        wanted = {address.lower() for address in addresses}
        query = sa.select(known_addresses.c.address).where(known_addresses.c.address.in_(wanted))
        return wanted - set(self.connection.scalars(query))

    def remember(self, addresses: Iterable[str]) -> None:
        for address in self.unknown(addresses):
            self.connection.execute(known_addresses.insert().values(address=address))
