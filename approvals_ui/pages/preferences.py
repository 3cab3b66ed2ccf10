"""Listing, adding, editing and deleting the owner's preferences."""

from flask import render_template, request
from flask.typing import ResponseReturnValue

from approvals_ui.pages.presenting import done
from approvals_ui.pages.sign_in import OWNER, private_blueprint
from approvals_ui.schemas.features import Preference
from approvals_ui.site import service
from assistant.errors import Invalid, NotFound
from assistant.features.preferences import service as preferences
from assistant.features.preferences.store import MAX_CHARACTERS

blueprint = private_blueprint("preferences")


@blueprint.get("/settings/preferences")
def show() -> str:
    return _page()


@blueprint.post("/settings/preferences")
def add() -> ResponseReturnValue:
    text = request.form.get("text", "")
    try:
        preferences.add(service(), text, OWNER)
    except Invalid as invalid:
        return _page(text, invalid.fields["text"]), 422
    return done("Remembered.")


@blueprint.post("/settings/preferences/<int:number>")
def edit(number: int) -> ResponseReturnValue:
    text = request.form.get("text", "")
    try:
        preferences.edit(service(), number, text)
    except Invalid as invalid:
        return _page(text, invalid.fields["text"], editing=number), 422
    except NotFound:
        return _page(text, "This preference was deleted meanwhile. Add it again to keep it."), 404
    return done("Saved.")


@blueprint.post("/settings/preferences/<int:number>/delete")
def delete(number: int) -> ResponseReturnValue:
    try:
        deleted = preferences.delete(service(), number)
    except NotFound:
        raise NotFound("That preference is already deleted.") from None
    return done(f"Deleted “{deleted.text}”")


def _page(typed: str = "", error: str | None = None, editing: int | None = None) -> str:
    return render_template(
        "preferences.html",
        preferences=[Preference.of(service(), each) for each in preferences.every(service())],
        typed=typed,
        error=error,
        editing=editing,
        longest=MAX_CHARACTERS,
    )
