"""The commands for named tokens."""

from contextlib import suppress
from typing import Annotated

import typer

from approvals_ui.schemas import features as shapes
from approvals_ui.schemas.requests import Listing
from assistant.access.tokens import Scope
from assistant.errors import Conflict
from assistant.service import named_tokens
from countersign.cli.terminal import OWNER, AsJson, open_app, say, say_json, show

app = typer.Typer(
    help="Let a script or another agent ask, but never approve.", no_args_is_help=True
)


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="What the history calls it.")],
    scope: Annotated[
        list[Scope] | None, typer.Option(help="Repeat it for several. Just submit if left out.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a token and print it, this once."""
    service = open_app().service
    token, secret = named_tokens.add(service, name, scope or [Scope.SUBMIT])
    if as_json:
        say_json(shapes.NewToken(**dict(shapes.Token.of(service, token)), token=secret))
    else:
        say(f"Made {name} ({', '.join(token.scopes)}). It is not shown again:", err=True)
        say(secret)


@app.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List the tokens, without their secrets."""
    service = open_app().service
    found = [shapes.Token.of(service, token) for token in named_tokens.every(service)]
    text = "\n".join(map(_line, found)) or "There are no named tokens."
    show(Listing(items=found), text, as_json)


@app.command()
def revoke(name: str, as_json: AsJson = False) -> None:
    """Revoke a token, and the rules that name it."""
    service = open_app().service
    with suppress(Conflict):  # a script may run this twice
        named_tokens.revoke(service, name, OWNER)
    token = shapes.Token.of(service, named_tokens.get(service, name))
    show(token, _line(token), as_json)


def _line(token: shapes.Token) -> str:
    status = "revoked" if token.revoked_at else "active"
    return f"{token.name} ({status}): {', '.join(token.scopes)}"
