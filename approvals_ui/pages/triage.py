"""Setting up triage, and reading and correcting its verdicts."""

from collections.abc import Mapping

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from approvals_ui.pages.presenting import done, page_position
from approvals_ui.pages.sign_in import OWNER, private_blueprint
from approvals_ui.schemas.requests import Listing
from approvals_ui.schemas.triage import TriageStatus, Verdict
from approvals_ui.site import service, site
from assistant.errors import Invalid
from assistant.features.triage import listing
from assistant.features.triage import service as triage

blueprint = private_blueprint("triage")


@blueprint.get("/triage")
def show() -> str:
    return _page({}, {})


@blueprint.post("/triage")
def save() -> ResponseReturnValue:
    form = request.form
    fields = {each.name: triage.field_of(each.name) for each in service().accounts.each}
    own = {account: form[field] for account, field in fields.items() if field in form}
    try:
        triage.change(service(), form.get("instructions"), form.get("hourly_cap"), own)
    except Invalid as invalid:
        return _page(form, invalid.fields), 422
    if form.get("turn") == "on":
        triage.turn_on(service(), site().model)
        if not service().accounts.sees_mail:
            return redirect(url_for(".show"), 303)  # the page says that no mail can be seen
        return done("Triage sorts the mail that comes from now on.")
    return done("Saved. It applies from the next mail on.")


@blueprint.post("/triage/off")
def turn_off() -> ResponseReturnValue:
    triage.turn_off(service())
    return redirect(url_for(".show"), 303)


@blueprint.post("/triage/retry")
def retry_now() -> ResponseReturnValue:
    triage.retry_now(service())
    return redirect(url_for(".show"), 303)


@blueprint.post("/triage/<message_id>/retry")
def retry(message_id: str) -> ResponseReturnValue:
    triage.retry(service(), message_id, OWNER, site().model)
    return done("That mail has another turn.")


@blueprint.post("/triage/<message_id>")
def correct(message_id: str) -> ResponseReturnValue:
    triage.correct(service(), message_id, request.form.get("verdict", ""), OWNER, site().model)
    return redirect(url_for(".show", cursor=page_position(), _anchor=message_id), 303)


def _page(typed: Mapping[str, str], errors: Mapping[str, str]) -> str:
    status, cursor = TriageStatus.of(service(), site().model), page_position()
    page = Listing.of(
        listing.page(service(), cursor), lambda rows: [Verdict.of(service(), it) for it in rows]
    )
    return render_template(
        "triage.html",
        several=service().accounts.several,
        field_of=triage.field_of,
        status=status,
        page=page,
        cursor=cursor,
        typed=typed,
        errors=errors,
    )
