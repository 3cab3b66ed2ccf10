"""Deciding on several cards at once: a whole plan, or those that were ticked."""

import re

from flask import abort, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from approvals_ui.errors import status_of
from approvals_ui.pages.returning import trail, way_back
from approvals_ui.pages.sign_in import OWNER, private_blueprint
from approvals_ui.site import service
from assistant.errors import Conflict, Invalid
from assistant.service.decisions import plans
from assistant.service.reading import inbox, queries

_SEEN = re.compile(r"(\w+):(\d{1,9})", re.ASCII)

blueprint = private_blueprint("selection")


@blueprint.post("/decisions")
def decision() -> ResponseReturnValue:
    seen, chosen = _seen(), request.form.get("type")
    try:
        if chosen == "approve":
            decided = plans.approve_all(service(), seen, OWNER)
        elif chosen == "reject":
            decided = plans.reject_all(service(), seen, OWNER, request.form.get("message"))
        else:
            abort(400, "The form's type must be one of: approve, reject.")
    except (Conflict, Invalid) as refusal:
        request_ids = {queries.action(service(), action_id).request_id for action_id in seen}
        page = render_template(
            "stale.html",
            plans=inbox.plans(service(), request_ids),
            fault=" ".join(refusal.fields.values()) if isinstance(refusal, Invalid) else None,
            back=trail(),
        )
        return page, status_of(refusal)
    if trail():
        flash(f"{len(decided)} {'approved' if chosen == 'approve' else 'rejected'}.", "decided")
    return redirect(way_back(decided[0]), 303)


def _seen() -> dict[str, int]:
    seen = {}
    for value in request.form.getlist("seen"):
        if not (named := _SEEN.fullmatch(value)):
            abort(400, "The form names a card with no revision. Reload the page and try again.")
        seen[named[1]] = int(named[2])
    if not seen:
        abort(400, "No card is selected. Go back and tick the cards that you mean.")
    return seen
