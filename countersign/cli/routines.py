"""The commands for routines."""

from typing import Annotated

import typer

from approvals_ui.schemas import requests
from approvals_ui.schemas.features import Routine
from approvals_ui.schemas.requests import Listing
from assistant.actions.fields import printable_line
from assistant.features.routines import service as routines
from countersign.cli.terminal import AsJson, open_app, say, show

app = typer.Typer(help="Have a request run later, once or on a schedule.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(metavar="ID", help="From `countersign routines list`.")]
Cron = Annotated[str | None, typer.Option(help='To repeat: "0 7 * * 1-5" is weekdays at 7.')]
At = Annotated[str | None, typer.Option(help='To run once: "Friday at 9am", or ISO 8601.')]


@app.command()
def add(
    text: Annotated[str, typer.Argument(help="What to ask each time.")],
    cron: Cron = None,
    at: At = None,
    as_json: AsJson = False,
) -> None:
    """Make a routine, with either --cron or --at."""
    service = open_app().service
    _show(Routine.of(service, routines.add(service, text, cron=cron, at=at)), as_json)


@app.command()
def edit(
    routine_id: Id,
    text: Annotated[str | None, typer.Option(help="What to ask each time.")] = None,
    cron: Cron = None,
    at: At = None,
    as_json: AsJson = False,
) -> None:
    """Change a routine's text or its schedule. What is left out stays."""
    if (text, cron, at) == (None, None, None):
        raise typer.BadParameter("Say what changes, with --text, --cron or --at.")
    service = open_app().service
    _show(Routine.of(service, routines.edit(service, routine_id, text, cron=cron, at=at)), as_json)


@app.command("list")
def list_routines(as_json: AsJson = False) -> None:
    """List the routines, with their next runs."""
    service = open_app().service
    found = [Routine.of(service, routine) for routine in routines.every(service)]
    text = "\n\n".join(map(_lines, found)) or "There are no routines."
    show(Listing(items=found), text, as_json)


@app.command()
def pause(routine_id: Id, as_json: AsJson = False) -> None:
    """Pause a routine."""
    service = open_app().service
    _show(Routine.of(service, routines.pause(service, routine_id)), as_json)


@app.command()
def resume(routine_id: Id, as_json: AsJson = False) -> None:
    """Resume a routine at its next time."""
    service = open_app().service
    _show(Routine.of(service, routines.resume(service, routine_id)), as_json)


@app.command()
def run(routine_id: Id, as_json: AsJson = False) -> None:
    """Run a routine now, apart from its schedule."""
    service = open_app().service
    request = routines.run_now(service, routine_id)
    text = f"Queued as {request.id}. A worker runs it, and the result goes to the inbox."
    show(requests.Request.of(service, request), text, as_json)


@app.command()
def delete(routine_id: Id) -> None:
    """Delete a routine. A run that has started goes on."""
    routines.delete(open_app().service, routine_id)
    say(f"Deleted {routine_id}.")


def _show(routine: Routine, as_json: bool) -> None:
    show(routine, _lines(routine), as_json)


def _lines(routine: Routine) -> str:
    times = ", ".join(f"{moment:%a %Y-%m-%d %H:%M}" for moment in routine.next_runs)
    lines = (
        f"{routine.id} ({routine.status})",
        printable_line(routine.text, 160),
        routine.description,
        times and f"Next: {times}",
        routine.note,
    )
    return "\n  ".join(filter(None, lines))
