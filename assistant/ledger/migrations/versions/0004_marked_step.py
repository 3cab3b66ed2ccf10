"""Name the step that an action's mark is for."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("actions", sa.Column("marked", sa.Text, nullable=False, server_default=""))
