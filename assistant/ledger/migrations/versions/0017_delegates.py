"""Keep the delegates and their grants."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.create_table(
        "delegates",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
        sa.Column("areas", sa.JSON, nullable=False),
        sa.Column("account", sa.Text),
        sa.Column("address", sa.Text),
        sa.Column("until", sa.Date),
        sa.Column("notify_url", sa.Text),
        sa.Column("notify_content", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("revoked_at", sa.DateTime),
    )
    op.create_index("ix_history_actor", "history", ["actor"])
    op.add_column("passes", sa.Column("delegate", sa.Text))
    op.add_column("passes", sa.Column("purpose", sa.Text))
    op.add_column("actions", sa.Column("aside", sa.Text))
    op.add_column("actions", sa.Column("editor", sa.Text))
    op.add_column("threads", sa.Column("sources", sa.JSON(none_as_null=True)))
    # Nobody has noted what the agents of an earlier conversation have read.
    op.execute("""UPDATE threads SET sources = '["owner"]' WHERE private""")
