"""The owner's preferences in the ledger. Every agent is shown them, so they are few and short."""

import unicodedata
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from assistant.errors import Invalid
from assistant.ledger.database import Transaction
from assistant.ledger.tables import Moment, Serial, Words, metadata

MAX_PREFERENCES = 50
MAX_CHARACTERS = 200
CARD = "card"

# Persian, Indic and right-to-left scripts and emoji cannot be written without these.
_JOINERS_AND_DIRECTIONS = "\u200c\u200d\u200e\u200f"

preferences = sa.Table(
    "preferences",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("text", Words, nullable=False),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("created_at", Moment, nullable=False),
    sa.Column("edited_at", Moment),
    sqlite_autoincrement=True,
)
_EVERY = sa.select(preferences).order_by(preferences.c.seq)


@dataclass(frozen=True)
class Preference:
    seq: int
    id: str  # of one that came from a card, the action's key
    text: str
    source: str  # CARD, or where the owner typed it
    created_at: datetime
    edited_at: datetime | None


def check_wording(text: str) -> str:
    """One line, with nothing in it that a model would read and the owner would not see."""
    line = " ".join(text.split())
    if not _essence(line):
        raise ValueError("This is empty. Write what to remember.")
    if len(line) > MAX_CHARACTERS:
        raise ValueError(f"This has {len(line):,} characters. Shorten it to {MAX_CHARACTERS}.")
    if hidden := next(filter(_is_hidden, line), None):
        raise ValueError(f"This holds the invisible character U+{ord(hidden):04X}. Remove it.")
    return line


def every(tx: Transaction) -> list[Preference]:
    """Oldest first, so that a new one changes only the end of a prompt."""
    return [Preference(**row._asdict()) for row in tx.connection.execute(_EVERY)]


def saying(tx: Transaction, text: str) -> Preference | None:
    return next((each for each in every(tx) if _essence(each.text) == _essence(text)), None)


def check_room(tx: Transaction, text: str, instead_of: Preference | None = None) -> None:
    if (same := saying(tx, text)) and same != instead_of:
        raise Invalid({"text": f"This is remembered already, as “{same.text}”."})
    if instead_of is None and len(every(tx)) >= MAX_PREFERENCES:
        full = f"There are {MAX_PREFERENCES} preferences, which is the limit."
        raise Invalid({"text": f"{full} Delete or replace one."}, code="limit_reached")


def add(tx: Transaction, preference_id: str, text: str, source: str) -> Preference:
    row = {"id": preference_id, "text": text, "source": source, "created_at": tx.now}
    tx.connection.execute(preferences.insert().values(row))
    return every(tx)[-1]


def reword(tx: Transaction, preference: Preference, text: str) -> None:
    change = preferences.update().where(preferences.c.seq == preference.seq)
    tx.connection.execute(change.values(text=text, edited_at=tx.now))


def delete(tx: Transaction, preference: Preference) -> None:
    tx.connection.execute(preferences.delete().where(preferences.c.seq == preference.seq))


def _essence(text: str) -> list[str]:
    """Without what makes no difference: case, spacing and a closing stop."""
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".。! ").split()


def _is_hidden(character: str) -> bool:
    unseen = unicodedata.category(character) in ("Cc", "Cf", "Cs")
    tag_or_selector = "\U000e0000" <= character <= "\U000e0fff"
    return (unseen and character not in _JOINERS_AND_DIRECTIONS) or tag_or_selector
