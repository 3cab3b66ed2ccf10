"""Give each action its role in a plan, and a time for mail that is set for later."""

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
