"""Add what triage keeps."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")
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
        sa.Column("seq", serial, primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False, index=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "triage_entries",
        sa.Column("seq", serial, primary_key=True),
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
