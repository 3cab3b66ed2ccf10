"""The `countersign` command."""

import sys

import typer

from assistant.errors import Refusal
from countersign.cli import (
    ask,
    connecting,
    deciding,
    delegates,
    follow_ups,
    importing,
    offers,
    preferences,
    reading,
    reversing,
    routines,
    rules,
    running,
    setbacks,
    storing,
    team,
    telegram,
    tokens,
    triage,
)
from countersign.cli.terminal import say

app = typer.Typer(
    help="An assistant for mail and calendar that acts only on what you approve.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    running.serve,
    running.web,
    running.worker,
    running.login,
    connecting.setup,
    connecting.doctor,
    reading.status,
    ask.ask,
    reading.pending,
    deciding.approve,
    deciding.edit,
    deciding.reject,
    deciding.respond,
    deciding.undo,
    reversing.reverse,
    setbacks.settle,
    setbacks.propose_again,
    setbacks.dismiss,
    setbacks.stop,
    setbacks.try_now,
    reading.agenda,
    storing.history,
    storing.backup,
    storing.restore,
    team.team,
    running.mcp,
):
    app.command()(command)
app.command("import")(importing.import_files)
app.add_typer(routines.app, name="routines")
app.add_typer(triage.app, name="triage")
app.add_typer(follow_ups.app, name="follow-ups")
app.add_typer(offers.app, name="offers")
app.add_typer(preferences.app, name="preferences")
app.add_typer(rules.app, name="rules")
app.add_typer(tokens.app, name="tokens")
app.add_typer(delegates.app, name="delegates")
app.add_typer(telegram.app, name="telegram")


def main() -> None:
    try:
        app(prog_name="countersign")
    except Refusal as refusal:
        say(str(refusal), err=True)
        sys.exit(1)
