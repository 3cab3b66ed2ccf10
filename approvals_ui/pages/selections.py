"""Deciding on several cards at once."""

import re

from flask import abort, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from approvals_ui.errors import status_of
from approvals_ui.pages import card_forms
from approvals_ui.pages.sign_in import actor, private_blueprint
from approvals_ui.site import service
from assistant.errors import Conflict, Invalid
from assistant.service.decisions import plans
from assistant.service.reading import inbox

_SEEN = re.compile(r"(\w+):(\d{1,9})(?::late)?", re.ASCII)

blueprint = private_blueprint("selections")


@blueprint.post("/decisions")
def decide() -> ResponseReturnValue:
    seen, chosen = _seen(), request.form.get("type")
    try:
        if chosen == "approve":
            card_forms.check_times_seen(card_forms.find(action_id) for action_id in seen)
            decided = plans.approve_all(service(), seen, actor())
        elif chosen == "reject":
            decided = plans.reject_all(service(), seen, actor(), request.form.get("message"))
        else:
            abort(400, "The form's type must be one of: approve, reject.")
    except (Conflict, Invalid) as refusal:
        request_ids = {card_forms.find(action_id).request_id for action_id in seen}
        page = render_template(
            "stale.html",
            plans=inbox.plans(service(), request_ids),
            fault=" ".join(refusal.fields.values()) if isinstance(refusal, Invalid) else None,
            back=card_forms.queue_position(),
        )
        return page, status_of(refusal)
    if card_forms.queue_position():
        flash(f"{len(decided)} {'approved' if chosen == 'approve' else 'rejected'}.", "decided")
    return redirect(card_forms.way_back(decided[0]), 303)


def _seen() -> dict[str, int]:
    seen = {}
    for value in request.form.getlist("seen"):
        if not (named := _SEEN.fullmatch(value)):
            abort(400, "The form names a card with no revision. Reload the page and try again.")
        seen[named[1]] = int(named[2])
    if not seen:
        abort(400, "No card is selected. Tick the cards that you mean.")
    return seen
