"""Add what the team keeps."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("threads", sa.Column("agent", sa.Text))
    # Nothing says what an existing thread has read.
    op.add_column(
        "threads", sa.Column("private", sa.Boolean, nullable=False, server_default=sa.true())
    )
