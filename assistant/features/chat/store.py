"""The paired chat, and what it has been shown. No backup holds any of it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from assistant.features.chat.messenger import Message, Sender
from assistant.ledger.action_rows import NEEDS_PERSON
from assistant.ledger.database import Transaction
from assistant.ledger.records import ActionStatus, RequestStatus
from assistant.ledger.tables import Moment, Serial, Words, actions, history, metadata, requests

# A service keeps an update for a day, and gives its id anew after a week at the earliest.
UPDATES_KEPT = timedelta(days=3)
MESSAGES_KEPT = timedelta(days=30)

pairings = sa.Table(
    "chat_pairing",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("bot", sa.Text, nullable=False),
    sa.Column("since", Moment, nullable=False),
    sa.Column("code", sa.Text),
    sa.Column("guesses", sa.JSON, nullable=False),
    sa.Column("chat", sa.Text),
    sa.Column("person", sa.Text),
    sa.Column("name", Words),
    sa.Column("last_asked", sa.Text),
    sa.Column("prompt", sa.BigInteger),
)

updates = sa.Table(
    "chat_updates",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("at", Moment, nullable=False),
)

mirrors = sa.Table(
    "chat_mirrors",
    metadata,
    sa.Column("subject", sa.Text, primary_key=True),
    sa.Column("is_card", sa.Boolean, nullable=False),
    sa.Column("request_id", sa.Text),
    sa.Column("message_id", sa.Text, index=True),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("call", sa.Text, nullable=False),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("told", sa.BigInteger, nullable=False),
    sa.Column("is_open", sa.Boolean, nullable=False),
    sa.Column("at", Moment, nullable=False),
)

notes = sa.Table(
    "chat_notes",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    sa.Column("purpose", sa.Text, nullable=False),
    sa.Column("is_due", sa.Boolean, nullable=False, index=True),
    sa.Column("message", sa.JSON(none_as_null=True)),
    sa.Column("message_id", sa.Text, index=True),
    sa.Column("action_id", sa.Text),
    sa.Column("revision", sa.Integer),
    sa.Column("request_id", sa.Text),
    sa.Column("thread_id", sa.Text),
    sa.Column("words", Words),
    sa.Column("at", Moment, nullable=False),
    sqlite_autoincrement=True,
)

_MESSAGE = TypeAdapter(Message)


@dataclass(frozen=True)
class Pairing:
    """There is one at most. It has a code until it has a chat."""

    id: str
    bot: str  # the messenger's key
    since: datetime
    code: str | None  # its digest
    guesses: Mapping[str, int]  # the wrong ones, by person
    chat: str | None = None
    person: str | None = None
    name: str | None = None
    last_asked: str | None = None  # the key of the request whose conversation goes on
    prompt: int | None = None  # the note that the next message answers

    def is_with(self, sender: Sender) -> bool:
        return sender.private and (sender.chat, sender.person) == (self.chat, self.person)


@dataclass(frozen=True)
class Mirror:
    """A message that is kept up to date: a card, or the answer to a request."""

    subject: str  # the action's id, or what names the request until its id is known
    is_card: bool
    request_id: str | None
    message_id: str | None = None  # None if it is not sent yet, was only listed, or was deleted
    revision: int = 0
    call: str = ""  # what it last called the person for. Another call is another message.
    digest: str = ""  # of the message
    told: int = 0  # the last line of the history that it reflects
    is_open: bool = True


class Purpose(StrEnum):
    TELL = "tell"  # send the message, or put it in the place of `message_id`
    PROMPT = "prompt"  # its reply is the `revision`'s answer, or the changes that are wanted
    CHOICE = "choice"  # it holds `words` until the person says whether they go into `thread_id`
    CARD = "card"  # send the action's card anew
    LIST = "list"  # send the list of what waits


@dataclass(frozen=True)
class Note:
    """Something to send once."""

    seq: int
    purpose: Purpose
    message: Message | None
    message_id: str | None
    action_id: str | None
    revision: int | None
    request_id: str | None  # of the answer that this message is a further part of
    thread_id: str | None
    words: str | None


def pairing(tx: Transaction, bot: str) -> Pairing | None:
    row = tx.connection.execute(sa.select(pairings).where(pairings.c.bot == bot)).first()
    return Pairing(**row._asdict()) if row else None


def start_anew(tx: Transaction, new: Pairing | None = None) -> None:
    for table in (pairings, mirrors, notes):
        tx.connection.execute(table.delete())
    if new:
        tx.connection.execute(pairings.insert().values(asdict(new)))


def unpair_other_bots(tx: Transaction, bot: str) -> None:
    """Or going back to an old token, which may have leaked, would revive its pairing."""
    if tx.connection.scalar(sa.select(sa.exists().where(pairings.c.bot != bot))):
        start_anew(tx)


def update_pairing(tx: Transaction, **values: Any) -> None:
    tx.connection.execute(pairings.update().values(values))


def was_handled(tx: Transaction, update_id: str) -> bool:
    lately = (updates.c.id == update_id) & (updates.c.at > tx.now - UPDATES_KEPT)
    return bool(tx.connection.scalar(sa.select(sa.exists().where(lately))))


def mark_handled(tx: Transaction, update_id: str) -> None:
    old = (updates.c.id == update_id) | (updates.c.at <= tx.now - UPDATES_KEPT)
    tx.connection.execute(updates.delete().where(old))
    tx.connection.execute(updates.insert().values(id=update_id, at=tx.now))


def post(
    tx: Transaction, message: Message | None, purpose: Purpose = Purpose.TELL, **about: Any
) -> int:
    stored = message and _MESSAGE.dump_python(message, mode="json")
    row = {"purpose": purpose, "is_due": True, "message": stored, "at": tx.now, **about}
    return int(tx.connection.scalar(notes.insert().values(row).returning(notes.c.seq)) or 0)


def note(tx: Transaction, *conditions: sa.ColumnElement[bool]) -> Note | None:
    query = sa.select(notes).where(*conditions).order_by(notes.c.seq).limit(1)
    if not (row := tx.connection.execute(query).first()):
        return None
    message = row.message and _MESSAGE.validate_python(row.message)
    about = row.action_id, row.revision, row.request_id, row.thread_id, row.words
    return Note(row.seq, Purpose(row.purpose), message, row.message_id, *about)


def sent(tx: Transaction, done: Note, message_id: str | None) -> None:
    """Record that a note has gone out. It is kept only if a reply or a press can refer to it."""
    meant = notes.update().where(notes.c.seq == done.seq)
    if message_id and (done.action_id or done.request_id or done.words):
        tx.connection.execute(meant.values(is_due=False, message=None, message_id=message_id))
    else:
        drop_note(tx, done)


def drop_note(tx: Transaction, done: Note) -> None:
    tx.connection.execute(notes.delete().where(notes.c.seq == done.seq))


def mirror(tx: Transaction, *conditions: sa.ColumnElement[bool]) -> Mirror | None:
    return next(iter(_mirrors(tx, *conditions)), None)


def save(tx: Transaction, new: Mirror) -> None:
    drop_mirror(tx, new)
    tx.connection.execute(mirrors.insert().values(**asdict(new), at=tx.now))


def drop_mirror(tx: Transaction, old: Mirror) -> None:
    tx.connection.execute(mirrors.delete().where(mirrors.c.subject == old.subject))


def behind(tx: Transaction, *, open_too: bool) -> list[Mirror]:
    """The mirrors whose request has new lines in the history since they were last looked at.

    `open_too` adds all open ones, since a card also changes as time passes.
    """
    lines = (history.c.request_id == mirrors.c.request_id) & (history.c.seq > mirrors.c.told)
    due = (mirrors.c.told == 0) | sa.exists().where(lines)
    shown = mirrors.c.is_open & mirrors.c.message_id.is_not(None)
    return _mirrors(tx, due | shown if open_too else due)


def unshown(tx: Transaction) -> list[str]:
    """The ids of the cards that need the person and have no mirror, once their plan is whole."""
    at_work = requests.c.status.in_([RequestStatus.QUEUED, RequestStatus.RUNNING])
    query = (
        sa.select(actions.c.id)
        .join(requests, requests.c.id == actions.c.request_id)
        .where(NEEDS_PERSON, ~(at_work & (actions.c.status == ActionStatus.PENDING)))
        .where(~sa.exists().where(mirrors.c.subject == actions.c.id))
    )
    return list(tx.connection.scalars(query.order_by(actions.c.seq)))


def fingerprint(tx: Transaction) -> object:
    """It differs when there may be something to send. A pause adds no line to the history."""
    at_work = requests.c.status.in_([RequestStatus.QUEUED, RequestStatus.RUNNING])
    parts = (
        sa.select(sa.func.max(history.c.seq)),
        sa.select(sa.func.count()).where(at_work),
        sa.select(sa.func.max(notes.c.seq)).where(notes.c.is_due),
        sa.select(sa.func.max(pairings.c.since)),
    )
    return tx.connection.execute(sa.select(*(each.scalar_subquery() for each in parts))).one()


def doubt_everything(tx: Transaction) -> None:
    """Have every message compared with the ledger again, and continue no conversation."""
    tx.connection.execute(mirrors.update().values(told=0))
    update_pairing(tx, last_asked=None, prompt=None)


def forget(tx: Transaction, before: datetime) -> None:
    tx.connection.execute(mirrors.delete().where(~mirrors.c.is_open, mirrors.c.at < before))
    tx.connection.execute(notes.delete().where(notes.c.at < before))


def _mirrors(tx: Transaction, *conditions: sa.ColumnElement[bool]) -> list[Mirror]:
    columns = (column for column in mirrors.c if column is not mirrors.c.at)
    query = sa.select(*columns).where(*conditions).order_by(mirrors.c.at)
    return [Mirror(*row) for row in tx.connection.execute(query)]
