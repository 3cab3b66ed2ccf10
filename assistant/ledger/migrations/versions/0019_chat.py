"""Keep the paired chat, and what it has been shown."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.create_table(
        "chat_pairing",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("since", sa.DateTime, nullable=False),
        sa.Column("code", sa.Text),
        sa.Column("guesses", sa.JSON, nullable=False),
        sa.Column("chat", sa.Text),
        sa.Column("person", sa.Text),
        sa.Column("name", sa.Text),
        sa.Column("last_asked", sa.Text),
        sa.Column("prompt", sa.BigInteger),
    )
    op.create_table(
        "chat_updates",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False),
    )
    op.create_table(
        "chat_mirrors",
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("is_card", sa.Boolean, nullable=False),
        sa.Column("request_id", sa.Text),
        sa.Column("message_id", sa.Text, index=True),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("call", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("told", sa.BigInteger, nullable=False),
        sa.Column("is_open", sa.Boolean, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
    )
    op.create_table(
        "chat_notes",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("purpose", sa.Text, nullable=False),
        sa.Column("is_due", sa.Boolean, nullable=False, index=True),
        sa.Column("message", sa.JSON),
        sa.Column("message_id", sa.Text, index=True),
        sa.Column("action_id", sa.Text),
        sa.Column("revision", sa.Integer),
        sa.Column("request_id", sa.Text),
        sa.Column("thread_id", sa.Text),
        sa.Column("words", sa.Text),
        sa.Column("at", sa.DateTime, nullable=False),
        sqlite_autoincrement=True,
    )
