"""The routes for actions."""

from flask import Response, url_for

from approvals_ui.api import inputs, redaction
from approvals_ui.api.permissions import caller
from approvals_ui.api.routes import as_json, blueprint
from approvals_ui.schemas import requests
from approvals_ui.site import service
from assistant.service.decisions import decide, plans, reversing, setbacks, settling
from assistant.service.reading import queries


@blueprint.get("/actions", responses={200: requests.ActionList})
def list_actions(query: inputs.ActionFilter) -> Response:
    """List actions, newest first"""
    statuses = [query.status] if query.status else []
    page = queries.actions(service(), statuses, query.position, query.limit, caller().only_origin)
    return as_json(requests.Listing.of(page, redaction.all_actions))


@blueprint.post("/actions/approve", responses={200: requests.ActionList})
def approve_actions(body: inputs.Approvals) -> Response:
    """Approve several actions: all of them, or none if one has changed"""
    seen = {action.id: action.revision for action in body.actions}
    approved = plans.approve_all(service(), seen, caller().actor)
    return as_json(requests.Listing(items=redaction.all_actions(approved)))


@blueprint.get("/actions/<id>", responses={200: requests.Action})
def get_action(path: inputs.ById) -> Response:
    """Read an action"""
    return as_json(redaction.action(queries.action(service(), path.id, caller().only_origin)))


@blueprint.post("/actions/<id>/decision", responses={200: requests.Action})
def decide_action(path: inputs.ById, body: inputs.NewDecision) -> Response:
    """Approve, edit or reject an action, save an edit, or answer a question"""
    decision = decide.Decision(body.type, body.revision, body.args, body.message, body.send_at)
    return as_json(redaction.action(decide.decide(service(), path.id, decision, caller().actor)))


@blueprint.post("/actions/<id>/undo", responses={200: requests.Action})
def undo_action(path: inputs.ById, body: inputs.Seen) -> Response:
    """Take back an approval that has not been acted on"""
    return as_json(redaction.action(decide.undo(service(), path.id, body.revision, caller().actor)))


@blueprint.post("/actions/<id>/reverse", responses={201: requests.Action})
def reverse_action(path: inputs.ById, body: inputs.Seen) -> Response:
    """Make a pending action that takes a finished one back"""
    made = reversing.reverse(service(), path.id, body.revision, caller().actor)
    return as_json(redaction.action(made), 201, url_for(".get_action", id=made.id))


@blueprint.post("/requests/<id>/reverse", responses={201: requests.PlanReverse})
def reverse_request(path: inputs.ById) -> Response:
    """Make a pending action for each part of a request that can be taken back"""
    made = reversing.reverse_plan(service(), path.id, caller().actor)
    return as_json(requests.PlanReverse.of(service(), made), 201)


@blueprint.post("/actions/<id>/settle", responses={200: requests.Action})
def settle_action(path: inputs.ById, body: inputs.NewSettlement) -> Response:
    """Settle an action whose outcome is unknown"""
    settled = settling.settle(service(), path.id, body.outcome, body.revision, caller().actor)
    return as_json(redaction.action(settled))


@blueprint.post("/actions/<id>/propose-again", responses={201: requests.Action})
def propose_action_again(path: inputs.ById, body: inputs.NewProposal) -> Response:
    """Make a pending action of what a failed or partly done one did not do"""
    made = setbacks.propose_again(service(), path.id, body.revision, body.args, caller().actor)
    return as_json(redaction.action(made), 201, url_for(".get_action", id=made.id))


@blueprint.post("/actions/<id>/dismiss", responses={200: requests.Action})
def dismiss_action(path: inputs.ById, body: inputs.Seen) -> Response:
    """Take a failed or partly done action out of the queue"""
    dismissed = setbacks.dismiss(service(), path.id, body.revision, caller().actor)
    return as_json(redaction.action(dismissed))


@blueprint.post("/actions/<id>/stop", responses={200: requests.Action})
def stop_action(path: inputs.ById, body: inputs.Seen) -> Response:
    """Have no more of an approved action carried out"""
    stopped = setbacks.stop(service(), path.id, body.revision, caller().actor)
    return as_json(redaction.action(stopped))


@blueprint.post("/actions/<id>/try-now", responses={200: requests.Action})
def try_action_now(path: inputs.ById, body: inputs.Seen) -> Response:
    """Try a stuck action, or a copy in Sent that failed, again at once"""
    hurried = setbacks.try_now(service(), path.id, body.revision, caller().actor)
    return as_json(redaction.action(hurried))


@blueprint.get("/queue", responses={200: requests.ActionList})
def list_queue(query: inputs.Paged) -> Response:
    """List the actions that need the owner, newest first"""
    page = queries.waiting(service(), query.position, query.limit)
    return as_json(requests.Listing.of(page, redaction.all_actions))
