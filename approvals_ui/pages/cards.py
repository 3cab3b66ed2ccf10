"""Deciding on an action."""

from collections.abc import Callable
from typing import TypeVar, get_args

from flask import abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from approvals_ui.errors import status_of
from approvals_ui.pages.sign_in import OWNER, private_blueprint
from approvals_ui.site import service
from assistant.actions import forms
from assistant.errors import Invalid, Refusal
from assistant.ledger.records import Action, ActionStatus
from assistant.service import decide, queries

blueprint = private_blueprint("cards")


@blueprint.get("/actions/<action_id>/edit")
def edit(action_id: str) -> ResponseReturnValue:
    action = queries.action(service(), action_id)
    if not (action.status is ActionStatus.PENDING or action.can_be_proposed_again):
        return _to_thread(action)
    return render_template("action.html", action=action, editing=True, typed={}, errors={})


@blueprint.post("/actions/<action_id>/decision")
def decision(action_id: str) -> ResponseReturnValue:
    def act(action: Action) -> Action:
        decision_type: decide.DecisionType = _choice("type", get_args(decide.DecisionType))
        args = None
        if decision_type == "edit":
            args = forms.changes(action, service().accounts.owner.zone, request.form)
        made = decide.Decision(decision_type, _revision(), args, request.form.get("message"))
        decided = decide.decide(service(), action.id, made, OWNER)
        if decided.status is ActionStatus.PENDING:
            flash("Your changes are saved but not approved: they bring a warning or more people.")
        return decided

    return _apply(action_id, act)


@blueprint.post("/actions/<action_id>/undo")
def undo(action_id: str) -> ResponseReturnValue:
    return _apply(action_id, lambda action: decide.undo(service(), action.id, _revision(), OWNER))


@blueprint.post("/actions/<action_id>/settle")
def settle(action_id: str) -> ResponseReturnValue:
    outcome: decide.Settlement = _choice("outcome", get_args(decide.Settlement))
    return _apply(
        action_id, lambda action: decide.settle(service(), action.id, outcome, _revision(), OWNER)
    )


@blueprint.post("/actions/<action_id>/propose-again")
def propose_again(action_id: str) -> ResponseReturnValue:
    def act(action: Action) -> Action:
        changes = forms.changes(action, service().accounts.owner.zone, request.form)
        return decide.propose_again(service(), action.id, _revision(), changes, OWNER)

    return _apply(action_id, act)


def _apply(action_id: str, act: Callable[[Action], Action]) -> ResponseReturnValue:
    """On a refusal, show the card as it is now, with whatever was typed."""
    try:
        return _to_thread(act(queries.action(service(), action_id)))
    except Refusal as refusal:
        page = render_template(
            "action.html",
            action=queries.action(service(), action_id),
            editing=request.form.get("type") == "edit",
            typed=request.form,
            errors=refusal.fields if isinstance(refusal, Invalid) else {},
            conflict=None if isinstance(refusal, Invalid) else str(refusal),
        )
        return page, status_of(refusal)


def _to_thread(action: Action) -> ResponseReturnValue:
    url = url_for("conversations.thread", thread_id=action.thread_id, _anchor=action.id)
    return redirect(url, 303)


def _revision() -> int:
    revision = request.form.get("revision", type=int)
    if revision is None:
        abort(400, "The form names no revision. Reload the page and try again.")
    return revision


Choice = TypeVar("Choice", bound=str)


def _choice(name: str, choices: tuple[Choice, ...]) -> Choice:
    chosen = next((choice for choice in choices if choice == request.form.get(name)), None)
    if chosen is None:
        abort(400, f"The form's {name} must be one of: {', '.join(choices)}.")
    return chosen
