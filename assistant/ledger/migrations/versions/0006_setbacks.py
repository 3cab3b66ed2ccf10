"""Keep the actions that failed or were partly done in the queue until they are dealt with."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

actions = sa.table(
    "actions",
    sa.column("effect", sa.JSON),
    sa.column("journal", sa.JSON),
    sa.column("receipt", sa.JSON),
    *map(sa.column, ["id", "follows", "status", "reason", "updated_at", "setback_at"]),
)


_NOT_DELIVERED = (
    "No mail server is set up, so this mail is kept locally and not delivered. "
    "Connect one under Sending in Settings."
)


def upgrade() -> None:
    _add_setbacks()
    _tell_what_is_missing()
    _reword_warning()
    op.add_column("requests", sa.Column("task", sa.Text))


def _reword_warning() -> None:
    """It named a variable. An approval covers a warning's words, so the stored ones follow."""
    warned = sa.cast(actions.c.effect, sa.Text).contains('"not_delivered"')
    for action_id, effect in (
        op.get_bind().execute(sa.select(actions.c.id, actions.c.effect).where(warned)).all()
    ):
        for warning in effect["warnings"]:
            if warning["code"] == "not_delivered":
                warning["message"] = _NOT_DELIVERED
        op.execute(actions.update().where(actions.c.id == action_id).values(effect=effect))


def _add_setbacks() -> None:
    op.add_column("requests", sa.Column("setback_at", sa.DateTime))
    op.add_column("actions", sa.Column("setback_at", sa.DateTime))
    op.create_index("ix_requests_setback_at", "requests", ["setback_at"])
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


def _tell_what_is_missing() -> None:
    """That steps were left untried stood only in the receipt, after the words of those taken."""
    partial = sa.select(actions.c.id, actions.c.journal, actions.c.receipt)
    for row in op.get_bind().execute(partial.where(actions.c.status == "partial")).all():
        journal = dict(row.journal)
        told = " ".join(dict.fromkeys(filter(None, (it.get("summary") for it in journal.values()))))
        if rest := row.receipt["summary"].removeprefix(told).strip():
            journal[""] = {"state": "failed", "summary": rest, "details": [], "reached": []}
        steps = (entry for name, entry in journal.items() if not name.endswith(" copy"))
        reason = "chore_failed" if all(entry["state"] == "done" for entry in steps) else None
        this = actions.update().where(actions.c.id == row.id)
        op.execute(this.values(journal=journal, reason=reason))
