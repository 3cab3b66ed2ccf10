"""The ledger's tables. A change here needs a migration; a test compares the two."""

import re
from datetime import UTC, datetime

import sqlalchemy as sa

metadata = sa.MetaData()


class Moment(sa.TypeDecorator[datetime]):
    """An aware time, stored in UTC."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def is_set(moment: sa.ColumnElement[datetime]) -> sa.ColumnElement[bool]:
    """As a comparison, since SQLite would answer IS NOT NULL by reading every row."""
    return moment > datetime.fromtimestamp(0, UTC)


class Words(sa.TypeDecorator[str]):
    """Text from outside. Database drivers raise on NUL and on half a surrogate pair."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and re.sub("[\x00\ud800-\udfff]", "\ufffd", value)


# SQLite counts upwards only in a column that is named INTEGER, which has 64 bits there.
Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")

threads = sa.Table(
    "threads",
    metadata,
    sa.Column("id", Words, primary_key=True),
    sa.Column("origin", sa.Text, nullable=False),
    # How often the thread has been made due. See `Threads.clear`.
    sa.Column("marks", sa.Integer, key="times_due", nullable=False),
    sa.Column("due_at", Moment, index=True),
    sa.Column("agent", sa.Text),
    sa.Column("private", sa.Boolean, nullable=False, server_default=sa.true()),
    sa.Column("accounts_read", sa.JSON(none_as_null=True)),
    sa.Column("sources", sa.JSON(none_as_null=True)),
)

requests = sa.Table(
    "requests",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    sa.Column("id", Words, nullable=False, unique=True),
    sa.Column("thread_id", sa.ForeignKey("threads.id"), nullable=False, index=True),
    sa.Column("origin", sa.Text, nullable=False),
    sa.Column("idempotency_key", Words),
    sa.Column("text", Words, nullable=False),
    sa.Column("task", Words),
    sa.Column("files", sa.JSON(none_as_null=True)),
    sa.Column("status", sa.Text, nullable=False, index=True),
    sa.Column("answer", Words),
    sa.Column("error", Words),
    sa.Column("model_calls", sa.Integer, nullable=False),
    sa.Column("starts", sa.Integer, nullable=False),
    sa.Column("backed_up_at", Moment),
    sa.Column("setback_at", Moment, index=True),
    sa.Column("created_at", Moment, nullable=False),
    sa.UniqueConstraint("origin", "idempotency_key"),
    sqlite_autoincrement=True,
)

actions = sa.Table(
    "actions",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    sa.Column("id", Words, nullable=False, unique=True),
    sa.Column("request_id", sa.ForeignKey("requests.id"), nullable=False, index=True),
    sa.Column("thread_id", sa.ForeignKey("threads.id"), nullable=False, index=True),
    sa.Column("follows", sa.ForeignKey("actions.id"), unique=True),
    # No foreign keys, since the two actions are of different requests, which are tidied apart.
    sa.Column("reverses", sa.Text, index=True),
    sa.Column("reversed_by", sa.Text),
    sa.Column("reversal", sa.Text),
    sa.Column("tool", sa.Text, nullable=False),
    sa.Column("role", sa.Text, nullable=False, server_default="follower"),
    sa.Column("status", sa.Text, nullable=False, index=True),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("proposed_args", sa.JSON, nullable=False),
    sa.Column("effect", sa.JSON, nullable=False),
    sa.Column("message", Words),
    sa.Column("aside", Words),
    sa.Column("editor", sa.Text),
    sa.Column("receipt", sa.JSON(none_as_null=True)),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("journal", sa.JSON, nullable=False),
    sa.Column("reason", sa.Text),
    sa.Column("chores_due_at", Moment, index=True),
    sa.Column("due_at", Moment),
    sa.Column("send_at", Moment),
    sa.Column("setback_at", Moment, index=True),
    sa.Column("created_at", Moment, nullable=False),
    sa.Column("updated_at", Moment, nullable=False),
    sqlite_autoincrement=True,
)

# Which action each tool call of a graph stands for. Repeated calls share one action.
calls = sa.Table(
    "calls",
    metadata,
    sa.Column("request_id", sa.ForeignKey("requests.id"), primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("action_id", sa.ForeignKey("actions.id"), nullable=False, index=True),
)

history = sa.Table(
    "history",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    sa.Column("at", Moment, nullable=False),
    sa.Column("request_id", sa.ForeignKey("requests.id"), nullable=False, index=True),
    sa.Column("action_id", sa.ForeignKey("actions.id"), index=True),
    sa.Column("event", sa.Text, nullable=False),
    sa.Column("actor", sa.Text, nullable=False, index=True),
    sa.Column("via", sa.Text, nullable=False),
    sa.Column("detail", sa.JSON, nullable=False),
    sqlite_autoincrement=True,
)

known_addresses = sa.Table(
    "known_addresses",
    metadata,
    sa.Column("address", sa.Text, primary_key=True),
)

leases = sa.Table(
    "leases",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("holder", sa.Text, nullable=False),
    sa.Column("expires_at", Moment, nullable=False),
)
