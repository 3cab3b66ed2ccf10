"""The routes that read the owner's calendar, mail and contacts."""

from flask import Response

from approvals_ui.api import inputs
from approvals_ui.api.routes import as_json, blueprint
from approvals_ui.schemas import accounts as shapes
from approvals_ui.site import service
from assistant.accounts.mail import Query
from assistant.service.reading import agenda


@blueprint.get("/events", responses={200: shapes.EventList})
def list_events(query: inputs.EventFilter) -> Response:
    """List the occurrences of events, earliest first"""
    listing = agenda.events(service(), *agenda.period(service(), query.start, query.end))
    found = agenda.matching(listing, query.q)
    return as_json(shapes.EventList.of(found, query.position or 0, query.limit))


@blueprint.get("/messages", responses={200: shapes.MessageList})
def list_messages(query: inputs.MessageFilter) -> Response:
    """Search mail, newest first"""
    wanted = Query(
        query.q,
        query.sender,
        query.recipient,
        query.since,
        query.before,
        query.unread,
        query.folder,
    )
    offset = query.position or 0
    found = service().accounts.mailbox.search(wanted, offset, query.limit)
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
