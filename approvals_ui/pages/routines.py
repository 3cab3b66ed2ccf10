"""Routines, and the bulletins that background work leaves in the queue."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import time

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from approvals_ui.errors import status_of
from approvals_ui.pages.presenting import done
from approvals_ui.pages.sign_in import private_blueprint
from approvals_ui.schemas.features import Routine
from approvals_ui.schemas.requests import MAX_SEQ
from approvals_ui.site import service
from assistant.dates.describe import WEEKDAYS
from assistant.errors import Conflict, Invalid
from assistant.features.routines import service as routines
from assistant.service.reading import inbox

blueprint = private_blueprint("routines")

ENDED_SHOWN = 10
REPEATS = {
    "weekdays": "Every weekday",
    "daily": "Every day",
    "weekly": "Every week",
    "once": "Once",
    "cron": "By a cron schedule",
}


@dataclass(frozen=True)
class RoutineForm:
    text: str = ""
    repeat: str = "weekdays"
    weekday: str = WEEKDAYS[0]
    time: str = "07:00"
    at: str = ""
    cron: str = ""

    def timing(self) -> dict[str, str]:
        """Either `cron` or `at`."""
        if self.repeat not in REPEATS or self.weekday not in WEEKDAYS:
            raise Invalid({"repeat": "Choose from the list."})
        if self.repeat in ("once", "cron"):
            name, typed = ("at", self.at) if self.repeat == "once" else ("cron", self.cron)
            if not typed:
                raise Invalid({name: "This is empty. Fill it in."})
            return {name: typed}
        days = {"daily": "*", "weekdays": "1-5", "weekly": str(WEEKDAYS.index(self.weekday) + 1)}
        try:
            clock = time.fromisoformat(self.time)
        except ValueError:
            raise Invalid({"time": "Give a time of day, such as 07:00 or 18:30."}) from None
        return {"cron": f"{clock.minute} {clock.hour} * * {days[self.repeat]}"}


@blueprint.get("/routines")
def show() -> str:
    return _page(RoutineForm(), {})


@blueprint.post("/routines")
def add() -> ResponseReturnValue:
    names = [field.name for field in fields(RoutineForm) if field.name in request.form]
    form = RoutineForm(**{name: request.form[name].strip() for name in names})
    try:
        made = routines.add(service(), form.text, **form.timing())
    except (Invalid, Conflict) as refusal:
        errors = refusal.fields if isinstance(refusal, Invalid) else {"text": str(refusal)}
        return _page(form, errors), status_of(refusal)
    return done(f"The routine is scheduled. {made.schedule.describe(service().now())}.")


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
    started = routines.run_now(service(), routine_id)
    return redirect(url_for("conversations.thread", thread_id=started.thread_id), 303)


@blueprint.post("/routines/<routine_id>/delete")
def delete(routine_id: str) -> ResponseReturnValue:
    routines.delete(service(), routine_id)
    return done("The routine is deleted.")


@blueprint.post(f"/bulletins/<int(max={MAX_SEQ}):first>-<int(max={MAX_SEQ}):last>/dismiss")
def dismiss_bulletins(first: int, last: int) -> ResponseReturnValue:
    inbox.dismiss(service(), first, last)
    return redirect(url_for("conversations.queue", _anchor="bulletins"), 303)


def _page(form: RoutineForm, errors: Mapping[str, str]) -> str:
    found = routines.every(service())
    ended = [each for each in found if each.status == "ended"]
    shown = [each for each in found if each.status != "ended"] + ended[:ENDED_SHOWN]
    return render_template(
        "routines.html",
        routines=[Routine.of(service(), each) for each in shown],
        last_runs=routines.last_runs(service(), shown),
        form=form,
        errors=errors,
        repeats=REPEATS,
        weekdays=WEEKDAYS,
    )
