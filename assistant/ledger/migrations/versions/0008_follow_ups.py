"""Add follow-ups."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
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
