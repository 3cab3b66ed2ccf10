"""Commands for an action that is stuck, has failed, is partly done or has an unknown outcome."""

from collections.abc import Callable
from typing import Annotated

import typer

from approvals_ui.schemas import requests
from assistant.ledger.records import Action, ActionStatus, Actor
from assistant.service import Service
from assistant.service.decisions import setbacks, settling
from assistant.service.decisions.settling import Settlement
from assistant.service.reading import queries
from countersign.cli.deciding import ActionId, Assignments, Revision, parse_changes, show_as
from countersign.cli.terminal import (
    OWNER,
    AsJson,
    card,
    open_app,
    show,
)


def settle(
    action_id: ActionId,
    outcome: Annotated[
        Settlement,
        typer.Argument(help="done: it arrived. retry: send it again. abandoned: leave it."),
    ],
    revision: Revision = None,
    as_json: AsJson = False,
) -> None:
    """Say what is to become of an action whose outcome is unknown."""
    service = open_app().service
    if revision is None:
        revision = show_as(service, action_id, ActionStatus.UNKNOWN).revision
        typer.confirm(f"Settle it as {outcome}?", abort=True, err=True)
    settled = settling.settle(service, action_id, outcome, revision, OWNER)
    show(requests.Action.of(service, settled), queries.summary(service, settled), as_json)


def propose_again(
    action_id: ActionId, assignments: Assignments = None, as_json: AsJson = False
) -> None:
    """Make a card of what a failed or partly done action did not do. It waits for your approval."""
    service = open_app().service
    revision = queries.action(service, action_id).revision
    made = setbacks.propose_again(service, action_id, revision, parse_changes(assignments), OWNER)
    show(requests.Action.of(service, made), card(service, made), as_json)


def dismiss(action_id: ActionId, as_json: AsJson = False) -> None:
    """Take a failed or partly done action out of the queue, and leave it as it is."""
    _apply(setbacks.dismiss, action_id, as_json)


def stop(action_id: ActionId, as_json: AsJson = False) -> None:
    """Have no more of an approved action carried out, such as one that is stuck."""
    _apply(setbacks.stop, action_id, as_json)


def try_now(action_id: ActionId, as_json: AsJson = False) -> None:
    """Try a stuck action, or a copy in Sent that failed, again at once."""
    _apply(setbacks.try_now, action_id, as_json)


def _apply(
    act: Callable[[Service, str, int, Actor], Action], action_id: str, as_json: bool
) -> None:
    """Nothing is asked, since none of these does anything that has not been approved."""
    service = open_app().service
    action = act(service, action_id, queries.action(service, action_id).revision, OWNER)
    show(requests.Action.of(service, action), queries.summary(service, action), as_json)
