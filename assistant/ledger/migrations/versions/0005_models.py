"""Keep each call of a model."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "model_calls",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("request_id", sa.Text, nullable=False, index=True),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("model", sa.Text),
        sa.Column("fallback", sa.Boolean, nullable=False),
        sa.Column("seconds", sa.Float),
        sa.Column("failure", sa.Text),
        sa.Column("tools", sa.JSON(none_as_null=True)),
        sa.Column("tokens", sa.JSON(none_as_null=True)),
        sqlite_autoincrement=True,
    )
