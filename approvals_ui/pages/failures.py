"""Taking a request that failed out of the queue."""

from flask import flash, redirect, url_for
from flask.typing import ResponseReturnValue

from approvals_ui.pages.sign_in import actor, private_blueprint
from approvals_ui.site import service
from assistant.service.requests import failures

blueprint = private_blueprint("failures")


@blueprint.post("/requests/<request_id>/dismiss")
def dismiss(request_id: str) -> ResponseReturnValue:
    failures.dismiss(service(), request_id, actor())
    flash("Request dismissed.", "decided")
    return redirect(url_for("conversations.queue"), 303)
