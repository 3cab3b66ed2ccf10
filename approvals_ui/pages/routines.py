"""Routines, and the bulletins that background work leaves in the queue."""

from collections.abc import Mapping

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from approvals_ui.errors import status_of
from approvals_ui.pages.presenting import done
from approvals_ui.pages.routine_form import RoutineForm
from approvals_ui.pages.sign_in import private_blueprint
from approvals_ui.schemas.features import Routine
from approvals_ui.schemas.requests import MAX_SEQ
from approvals_ui.site import service
from assistant.errors import Invalid
from assistant.features.routines import service as routines
from assistant.features.routines import store
from assistant.service.reading import inbox

blueprint = private_blueprint("routines")

ENDED_SHOWN = 10


@blueprint.get("/routines")
def show() -> str:
    return _page(RoutineForm(), {})


@blueprint.post("/routines")
def add() -> ResponseReturnValue:
    form = RoutineForm.posted(request.form)
    try:
        made = routines.add(service(), form.text, **form.timing())
    except Invalid as invalid:
        return _page(form, invalid.fields), status_of(invalid)
    return done(f"The routine is scheduled. {made.schedule.describe(service().now())}.")


@blueprint.get("/routines/<routine_id>")
def edit(routine_id: str) -> str:
    routine = routines.get(service(), routine_id)
    return _edit_page(routine, RoutineForm.of(service(), routine), {})


@blueprint.post("/routines/<routine_id>")
def save(routine_id: str) -> ResponseReturnValue:
    routine, form = routines.get(service(), routine_id), RoutineForm.posted(request.form)
    try:
        timing = form.timing()
        # A time that was left alone may have passed, or be more exact than the pickers are.
        untouched = timing == RoutineForm.of(service(), routine).timing()
        saved = routines.edit(service(), routine_id, form.text, **{} if untouched else timing)
    except Invalid as invalid:
        return _edit_page(routine, form, invalid.fields), status_of(invalid)
    paused = " It is still paused." if saved.paused else ""
    return done(f"The routine is saved. {saved.schedule.describe(service().now())}.{paused}")


@blueprint.post("/routines/<routine_id>/pause")
def pause(routine_id: str) -> ResponseReturnValue:
    routines.pause(service(), routine_id)
    return done("The routine is paused.")


@blueprint.post("/routines/<routine_id>/resume")
def resume(routine_id: str) -> ResponseReturnValue:
    routines.resume(service(), routine_id)
    return done("The routine goes on at its next time.")


@blueprint.post("/routines/<routine_id>/run")
def run(routine_id: str) -> ResponseReturnValue:
    try:
        started = routines.run_now(service(), routine_id)
    except routines.Busy as busy:
        return _page(RoutineForm(), {}, busy), status_of(busy)
    return redirect(url_for("conversations.thread", thread_id=started.thread_id), 303)


@blueprint.post("/routines/<routine_id>/delete")
def delete(routine_id: str) -> ResponseReturnValue:
    routines.delete(service(), routine_id)
    return done("The routine is deleted.")


@blueprint.post(f"/bulletins/<int(max={MAX_SEQ}):first>-<int(max={MAX_SEQ}):last>/dismiss")
def dismiss_bulletins(first: int, last: int) -> ResponseReturnValue:
    inbox.dismiss(service(), first, last)
    return redirect(url_for("conversations.queue", _anchor="bulletins"), 303)


def _page(form: RoutineForm, errors: Mapping[str, str], busy: routines.Busy | None = None) -> str:
    found = routines.every(service())
    ended = [each for each in found if each.status == "ended"]
    shown = [each for each in found if each.status != "ended"] + ended[:ENDED_SHOWN]
    return render_template(
        "routines.html",
        routines=[Routine.of(service(), each) for each in shown],
        last_runs=routines.last_runs(service(), shown),
        held_by={each.id: routines.held_by(service(), each) for each in shown},
        form=form,
        errors=errors,
        busy=busy,
    )


def _edit_page(routine: store.Routine, form: RoutineForm, errors: Mapping[str, str]) -> str:
    runs = routines.latest_runs(service(), routine)
    return render_template("routine.html", routine=routine, runs=runs, form=form, errors=errors)
