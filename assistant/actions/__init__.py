"""The kinds of action. A new kind is one module, listed in its package."""

from datetime import datetime

from assistant.actions.ask_user import AskUser
from assistant.actions.calendar import CALENDAR_KINDS
from assistant.actions.kind import Kind
from assistant.actions.mail import MAIL_KINDS
from assistant.ledger.records import Action

_ALL: tuple[type[Kind], ...] = (*CALENDAR_KINDS, *MAIL_KINDS, AskUser)
KINDS: dict[str, type[Kind]] = {kind.tool: kind for kind in _ALL}


def load(action: Action, now: datetime) -> Kind:
    """A stored action as its kind. `now` is in the owner's zone."""
    return KINDS[action.tool].resolve(action.effect.args, now).under(action.effect.terms)
