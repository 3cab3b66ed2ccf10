"""Choosing the calendar for new events, and those that count as busy."""

from flask import render_template, request
from flask.typing import ResponseReturnValue

from approvals_ui.errors import status_of
from approvals_ui.pages.presenting import done
from approvals_ui.pages.sign_in import private_blueprint
from approvals_ui.site import service, site
from assistant.accounts.calendars import CalendarInfo
from assistant.accounts.connecting import AccountError
from assistant.accounts.patience import Reading
from assistant.errors import Conflict

PATIENCE_SECONDS = 10

blueprint = private_blueprint("calendars")


@blueprint.get("/settings/calendars")
def show() -> ResponseReturnValue:
    try:
        calendars = _calendars()
    except AccountError as error:
        return render_template("calendars.html", error=error), status_of(error)
    return render_template("calendars.html", calendars=calendars, error=None)


@blueprint.post("/settings/calendars")
def choose() -> ResponseReturnValue:
    calendars, form = _calendars(), request.form
    writable = [each.name for each in calendars if each.writable]
    default = form.get("default")
    if set(form.getlist("shown")) != {each.name for each in calendars} or (
        default and default not in writable
    ):
        raise Conflict(
            "Nothing was saved, since the account's calendars have changed. Choose again."
        )
    busy = {each.name: each.name in form.getlist("busy") for each in calendars}
    return done(" ".join(["Saved.", *site().setup.choose_calendars(default, busy)]))


def _calendars() -> list[CalendarInfo]:
    return Reading("calendar", service().accounts.calendar.calendars, PATIENCE_SECONDS).result()
