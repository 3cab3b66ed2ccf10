"""Remember each offer of meeting times, its holds and its answers."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("triage_entries", sa.Column("offer", sa.JSON(none_as_null=True)))
    op.create_table(
        "offers",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("action_id", sa.Text, nullable=False),
        sa.Column("mail_key", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("guests", sa.JSON, nullable=False),
        sa.Column("minutes", sa.Integer, nullable=False),
        sa.Column("times", sa.JSON, nullable=False),
        sa.Column("held", sa.JSON, nullable=False),
        sa.Column("lapse_at", sa.DateTime, nullable=False),
        sa.Column("nudge", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False, index=True),
        sa.Column("note", sa.Text, nullable=False),
        sa.Column("sent_at", sa.DateTime),
        sa.Column("message_id", sa.Text),
        sa.Column("seen", sa.JSON, nullable=False),
        sa.Column("doubts", sa.JSON, nullable=False),
        sa.Column("answers", sa.JSON, nullable=False),
        sa.Column("answers_met", sa.Integer, nullable=False),
        sa.Column("unread_since", sa.DateTime),
        sa.Column("nudge_request_id", sa.Text, index=True),
        sa.Column("card_request_id", sa.Text, index=True),
        sa.Column("due_at", sa.DateTime, index=True),
        sa.Column("ended_at", sa.DateTime),
    )
    op.create_table("unswept_restores", sa.Column("id", sa.Text, primary_key=True))
