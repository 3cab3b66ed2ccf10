"""Addresses that an approved action has gone to before."""

from collections.abc import Iterable

import sqlalchemy as sa

from assistant.ledger.statement import Statement
from assistant.ledger.store import Store
from assistant.ledger.tables import known_addresses

_address = known_addresses.c.address
_KNOWN = Statement(sa.select(_address).where(_address.in_(sa.bindparam("wanted"))))
_ADD = Statement(known_addresses.insert())


class Addresses(Store):
    def unknown(self, addresses: Iterable[str]) -> set[str]:
        """Those of the addresses that are not known, in lower case."""
        wanted = {address.lower() for address in addresses}
        return wanted - set(_KNOWN.scalars(self.connection, wanted=list(wanted)))

    def remember(self, addresses: Iterable[str]) -> None:
        for address in self.unknown(addresses):
            _ADD.run(self.connection, address=address)
