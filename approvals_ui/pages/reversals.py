"""The buttons that take back a finished card, or a whole plan."""

from flask import redirect
from flask.typing import ResponseReturnValue

from approvals_ui.pages import card_forms
from approvals_ui.pages.sign_in import actor, private_blueprint
from approvals_ui.site import service
from assistant.service.decisions import reversing

blueprint = private_blueprint("reversals")


@blueprint.post("/actions/<action_id>/reverse")
def reverse(action_id: str) -> ResponseReturnValue:
    return card_forms.apply(
        action_id, lambda it: reversing.reverse(service(), it.id, card_forms.revision(), actor())
    )


@blueprint.post("/requests/<request_id>/reverse")
def reverse_plan(request_id: str) -> ResponseReturnValue:
    made = reversing.reverse_plan(service(), request_id, actor())
    return redirect(card_forms.place_of(min(made.cards, key=lambda it: it.seq)), 303)
