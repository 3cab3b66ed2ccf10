"""Commands for the stored data."""

from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from pydantic import BaseModel

from approvals_ui.schemas import requests
from assistant.dates import describe_time
from assistant.errors import Refusal, Unavailable
from assistant.ledger.migrations import TooNew
from assistant.ledger.records import Action, Actor
from assistant.service import Service
from assistant.service.reading import queries
from countersign.cli.terminal import AsJson, open_app, say, say_json, show
from countersign.home import retire_sqlite


class Backup(BaseModel):
    path: Path


class Restore(requests.Shape):
    made_at: datetime
    replaced: Path
    waiting: int
    dropped: list[requests.Action]


def backup(
    path: Annotated[
        str | None,
        typer.Argument(help="A new file, or a folder. By default, backups/ in the data folder."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Save the ledger, the checkpoints and the local account. Countersign may be running."""
    if path and path.endswith("/") and not Path(path).is_dir():
        raise Refusal(f"There is no folder {path}. Create it, or mount its disk.")
    made = open_app().backups.make(Path(path).expanduser() if path else None).absolute()
    show(Backup(path=made), str(made), as_json)


def restore(
    path: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A backup.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    as_json: AsJson = False,
) -> None:
    """Go back to a backup. Countersign may be running, and sends nothing again by itself."""
    try:
        app = open_app()
        service = app.service
        done = app.backups.restore(
            service, path, Actor("owner", "restore"), partial(_confirm, service, path, yes)
        )
    except (Unavailable, TooNew) as refusal:
        raise Refusal(
            f"{refusal}\nTo restore over a database that is damaged or too new, stop Countersign "
            "and move countersign.db* out of the data folder, or name an empty PostgreSQL database."
        ) from None
    if app.settings.database_url:
        retire_sqlite(app.settings.home)
    made_at = service.local(done.made_at)
    if as_json:
        dropped = [requests.Action.of(service, action) for action in done.dropped]
        say_json(Restore.copying(done, made_at=made_at, waiting=done.to_decide, dropped=dropped))
        return
    say(f"Restored the backup of {describe_time(made_at)}.")
    say(f"The state before it is saved in {done.replaced}")
    if done.to_decide:
        say(f"Actions waiting for you: {done.to_decide}. They may have been carried out since.")
    if done.dropped:
        say(f"These were newer than the backup, and are dropped:{_lines(service, done.dropped)}")


def _confirm(service: Service, path: Path, yes: bool, dropped: list[Action]) -> None:
    if yes:
        return
    name = service.ledger.backend.name
    say(f"The database {name} is backed up, then replaced by {path}.", err=True)
    if dropped:
        say(f"This drops what is newer and still open:{_lines(service, dropped)}", err=True)
    typer.confirm("Restore?", abort=True, err=True)


def _lines(service: Service, actions: list[Action]) -> str:
    return "".join(f"\n  {queries.summary(service, action)}" for action in actions)


def history(
    after: Annotated[
        int, typer.Option(min=0, max=requests.MAX_SEQ, help="Begin after the line with this `seq`.")
    ] = 0,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = True,
) -> None:
    """Print every proposal, decision and receipt as JSON Lines, oldest first."""
    for line in requests.history_lines(open_app().service, after):
        typer.echo(line, nl=False)
