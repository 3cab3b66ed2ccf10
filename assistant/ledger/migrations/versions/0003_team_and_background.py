"""Add what the team, its memory and the background work keep."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    _team()
    _memory()
    _models()
    _routines()
    _triage()
    _follow_ups()


def _team() -> None:
    op.add_column("threads", sa.Column("agent", sa.Text))
    # Nothing says what an existing thread has read.
    op.add_column(
        "threads", sa.Column("private", sa.Boolean, nullable=False, server_default=sa.true())
    )


def _memory() -> None:
    op.create_table(
        "preferences",
        sa.Column("seq", SERIAL, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("edited_at", sa.DateTime),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "summaries",
        sa.Column("thread_id", sa.Text, primary_key=True),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("through", sa.BigInteger, nullable=False),
        sa.Column("tried_for", sa.BigInteger, nullable=False),
    )


def _models() -> None:
    op.create_table(
        "model_calls",
        sa.Column("seq", SERIAL, primary_key=True),
        sa.Column("request_id", sa.Text, nullable=False, index=True),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("model", sa.Text),
        sa.Column("fallback", sa.Boolean, nullable=False),
        sa.Column("seconds", sa.Float),
        sa.Column("failure", sa.Text),
        sa.Column("tools", sa.JSON(none_as_null=True)),
        sa.Column("tokens", sa.JSON(none_as_null=True)),
        sqlite_autoincrement=True,
    )


def _routines() -> None:
    op.create_table(
        "bulletins",
        sa.Column("seq", SERIAL, primary_key=True),
        sa.Column("key", sa.Text, nullable=False, unique=True),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("answers", sa.Text, nullable=False),
        sa.Column("posted_at", sa.DateTime, nullable=False),
        sa.Column("dismissed", sa.Boolean, nullable=False, index=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "routines",
        sa.Column("seq", SERIAL, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("cron", sa.Text),
        sa.Column("at", sa.DateTime),
        sa.Column("zone", sa.Text, nullable=False),
        sa.Column("due_at", sa.DateTime),
        sa.Column("paused", sa.Text),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("last_request_id", sa.Text),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "routine_runs",
        sa.Column("request_id", sa.Text, primary_key=True),
        sa.Column("routine_id", sa.Text, nullable=False),
    )


def _triage() -> None:
    op.create_table(
        "triage",
        sa.Column("enabled", sa.Boolean, primary_key=True),
        sa.Column("instructions", sa.Text, nullable=False),
        sa.Column("hourly_cap", sa.Integer, nullable=False),
        sa.Column("inbox_mark", sa.Text),
        sa.Column("sent_mark", sa.Text),
        sa.Column("problem", sa.Text, nullable=False),
    )
    op.create_table("triage_seen", sa.Column("message_id", sa.Text, primary_key=True))
    op.create_table(
        "triage_calls",
        sa.Column("seq", SERIAL, primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False, index=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "triage_entries",
        sa.Column("seq", SERIAL, primary_key=True),
        sa.Column("message_id", sa.Text, nullable=False, unique=True),
        sa.Column("link", sa.Text, nullable=False, server_default="", index=True),
        sa.Column("sender", sa.Text, nullable=False, server_default=""),
        sa.Column("address", sa.Text, nullable=False, server_default=""),
        sa.Column("reply_to", sa.Text, nullable=False, server_default=""),
        sa.Column("subject", sa.Text, nullable=False, server_default=""),
        sa.Column("arrived_at", sa.DateTime, nullable=False),
        sa.Column("stage", sa.Text, nullable=False, index=True),
        sa.Column("tries", sa.Integer, nullable=False, server_default="0"),
        sa.Column("verdict", sa.Text),
        sa.Column("reason", sa.Text, nullable=False, server_default=""),
        sa.Column("sorted_at", sa.DateTime),
        sa.Column("no_draft", sa.Text, nullable=False, server_default=""),
        sa.Column("meeting", sa.JSON),
        sa.Column("correction", sa.Text),
        sa.Column("corrected_at", sa.DateTime, index=True),
        sa.Column("request_id", sa.Text, index=True),
        sa.Column("slots", sa.JSON),
        sa.Column("calls_counted", sa.Integer, nullable=False, server_default="0"),
        sa.Column("note", sa.Text, nullable=False, server_default=""),
        sa.Column("bulletin_at", sa.DateTime, index=True),
        sqlite_autoincrement=True,
    )


def _follow_ups() -> None:
    op.create_table(
        "follow_ups",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("action_id", sa.Text, nullable=False),
        sa.Column("message_id", sa.Text),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("awaiting", sa.JSON, nullable=False),
        sa.Column("deadline", sa.DateTime, nullable=False),
        sa.Column("nudge", sa.Text, nullable=False),
        sa.Column("seen", sa.JSON, nullable=False),
        sa.Column("doubts", sa.JSON, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("note", sa.Text, nullable=False),
        sa.Column("nudge_request_id", sa.Text),
        sa.Column("due_at", sa.DateTime, index=True),
        sa.Column("ended_at", sa.DateTime),
    )
