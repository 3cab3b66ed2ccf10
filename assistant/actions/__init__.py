"""The kinds of action. A new kind is one module, listed in its package."""

from datetime import datetime

from assistant.actions.ask_user import AskUser
from assistant.actions.calendar import CALENDAR_KINDS
from assistant.actions.kind import Kind
from assistant.actions.mail import MAIL_KINDS
from assistant.actions.tools.call import Call
from assistant.actions.tools.mcp_call import mcp_kind
from assistant.actions.tools.web_search import WebSearch
from assistant.features.follow_ups.follow_up import FollowUp
from assistant.features.preferences.remember import Remember
from assistant.features.routines.schedule_routine import ScheduleRoutine
from assistant.ledger.records import Action

_ALL: tuple[type[Kind], ...] = (
    *CALENDAR_KINDS,
    *MAIL_KINDS,
    AskUser,
    FollowUp,
    Remember,
    ScheduleRoutine,
    WebSearch,
)
KINDS: dict[str, type[Kind]] = {kind.tool: kind for kind in _ALL}


def kind_of(tool: str) -> type[Kind]:
    """An MCP server's tool is known by its name alone, so its actions outlast the server."""
    return mcp_kind(tool) if "." in tool else KINDS[tool]


def is_known(tool: str) -> bool:
    return "." in tool or tool in KINDS


def reads_accounts(kind: type[Kind]) -> bool:
    """Whether its proposal, its refusal or its outcome can hold mail, events or contacts."""
    return not issubclass(kind, Call | AskUser | Remember | ScheduleRoutine)


def load(action: Action, now: datetime) -> Kind:
    """A stored action as its kind. `now` is in the owner's zone."""
    return kind_of(action.tool).resolve(action.effect.args, now).under(action.effect.terms)
