"""Remember the forms that have been sent, and add a salt for the key that signs cookies."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "submissions",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
        sa.Column("form", sa.Text, nullable=False, index=True),
        sa.Column("answer", sa.Text),
        sa.Column("sent_at", sa.DateTime, nullable=False, index=True),
        sqlite_autoincrement=True,
    )
    salt = op.create_table("salt", sa.Column("value", sa.Text, primary_key=True))
    op.bulk_insert(salt, [{"value": secrets.token_hex()}])
