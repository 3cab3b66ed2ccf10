"""Add plans, progress, notifications, named tokens and standing rules."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("actions", sa.Column("role", sa.Text, nullable=False, server_default="follower"))
    op.add_column("actions", sa.Column("send_at", sa.DateTime))
    op.execute("UPDATE actions SET role = 'question' WHERE tool = 'ask_user'")
    op.execute(
        "UPDATE actions SET role = 'event' WHERE tool IN ('create_calendar_event', "
        "'update_calendar_event', 'cancel_calendar_event', 'answer_invitation')"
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
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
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
