"""Named tokens, stored as digests. A revoked one keeps its row, and so its name."""

import hashlib
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from assistant.ledger.database import Transaction
from assistant.ledger.records import Actor
from assistant.ledger.tables import Moment, Words, metadata

tokens = sa.Table(
    "tokens",
    metadata,
    sa.Column("name", Words, primary_key=True),
    sa.Column("digest", sa.Text, nullable=False, unique=True),
    sa.Column("scopes", sa.JSON, nullable=False),
    sa.Column("created_at", Moment, nullable=False),
    sa.Column("revoked_at", Moment),
)

OWNER_NAME = "owner"


class Scope(StrEnum):
    SUBMIT = "submit"
    READ = "read"
    METRICS = "metrics"


@dataclass(frozen=True)
class Token:
    name: str
    scopes: tuple[Scope, ...]
    created_at: datetime
    revoked_at: datetime | None

    @property
    def actor(self) -> Actor:
        return Actor(self.name, "token")


def add(tx: Transaction, name: str, scopes: Collection[str]) -> str:
    """Returns the secret, which is kept nowhere."""
    secret = f"cst_{secrets.token_urlsafe(32)}"
    ordered = [scope for scope in Scope if scope in scopes]
    tx.connection.execute(
        tokens.insert().values(name=name, digest=digest(secret), scopes=ordered, created_at=tx.now)
    )
    return secret


def revoke(tx: Transaction, name: str) -> None:
    live = tokens.update().where(tokens.c.name == name, tokens.c.revoked_at.is_(None))
    tx.connection.execute(live.values(revoked_at=tx.now))


def named(tx: Transaction, name: str) -> Token | None:
    return next(iter(every(tx, tokens.c.name == name)), None)


def with_secret(tx: Transaction, secret: str) -> Token | None:
    found = every(tx, tokens.c.digest == digest(secret), tokens.c.revoked_at.is_(None))
    return next(iter(found), None)


def every(tx: Transaction, *conditions: sa.ColumnElement[bool]) -> list[Token]:
    query = sa.select(tokens).where(*conditions).order_by(tokens.c.name)
    return [_token(row) for row in tx.connection.execute(query)]


def disarm(tx: Transaction, table: sa.Table = tokens, **erased: None) -> None:
    """For a backup's copy, in which a token is to be recognised and never to be accepted."""
    rows = [row._asdict() for row in tx.connection.execute(sa.select(table))]
    tx.connection.execute(table.delete())  # which, unlike an update, leaves no trace on a page
    for row in rows:
        tx.connection.execute(table.insert(), row | erased | {"digest": _likeness(row["digest"])})


def also_in(tx: Transaction, backup: Transaction, table: sa.Table = tokens) -> set[str]:
    """The names of the tokens that the backup knows, and not just another of that name."""
    theirs = set(backup.connection.scalars(sa.select(table.c.digest)))
    ours = tx.connection.execute(sa.select(table.c.name, table.c.digest))
    # The first release backed up the digest itself.
    return {row.name for row in ours if {row.digest, _likeness(row.digest)} & theirs}


def _likeness(stored: str) -> str:
    return f"backup:{digest(stored)}"


def digest(secret: str) -> str:
    """A fast hash will do, since the secret is 256 random bits."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _token(row: sa.Row[Any]) -> Token:
    return Token(row.name, tuple(map(Scope, row.scopes)), row.created_at, row.revoked_at)
