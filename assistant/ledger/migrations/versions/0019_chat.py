"""Keep the paired chat, and what it has been shown."""

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    pass
