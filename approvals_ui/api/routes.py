"""The routes. Their annotations and docstrings make the OpenAPI document."""

from flask import Response, url_for
from flask_openapi import APIBlueprint
from pydantic import BaseModel

from approvals_ui import export, shapes
from approvals_ui.api import inputs
from approvals_ui.site import API_PREFIX, service
from assistant.ledger.records import Actor
from assistant.service import agenda, decide, queries, submit

OWNER = Actor("owner", "api")

_PROBLEM = {
    "description": "A problem document (RFC 9457).",
    "content": {"application/problem+json": {"schema": shapes.Problem.model_json_schema()}},
}

_HISTORY = {
    "description": "One entry on each line.",
    "content": {export.JSON_LINES: {"schema": shapes.Entry.model_json_schema()}},
}

blueprint = APIBlueprint(
    "api",
    __name__,
    url_prefix=API_PREFIX,
    abp_security=[{"token": []}],
    abp_responses={422: _PROBLEM, "default": _PROBLEM},
)


@blueprint.post("/requests", responses={202: shapes.Request})
def create_request(body: inputs.NewRequest, header: inputs.Idempotent) -> Response:
    """Submit a request"""
    made = submit.submit(service(), body.text, OWNER, body.thread_id, header.idempotency_key)
    response = _json(shapes.Request.of(made), 202)
    response.location = url_for(".get_request", id=made.id)
    return response


@blueprint.get("/requests", responses={200: shapes.RequestList})
def list_requests(query: inputs.RequestFilter) -> Response:
    """List requests, newest first"""
    page = queries.requests(service(), query.thread_id, query.status, query.position, query.limit)
    items = [shapes.Request.of(request) for request in page.items]
    return _json(shapes.RequestList(items=items, next=_cursor(page.next)))


@blueprint.get("/requests/<id>", responses={200: shapes.Request})
def get_request(path: inputs.ById) -> Response:
    """Read a request, with its actions"""
    return _json(shapes.Request.of(queries.request(service(), path.id)))


@blueprint.post("/requests/<id>/cancel", responses={200: shapes.Request})
def cancel_request(path: inputs.ById) -> Response:
    """Cancel a request, and withdraw the actions that have not started"""
    return _json(shapes.Request.of(submit.cancel(service(), path.id, OWNER)))


@blueprint.post("/requests/<id>/retry", responses={200: shapes.Request})
def retry_request(path: inputs.ById) -> Response:
    """Go on with a failed request"""
    return _json(shapes.Request.of(submit.retry(service(), path.id, OWNER)))


@blueprint.get("/actions", responses={200: shapes.ActionList})
def list_actions(query: inputs.ActionFilter) -> Response:
    """List actions, newest first"""
    statuses = [query.status] if query.status else []
    page = queries.actions(service(), statuses, query.position, query.limit)
    items = [shapes.Action.of(action) for action in page.items]
    return _json(shapes.ActionList(items=items, next=_cursor(page.next)))


@blueprint.get("/actions/<id>", responses={200: shapes.Action})
def get_action(path: inputs.ById) -> Response:
    """Read an action"""
    return _json(shapes.Action.of(queries.action(service(), path.id)))


@blueprint.post("/actions/<id>/decision", responses={200: shapes.Action})
def decide_action(path: inputs.ById, body: inputs.NewDecision) -> Response:
    """Approve, edit or reject an action, or answer a question"""
    decision = decide.Decision(body.type, body.revision, body.args, body.message)
    return _json(shapes.Action.of(decide.decide(service(), path.id, decision, OWNER)))


@blueprint.post("/actions/<id>/undo", responses={200: shapes.Action})
def undo_action(path: inputs.ById, body: inputs.Seen) -> Response:
    """Take back an approval that has not been acted on"""
    return _json(shapes.Action.of(decide.undo(service(), path.id, body.revision, OWNER)))


@blueprint.post("/actions/<id>/settle", responses={200: shapes.Action})
def settle_action(path: inputs.ById, body: inputs.NewSettlement) -> Response:
    """Settle an action whose outcome is unknown"""
    settled = decide.settle(service(), path.id, body.outcome, body.revision, OWNER)
    return _json(shapes.Action.of(settled))


@blueprint.post("/actions/<id>/propose-again", responses={201: shapes.Action})
def propose_action_again(path: inputs.ById, body: inputs.NewProposal) -> Response:
    """Make a new pending action of a failed one"""
    made = decide.propose_again(service(), path.id, body.revision, body.args, OWNER)
    response = _json(shapes.Action.of(made), 201)
    response.location = url_for(".get_action", id=made.id)
    return response


@blueprint.get("/history", responses={200: _HISTORY})
def export_history(query: inputs.After) -> Response:
    """Export the history as JSON Lines, oldest first"""
    return export.history_file(service(), query.after)


@blueprint.get("/events", responses={200: shapes.EventList})
def list_events(query: inputs.EventFilter) -> Response:
    """List the occurrences of events, earliest first"""
    listing = agenda.events(service(), *agenda.period(service(), query.start, query.end))
    return _json(shapes.EventList.of(listing, query.position or 0, query.limit))


def _json(shape: BaseModel, status: int = 200) -> Response:
    return Response(shape.model_dump_json(), status, mimetype="application/json")


def _cursor(position: int | None) -> str | None:
    return None if position is None else str(position)
