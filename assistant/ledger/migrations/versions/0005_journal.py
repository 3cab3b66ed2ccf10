"""Keep each action's steps in one journal, and give reasons and warnings data beside words."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_NEW = {"reason": sa.Text, "chores_due_at": sa.DateTime}
_OLD = {
    **dict.fromkeys(["id", "tool", "status", "marked"], sa.Text),
    **dict.fromkeys(["effect", "journal"], sa.JSON),
    "committed": sa.Boolean,
    "updated_at": sa.DateTime,
}
actions = sa.table("actions", *(sa.column(name, kind) for name, kind in (_OLD | _NEW).items()))
history = sa.table("history", sa.column("action_id"), sa.column("event"), sa.column("via"))

_OPEN = ("pending", "approved", "running", "unknown")
_REPEATABLE_TOOLS = ("file_email", "follow_up", "remember", "schedule_routine")
_RECEIPT = " Its last receipt read: "


def upgrade() -> None:
    # Each is one ALTER TABLE on SQLite too. Rebuilding the table would break its foreign keys.
    op.alter_column("actions", "outcomes", new_column_name="journal")
    for name, kind in _NEW.items():
        op.add_column("actions", sa.Column(name, kind))
    op.create_index("ix_actions_chores_due_at", "actions", ["chores_due_at"])

    connection = op.get_bind()
    for action_id in connection.scalars(sa.select(actions.c.id)).all():
        this = actions.c.id == action_id
        row = connection.execute(sa.select(actions).where(this)).one()
        journal = _journal(row)
        postponed = any(entry["state"] == "postponed" for entry in journal.values())
        connection.execute(
            actions.update()
            .where(this)
            .values(
                journal=journal,
                effect=row.effect | {"warnings": list(map(_warning, row.effect["warnings"]))},
                chores_due_at=row.updated_at if postponed else None,
            )
        )
    by_rule = sa.select(history.c.action_id).where(
        history.c.event == "action.rejected", history.c.via == "rule"
    )
    connection.execute(actions.update().where(actions.c.id.in_(by_rule)).values(reason="blocked"))

    op.drop_column("actions", "committed")
    op.drop_column("actions", "marked")


def _journal(row: sa.Row[Any]) -> dict[str, dict[str, Any]]:
    """`marked` named the step that was past its point of no return and had no outcome."""
    outcomes = dict(row.journal)
    marked = row.marked or (row.committed and not outcomes and _first_step(row))
    if marked and marked not in outcomes:
        outcomes[marked] = {"status": "unknown"}
    delivers, journal = row.effect["terms"].get("deliver"), {}
    for name, outcome in outcomes.items():
        is_letter = name != "calendar" and not name.endswith(" copy") and delivers is not None
        kept_locally = is_letter and not delivers
        repeatable = name == "calendar" or kept_locally or row.tool in _REPEATABLE_TOOLS
        state = "started" if outcome["status"] == "unknown" else outcome["status"]
        journal[name] = _entry(state, **outcome, repeatable=repeatable)
        copy_is_owed = is_letter and delivers and state in ("done", "partial")
        if copy_is_owed and row.status in _OPEN and f"{name} copy" not in outcomes:
            journal[f"{name} copy"] = _copy(row.updated_at)
    return journal


def _first_step(row: sa.Row[Any]) -> str | None:
    """`committed` without a name stood for the next step. Only these reach other people."""
    terms = row.effect["terms"]
    names = {"calendars": "calendar", "deliver": "mail", "fingerprint": "call"}
    return next((step for term, step in names.items() if term in terms), None)


def _entry(state: str, status: str = "", **fields: Any) -> dict[str, Any]:
    return {"state": state, "details": [], "reached": []} | fields


def _copy(since: datetime) -> dict[str, Any]:
    details = ["Still to do: file a copy in Sent."]
    return _entry("postponed", details=details, dated=f"{since.isoformat()}+00:00")


def _warning(warning: dict[str, str]) -> dict[str, str]:
    """What the code used to take out of the message."""
    message = warning["message"]
    about = {
        "new_recipient": message.partition(" ")[0],
        "maybe_done": message.partition(_RECEIPT)[2],
    }
    return warning | {"about": about.get(warning["code"], "")}
