"""Create the tables of the first release."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = None

Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "threads",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("marks", sa.Integer, nullable=False),
        sa.Column("due_at", sa.DateTime, index=True),
        sa.Column("agent", sa.Text),
        sa.Column("private", sa.Boolean, nullable=False, server_default=sa.true()),
    )
    op.create_table(
        "requests",
        sa.Column("seq", Serial, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("thread_id", sa.Text, sa.ForeignKey("threads.id"), nullable=False, index=True),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("idempotency_key", sa.Text),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False, index=True),
        sa.Column("answer", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("model_calls", sa.Integer, nullable=False),
        sa.Column("starts", sa.Integer, nullable=False),
        sa.Column("backed_up_at", sa.DateTime),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.UniqueConstraint("origin", "idempotency_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "actions",
        sa.Column("seq", Serial, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("request_id", sa.Text, sa.ForeignKey("requests.id"), nullable=False, index=True),
        sa.Column("thread_id", sa.Text, sa.ForeignKey("threads.id"), nullable=False, index=True),
        sa.Column("follows", sa.Text, sa.ForeignKey("actions.id"), unique=True),
        sa.Column("tool", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False, index=True),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("proposed_args", sa.JSON, nullable=False),
        sa.Column("effect", sa.JSON, nullable=False),
        sa.Column("message", sa.Text),
        sa.Column("receipt", sa.JSON),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("outcomes", sa.JSON, nullable=False),
        sa.Column("committed", sa.Boolean, nullable=False),
        sa.Column("due_at", sa.DateTime),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("updated_at", sa.DateTime, nullable=False),
        sa.Column("role", sa.Text, nullable=False, server_default="follower"),
        sa.Column("send_at", sa.DateTime),
        sa.Column("marked", sa.Text, nullable=False, server_default=""),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "calls",
        sa.Column("request_id", sa.Text, sa.ForeignKey("requests.id"), primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("action_id", sa.Text, sa.ForeignKey("actions.id"), nullable=False, index=True),
    )
    op.create_table(
        "history",
        sa.Column("seq", Serial, primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("request_id", sa.Text, sa.ForeignKey("requests.id"), nullable=False, index=True),
        sa.Column("action_id", sa.Text, sa.ForeignKey("actions.id"), index=True),
        sa.Column("event", sa.Text, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("via", sa.Text, nullable=False),
        sa.Column("detail", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table("known_addresses", sa.Column("address", sa.Text, primary_key=True))
    op.create_table(
        "leases",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("holder", sa.Text, nullable=False),
        sa.Column("expires_at", sa.DateTime, nullable=False),
    )
    op.create_table(
        "passes",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("expires_at", sa.DateTime, nullable=False),
    )
    op.create_table(
        "progress",
        sa.Column("request_id", sa.Text, primary_key=True),
        sa.Column("holder", sa.Text, nullable=False),
        sa.Column("agents", sa.JSON, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
    )
    op.create_table(
        "channels",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("since", sa.DateTime, nullable=False),
    )
    op.create_table(
        "deliveries",
        sa.Column("channel", sa.Text, primary_key=True),
        sa.Column("request_id", sa.Text, primary_key=True),
        sa.Column("told", sa.BigInteger, nullable=False),
        sa.Column("tries", sa.Integer, nullable=False),
        sa.Column("due_at", sa.DateTime, nullable=False),
    )
    op.create_table(
        "tokens",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
        sa.Column("scopes", sa.JSON, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("revoked_at", sa.DateTime),
    )
    op.create_table(
        "rules",
        sa.Column("seq", Serial, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("condition", sa.JSON, nullable=False),
        sa.Column("origin", sa.Text),
        sa.Column("until", sa.Date),
        sa.Column("daily_cap", sa.Integer),
        sa.Column("uses", sa.Integer, nullable=False),
        sa.Column("uses_on_last_day", sa.Integer, nullable=False),
        sa.Column("last_used_at", sa.DateTime),
        sa.Column("revoked_at", sa.DateTime),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "preferences",
        sa.Column("seq", Serial, primary_key=True),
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
    op.create_table(
        "model_calls",
        sa.Column("seq", Serial, primary_key=True),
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
    op.create_table(
        "bulletins",
        sa.Column("seq", Serial, primary_key=True),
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
        sa.Column("seq", Serial, primary_key=True),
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
        sa.Column("seq", Serial, primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False, index=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "triage_entries",
        sa.Column("seq", Serial, primary_key=True),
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
