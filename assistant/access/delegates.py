"""Delegates: people who decide some cards for the owner. A revoked one keeps its row and name."""

import secrets
from dataclasses import dataclass, field
from datetime import date, datetime, tzinfo
from typing import Any, Literal

import sqlalchemy as sa

from assistant.access import tokens
from assistant.access.tokens import digest
from assistant.dates import describe_day
from assistant.ledger.database import Ledger, Transaction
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
    sa.Column("notify_url", Words),  # a secret, which a revocation and a backup erase
    sa.Column("notify_content", sa.Boolean, nullable=False),
    sa.Column("created_at", Moment, nullable=False),
    sa.Column("revoked_at", Moment),
)


@dataclass(frozen=True)
class Grant:
    areas: tuple[Area, ...]
    account: str | None = None  # None covers every account
    address: str | None = None  # tells that account from a later one of its name
    until: date | None = None  # its last day, in the owner's zone

    def describe(self) -> str:
        """For example "calendar and mail cards of the account work, until Friday 1 May 2026"."""
        account = f" of the account {self.account}" if self.account else ""
        until = f", until {describe_day(self.until)}" if self.until else ""
        return f"{' and '.join(self.areas)} cards{account}{until}"


@dataclass(frozen=True)
class Delegate:
    name: str
    grant: Grant
    created_at: datetime
    revoked_at: datetime | None
    notify_url: str | None = field(default=None, repr=False)
    notify_content: bool = False  # whether notifications may say what the cards do

    def is_live(self, now: datetime) -> bool:
        """`now` is in the owner's zone."""
        return not self.revoked_at and now.date() <= (self.grant.until or date.max)

    def status(self, now: datetime) -> Literal["active", "expired", "revoked"]:
        return "active" if self.is_live(now) else "revoked" if self.revoked_at else "expired"


def add(
    tx: Transaction,
    name: str,
    grant: Grant,
    notify_url: str | None = None,
    notify_content: bool = False,
) -> str:
    """Returns the delegate's token, which is kept nowhere."""
    secret = f"csd_{secrets.token_urlsafe(32)}"
    row = {"name": name, "digest": digest(secret), "created_at": tx.now, **vars(grant)}
    row |= {"notify_url": notify_url, "notify_content": notify_content}
    tx.connection.execute(delegates.insert(), row)
    return secret


def revoke(tx: Transaction, name: str) -> None:
    live = delegates.update().where(delegates.c.name == name, delegates.c.revoked_at.is_(None))
    tx.connection.execute(live.values(revoked_at=tx.now, notify_url=None))


def named(tx: Transaction, name: str) -> Delegate | None:
    return next(iter(every(tx, delegates.c.name == name)), None)


def called(tx: Transaction, name: str) -> Delegate | None:
    """For a name that a person has typed, in whatever case."""
    return next((each for each in every(tx) if each.name.casefold() == name.casefold()), None)


def with_secret(tx: Transaction, secret: str) -> Delegate | None:
    """Live or not: only the caller knows the owner's zone."""
    return next(iter(every(tx, delegates.c.digest == digest(secret))), None)


def every(tx: Transaction, *conditions: sa.ColumnElement[bool]) -> list[Delegate]:
    query = sa.select(delegates).where(*conditions).order_by(delegates.c.name)
    return [_delegate(row) for row in tx.connection.execute(query)]


def any_live(ledger: Ledger, zone: tzinfo) -> bool:
    with ledger.read() as tx:
        return any(each.is_live(tx.now.astimezone(zone)) for each in every(tx))


def has_table(tx: Transaction) -> bool:
    """A ledger that has not been upgraded may have none, and so may its backup."""
    return sa.inspect(tx.connection).has_table(delegates.name)


def disarm(backup: Transaction) -> None:
    """As for tokens."""
    if has_table(backup):
        tokens.disarm(backup, delegates, notify_url=None)


def also_in(tx: Transaction, backup: Transaction) -> set[str]:
    return tokens.also_in(tx, backup, delegates)


def _delegate(row: sa.Row[Any]) -> Delegate:
    grant = Grant(tuple(row.areas), row.account, row.address, row.until)
    notify = (row.notify_url, row.notify_content)
    return Delegate(row.name, grant, row.created_at, row.revoked_at, *notify)
