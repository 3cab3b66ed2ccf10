"""Link an action to the one that it takes back."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    for name in ("reverses", "reversed_by", "reversal"):
        op.add_column("actions", sa.Column(name, sa.Text))
    op.create_index("ix_actions_reverses", "actions", ["reverses"])
