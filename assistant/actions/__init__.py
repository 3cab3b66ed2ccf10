"""The kinds of action. A new kind is one module here, and a line in `KINDS`."""

from datetime import datetime

from assistant.actions.ask_user import AskUser
from assistant.actions.create_calendar_event import CreateCalendarEvent
from assistant.actions.kind import Kind
from assistant.actions.send_email import SendEmail
from assistant.ledger.records import Action

KINDS: dict[str, type[Kind]] = {
    kind.tool: kind for kind in (CreateCalendarEvent, SendEmail, AskUser)
}


def load(action: Action, now: datetime) -> Kind:
    """A stored action as its kind. `now` is in the owner's zone."""
    return KINDS[action.tool].resolve(action.effect.args, now)
