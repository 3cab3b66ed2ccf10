"""The routes for routines."""

from flask import Response, url_for
from pydantic import Field

from approvals_ui.api import inputs, redaction
from approvals_ui.api.routes import as_json, blueprint
from approvals_ui.schemas import requests
from approvals_ui.schemas.features import Routine, RoutineList
from approvals_ui.site import service
from assistant.features.routines import service as routines


class RoutineChanges(inputs.Body):
    text: str | None = None
    cron: str | None = Field(None, description="To repeat: five fields, in the owner's zone.")
    at: str | None = Field(None, description="To run once: ISO 8601 or a phrase.")


@blueprint.post("/routines", responses={201: Routine})
def create_routine(body: inputs.NewRoutine) -> Response:
    """Make a routine, with either `cron` or `at`"""
    made = routines.add(service(), body.text, cron=body.cron, at=body.at)
    return as_json(Routine.of(service(), made), 201, url_for(".get_routine", id=made.id))


@blueprint.get("/routines", responses={200: RoutineList})
def list_routines(query: inputs.Paged) -> Response:
    """List routines, newest first"""
    before = requests.MAX_SEQ if query.position is None else query.position
    rest = [each for each in routines.every(service()) if each.seq < before]
    items = [Routine.of(service(), each) for each in rest[: query.limit]]
    cursor = str(rest[query.limit - 1].seq) if len(rest) > query.limit else None
    return as_json(RoutineList(items=items, next=cursor))


@blueprint.get("/routines/<id>", responses={200: Routine})
def get_routine(path: inputs.ById) -> Response:
    """Read a routine, with its next runs"""
    return as_json(Routine.of(service(), routines.get(service(), path.id)))


@blueprint.patch("/routines/<id>", responses={200: Routine})
def edit_routine(path: inputs.ById, body: RoutineChanges) -> Response:
    """Change a routine's text or its schedule. What is left out stays"""
    edited = routines.edit(service(), path.id, body.text, cron=body.cron, at=body.at)
    return as_json(Routine.of(service(), edited))


@blueprint.post("/routines/<id>/pause", responses={200: Routine})
def pause_routine(path: inputs.ById) -> Response:
    """Pause a routine"""
    return as_json(Routine.of(service(), routines.pause(service(), path.id)))


@blueprint.post("/routines/<id>/resume", responses={200: Routine})
def resume_routine(path: inputs.ById) -> Response:
    """Resume a routine at its next time"""
    return as_json(Routine.of(service(), routines.resume(service(), path.id)))


@blueprint.post("/routines/<id>/run", responses={202: requests.Request})
def run_routine(path: inputs.ById) -> Response:
    """Run a routine now, apart from its schedule"""
    run = routines.run_now(service(), path.id)
    return as_json(redaction.request(run), 202, url_for(".get_request", id=run.id))


@blueprint.delete("/routines/<id>", responses={204: None})
def delete_routine(path: inputs.ById) -> Response:
    """Delete a routine"""
    routines.delete(service(), path.id)
    return Response(status=204)
