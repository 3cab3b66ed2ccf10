"""The routes for requests and actions. Annotations and docstrings make the OpenAPI document."""

from flask import Response, url_for
from flask_openapi import APIBlueprint
from pydantic import BaseModel

from approvals_ui import export
from approvals_ui.api import inputs, redaction
from approvals_ui.api.permissions import caller
from approvals_ui.schemas import requests
from approvals_ui.site import API_PREFIX, service
from assistant.service.decisions import decide, plans
from assistant.service.reading import visible
from assistant.service.requests import submit

_PROBLEM = {
    "description": "A problem document (RFC 9457).",
    "content": {"application/problem+json": {"schema": requests.Problem.model_json_schema()}},
}

_HISTORY = {
    "description": "One entry on each line.",
    "content": {export.JSON_LINES: {"schema": requests.Entry.model_json_schema()}},
}

blueprint = APIBlueprint(
    "api",
    __name__,
    url_prefix=API_PREFIX,
    abp_security=[{"token": []}],
    abp_responses={422: _PROBLEM, "default": _PROBLEM},
)


@blueprint.post("/requests", responses={202: requests.Request})
def create_request(body: inputs.NewRequest, header: inputs.Idempotent) -> Response:
    """Submit a request"""
    by = caller().actor
    made = submit.submit(service(), body.text, by, body.thread_id, header.idempotency_key)
    response = as_json(redaction.request(made), 202)
    response.location = url_for(".get_request", id=made.id)
    return response


@blueprint.get("/requests", responses={200: requests.RequestList})
def list_requests(query: inputs.RequestFilter) -> Response:
    """List requests, newest first"""
    page = visible.requests(
        service(), caller(), query.thread_id, query.status, query.position, query.limit
    )
    items = [redaction.request(request) for request in page.items]
    return as_json(redaction.Listing(items=items, next=_cursor(page.next)))


@blueprint.get("/requests/<id>", responses={200: requests.Request})
def get_request(path: inputs.ById) -> Response:
    """Read a request, with its actions"""
    return as_json(redaction.request(visible.request(service(), caller(), path.id)))


@blueprint.post("/requests/<id>/cancel", responses={200: requests.Request})
def cancel_request(path: inputs.ById) -> Response:
    """Cancel a request, and withdraw the actions that have not started"""
    found = visible.request(service(), caller(), path.id)
    return as_json(redaction.request(submit.cancel(service(), found.id, caller().actor)))


@blueprint.post("/requests/<id>/retry", responses={200: requests.Request})
def retry_request(path: inputs.ById) -> Response:
    """Go on with a failed request"""
    found = visible.request(service(), caller(), path.id)
    return as_json(redaction.request(submit.retry(service(), found.id, caller().actor)))


@blueprint.get("/actions", responses={200: requests.ActionList})
def list_actions(query: inputs.ActionFilter) -> Response:
    """List actions, newest first"""
    page = visible.actions(service(), caller(), query.status, query.position, query.limit)
    items = [redaction.action(action) for action in page.items]
    return as_json(redaction.Listing(items=items, next=_cursor(page.next)))


@blueprint.post("/actions/approve", responses={200: requests.ActionList})
def approve_actions(body: inputs.Approvals) -> Response:
    """Approve several actions: all of them, or none if one has changed"""
    seen = {action.id: action.revision for action in body.actions}
    approved = plans.approve_all(service(), seen, caller().actor)
    items = [requests.Action.of(service(), action) for action in approved]
    return as_json(requests.ActionList(items=items, next=None))


@blueprint.get("/actions/<id>", responses={200: requests.Action})
def get_action(path: inputs.ById) -> Response:
    """Read an action"""
    return as_json(redaction.action(visible.action(service(), caller(), path.id)))


@blueprint.post("/actions/<id>/decision", responses={200: requests.Action})
def decide_action(path: inputs.ById, body: inputs.NewDecision) -> Response:
    """Approve, edit or reject an action, or answer a question"""
    decision = decide.Decision(body.type, body.revision, body.args, body.message, body.send_at)
    decided = decide.decide(service(), path.id, decision, caller().actor)
    return as_json(requests.Action.of(service(), decided))


@blueprint.post("/actions/<id>/undo", responses={200: requests.Action})
def undo_action(path: inputs.ById, body: inputs.Seen) -> Response:
    """Take back an approval that has not been acted on"""
    undone = decide.undo(service(), path.id, body.revision, caller().actor)
    return as_json(requests.Action.of(service(), undone))


@blueprint.post("/actions/<id>/settle", responses={200: requests.Action})
def settle_action(path: inputs.ById, body: inputs.NewSettlement) -> Response:
    """Settle an action whose outcome is unknown"""
    settled = decide.settle(service(), path.id, body.outcome, body.revision, caller().actor)
    return as_json(requests.Action.of(service(), settled))


@blueprint.post("/actions/<id>/propose-again", responses={201: requests.Action})
def propose_action_again(path: inputs.ById, body: inputs.NewProposal) -> Response:
    """Make a new pending action of a failed one"""
    made = decide.propose_again(service(), path.id, body.revision, body.args, caller().actor)
    response = as_json(requests.Action.of(service(), made), 201)
    response.location = url_for(".get_action", id=made.id)
    return response


@blueprint.get("/history", responses={200: _HISTORY})
def export_history(query: inputs.After) -> Response:
    """Export the history as JSON Lines, oldest first"""
    return export.history_file(service(), query.after)


def as_json(shape: BaseModel, status: int = 200) -> Response:
    return Response(shape.model_dump_json(), status, mimetype="application/json")


def _cursor(position: int | None) -> str | None:
    return None if position is None else str(position)
