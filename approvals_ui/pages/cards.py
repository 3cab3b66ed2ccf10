"""Showing, editing and deciding one card."""

from typing import Any, get_args

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from approvals_ui import uploading
from approvals_ui.pages import card_forms, fields
from approvals_ui.pages.card_view import departure, is_own, view_of
from approvals_ui.pages.sign_in import actor, as_delegate, private_blueprint
from approvals_ui.site import service
from assistant.actions import DRAFT, forms, kind_of, noun_of
from assistant.actions.forms import SEND_AT
from assistant.errors import Conflict, Invalid
from assistant.ledger.records import Action, ActionStatus
from assistant.service.decisions import decide, timing
from assistant.service.reading import inbox

_SAVED = "Saved, and not approved yet."
_SAVED_ONLY = "Your changes are saved but not approved: they bring a warning or more people."


blueprint = private_blueprint("cards")
blueprint.add_app_template_global(card_forms.send_time)
blueprint.add_app_template_global(fields.pickers_for)
blueprint.add_app_template_global(fields.time_zones)


@blueprint.app_template_global()
def as_seen(action: Action) -> str:
    """Names a card as a page shows it. A time passes without a new revision, so that is added."""
    return f"{action.id}:{action.revision}{':late' * timing.has_passed(action, service().now())}"


@blueprint.get("/actions/<action_id>")
def show(action_id: str) -> ResponseReturnValue:
    """Where a notification's link leads. It decides nothing."""
    action = card_forms.find(action_id)
    [plan] = inbox.plans(service(), [action.request_id])
    if is_own(plan.asker) or not as_delegate():
        return redirect(card_forms.way_back(action), 303)
    return render_template("covered.html", action=action, plan=plan)


@blueprint.get("/actions/<action_id>/edit")
def edit(action_id: str) -> ResponseReturnValue:
    action = card_forms.find(action_id)
    if not (action.status is ActionStatus.PENDING or action.can_be_proposed_again):
        return redirect(card_forms.way_back(action), 303)
    return card_forms.page(action, editing=True)


@blueprint.post("/actions/<action_id>/edit")
def begin_edit(action_id: str) -> ResponseReturnValue:
    """A mail card's Edit. A time that was typed on the card is saved first, so Back keeps it."""
    action = card_forms.find(action_id)
    arguments: dict[str, Any] = card_forms.queue_position()
    if (send_at := card_forms.typed_time(action)) is not None:
        try:
            saving = decide.Decision("save", card_forms.revision(), send_at=send_at)
            decide.decide(service(), action.id, saving, actor())
        except (Conflict, Invalid):  # the form takes it as it was typed
            arguments |= fields.touched([card_forms.send_time(action)], request.form)
    return redirect(url_for(".edit", action_id=action_id, **arguments), 303)


@blueprint.post("/actions/<action_id>/decision")
def decision(action_id: str) -> ResponseReturnValue:
    def act(action: Action) -> Action:
        chosen = _decision(action)
        if chosen.type in ("approve", "edit") and chosen.send_at is None:
            card_forms.check_times_seen([action])
        decided = decide.decide(service(), action.id, chosen, actor())
        if decided.status is ActionStatus.PENDING:
            card_forms.tell(_SAVED if chosen.type == "save" else _SAVED_ONLY)
        elif card_forms.queue_position():
            outcome = (
                f"set for later. {departure(decided)}" if decided.later else f"{decided.status}."
            )
            card_forms.tell(f"{noun_of(decided)} {outcome}")
        return decided

    return card_forms.apply(action_id, act)


@blueprint.post("/actions/<action_id>/list")
@uploading.takes_files
def change_list(action_id: str) -> ResponseReturnValue:
    """A file is attached or removed, or a box ticked or unticked. That approves nothing."""

    def act(action: Action) -> Action:
        lists = {field.name: field for field in view_of(action).lists}
        field = lists[card_forms.choice("field", tuple(lists))]
        added = [uploading.add(each, actor()).id for each in uploading.chosen("files")]
        on, off = request.form.getlist("on"), request.form.getlist("off")
        changes = forms.ticking(field, [*on, *added], off)
        return decide.decide(
            service(), action.id, decide.Decision("save", card_forms.revision(), changes), actor()
        )

    return card_forms.apply(action_id, act)


@blueprint.post("/actions/<action_id>/undo")
def undo(action_id: str) -> ResponseReturnValue:
    return card_forms.apply(
        action_id, lambda action: decide.undo(service(), action.id, card_forms.revision(), actor())
    )


def _decision(action: Action) -> decide.Decision:
    """Sending later or now is an approval with a time, and asking for changes a rejection."""
    revision, message = card_forms.revision(), request.form.get("message")
    match request.form.get("type"):
        case "approve":
            return decide.Decision("approve", revision, send_at=card_forms.typed_time(action))
        case "later":
            if not (shown := fields.moment(request.form, SEND_AT)):
                raise Invalid({SEND_AT: "Say when to send it, such as “tomorrow at 9am”."})
            passed = timing.has_passed(action, service().now())  # then it is refused, as if typed
            send_at = shown if passed else card_forms.typed_time(action)
            return decide.Decision("approve", revision, send_at=send_at)
        case "now":
            return decide.Decision("approve", revision, send_at=timing.NOW)
        case "draft":
            return decide.Decision("edit", revision, {DRAFT: True}, send_at=timing.NOW)
        case "revise":
            if not (note := (message or "").strip()):
                raise Invalid({"message": "Say what should change."})
            return decide.Decision("reject", revision, message=note, wants_changes=True)
    chosen: decide.DecisionType = card_forms.choice("type", get_args(decide.DecisionType))
    if not card_forms.is_editing():
        return decide.Decision(chosen, revision, message=message)
    changes = card_forms.changes(action)
    send_at = changes.pop(SEND_AT, None) if kind_of(action.tool).can_be_set_for_later else None
    return decide.Decision(chosen, revision, changes, send_at=send_at)
