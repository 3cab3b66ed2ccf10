"""Making, checking, listing and revoking standing rules. Only the owner does."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from assistant.access import tokens
from assistant.access.tokens import OWNER_NAME
from assistant.accounts.mail.folders import choose, role_of
from assistant.accounts.naming import MAIN
from assistant.actions.fields import MAX_PEOPLE, check_address
from assistant.errors import Conflict, Invalid, NotFound
from assistant.features.rules import applying, store
from assistant.features.rules.matching import EMPTIED, Condition, Rule, RuleType, blockable
from assistant.ledger.database import Transaction
from assistant.ledger.records import Actor
from assistant.service import Service, named_tokens
from assistant.service.decisions import standing
from assistant.service.delegates import authority

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_DAILY_CAP = 1000

_NAME = re.compile(r"\w[\w .'-]{0,59}")
_LIMITS = ("until", "daily_cap")
# What each type needs, and what else it takes.
FIELDS: dict[RuleType, tuple[tuple[str, ...], tuple[str, ...]]] = {
    RuleType.EVENTS: (_LIMITS, ("token",)),
    RuleType.FILING: (("folder", *_LIMITS), ("addresses", "token")),
    RuleType.MAIL: (("addresses", *_LIMITS), ("token", "account")),
    RuleType.REPLIES: (_LIMITS, ("addresses",)),
    RuleType.BLOCK: ((), ("tools", "addresses", "until")),
}


@dataclass(frozen=True)
class NewRule:
    """A rule as the owner has typed it."""

    type: RuleType
    name: str
    addresses: str = ""
    folder: str = ""
    tools: Sequence[str] = ()
    token: str = ""
    until: str = ""
    daily_cap: str = ""
    account: str = ""


def add(service: Service, new: NewRule, by: Actor) -> Rule:
    """Invalid names every field that is at fault."""
    authority.owner_only(service, by)
    faults = dict(_misfits(new))

    def checked(field: str, check: Callable[[Any], T]) -> T | None:
        try:
            return check(value) if (value := getattr(new, field)) else None
        except Invalid as invalid:
            faults.setdefault(field, invalid.fields[field])
            return None

    name = " ".join(new.name.split())
    addresses, tools = checked("addresses", _addresses) or (), checked("tools", _tools) or ()
    folder = checked("folder", partial(_folder, service))
    account = checked("account", partial(_account, service)) or ""
    if new.type is RuleType.MAIL and not new.account:
        account = _account(service, service.accounts.first_that_sends.name)
    condition = Condition(new.type, addresses, folder, tools, account)
    until = checked("until", partial(standing.last_day, service.now().date()))
    daily_cap = checked("daily_cap", _cap)
    with service.write() as tx:
        origin = checked("token", partial(_token, tx)) or OWNER_NAME
        if faults := dict(_name_faults(service, tx, name)) | faults:
            raise Invalid(faults)
        blocks = new.type is RuleType.BLOCK
        rule = store.add(tx, name, condition, None if blocks else origin, until, daily_cap)
        if blocks:
            standing.take_back(
                tx,
                lambda action, giver: not giver.is_owner and applying.blocks(service, rule, action),
                by,
                f"This was approved in your place, but the new rule “{name}” blocks it.",
            )
            applying.block_waiting(service, tx, rule)
    log.info("rule.added", extra={"rule": rule.seq})
    return rule


def every(service: Service) -> list[Rule]:
    """The active ones first."""
    authority.owner_only(service)
    with service.ledger.read() as tx:
        return sorted(store.every(tx), key=lambda rule: rule.status(service.now()))


def revoke(service: Service, name: str, by: Actor) -> Rule:
    """Revoke the rule that has this name now. A page, which may be old, uses `revoke_by_id`."""
    authority.owner_only(service, by)
    with service.write() as tx:
        found = [rule for rule in store.every(tx) if _is_called(rule, name)]
        if not found:
            raise NotFound(f"There is no rule {name!r}. `countersign rules list` names them.")
        rule = found[-1]  # a name is used again only when its rule is over
        if not rule.revoked_at:
            rule = revoke_in(tx, rule, by)
    log.info("rule.revoked", extra={"rule": rule.seq})
    return rule


def revoke_by_id(service: Service, rule_id: str, by: Actor) -> Rule:
    authority.owner_only(service, by)
    with service.write() as tx:
        rule = store.get(tx, rule_id)
        if rule.revoked_at:
            raise Conflict(f"The rule “{rule.name}” is already revoked.")
        rule = revoke_in(tx, rule, by)
    log.info("rule.revoked", extra={"rule": rule.seq})
    return rule


def revoke_in(tx: Transaction, rule: Rule, by: Actor) -> Rule:
    store.revoke(tx, rule)
    reason = f"The rule “{rule.name}” had approved this, and was revoked."
    # The history knows a rule by its name, which a newer one may have taken.
    if not any(each.name == rule.name and each.seq > rule.seq for each in store.every(tx)):
        standing.take_back(tx, lambda _, giver: giver == rule.actor, by, reason)
    return replace(rule, revoked_at=tx.now)


def _name_faults(service: Service, tx: Transaction, name: str) -> Iterator[tuple[str, str]]:
    if not _NAME.fullmatch(name):
        yield "name", "Give it a name of up to 60 letters, digits, spaces and hyphens."
    elif named_tokens.is_taken(tx, name.casefold()):
        yield "name", f"“{name}” is taken. Choose another name."
    elif any(_is_called(rule, name) for rule in store.active(tx, service.local(tx.now))):
        yield "name", f"A rule is called “{name}”. Revoke it, or choose another name."


def _token(tx: Transaction, name: str) -> str:
    token = tokens.named(tx, name)
    if token is None or token.revoked_at:
        raise Invalid({"token": f"There is no active token {name[:80]!r}. Make it first."})
    return token.name


def _is_called(rule: Rule, name: str) -> bool:
    return rule.name.casefold() == name.casefold()


def _misfits(new: NewRule) -> Iterator[tuple[str, str]]:
    needed, optional = FIELDS[new.type]
    for field, value in vars(new).items():
        if field in needed and not value:
            yield field, "This is required."
        # Dropping it would make a rule that covers more than the owner had in mind.
        elif value and field not in ("type", "name", *needed, *optional):
            yield field, f"A rule of the type {new.type} does not take this. Leave it out."
    if new.type is RuleType.BLOCK and not (new.tools or new.addresses):
        yield "tools", "Name the kinds of action to block, the recipients, or both."


def _addresses(text: str) -> tuple[str, ...]:
    entries = re.findall(r"[^\s,;]+", text)
    if text and not 0 < len(entries) <= MAX_PEOPLE:
        raise Invalid({"addresses": f"List from 1 to {MAX_PEOPLE} addresses or domains."})
    return tuple(dict.fromkeys(map(_address_or_domain, entries)))


def _address_or_domain(entry: str) -> str:
    local, _, domain = entry.rpartition("@")
    try:
        address = check_address(f"{local or 'anyone'}@{domain}").lower()
    except ValueError:
        address = None
    if address is None or "*" in address:  # valid in an address, but meant as a wildcard
        fix = "Write it as bob@example.com, or as example.com for everyone there."
        raise Invalid({"addresses": f"{entry[:80]!r} is no address or domain. {fix}"})
    return address if local else address.partition("@")[2]


def _folder(service: Service, name: str) -> str:
    """It may be slow, so call it outside a transaction."""
    try:
        folder = choose(service.accounts.mailbox.folders(), name)
    except NotFound as error:
        raise Invalid({"folder": str(error)}) from None
    if (folder.role or role_of(folder.name)) in EMPTIED:
        why = f"{folder.name} gets emptied, so only you can move mail there."
        raise Invalid({"folder": f"{why} Choose another folder, such as Archive."})
    return folder.name


def _account(service: Service, name: str) -> str:
    try:
        account = service.accounts.named(name)
    except NotFound as error:
        raise Invalid({"account": str(error)}) from None
    return "" if name == MAIN else account.owner.email.lower()


def _tools(tools: Sequence[str]) -> tuple[str, ...]:
    if not set(tools) <= set(blockable()):
        raise Invalid({"tools": f"Choose from: {', '.join(blockable())}."})
    return tuple(tool for tool in blockable() if tool in tools)


def _cap(text: str) -> int:
    if not (re.fullmatch("[0-9]{1,9}", text) and 0 < int(text) <= MAX_DAILY_CAP):
        raise Invalid({"daily_cap": f"Give a whole number from 1 to {MAX_DAILY_CAP:,}."})
    return int(text)
