"""The blueprint, and the routes for requests and for reading the accounts.

The annotations and docstrings of all routes make the OpenAPI document.
"""

from itertools import chain

from flask import Response, url_for
from flask_openapi import APIBlueprint
from pydantic import BaseModel

from approvals_ui.api import inputs, redaction
from approvals_ui.api.permissions import caller
from approvals_ui.schemas import accounts as shapes
from approvals_ui.schemas import requests
from approvals_ui.schemas.contacts import ContactList
from approvals_ui.site import API_PREFIX, service
from assistant.accounts.missing import left_out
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
    made = submit.submit(
        service(), body.text, by, body.thread_id, header.idempotency_key, body.files
    )
    return as_json(redaction.request(made), 202, url_for(".get_request", id=made.id))


@blueprint.get("/requests", responses={200: requests.RequestList})
def list_requests(query: inputs.RequestFilter) -> Response:
    """List requests, newest first"""
    origin = caller().only_origin
    page = queries.requests(
        service(), query.thread_id, query.status, query.position, query.limit, origin
    )
    return as_json(requests.Listing.of(page, redaction.all_requests))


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


@blueprint.get("/history", responses={200: _HISTORY})
def export_history(query: inputs.After) -> Response:
    """Export the history as JSON Lines, oldest first"""
    return history_file(query.after)


@blueprint.get("/events", responses={200: shapes.EventList})
def list_events(query: inputs.EventFilter) -> Response:
    """List the occurrences of events, earliest first"""
    listing = agenda.events(service(), *agenda.period(service(), query.start, query.end))
    found = agenda.matching(listing, agenda.with_addresses(service(), agenda.split(query.q)))
    return as_json(shapes.EventList.of(found, query.position or 0, query.limit))


@blueprint.get("/contacts", responses={200: ContactList})
def list_contacts(query: inputs.Search) -> Response:
    """List the address book, or search it and past correspondents"""
    accounts = service().accounts
    found, unreadable = accounts.directory.find(query.q), accounts.contacts.read().unreadable
    return as_json(ContactList.of(found, unreadable, query.position or 0, query.limit))


def history_file(after: int = 0) -> Response:
    lines = requests.history_lines(service(), after)
    first = next(lines, "")  # so that a database that is away gives an error, not an empty file
    return Response(
        chain([first], lines),
        mimetype=JSON_LINES,
        headers={"Content-Disposition": "attachment; filename=countersign-history.jsonl"},
    )


def as_json(shape: BaseModel, status: int = 200, location: str | None = None) -> Response:
    if isinstance(shape, requests.Spanning):
        shape = shape.without([requests.Absence.of(each) for each in left_out()])
    headers = {"Location": location} if location else {}
    return Response(shape.model_dump_json(), status, headers, mimetype="application/json")
