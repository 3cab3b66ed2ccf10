"""The routes. Their annotations and docstrings make the OpenAPI document."""

from itertools import chain

from flask import Response, url_for
from flask_openapi import APIBlueprint
from pydantic import BaseModel

from approvals_ui.api import inputs, redaction
from approvals_ui.api.permissions import caller
from approvals_ui.schemas import accounts as shapes
from approvals_ui.schemas import requests
from approvals_ui.schemas.features import Routine, RoutineList
from approvals_ui.site import API_PREFIX, service
from assistant.accounts.mail import Query
from assistant.features.routines import service as routines
from assistant.service.decisions import decide, plans
from assistant.service.reading import agenda, queries
from assistant.service.requests import submit

JSON_LINES = "application/jsonl"

_PROBLEM = {
    "description": "A problem document (RFC 9457).",
    "content": {"application/problem+json": {"schema": requests.Problem.model_json_schema()}},
}

_HISTORY = {
    "description": "One entry on each line.",
    "content": {JSON_LINES: {"schema": requests.Entry.model_json_schema()}},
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
    return as_json(redaction.request(made), 202, url_for(".get_request", id=made.id))


@blueprint.get("/requests", responses={200: requests.RequestList})
def list_requests(query: inputs.RequestFilter) -> Response:
    """List requests, newest first"""
    origin = caller().only_origin
    page = queries.requests(
        service(), query.thread_id, query.status, query.position, query.limit, origin
    )
    return as_json(requests.Listing.of(page, redaction.request))


@blueprint.get("/requests/<id>", responses={200: requests.Request})
def get_request(path: inputs.ById) -> Response:
    """Read a request, with its actions"""
    return as_json(redaction.request(queries.request(service(), path.id, caller().only_origin)))


@blueprint.post("/requests/<id>/cancel", responses={200: requests.Request})
def cancel_request(path: inputs.ById) -> Response:
    """Cancel a request, and withdraw the actions that have not started"""
    found = queries.request(service(), path.id, caller().only_origin)
    return as_json(redaction.request(submit.cancel(service(), found.id, caller().actor)))


@blueprint.post("/requests/<id>/retry", responses={200: requests.Request})
def retry_request(path: inputs.ById) -> Response:
    """Go on with a failed request"""
    found = queries.request(service(), path.id, caller().only_origin)
    return as_json(redaction.request(submit.retry(service(), found.id, caller().actor)))


@blueprint.get("/actions", responses={200: requests.ActionList})
def list_actions(query: inputs.ActionFilter) -> Response:
    """List actions, newest first"""
    statuses = [query.status] if query.status else []
    page = queries.actions(service(), statuses, query.position, query.limit, caller().only_origin)
    return as_json(requests.Listing.of(page, redaction.action))


@blueprint.post("/actions/approve", responses={200: requests.ActionList})
def approve_actions(body: inputs.Approvals) -> Response:
    """Approve several actions: all of them, or none if one has changed"""
    seen = {action.id: action.revision for action in body.actions}
    approved = plans.approve_all(service(), seen, caller().actor)
    return as_json(requests.Listing(items=[redaction.action(each) for each in approved]))


@blueprint.get("/actions/<id>", responses={200: requests.Action})
def get_action(path: inputs.ById) -> Response:
    """Read an action"""
    return as_json(redaction.action(queries.action(service(), path.id, caller().only_origin)))


@blueprint.post("/actions/<id>/decision", responses={200: requests.Action})
def decide_action(path: inputs.ById, body: inputs.NewDecision) -> Response:
    """Approve, edit or reject an action, or answer a question"""
    decision = decide.Decision(body.type, body.revision, body.args, body.message, body.send_at)
    return as_json(redaction.action(decide.decide(service(), path.id, decision, caller().actor)))


@blueprint.post("/actions/<id>/undo", responses={200: requests.Action})
def undo_action(path: inputs.ById, body: inputs.Seen) -> Response:
    """Take back an approval that has not been acted on"""
    return as_json(redaction.action(decide.undo(service(), path.id, body.revision, caller().actor)))


@blueprint.post("/actions/<id>/settle", responses={200: requests.Action})
def settle_action(path: inputs.ById, body: inputs.NewSettlement) -> Response:
    """Settle an action whose outcome is unknown"""
    settled = decide.settle(service(), path.id, body.outcome, body.revision, caller().actor)
    return as_json(redaction.action(settled))


@blueprint.post("/actions/<id>/propose-again", responses={201: requests.Action})
def propose_action_again(path: inputs.ById, body: inputs.NewProposal) -> Response:
    """Make a new pending action of a failed one"""
    made = decide.propose_again(service(), path.id, body.revision, body.args, caller().actor)
    return as_json(redaction.action(made), 201, url_for(".get_action", id=made.id))


@blueprint.get("/history", responses={200: _HISTORY})
def export_history(query: inputs.After) -> Response:
    """Export the history as JSON Lines, oldest first"""
    return history_file(query.after)


@blueprint.get("/events", responses={200: shapes.EventList})
def list_events(query: inputs.EventFilter) -> Response:
    """List the occurrences of events, earliest first"""
    listing = agenda.events(service(), *agenda.period(service(), query.start, query.end))
    found = agenda.matching(listing, query.q)
    return as_json(shapes.EventList.of(found, query.position or 0, query.limit))


@blueprint.get("/messages", responses={200: shapes.MessageList})
def list_messages(query: inputs.MessageFilter) -> Response:
    """Search mail, newest first"""
    filters = query.model_dump(exclude={"q", "cursor", "limit"})
    offset = query.position or 0
    found = service().accounts.mailbox.search(Query(query.q, **filters), offset, query.limit)
    return as_json(
        shapes.MessageList.of(found, offset + query.limit, service().accounts.owner.zone)
    )


@blueprint.get("/messages/<id>", responses={200: shapes.WholeMessage})
def get_message(path: inputs.ById) -> Response:
    """Read a mail, without marking it as read"""
    accounts = service().accounts
    return as_json(shapes.WholeMessage.whole(accounts.mailbox.read(path.id), accounts.owner.zone))


@blueprint.get("/contacts", responses={200: shapes.ContactList})
def list_contacts(query: inputs.Search) -> Response:
    """List the address book, or search it and past correspondents"""
    accounts = service().accounts
    found, unreadable = accounts.directory.find(query.q), accounts.contacts.read().unreadable
    return as_json(shapes.ContactList.of(found, unreadable, query.position or 0, query.limit))


@blueprint.post("/routines", responses={201: Routine})
def create_routine(body: inputs.NewRoutine) -> Response:
    """Make a routine, with either `cron` or `at`"""
    made = routines.add(service(), body.text, cron=body.cron, at=body.at)
    return as_json(Routine.of(service(), made), 201, url_for(".get_routine", id=made.id))


@blueprint.get("/routines", responses={200: RoutineList})
def list_routines(query: inputs.Paged) -> Response:
    """List routines, newest first"""
    before = requests.MAX_SEQ if query.position is None else query.position
    rest = [each for each in routines.every(service()) if each.seq < before]
    items = [Routine.of(service(), each) for each in rest[: query.limit]]
    cursor = str(rest[query.limit - 1].seq) if len(rest) > query.limit else None
    return as_json(RoutineList(items=items, next=cursor))


@blueprint.get("/routines/<id>", responses={200: Routine})
def get_routine(path: inputs.ById) -> Response:
    """Read a routine, with its next runs"""
    return as_json(Routine.of(service(), routines.get(service(), path.id)))


@blueprint.post("/routines/<id>/pause", responses={200: Routine})
def pause_routine(path: inputs.ById) -> Response:
    """Pause a routine"""
    return as_json(Routine.of(service(), routines.pause(service(), path.id)))


@blueprint.post("/routines/<id>/resume", responses={200: Routine})
def resume_routine(path: inputs.ById) -> Response:
    """Resume a routine at its next time"""
    return as_json(Routine.of(service(), routines.resume(service(), path.id)))


@blueprint.post("/routines/<id>/run", responses={202: requests.Request})
def run_routine(path: inputs.ById) -> Response:
    """Run a routine now, apart from its schedule"""
    run = routines.run_now(service(), path.id)
    return as_json(redaction.request(run), 202, url_for(".get_request", id=run.id))


@blueprint.delete("/routines/<id>", responses={204: None})
def delete_routine(path: inputs.ById) -> Response:
    """Delete a routine"""
    routines.delete(service(), path.id)
    return Response(status=204)


def history_file(after: int = 0) -> Response:
    lines = requests.history_lines(service(), after)
    first = next(lines, "")  # so that a database that is away gives an error, not an empty file
    return Response(
        chain([first], lines),
        mimetype=JSON_LINES,
        headers={"Content-Disposition": "attachment; filename=countersign-history.jsonl"},
    )


def as_json(shape: BaseModel, status: int = 200, location: str | None = None) -> Response:
    headers = {"Location": location} if location else {}
    return Response(shape.model_dump_json(), status, headers, mimetype="application/json")
