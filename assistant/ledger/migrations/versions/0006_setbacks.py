"""Keep the actions that failed or were partly done in the queue until they are dealt with."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

actions = sa.table(
    "actions", *map(sa.column, ["id", "follows", "status", "updated_at", "setback_at"])
)


def upgrade() -> None:
    op.add_column("actions", sa.Column("setback_at", sa.DateTime))
    op.create_index("ix_actions_setback_at", "actions", ["setback_at"])
    # Nothing tells whether the person ever saw these, so they are shown.
    later = actions.alias("later")
    op.execute(
        actions.update()
        .where(
            actions.c.status.in_(["failed", "partial"]),
            ~sa.exists().where(later.c.follows == actions.c.id),
        )
        .values(setback_at=actions.c.updated_at)
    )
