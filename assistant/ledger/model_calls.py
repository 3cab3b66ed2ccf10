"""Each call of a model for a request. A row holds names and numbers, and nothing that was said."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from enum import StrEnum

import sqlalchemy as sa

from assistant.errors import Refusal
from assistant.ledger.database import Transaction
from assistant.ledger.tables import Serial, Words, metadata

model_calls = sa.Table(
    "model_calls",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    sa.Column("request_id", Words, nullable=False, index=True),
    sa.Column("agent", Words, nullable=False),
    sa.Column("model", Words),
    sa.Column("fallback", sa.Boolean, nullable=False),
    sa.Column("seconds", sa.Float),
    sa.Column("failure", sa.Text),
    sa.Column("blame", sa.Text),
    sa.Column("tools", sa.JSON(none_as_null=True)),
    sa.Column("tokens", sa.JSON(none_as_null=True)),
    sqlite_autoincrement=True,
)

_ADD = model_calls.insert().returning(model_calls.c.seq)
_END = model_calls.update().where(model_calls.c.seq == sa.bindparam("call"))
_OF_REQUESTS = (
    sa.select(model_calls)
    .where(model_calls.c.request_id.in_(sa.bindparam("ids")))
    .order_by(model_calls.c.seq)
)


class Blame(StrEnum):
    """What a failed call is due to, which decides whether it is worth making again."""

    SERVER = "server"  # it is away, over its limit, or refuses the account
    CALL = "call"  # the model is there, and cannot do this
    EITHER = "either"  # such as an HTTP 500 or a timeout

    @classmethod
    def of_all(cls, blames: Collection["Blame"]) -> "Blame":
        """For a model and its fallbacks."""
        return next(iter(blames)) if len(set(blames)) == 1 else cls.EITHER


class CallFailed(Refusal):
    """A call outside any request gave no answer that can be used."""

    code = "model_failed"

    def __init__(self, message: str, blame: Blame) -> None:
        super().__init__(message)
        self.blame = blame


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    output: int = 0
    cached: int = 0  # a part of the input
    estimated: bool = False  # in whole or in part

    @property
    def total(self) -> int:
        return self.input + self.output

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(
            self.input + other.input,
            self.output + other.output,
            self.cached + other.cached,
            self.estimated or other.estimated,
        )


@dataclass(frozen=True)
class Ending:
    seconds: float
    failure: str | None = None  # in our own words, since a server's can quote what it was sent
    tools: tuple[str, ...] = ()
    tokens: Tokens = Tokens()
    blame: Blame | None = None  # for the failure


@dataclass(frozen=True)
class ModelCall:
    agent: str
    model: str | None  # None in basic mode
    fallback: bool
    ending: Ending | None = None  # None while it runs, and for good if its worker died


def add(tx: Transaction, request_id: str, call: ModelCall) -> int:
    row = {"agent": call.agent, "model": call.model, "fallback": call.fallback}
    return int(tx.connection.execute(_ADD, {"request_id": request_id, **row}).scalar_one())


def end(tx: Transaction, seq: int, ending: Ending) -> None:
    tx.connection.execute(_END, {"call": seq, **asdict(ending)})


def of_requests(tx: Transaction, request_ids: Collection[str]) -> dict[str, list[ModelCall]]:
    found: dict[str, list[ModelCall]] = {request_id: [] for request_id in request_ids}
    for row in tx.connection.execute(_OF_REQUESTS, {"ids": list(request_ids)}):
        ending = None
        if row.seconds is not None:
            tokens, blame = Tokens(**row.tokens), row.blame and Blame(row.blame)
            ending = Ending(row.seconds, row.failure, tuple(row.tools), tokens, blame)
        found[row.request_id].append(ModelCall(row.agent, row.model, row.fallback, ending))
    return found


def last_blame(tx: Transaction, request_id: str) -> Blame | None:
    """None unless the request's last call failed, on the model and on each of its fallbacks."""
    blames = []
    for call in reversed(of_requests(tx, [request_id])[request_id]):
        if not (call.ending and call.ending.blame):
            break
        blames.append(call.ending.blame)
        if not call.fallback:
            break
    return Blame.of_all(blames) if blames else None
