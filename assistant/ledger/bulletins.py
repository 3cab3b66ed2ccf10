"""Bulletins: what the owner should know, and need not decide."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from assistant.ledger.database import Transaction
from assistant.ledger.records import Request
from assistant.ledger.tables import Moment, Serial, Words, metadata

bulletins = sa.Table(
    "bulletins",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    sa.Column("key", Words, nullable=False, unique=True),
    sa.Column("title", Words, nullable=False),
    sa.Column("text", Words, nullable=False),
    sa.Column("path", Words, nullable=False),
    sa.Column("answers", Words, nullable=False),
    sa.Column("posted_at", Moment, nullable=False),
    sa.Column("dismissed", sa.Boolean, nullable=False, index=True),
    sqlite_autoincrement=True,
)

RUN = "routine:"  # with a request's id, it begins the key of a bulletin about that run

_SHOWN = bulletins.c.dismissed == sa.false()


@dataclass(frozen=True)
class Bulletin:
    seq: int
    title: str
    text: str
    path: str
    answers: str  # the request that the text is the assistant's answer to, if it is one
    posted_at: datetime
    request_id: str  # of the run that it reports, if it reports one
    run: Request | None = None  # that request as it is now, if the history still has it
    outcome: str = ""  # and what it has done
    can_retry: bool = False


def post(tx: Transaction, key: str, title: str, text: str, path: str, *, answers: str = "") -> None:
    """Tell the owner, once for each key. `path` is a page of ours, such as "/triage".

    Every channel gets the title, so names, subjects and other content belong in the text.
    """
    if not was_posted(tx, key):
        row = {"key": key, "title": title, "text": text, "path": path, "answers": answers}
        tx.connection.execute(bulletins.insert().values(**row, posted_at=tx.now, dismissed=False))


def was_posted(tx: Transaction, key: str) -> bool:
    return bool(tx.connection.scalar(sa.select(sa.exists().where(bulletins.c.key == key))))


def reword(tx: Transaction, key: str, title: str, text: str) -> None:
    """Nobody is told again, and one that was dismissed stays empty."""
    meant = bulletins.update().where(_SHOWN, bulletins.c.key == key)
    tx.connection.execute(meant.values(title=title, text=text))


def newest(tx: Transaction, limit: int, *conditions: sa.ColumnElement[bool]) -> list[Bulletin]:
    """Of those that are not dismissed, as is the `count`."""
    query = sa.select(bulletins).where(_SHOWN, *conditions).order_by(bulletins.c.seq.desc())
    return [
        Bulletin(row.seq, row.title, row.text, row.path, row.answers, row.posted_at, _run(row.key))
        for row in tx.connection.execute(query.limit(limit))
    ]


def count(tx: Transaction, *conditions: sa.ColumnElement[bool]) -> int:
    query = sa.select(sa.func.count()).where(_SHOWN, *conditions)
    return tx.connection.execute(query).scalar_one()


def last_seq(tx: Transaction) -> int:
    return tx.connection.scalar(sa.select(sa.func.max(bulletins.c.seq))) or 0


def dismiss(tx: Transaction, condition: sa.ColumnElement[bool]) -> None:
    """Their content goes. Their keys stay, so that none is posted again."""
    meant = bulletins.update().where(_SHOWN, condition)
    tx.connection.execute(meant.values(dismissed=True, text="", answers=""))


def withdraw(tx: Transaction, key_prefix: str) -> None:
    """For those that are no longer true."""
    dismiss(tx, bulletins.c.key.startswith(key_prefix, autoescape=True))


def _run(key: str) -> str:
    return key.split(":")[1] if key.startswith(RUN) else ""
