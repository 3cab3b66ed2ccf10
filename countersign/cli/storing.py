"""Commands for the stored data."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from pydantic import BaseModel

from approvals_ui import shapes
from assistant.dates import describe_time
from assistant.ledger.records import Actor
from countersign.cli.terminal import AsJson, open_app, say, say_json


class Backup(BaseModel):
    path: Path


class Restore(BaseModel):
    made_at: datetime
    replaced: Path
    waiting: int


def backup(
    path: Annotated[
        Path | None,
        typer.Argument(help="A new file, or a folder. By default, backups/ in the data folder."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Save the ledger, the checkpoints, the calendar and the mail. Countersign may be running."""
    made = open_app().backups.make(path).absolute()
    if as_json:
        say_json(Backup(path=made))
    else:
        say(str(made))


def restore(
    path: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A backup.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    as_json: AsJson = False,
) -> None:
    """Go back to a backup. Countersign may be running, and sends nothing again by itself."""
    app = open_app()
    if not yes:
        name = app.service.ledger.backend.name
        say(f"The database {name} is backed up, then replaced by {path}.", err=True)
        typer.confirm("Restore?", abort=True, err=True)
    done = app.backups.restore(app.service, path, Actor("owner", "restore"))
    made_at = app.service.local(done.made_at)
    if as_json:
        say_json(Restore(made_at=made_at, replaced=done.replaced, waiting=done.to_decide))
        return
    say(f"Restored the backup of {describe_time(made_at)}.")
    say(f"The state before it is saved in {done.replaced}")
    if done.to_decide:
        say(f"Actions waiting for you: {done.to_decide}. They may have been carried out since.")


def history(
    after: Annotated[
        int, typer.Option(min=0, max=shapes.MAX_SEQ, help="Begin after the line with this `seq`.")
    ] = 0,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = True,
) -> None:
    """Print every proposal, decision and receipt as JSON Lines, oldest first."""
    for line in shapes.history_lines(open_app().service, after):
        typer.echo(line, nl=False)
