"""The commands for delegates."""

from enum import StrEnum
from typing import Annotated
from urllib.parse import urlsplit

import typer
from pydantic import BaseModel

from approvals_ui.schemas import features as shapes
from approvals_ui.schemas.requests import Listing
from assistant.access.sign_in import DELEGATE_CODE_LIFE
from assistant.accounts.connecting import is_loopback
from assistant.service.delegates import managing
from countersign.cli.terminal import OWNER, AsJson, open_app, say, say_json, show

app = typer.Typer(help="Let another person decide some of your cards.", no_args_is_help=True)


class Decide(StrEnum):
    CALENDAR = "calendar"
    MAIL = "mail"


class Link(BaseModel):
    name: str
    link: str


class LinkAndToken(Link):
    token: str


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="What the history calls them.")],
    decide: Annotated[list[Decide], typer.Option(help="Which cards. Repeat it for both.")],
    account: Annotated[str, typer.Option(help="Only this account's cards.")] = "",
    until: Annotated[str, typer.Option(metavar="DATE", help="Their last day.")] = "",
    notify: Annotated[
        str, typer.Option(metavar="URL", help="Where Apprise is to tell them of new cards.")
    ] = "",
    notify_content: Annotated[
        bool, typer.Option("--notify-content", help="Let notifications say what the cards do.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Add a delegate, and print their sign-in link and their API token, this once."""
    opened = open_app()
    new = managing.NewDelegate(name, decide, account, until, notify, notify_content)
    delegate, token = managing.add(opened.service, new, OWNER)
    link = managing.new_link(opened.service, opened.access, delegate.name, OWNER)
    if as_json:
        say_json(LinkAndToken(name=delegate.name, link=link, token=token))
    else:
        say(f"{delegate.name} may decide {delegate.grant.describe()}.")
        _say_link(link)
        say(f"Their token for the API, which also signs in. It is not shown again:\n{token}")
    _warn_if_local(link)


@app.command("list")
def list_delegates(as_json: AsJson = False) -> None:
    """List the delegates, without their secrets."""
    service = open_app().service
    found = [shapes.Delegate.of(service, each) for each in managing.every(service)]
    show(Listing(items=found), "\n".join(map(_line, found)) or "There are no delegates.", as_json)


@app.command()
def link(name: str, as_json: AsJson = False) -> None:
    """Print a new sign-in link for a delegate. It voids their unused ones."""
    opened = open_app()
    made = managing.new_link(opened.service, opened.access, name, OWNER)
    if as_json:
        say_json(Link(name=managing.get(opened.service, name).name, link=made))
    else:
        _say_link(made)
    _warn_if_local(made)


@app.command()
def revoke(name: str, as_json: AsJson = False) -> None:
    """End a grant at once, and return its approvals that have not begun."""
    service = open_app().service
    delegate, told = managing.get(service, name), []
    if not delegate.revoked_at:  # a script may run this twice
        revoked = managing.revoke(service, name, OWNER)
        delegate = revoked.delegate
        told += [f"Approvals that are back with you: {revoked.returned}"] * bool(revoked.returned)
        told += [f"Requests that were stopped: {revoked.stopped}"] * bool(revoked.stopped)
    shown = shapes.Delegate.of(service, delegate)
    show(shown, "\n".join([_line(shown), *told]), as_json)


def _say_link(link: str) -> None:
    say(f"Their sign-in link, which works once within {DELEGATE_CODE_LIFE.days} days:\n{link}")


def _warn_if_local(link: str) -> None:
    if is_loopback(urlsplit(link).hostname or ""):
        say(
            "! That link opens only on this machine. For others, set COUNTERSIGN_PUBLIC_URL.",
            err=True,
        )


def _line(delegate: shapes.Delegate) -> str:
    notified = "; gets notifications" if delegate.notified and delegate.status == "active" else ""
    return f"{delegate.name} ({delegate.status}): {delegate.description}{notified}"
