"""The agenda, to look at. Changing it takes a request."""

from datetime import date, timedelta
from functools import partial

from flask import render_template, request
from flask.typing import ResponseReturnValue

from approvals_ui.errors import status_of
from approvals_ui.pages.sign_in import private_blueprint
from approvals_ui.site import service
from assistant.accounts.connecting import AccountError
from assistant.errors import Invalid
from assistant.service.reading import agenda as calendar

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
