"""Create the ledger and the sign-in tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "threads",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("marks", sa.Integer, nullable=False),
        sa.Column("due_at", sa.DateTime, index=True),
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
