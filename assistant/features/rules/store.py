"""The rules in the ledger. A rule is never changed: it is revoked, and another is made."""

from dataclasses import asdict
from datetime import date, datetime
from typing import Any

import sqlalchemy as sa

from assistant.errors import NotFound
from assistant.features.rules.matching import Condition, Rule, RuleType
from assistant.ledger.database import Transaction
from assistant.ledger.tables import Moment, Serial, Words, metadata

rules = sa.Table(
    "rules",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    sa.Column("name", Words, nullable=False),
    sa.Column("condition", sa.JSON, nullable=False),
    sa.Column("origin", sa.Text),
    sa.Column("until", sa.Date),
    sa.Column("daily_cap", sa.Integer),
    # Counted here, so that neither retention nor a restore makes room under the cap.
    sa.Column("uses", sa.Integer, nullable=False),
    sa.Column("uses_on_last_day", sa.Integer, nullable=False),
    sa.Column("last_used_at", Moment),
    sa.Column("revoked_at", Moment),
    sqlite_autoincrement=True,
)

_EVERY = sa.select(rules).order_by(rules.c.seq)


def add(
    tx: Transaction,
    name: str,
    condition: Condition,
    origin: str | None,
    until: date | None,
    daily_cap: int | None,
) -> Rule:
    limits = {"origin": origin, "until": until, "daily_cap": daily_cap}
    tx.connection.execute(
        rules.insert().values(
            name=name, condition=asdict(condition), uses=0, uses_on_last_day=0, **limits
        )
    )
    return every(tx)[-1]


def every(tx: Transaction) -> list[Rule]:
    """Oldest first, which is the order in which they are tried."""
    return [_rule(row) for row in tx.connection.execute(_EVERY)]


def get(tx: Transaction, rule_id: str) -> Rule:
    for rule in every(tx):
        if rule.id == rule_id:
            return rule
    raise NotFound("There is no such rule. Load the list of rules again.")


def active(tx: Transaction, now: datetime) -> list[Rule]:
    return [rule for rule in every(tx) if rule.status(now) == "active"]


def count_use(tx: Transaction, rule: Rule, now: datetime) -> None:
    today = rule.uses_today(now) + 1
    _update(tx, rule, uses=rule.uses + 1, uses_on_last_day=today, last_used_at=now)


def revoke(tx: Transaction, rule: Rule) -> None:
    _update(tx, rule, revoked_at=tx.now)


def _update(tx: Transaction, rule: Rule, **values: Any) -> None:
    tx.connection.execute(rules.update().where(rules.c.seq == rule.seq).values(values))


def _rule(row: sa.Row[Any]) -> Rule:
    kept = row.condition
    condition = Condition(
        RuleType(kept["type"]),
        tuple(kept["addresses"]),
        kept["folder"],
        tuple(kept["tools"]),
        kept.get("account", ""),
    )
    return Rule(**{**row._asdict(), "condition": condition})
