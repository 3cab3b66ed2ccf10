"""The commands for follow-ups."""

from typing import Annotated

import typer

from approvals_ui.schemas.features import FollowUp
from approvals_ui.schemas.requests import Listing
from assistant.dates import describe_time
from assistant.features.follow_ups import service as follow_ups
from countersign.cli.terminal import OWNER, AsJson, open_app, show

app = typer.Typer(help="See which answers are awaited, and stop waiting.", no_args_is_help=True)


@app.command("list")
def list_follow_ups(as_json: AsJson = False) -> None:
    """List the open follow-ups, then those that ended last."""
    service = open_app().service
    found = [FollowUp.of(service, each) for each in follow_ups.every(service)]
    text = "\n\n".join(map(_lines, found)) or "There are no follow-ups."
    show(Listing(items=found), text, as_json)


@app.command()
def cancel(
    follow_up_id: Annotated[str, typer.Argument(metavar="ID")], as_json: AsJson = False
) -> None:
    """Stop watching, and withdraw the nudge if it waits."""
    service = open_app().service
    cancelled = FollowUp.of(service, follow_ups.cancel(service, follow_up_id, OWNER))
    show(cancelled, _lines(cancelled), as_json)


def _lines(follow_up: FollowUp) -> str:
    who, deadline = " or ".join(follow_up.awaiting), describe_time(follow_up.deadline)
    lines = [
        f"{follow_up.id} ({follow_up.status}): “{follow_up.subject}”",
        f"An answer from {who} by {deadline}",
        *follow_up.notes,
        *filter(None, [follow_up.problem]),
    ]
    if follow_up.mail_action_id:
        lines.append(f"The mail is {follow_up.mail_action_id}.")
    if follow_up.nudge_action_id:
        lines.append(f"The nudge is {follow_up.nudge_action_id}.")
    return "\n  ".join(lines)
