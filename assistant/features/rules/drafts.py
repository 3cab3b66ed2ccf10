"""A rule as the owner writes it, and its checks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from assistant.accounts.mail.folders import choose
from assistant.actions.fields import MAX_PEOPLE, check_address
from assistant.errors import Invalid, NotFound
from assistant.features.rules.matching import BLOCKABLE, Condition, RuleType
from assistant.service import Service

MAX_DAILY_CAP = 1000

_LIMITS = ("until", "daily_cap")
# What each type needs, and what else it takes.
FIELDS: dict[RuleType, tuple[tuple[str, ...], tuple[str, ...]]] = {
    RuleType.EVENTS: (_LIMITS, ("token",)),
    RuleType.FILING: (("folder", *_LIMITS), ("addresses", "token")),
    RuleType.MAIL: (("addresses", *_LIMITS), ("token",)),
    RuleType.BLOCK: ((), ("tools", "addresses", "until")),
}


@dataclass(frozen=True)
class Draft:
    type: RuleType
    name: str
    addresses: str = ""
    folder: str = ""
    tools: Sequence[str] = ()
    token: str = ""
    until: str = ""
    daily_cap: str = ""


def checked(service: Service, draft: Draft) -> tuple[Condition, date | None, int | None]:
    """The condition, the last day and the daily cap. It may be slow: it looks up the folder."""
    if faults := dict(_misfits(draft)):
        raise Invalid(faults)
    folder = _folder(service, draft.folder) if draft.folder else None
    condition = Condition(draft.type, _addresses(draft.addresses), folder, _tools(draft.tools))
    until = _until(draft.until, service.now().date()) if draft.until else None
    return condition, until, _cap(draft.daily_cap) if draft.daily_cap else None


def _misfits(draft: Draft) -> Iterator[tuple[str, str]]:
    needed, optional = FIELDS[draft.type]
    for field, value in vars(draft).items():
        if field in needed and not value:
            yield field, "This is required."
        # Dropping it would make a rule that covers more than the owner had in mind.
        elif value and field not in ("type", "name", *needed, *optional):
            yield field, f"A rule of the type {draft.type} does not take this. Leave it out."
    if draft.type is RuleType.BLOCK and not (draft.tools or draft.addresses):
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
    try:
        return choose(service.accounts.mailbox.folders(), name).name
    except NotFound as error:
        raise Invalid({"folder": str(error)}) from None


def _tools(tools: Sequence[str]) -> tuple[str, ...]:
    if not set(tools) <= set(BLOCKABLE):
        raise Invalid({"tools": f"Choose from: {', '.join(BLOCKABLE)}."})
    return tuple(tool for tool in BLOCKABLE if tool in tools)


def _until(text: str, today: date) -> date:
    try:
        until = date.fromisoformat(text)
    except ValueError:
        raise Invalid({"until": f"Write the last day as a date, such as {today}."}) from None
    if until < today:
        raise Invalid({"until": f"That day has passed. Choose {today} or later."})
    return until


def _cap(text: str) -> int:
    if not (re.fullmatch("[0-9]{1,9}", text) and 0 < int(text) <= MAX_DAILY_CAP):
        raise Invalid({"daily_cap": f"Give a whole number from 1 to {MAX_DAILY_CAP:,}."})
    return int(text)
