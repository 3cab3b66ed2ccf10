"""The command that takes back what is finished."""

from typing import Annotated

import typer

from approvals_ui.schemas import requests
from assistant.service.decisions import reversing
from assistant.service.reading import queries
from countersign.cli.terminal import OWNER, AsJson, card, open_app, show


def reverse(
    named: Annotated[
        str,
        typer.Argument(metavar="ID", help="Of an action, or of a request for its whole plan."),
    ],
    as_json: AsJson = False,
) -> None:
    """Make the card that takes back what was done. It waits for your approval."""
    service = open_app().service
    if named.startswith("req_"):
        plan = reversing.reverse_plan(service, named, OWNER)
        cards = [card(service, each) for each in plan.cards]
        final = [f"Cannot be taken back: {reversing.in_words(each)}" for each in plan.final]
        show(requests.PlanReverse.of(service, plan), "\n\n".join([*cards, *final]), as_json)
    else:
        made = reversing.reverse(service, named, queries.action(service, named).revision, OWNER)
        show(requests.Action.of(service, made), card(service, made), as_json)
