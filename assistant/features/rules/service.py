"""Making, listing and revoking standing rules. Only the owner does."""

import logging
from collections.abc import Callable
from dataclasses import replace

from assistant.access import tokens
from assistant.access.callers import OWNER_NAME
from assistant.errors import Invalid, NotFound
from assistant.features.rules import applying, drafts, store
from assistant.features.rules.matching import Rule, RuleType
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Actor
from assistant.service import Service, names

log = logging.getLogger(__name__)


def add(service: Service, draft: drafts.Draft, by: Actor) -> Rule:
    condition, until, daily_cap = drafts.checked(service, draft)
    name = " ".join(draft.name.split())
    with service.write() as tx:
        names.check_for_rule(tx, name)
        if any(_is_called(rule, name) for rule in store.active(tx, service.local(tx.now))):
            raise Invalid(
                {"name": f"A rule is called “{name}”. Revoke it, or choose another name."}
            )
        rule = store.add(tx, name, condition, _origin(tx, draft), until, daily_cap)
        if rule.blocks:
            _take_back(
                tx,
                lambda action, _: condition.covers(applying.proposal_of(service, action)),
                by,
                f"A rule had approved this, but the new rule “{name}” blocks it.",
            )
    log.info("rule.added", extra={"rule": rule.seq})
    return rule


def every(service: Service) -> list[Rule]:
    """The active ones first."""
    with service.ledger.read() as tx:
        return sorted(store.every(tx), key=lambda rule: rule.status(service.now()))


def revoke(service: Service, name: str, by: Actor) -> Rule:
    with service.write() as tx:
        found = [rule for rule in store.every(tx) if _is_called(rule, name)]
        if not found:
            raise NotFound(f"There is no rule {name!r}. `countersign rules list` names them.")
        rule = found[-1]  # a name is used again only when its rule is over
        if not rule.revoked_at:
            rule = revoke_in(tx, rule, by)
    log.info("rule.revoked", extra={"rule": rule.seq})
    return rule


def revoke_in(tx: Transaction, rule: Rule, by: Actor) -> Rule:
    store.revoke(tx, rule)
    reason = f"The rule “{rule.name}” had approved this, and was revoked."
    _take_back(tx, lambda _, approver: approver == rule.name, by, reason)
    return replace(rule, revoked_at=tx.now)


def _take_back(
    tx: Transaction, meant: Callable[[Action, str], bool], by: Actor, reason: str
) -> None:
    """Undo approvals that rules gave. `meant` is shown each action with its rule's name."""
    for listed in tx.actions.having(ActionStatus.APPROVED):
        action = tx.actions.get(listed.id)  # it may just have come back with its event
        if action.can_be_undone:
            approver = store.approver(tx, action)
            if approver and meant(action, approver):
                tx.actions.move(action, ActionStatus.PENDING, by, message=reason)


def _origin(tx: Transaction, draft: drafts.Draft) -> str | None:
    if draft.type is RuleType.BLOCK:
        return None
    if not draft.token:
        return OWNER_NAME
    token = tokens.named(tx, draft.token)
    if token is None or token.revoked_at:
        raise Invalid({"token": f"There is no active token {draft.token[:80]!r}. Make it first."})
    return token.name


def _is_called(rule: Rule, name: str) -> bool:
    return rule.name.casefold() == name.casefold()
