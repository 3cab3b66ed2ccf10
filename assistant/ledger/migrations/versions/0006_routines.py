"""Add routines and bulletins."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "bulletins",
        sa.Column("seq", serial, primary_key=True),
        sa.Column("key", sa.Text, nullable=False, unique=True),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("answers", sa.Text, nullable=False),
        sa.Column("posted_at", sa.DateTime, nullable=False),
        sa.Column("dismissed", sa.Boolean, nullable=False, index=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "routines",
        sa.Column("seq", serial, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("cron", sa.Text),
        sa.Column("at", sa.DateTime),
        sa.Column("zone", sa.Text, nullable=False),
        sa.Column("due_at", sa.DateTime),
        sa.Column("paused", sa.Text),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("last_request_id", sa.Text),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "routine_runs",
        sa.Column("request_id", sa.Text, primary_key=True),
        sa.Column("routine_id", sa.Text, nullable=False),
    )

    # A token with the name of a background origin would own its threads, and lend it its rules.
    for table, name in (("tokens", "name"), ("rules", "origin")):
        rows = sa.table(table, sa.column(name), sa.column("revoked_at", sa.DateTime))
        clashing = rows.update().where(
            rows.c[name].in_(["routine", "triage", "follow-up"]), rows.c.revoked_at.is_(None)
        )
        op.execute(clashing.values(revoked_at=datetime.now(UTC).replace(tzinfo=None)))
