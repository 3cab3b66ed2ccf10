"""Delegates: people who decide some cards for the owner. A revoked one keeps its row and name."""

import secrets
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import sqlalchemy as sa

from assistant.access.tokens import digest
from assistant.ledger.database import Transaction
from assistant.ledger.records import Area
from assistant.ledger.tables import Moment, Words, metadata

delegates = sa.Table(
    "delegates",
    metadata,
    sa.Column("name", Words, primary_key=True),
    sa.Column("digest", sa.Text, nullable=False, unique=True),
    sa.Column("areas", sa.JSON, nullable=False),
    sa.Column("account", sa.Text),
    sa.Column("address", sa.Text),
    sa.Column("until", sa.Date),
    sa.Column("created_at", Moment, nullable=False),
    sa.Column("revoked_at", Moment),
)


@dataclass(frozen=True)
class Grant:
    areas: tuple[Area, ...]
    account: str | None = None  # None covers every account
    address: str | None = None  # tells that account from a later one of its name
    until: date | None = None  # its last day, in the owner's zone


@dataclass(frozen=True)
class Delegate:
    name: str
    grant: Grant
    created_at: datetime
    revoked_at: datetime | None

    def is_live(self, now: datetime) -> bool:
        """`now` is in the owner's zone."""
        return not self.revoked_at and now.date() <= (self.grant.until or date.max)


def add(tx: Transaction, name: str, grant: Grant) -> str:
    """Returns the delegate's token, which is kept nowhere."""
    secret = f"csd_{secrets.token_urlsafe(32)}"
    row = {"name": name, "digest": digest(secret), "created_at": tx.now, **vars(grant)}
    tx.connection.execute(delegates.insert(), row)
    return secret


def revoke(tx: Transaction, name: str) -> None:
    live = delegates.update().where(delegates.c.name == name, delegates.c.revoked_at.is_(None))
    tx.connection.execute(live.values(revoked_at=tx.now))


def named(tx: Transaction, name: str) -> Delegate | None:
    return next(iter(every(tx, delegates.c.name == name)), None)


def with_secret(tx: Transaction, secret: str) -> Delegate | None:
    """Live or not: only the caller knows the owner's zone."""
    return next(iter(every(tx, delegates.c.digest == digest(secret))), None)


def every(tx: Transaction, *conditions: sa.ColumnElement[bool]) -> list[Delegate]:
    query = sa.select(delegates).where(*conditions).order_by(delegates.c.name)
    return [_delegate(row) for row in tx.connection.execute(query)]


def _delegate(row: sa.Row[Any]) -> Delegate:
    grant = Grant(tuple(row.areas), row.account, row.address, row.until)
    return Delegate(row.name, grant, row.created_at, row.revoked_at)
