"""The lines of a conversation's history, in words."""

import json
from collections.abc import Iterator
from datetime import datetime

from approvals_ui.differences import Piece, difference
from approvals_ui.pages.card_view import delegate
from approvals_ui.site import service
from assistant import dates
from assistant.actions import noun_of
from assistant.actions.fields import Control
from assistant.actions.kind import KINDS
from assistant.ledger.history import REFUSED, REPLACED
from assistant.ledger.records import Action, Entry
from assistant.service.reading.queries import Conversation
from assistant.service.requests import refusals

_EVENTS = {
    "pending": "sent back for a decision",
    "running": "started",
    "partial": "partly done",
    "unknown": "left with an unknown outcome",
    "receipt_updated": "has a newer receipt",
    "late_receipt": "confirmed by a late receipt",
    "expired": "expired with no decision",
}
_VIA = {
    "page": "on this page",
    "api": "through the API",
    "command": "in the terminal",
    "restore": "with a restore",
}


def describe(entry: Entry, conversation: Conversation) -> str:
    """A line of the history, such as "Mail approved by you on this page"."""
    if entry.event == REFUSED:
        return refusals.Refused.read(entry).message
    if entry.event == REPLACED:
        return f"{noun_of(entry.detail['tool'])} tried again by the assistant"
    action = _action_of(entry, conversation)
    event = entry.event.partition(".")[2]
    line = f"{noun_of(action.tool) if action else 'Request'} {_EVENTS.get(event, event)}"
    if who := delegate(entry.by):
        return f"{line} by {who}"
    return f"{line} by you {_VIA[entry.by.via]}" if entry.by.via in _VIA else line


def differences(entry: Entry, conversation: Conversation) -> Iterator[tuple[str, list[Piece]]]:
    """Each edited field's label, with what changed in it."""
    action = _action_of(entry, conversation)
    fields = KINDS[action.tool].model_fields if action and action.tool in KINDS else {}
    for name, change in entry.detail.get("changes", {}).items():
        field = fields.get(name)
        is_time = field is not None and Control.TIME in field.metadata
        before, after = (_plain(change[side], is_time=is_time) for side in ("from", "to"))
        yield (field and field.title) or name, difference(before, after)


def _action_of(entry: Entry, conversation: Conversation) -> Action | None:
    actions = (action for request in conversation.requests for action in request.actions)
    return next((action for action in actions if action.id == entry.action_id), None)


def _plain(value: object, *, is_time: bool) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if is_time and isinstance(value, str) and "T" in value:
        return dates.describe_time(service().local(datetime.fromisoformat(value)))
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return ", ".join(value)
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
