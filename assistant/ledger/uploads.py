"""The files that people have added. Equal content is stored once, under its SHA-256.

It is stored in pieces, each written in a transaction of its own, so that a decision waits for
one piece at most. An upload's row comes first: it keeps its pieces from being tidied away.
"""

import re
from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime

import sqlalchemy as sa

from assistant.ledger.database import Transaction
from assistant.ledger.tables import Moment, Words, actions, history, metadata, requests

PIECE_BYTES = 2**20
ID_PREFIX, ID_DIGITS = "file_", 20
ID = re.compile(f"{ID_PREFIX}[0-9a-f]{{{ID_DIGITS}}}")

uploads = sa.Table(
    "uploads",
    metadata,
    sa.Column("id", Words, primary_key=True),
    sa.Column("name", Words, nullable=False),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("sha256", sa.Text, nullable=False, index=True),
    sa.Column("origin", sa.Text, nullable=False),
    sa.Column("whole", sa.Boolean, nullable=False),
    sa.Column("added_at", Moment, nullable=False, index=True),
)

pieces = sa.Table(
    "upload_pieces",
    metadata,
    sa.Column("sha256", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

_UNUSED = ~sa.exists().where(uploads.c.sha256 == pieces.c.sha256)


@dataclass(frozen=True)
class Upload:
    id: str
    name: str
    size: int
    sha256: str
    origin: str  # who added it

    @property
    def starts(self) -> range:
        """Where each of its pieces begins."""
        return range(0, self.size, PIECE_BYTES)


def get(tx: Transaction, file_id: str) -> Upload | None:
    return _first(tx, uploads.c.id == file_id)


def latest(tx: Transaction, name: str, origin: str) -> Upload | None:
    return _first(tx, (uploads.c.name == name) & (uploads.c.origin == origin))


def _first(tx: Transaction, condition: sa.ColumnElement[bool]) -> Upload | None:
    columns = (uploads.c[name] for name in Upload.__annotations__)
    query = sa.select(*columns).where(condition, uploads.c.whole)
    row = tx.connection.execute(query.order_by(uploads.c.added_at.desc())).first()
    return Upload(*row) if row else None


def content(tx: Transaction, upload: Upload) -> bytes:
    query = sa.select(pieces.c.content).where(pieces.c.sha256 == upload.sha256)
    return b"".join(tx.connection.scalars(query.order_by(pieces.c.number)))


def added_since(tx: Transaction, since: datetime, beside: Upload) -> tuple[int, int]:
    """How many other files its origin has added, and their bytes."""
    query = sa.select(sa.func.count(), sa.func.coalesce(sa.func.sum(uploads.c.size), 0)).where(
        uploads.c.origin == beside.origin, uploads.c.added_at > since, uploads.c.id != beside.id
    )
    count, size = tx.connection.execute(query).one()
    return count, size


def begin(tx: Transaction, upload: Upload) -> None:
    again = uploads.update().where(uploads.c.id == upload.id).values(added_at=tx.now)
    if not tx.connection.execute(again).rowcount:
        tx.connection.execute(
            uploads.insert(), asdict(upload) | {"whole": False, "added_at": tx.now}
        )


def missing_pieces(tx: Transaction, upload: Upload) -> list[int]:
    query = sa.select(pieces.c.number).where(pieces.c.sha256 == upload.sha256)
    return sorted(set(range(len(upload.starts))) - set(tx.connection.scalars(query)))


def add_piece(tx: Transaction, upload: Upload, number: int, whole: bytes) -> None:
    if number in missing_pieces(tx, upload):  # someone may be adding the same content
        start = upload.starts[number]
        row = {"sha256": upload.sha256, "number": number}
        tx.connection.execute(
            pieces.insert(), row | {"content": whole[start : start + PIECE_BYTES]}
        )


def finish(tx: Transaction, upload: Upload) -> bool:
    """False if a restore has replaced the tables meanwhile."""
    done = uploads.update().where(uploads.c.id == upload.id).values(whole=True)
    return not missing_pieces(tx, upload) and bool(tx.connection.execute(done).rowcount)


def added_before(tx: Transaction, moment: datetime) -> set[str]:
    return set(tx.connection.scalars(sa.select(uploads.c.id).where(uploads.c.added_at < moment)))


def in_use(tx: Transaction, changed_after: int | None = None) -> set[str]:
    """The ids that a kept request or action holds, in whichever argument of whichever kind.

    Given a place in the history, only requests with a later line are looked at.
    """
    found: set[str] = set()
    for request_id, column in (
        (requests.c.id, requests.c.files),
        (actions.c.request_id, actions.c.effect),
        (actions.c.request_id, actions.c.proposed_args),
    ):
        text = sa.cast(column, sa.Text)
        query = sa.select(text).where(text.contains(ID_PREFIX, autoescape=True))
        if changed_after is not None:
            changed = sa.select(history.c.request_id).where(history.c.seq > changed_after)
            query = query.where(request_id.in_(changed))
        for each in tx.connection.scalars(query):
            found.update(ID.findall(each))
    return found


def forget(tx: Transaction, file_ids: Collection[str], before: datetime) -> None:
    """One that has been added again since then stays."""
    old = uploads.c.id.in_(file_ids), uploads.c.added_at < before
    tx.connection.execute(uploads.delete().where(*old))


def unused_pieces(tx: Transaction) -> list[tuple[str, int]]:
    query = sa.select(pieces.c.sha256, pieces.c.number).where(_UNUSED)
    return [(sha256, number) for sha256, number in tx.connection.execute(query)]


def drop_if_unused(tx: Transaction, sha256: str, number: int) -> None:
    this = pieces.c.sha256 == sha256, pieces.c.number == number
    tx.connection.execute(pieces.delete().where(*this, _UNUSED))
