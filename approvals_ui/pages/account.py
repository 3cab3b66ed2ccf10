"""The agenda and the sent mail."""

from datetime import date, timedelta

from flask import render_template, request

from approvals_ui.pages.presenting import page_position
from approvals_ui.pages.sign_in import private_blueprint
from approvals_ui.site import service
from assistant.errors import Invalid
from assistant.service import agenda as calendar

MAILS_PER_PAGE = 25

blueprint = private_blueprint("account")


@blueprint.get("/agenda")
def agenda() -> str:
    try:
        first = date.fromisoformat(request.args["start"]) if request.args.get("start") else None
    except ValueError:
        raise Invalid({"start": "Write the date as YYYY-MM-DD."}) from None
    start, end = calendar.period(service(), first, None)
    listing = calendar.events(service(), start, end)
    return render_template(
        "agenda.html",
        days=list(calendar.by_day(listing, start, end)),
        caveat=listing.caveat,
        first=start,
        last=end - timedelta(days=1),
        earlier=start - (end - start),
        later=end,
    )


@blueprint.get("/sent")
def sent() -> str:
    offset = page_position() or 0
    mails = service().accounts.mailbox.sent(offset, MAILS_PER_PAGE + 1)
    older = offset + MAILS_PER_PAGE if len(mails) > MAILS_PER_PAGE else None
    return render_template("sent.html", mails=mails[:MAILS_PER_PAGE], next=older)
