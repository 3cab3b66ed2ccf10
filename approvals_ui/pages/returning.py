"""Where a decision leads: back to the queue if it was made there, or else to the conversation."""

from flask import request, url_for

from approvals_ui.pages.presenting import page_position
from assistant.ledger.records import Action


def trail() -> dict[str, object]:
    """The query arguments that a form from the queue carries. `next` names the next card."""
    if "next" not in request.args:
        return {}
    return {"next": request.args["next"], "cursor": page_position()}


def way_back(action: Action) -> str:
    if not trail():
        return url_for("conversations.thread", thread_id=action.thread_id, _anchor=action.id)
    card = action.id if action.status.needs_person else request.args["next"]
    return url_for("conversations.queue", cursor=page_position(), _anchor=card or None)
