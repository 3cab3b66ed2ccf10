"""Routines, and the bulletins that background work leaves in the queue."""

from flask import redirect, url_for
from flask.typing import ResponseReturnValue

from approvals_ui.pages.sign_in import private_blueprint
from approvals_ui.shapes import MAX_SEQ
from approvals_ui.site import service
from assistant.service import inbox

blueprint = private_blueprint("routines")


@blueprint.get("/routines")
def show() -> str:
    return ""


@blueprint.post(f"/bulletins/<int(max={MAX_SEQ}):first>-<int(max={MAX_SEQ}):last>/dismiss")
def dismiss_bulletins(first: int, last: int) -> ResponseReturnValue:
    inbox.dismiss(service(), first, last)
    return redirect(url_for("conversations.queue", _anchor="bulletins"), 303)
