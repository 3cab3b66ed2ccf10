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
from countersign.backups.gathering import Gathering
from countersign.backups.restoring import Restoring
from countersign.cli.terminal import AsJson, harmless, open_app, say, say_json, show
from countersign.home import retire_sqlite
from countersign.settings import variable
from countersign.sources import read_sources


class Backup(BaseModel):
    path: Path
    notes: list[str]


class Restore(requests.Shape):
    made_at: datetime
    replaced: Path
    waiting: int
    dropped: list[requests.Action]
    notes: list[str]


def backup(
    path: Annotated[
        str | None,
        typer.Argument(help="A new file, or a folder. By default, backups/ in the data folder."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Save all that you have made, except secrets. Countersign may be running."""
    if path and path.endswith("/") and not Path(path).is_dir():
        raise Refusal(f"There is no folder {path}. Create it, or mount its disk.")
    app = open_app()
    gather = Gathering(read_sources(), app.team)
    made = app.backups.make(Path(path).expanduser() if path else None, gather=gather).absolute()
    notes = [why.about(name) for name, why in gather.left_out.files.items()]
    if outside := ", ".join(map(variable, gather.left_out.outside)):
        notes.append(f"These come from the environment or .env, and are only named: {outside}.")
    show(Backup(path=made, notes=notes), str(made), as_json)
    if notes and not as_json:
        say("\n".join(notes), err=True)


def restore(
    path: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A backup.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    send_secrets: Annotated[
        bool,
        typer.Option(
            "--send-secrets", help="Let the backup's servers have the secrets that are set here."
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Go back to a backup. Countersign may be running, and sends nothing again by itself."""
    try:
        app = open_app()
        service = app.service
        prepare = Restoring(
            read_sources(),
            app.team,
            may_run=lambda question: yes or _ask(question),
            may_send=lambda question: send_secrets or (not yes and _ask(question)),
        )
        confirm = partial(_confirm, service, path, yes)
        done = app.backups.restore(service, path, Actor("owner", "restore"), confirm, prepare)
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
    # With its zone, since the backup's settings may have brought another.
    say(f"Restored the backup of {describe_time(made_at)} {made_at:%Z}.")
    say(f"The state before it is saved in {done.replaced}")
    if done.to_decide:
        say(f"Actions waiting for you: {done.to_decide}. They may have been carried out since.")
    if done.dropped:
        say(f"These were newer than the backup, and are dropped:{_lines(service, done.dropped)}")
    if done.notes:
        say("\n".join(["", *(f"- {note}" for note in done.notes)]))


def _ask(question: str) -> bool:
    return typer.confirm(harmless(question), err=True)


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
