"""The commands for lasting preferences."""

from typing import Annotated

import typer

from approvals_ui.schemas import features as shapes
from approvals_ui.schemas.requests import Listing
from assistant.dates import describe_time
from assistant.features.preferences import service as preferences
from countersign.cli.terminal import OWNER, AsJson, open_app, show

app = typer.Typer(help="What the assistant remembers about you.", no_args_is_help=True)

Number = Annotated[int, typer.Argument(metavar="ID", help="As `list` shows it.")]
Wording = Annotated[str, typer.Argument(help="One sentence, in quotes.")]


@app.command("list")
def list_preferences(as_json: AsJson = False) -> None:
    """List the preferences, with where each came from."""
    service = open_app().service
    found = [shapes.Preference.of(service, each) for each in preferences.every(service)]
    text = "\n".join(map(_lines, found)) or "Nothing is remembered yet."
    show(Listing(items=found), text, as_json)


@app.command()
def add(text: Wording, as_json: AsJson = False) -> None:
    """Add a preference. Every agent is told it from now on."""
    service = open_app().service
    _show(shapes.Preference.of(service, preferences.add(service, text, OWNER)), as_json)


@app.command()
def edit(number: Number, text: Wording, as_json: AsJson = False) -> None:
    """Reword a preference."""
    service = open_app().service
    _show(shapes.Preference.of(service, preferences.edit(service, number, text)), as_json)


@app.command()
def delete(number: Number, as_json: AsJson = False) -> None:
    """Delete a preference."""
    service = open_app().service
    deleted = shapes.Preference.of(service, preferences.delete(service, number))
    show(deleted, f"Deleted “{deleted.text}”", as_json)


def _show(preference: shapes.Preference, as_json: bool) -> None:
    show(preference, _lines(preference), as_json)


def _lines(preference: shapes.Preference) -> str:
    where = f" in {preference.thread_id}" if preference.thread_id else ""
    edited = f"; edited {describe_time(preference.edited_at)}" if preference.edited_at else ""
    return (
        f"{preference.id}: {preference.text}\n"
        f"  {preference.provenance}{where}, {describe_time(preference.created_at)}{edited}"
    )
