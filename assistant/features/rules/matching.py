"""What a standing rule is, and what it covers. No model has a part in this."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from typing import get_args

from assistant.accounts.mail.folders import role_of
from assistant.actions import kind_of
from assistant.actions.cards import Layout
from assistant.actions.kind import Kind, agents_kinds, plural
from assistant.actions.tools.mcp_call import McpCall
from assistant.ledger.records import Actor, Role

VIA = "rule"
# Mail in these folders is deleted in time, and a stranger's mail can steer what is filed.
EMPTIED = ("trash", "junk")
_MCP = "mcp"  # stands for every SERVER.TOOL


class RuleType(StrEnum):
    EVENTS = "events"
    FILING = "filing"
    MAIL = "mail"
    REPLIES = "replies"
    BLOCK = "block"


@dataclass(frozen=True)
class Proposal:
    """What rules know of an action."""

    action_id: str
    tool: str
    recipients: tuple[str, ...]
    folder: str | None = None
    senders: tuple[
        str, ...
    ] = ()  # of the mail that is filed or recorded; none if they are not known
    discards: bool = False  # the folder gets emptied, or may
    # A mail that has files, leaves from another address or is only a draft; a filing that is
    # large or makes a folder; or a mail about an event that is anything but a guest's reply.
    unusual: bool = False
    account: str = ""  # of a mail, as in Condition
    role: str | None = None  # of the folder, which accounts may call by different names
    amounts_to: tuple[str, ...] = ()  # other tools, whose blocks hold for it too


@dataclass(frozen=True)
class Condition:
    type: RuleType
    addresses: tuple[str, ...] = ()  # and domains, in lower case
    folder: str | None = None
    tools: tuple[str, ...] = ()
    # The account whose mail it approves, unless that is the first. It is named by its address,
    # so that a later account of the same name is not covered.
    account: str = ""

    @property
    def discards(self) -> bool:
        """The first release let such a rule be made."""
        return role_of(self.folder or "") in EMPTIED

    def covers(self, proposal: Proposal) -> bool:
        if self.type not in (RuleType.BLOCK, kind_of(proposal.tool).category):
            return False
        match self.type:
            case RuleType.EVENTS:
                return not proposal.recipients
            case RuleType.FILING:
                same_role = proposal.role and proposal.role == role_of(self.folder or "")
                fits = bool(proposal.folder == self.folder or same_role) and not (
                    proposal.discards or proposal.unusual
                )
                return fits and (not self.addresses or self._all_listed(proposal.senders))
            case RuleType.MAIL:
                fits = proposal.account == self.account and not proposal.unusual
                return fits and self._all_listed(proposal.recipients)
            case RuleType.REPLIES:
                listed = not self.addresses or self._all_listed(proposal.senders)
                return listed and not (proposal.unusual or proposal.recipients)
            case RuleType.BLOCK:
                tool = _MCP if "." in proposal.tool else proposal.tool
                fits = not self.tools or not {tool, *proposal.amounts_to}.isdisjoint(self.tools)
                return fits and (not self.addresses or self._any_under(proposal.recipients))

    def describe(self, first_account: str = "") -> str:
        """`first_account` is that account's address, if there are several."""
        listed = ", ".join(each if "@" in each else f"anyone at {each}" for each in self.addresses)
        match self.type:
            case RuleType.EVENTS:
                return "Approves new events with no attendees"
            case RuleType.FILING if self.discards:
                return f"Approves nothing, since {self.folder} gets emptied"
            case RuleType.FILING:
                if_from = listed and f" if it is from {listed}"
                return f"Approves moving mail to {self.folder}{if_from}"
            case RuleType.MAIL:
                account = self.account or first_account
                return f"Approves mail{account and f' from {account}'} that goes only to {listed}"
            case RuleType.REPLIES:
                return (
                    f"Records the replies that {f'come from {listed}' if listed else 'guests mail'}"
                )
            case RuleType.BLOCK:
                what = ", ".join(blockable().get(tool, tool) for tool in self.tools) or "anything"
                return f"Blocks {what}{listed and f' to {listed}'}"

    def _all_listed(self, people: Iterable[str]) -> bool:
        """Narrow, for approving: the very address, or its very domain."""
        found = [{each.lower(), each.lower().partition("@")[2]} for each in people]
        return bool(found) and all(names & set(self.addresses) for names in found)

    def _any_under(self, people: Iterable[str]) -> bool:
        return any(_is_under(each.lower(), entry) for each in people for entry in self.addresses)


@dataclass(frozen=True)
class Rule:
    seq: int
    name: str
    condition: Condition
    origin: str | None  # whose requests it approves; a block holds for everyone's
    until: date | None  # its last day
    daily_cap: int | None
    uses: int
    uses_on_last_day: int
    last_used_at: datetime | None
    revoked_at: datetime | None

    @property
    def id(self) -> str:
        """Unlike its name, this is never given to another rule."""
        return str(self.seq)

    @property
    def actor(self) -> Actor:
        return Actor(self.name, VIA)

    @property
    def blocks(self) -> bool:
        return self.condition.type is RuleType.BLOCK

    def status(self, now: datetime) -> str:
        """`now` is in the owner's zone, here and below."""
        if self.revoked_at:
            return "revoked"
        is_over = self.condition.discards or (self.until and self.until < now.date())
        return "ended" if is_over else "active"

    def uses_today(self, now: datetime) -> int:
        today = self.last_used_at and self.last_used_at.astimezone(now.tzinfo).date() == now.date()
        return self.uses_on_last_day if today else 0

    def approves(self, proposal: Proposal, origin: str | None, now: datetime) -> bool:
        has_room = self.uses_today(now) < (self.daily_cap or 0)
        return has_room and origin == self.origin and self.condition.covers(proposal)


def blockable() -> dict[str, str]:
    """What a block can name, with the words for it, grouped by the layout of their cards."""
    kinds: dict[str, type[Kind]] = {**agents_kinds(), _MCP: McpCall}
    return {
        tool: kind.plural or plural(kind.noun.lower())
        for layout in get_args(Layout)
        for tool, kind in sorted(kinds.items())
        if kind.layout == layout and kind.role is not Role.QUESTION
    }


def _is_under(address: str, entry: str) -> bool:
    """Wide, for blocking: with any +tag, and in any subdomain."""
    local, _, domain = address.rpartition("@")
    untagged = f"{local.partition('+')[0]}@{domain}"
    return entry in (address, untagged, domain) or domain.endswith(f".{entry}")
