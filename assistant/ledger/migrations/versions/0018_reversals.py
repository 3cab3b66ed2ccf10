"""Link an action to the one that it takes back."""

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    pass
