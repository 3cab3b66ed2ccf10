"""The agenda and the mail, to look at. Changing them takes a request."""

from datetime import date, timedelta
from functools import partial
from io import BytesIO

from flask import Response, abort, render_template, request, send_file
from flask.typing import ResponseReturnValue

from approvals_ui.errors import status_of
from approvals_ui.pages.presenting import page_position
from approvals_ui.pages.sign_in import private_blueprint
from approvals_ui.sanitising import sanitised
from approvals_ui.site import service
from assistant.accounts.connecting import AccountError
from assistant.accounts.mail import Folder, Query
from assistant.actions.fields import printable_line
from assistant.errors import Invalid, NotFound
from assistant.service.reading import agenda as calendar
from assistant.service.reading import mail_search

MAILS_PER_PAGE = 25

blueprint = private_blueprint("account")


@blueprint.get("/agenda")
def agenda() -> ResponseReturnValue:
    try:
        first = date.fromisoformat(request.args["start"]) if request.args.get("start") else None
    except ValueError:
        raise Invalid({"start": "Write the date as YYYY-MM-DD."}) from None
    start, end = calendar.period(service(), first, None)
    page = partial(
        render_template,
        "agenda.html",
        first=start,
        last=end - timedelta(days=1),
        earlier=start - (end - start),
        later=end,
    )
    try:
        listing = calendar.events(service(), start, end)
    except AccountError as error:
        return page(error=error), status_of(error)
    return page(days=list(calendar.by_day(listing, start, end)), caveat=listing.caveat, error=None)


@blueprint.get("/mail")
def mail() -> ResponseReturnValue:
    mailbox, offset = service().accounts.mailbox, page_position() or 0
    words = printable_line(request.args.get("q", ""), 500)
    query = Query(words=words, folder=printable_line(request.args.get("folder", ""), 500))
    page = partial(render_template, "mail.html", query=query)
    try:
        folders = mailbox.folders()
        found = mail_search.search(service(), query, offset, MAILS_PER_PAGE)
    except AccountError as error:
        chosen = [Folder(query.folder)] if query.folder else []
        return page(folders=chosen, error=error), status_of(error)
    except Invalid as error:
        return page(folders=folders, unclear=" ".join(error.fields.values())), status_of(error)
    older = offset + MAILS_PER_PAGE if found.more else None
    return page(found=found, folders=folders, next=older, error=None)


@blueprint.get("/mail/<message_id>")
def message(message_id: str) -> ResponseReturnValue:
    mailbox = service().accounts.mailbox
    page = partial(render_template, "mail.html", query=Query(), folders=[])
    try:
        found, thread = mailbox.read(message_id), mailbox.thread(message_id)
    except AccountError as error:
        return page(error=error), status_of(error)
    except NotFound:  # whose words are for a model
        return page(unclear="That mail is not in the mailbox any more. Try a search for it."), 404
    return render_template("message.html", message=found, html=sanitised(found.html), thread=thread)


@blueprint.get("/mail/<message_id>/attachments/<int:number>")
def attachment(message_id: str, number: int) -> Response:
    """Always a download of no type, so that the browser never runs it as part of this site."""
    attachments = service().accounts.mailbox.read(message_id).attachments
    if number >= len(attachments):
        abort(404)
    file = attachments[number]
    download = send_file(
        BytesIO(file.content),
        mimetype="application/octet-stream",
        as_attachment=True,
        download_name=printable_line(file.name, 200) or "attachment",
    )
    download.headers["Cache-Control"] = "no-store"
    return download
