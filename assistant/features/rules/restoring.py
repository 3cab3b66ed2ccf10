"""The rules of a backup. A block can only prevent, so it comes back. No rule that approves does."""

from collections.abc import Iterator
from datetime import datetime
from itertools import count

from assistant.features.rules import store
from assistant.features.rules.matching import Rule
from assistant.ledger.database import Transaction
from assistant.service import Service, named_tokens


def bring_back_blocks(
    service: Service, tx: Transaction, backup: Transaction, made_at: datetime
) -> Iterator[str]:
    """Yields what the owner should know."""
    now = service.local(tx.now)
    for rule in store.active(backup, now):
        alike = [each for each in store.every(tx) if _terms(each) == _terms(rule)]
        told = f"“{rule.name}” ({rule.condition.describe()})"
        if any(not each.revoked_at for each in alike):
            continue
        if any(each.revoked_at and each.revoked_at >= made_at for each in alike):
            yield f"Not restored: the rule {told}, since you have revoked it."
        elif not rule.blocks:
            yield f"Not restored: the rule {told}. Make it again in Settings."
        else:
            store.add(tx, name := _free_name(tx, rule, now), rule.condition, None, rule.until, None)
            if name != rule.name:
                yield f"The rule {told} is back as “{name}”, since its name is taken."


def _terms(rule: Rule) -> object:
    """Not its name, which an earlier restore may have had to change."""
    return rule.condition, rule.origin, rule.until, rule.daily_cap


def _free_name(tx: Transaction, rule: Rule, now: datetime) -> str:
    taken = {each.name.casefold() for each in store.active(tx, now)}
    names = (rule.name if number == 1 else f"{rule.name} {number}" for number in count(1))
    return next(
        name
        for name in names
        if name.casefold() not in taken and not named_tokens.is_taken(tx, name.casefold())
    )
