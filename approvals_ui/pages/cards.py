"""Deciding on one card or on several at once, and where the person is led afterwards."""

import re
from collections.abc import Callable
from typing import TypeVar, get_args

from flask import abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from approvals_ui.errors import status_of
from approvals_ui.pages import fields
from approvals_ui.pages.card_view import departure
from approvals_ui.pages.presenting import page_position
from approvals_ui.pages.sign_in import OWNER, private_blueprint
from approvals_ui.site import service
from assistant.actions import forms, noun_of
from assistant.errors import Conflict, Invalid, Refusal
from assistant.ledger.records import Action, ActionStatus
from assistant.service.decisions import decide, plans, setbacks, settling
from assistant.service.decisions.settling import Settlement
from assistant.service.reading import inbox, queries

_SAVED_ONLY = "Your changes are saved but not approved: they bring a warning or more people."
_CHANGED = "This card has changed since you saw it, so that did nothing. This is how it stands now."

_SEEN = re.compile(r"(\w+):(\d{1,9})", re.ASCII)

blueprint = private_blueprint("cards")
blueprint.add_app_template_global(fields.pickers_for)
blueprint.add_app_template_global(fields.time_zones)


@blueprint.get("/actions/<action_id>")
def show(action_id: str) -> ResponseReturnValue:
    """Where a notification's link leads. It decides nothing."""
    return redirect(_way_back(queries.action(service(), action_id)), 303)


@blueprint.get("/actions/<action_id>/edit")
def edit(action_id: str) -> ResponseReturnValue:
    action = queries.action(service(), action_id)
    if not (action.status is ActionStatus.PENDING or action.can_be_proposed_again):
        return redirect(_way_back(action), 303)
    return _page(action, editing=True)


@blueprint.post("/actions/<action_id>/decision")
def decision(action_id: str) -> ResponseReturnValue:
    def act(action: Action) -> Action:
        decided = decide.decide(service(), action.id, _decision(action), OWNER)
        if decided.status is ActionStatus.PENDING:
            flash(_SAVED_ONLY, "decided" if _queue_position() else "message")
        elif _queue_position():
            outcome = (
                f"set for later. {departure(decided)}" if decided.later else f"{decided.status}."
            )
            flash(f"{noun_of(decided.tool)} {outcome}", "decided")
        return decided

    return _apply(action_id, act)


@blueprint.post("/actions/<action_id>/undo")
def undo(action_id: str) -> ResponseReturnValue:
    return _apply(action_id, lambda action: decide.undo(service(), action.id, _revision(), OWNER))


@blueprint.post("/actions/<action_id>/stop")
def stop(action_id: str) -> ResponseReturnValue:
    return _apply(action_id, lambda it: setbacks.stop(service(), it.id, _revision(), OWNER))


@blueprint.post("/actions/<action_id>/try-now")
def try_now(action_id: str) -> ResponseReturnValue:
    return _apply(action_id, lambda it: setbacks.try_now(service(), it.id, _revision(), OWNER))


@blueprint.post("/actions/<action_id>/dismiss")
def dismiss(action_id: str) -> ResponseReturnValue:
    return _apply(action_id, lambda it: setbacks.dismiss(service(), it.id, _revision(), OWNER))


@blueprint.post("/actions/<action_id>/settle")
def settle(action_id: str) -> ResponseReturnValue:
    outcome: Settlement = _choice("outcome", get_args(Settlement))
    return _apply(
        action_id, lambda action: settling.settle(service(), action.id, outcome, _revision(), OWNER)
    )


@blueprint.post("/actions/<action_id>/propose-again")
def propose_again(action_id: str) -> ResponseReturnValue:
    def act(action: Action) -> Action:
        return setbacks.propose_again(service(), action.id, _revision(), _changes(action), OWNER)

    return _apply(action_id, act)


def _decision(action: Action) -> decide.Decision:
    """Sending later is an approval with a time, and asking for changes a rejection with a note."""
    revision, message = _revision(), request.form.get("message")
    match request.form.get("type"):
        case "later":
            send_at = _required("send_at", "Say when to send it, such as “tomorrow at 9am”.")
            return decide.Decision("approve", revision, send_at=send_at)
        case "revise":
            note = _required("message", "Say what should change.")
            return decide.Decision("reject", revision, message=note)
        case "edit":
            return decide.Decision("edit", revision, _changes(action), message)
    chosen: decide.DecisionType = _choice("type", get_args(decide.DecisionType))
    return decide.Decision(chosen, revision, message=message)


def _changes(action: Action) -> dict[str, str]:
    return forms.changes(action, service().accounts.owner.zone, forms.touched(request.form))


def _apply(action_id: str, act: Callable[[Action], Action]) -> ResponseReturnValue:
    """On a refusal, show the card as it is now, with whatever was typed."""
    try:
        return redirect(_way_back(act(queries.action(service(), action_id))), 303)
    except Refusal as refusal:
        editing = request.form.get("type") == "edit"
        page = _page(queries.action(service(), action_id), refusal, editing=editing)
        return page, status_of(refusal)


def _page(action: Action, refusal: Refusal | None = None, *, editing: bool) -> str:
    return render_template(
        "action.html",
        action=action,
        plan=inbox.plans(service(), [action.request_id])[0],
        editing=editing,
        typed=forms.touched(request.form),
        errors=refusal.fields if isinstance(refusal, Invalid) else {},
        conflict=None if isinstance(refusal, Invalid) else _in_plain_words(refusal, action),
        back=_queue_position(),
        leave=_way_back(action),
    )


def _in_plain_words(refusal: Refusal | None, action: Action) -> str | None:
    """Pages show no revisions, so they do not speak of them."""
    if isinstance(refusal, Conflict) and action.revision != _revision():
        return _CHANGED
    return str(refusal) if refusal else None


def _required(name: str, advice: str) -> str:
    if not (typed := request.form.get(name, "").strip()):
        raise Invalid({name: advice})
    return typed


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


@blueprint.post("/decisions")
def decide_several() -> ResponseReturnValue:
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
            back=_queue_position(),
        )
        return page, status_of(refusal)
    if _queue_position():
        flash(f"{len(decided)} {'approved' if chosen == 'approve' else 'rejected'}.", "decided")
    return redirect(_way_back(decided[0]), 303)


def _seen() -> dict[str, int]:
    seen = {}
    for value in request.form.getlist("seen"):
        if not (named := _SEEN.fullmatch(value)):
            abort(400, "The form names a card with no revision. Reload the page and try again.")
        seen[named[1]] = int(named[2])
    if not seen:
        abort(400, "No card is selected. Go back and tick the cards that you mean.")
    return seen


def _queue_position() -> dict[str, object]:
    """The query arguments that a form from the queue carries. `next` names the next card."""
    if "next" not in request.args:
        return {}
    return {"next": request.args["next"], "cursor": page_position()}


def _way_back(action: Action) -> str:
    if not _queue_position():
        return url_for("conversations.thread", thread_id=action.thread_id, _anchor=action.id)
    card = action.id if action.needs_person else request.args["next"]
    return url_for("conversations.queue", cursor=page_position(), _anchor=card or None)
