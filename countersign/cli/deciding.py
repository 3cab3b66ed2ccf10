"""Commands that decide. Each shows the card and asks, unless it is given the revision."""

from dataclasses import replace
from typing import Annotated

import typer

from approvals_ui.schemas import requests
from assistant.actions import forms
from assistant.actions.fields import Control
from assistant.dates import describe_time
from assistant.errors import Conflict, Invalid
from assistant.ledger.records import Action, ActionStatus
from assistant.service import Service
from assistant.service.decisions import decide as decisions
from assistant.service.decisions import timing
from assistant.service.decisions.decide import Decision, DecisionType, decide
from assistant.service.reading import queries
from countersign.cli.terminal import (
    OWNER,
    AsJson,
    card,
    harmless,
    open_app,
    say,
    say_json,
    show,
    show_cards,
)

ActionId = Annotated[str, typer.Argument(metavar="ACTION", help="An id from `pending`.")]
Revision = Annotated[
    int | None, typer.Option(help="The revision that you have seen. With it, nothing is asked.")
]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="FIELD=VALUE", help="A change.")
]
SendAt = Annotated[
    str | None, typer.Option(metavar="TIME", help="Send a mail later: ISO 8601 or a phrase.")
]


def approve(
    action_id: ActionId, send_at: SendAt = None, revision: Revision = None, as_json: AsJson = False
) -> None:
    """Approve an action as it stands."""
    _decide(action_id, "approve", revision, as_json, send_at=send_at)


def edit(
    action_id: ActionId,
    assignments: Assignments = None,
    send_at: SendAt = None,
    revision: Revision = None,
    as_json: AsJson = False,
) -> None:
    """Change an action and approve it. Without --set, you are asked for each field."""
    _decide(
        action_id,
        "edit",
        revision,
        as_json,
        args=parse_changes(assignments) or None,
        send_at=send_at,
    )


def reject(
    action_id: ActionId,
    reason: Annotated[
        str | None, typer.Option(help="Why, or what to change. The assistant is told.")
    ] = None,
    revision: Revision = None,
    as_json: AsJson = False,
) -> None:
    """Reject an action."""
    _decide(action_id, "reject", revision, as_json, message=reason)


def respond(
    action_id: ActionId,
    answer: Annotated[str, typer.Argument()],
    revision: Revision = None,
    as_json: AsJson = False,
) -> None:
    """Answer a question from the assistant."""
    _decide(action_id, "respond", revision, as_json, message=answer)


def undo(
    action_id: Annotated[
        str | None, typer.Argument(metavar="[ACTION]", help="Without it, see what can be undone.")
    ] = None,
    revision: Revision = None,
    as_json: AsJson = False,
) -> None:
    """Take back an approval that has not been acted on, such as a mail set for later."""
    service = open_app().service
    if action_id is None:
        show_cards(service, decisions.undoable(service), "There is nothing to undo.", as_json)
        return
    # Nothing is asked: the send delay is short, and an undo can do no harm.
    if revision is None:
        revision = queries.action(service, action_id).revision
    undone = decisions.undo(service, action_id, revision, OWNER)
    show(requests.Action.of(service, undone), card(service, undone), as_json)


def ask_for_changes(service: Service, action: Action, typed: dict[str, str]) -> dict[str, str]:
    """Prompt for each field. `typed` holds an earlier try, which is offered again."""
    zone = service.accounts.owner.zone
    say(
        "Press Enter to keep a value, or type - to empty it. In a body, \\n breaks a line.",
        err=True,
    )
    answers = {}
    for field in forms.fields(action, zone):
        multiline = field.control is Control.TEXT
        current = typed.get(field.name, field.text)
        if field.hint:
            say(f"  {field.hint}", err=True)
        choices = ", ".join(filter(None, field.choices))
        label = f"{field.label} ({choices})" if choices else field.label
        label += "" if multiline or not current else f" [{current}]"
        answer = typer.prompt(harmless(label), default="", show_default=False, err=True)
        if multiline:
            answer = answer.replace("\\n", "\n")
        answers[field.key] = {"": current, "-": ""}.get(answer, answer)
    return forms.changes(action, zone, answers)


def _decide(
    action_id: str,
    decision_type: DecisionType,
    revision: int | None,
    as_json: bool,
    *,
    args: dict[str, str] | None = None,
    message: str | None = None,
    send_at: str | None = None,
) -> None:
    service = open_app().service
    if revision is None:
        action = show_as(service, action_id, ActionStatus.PENDING)
        if decision_type == "edit":
            args = args or ask_for_changes(service, action, {})
            edited = replace(action, effect=decisions.with_changes(service, action, args)[1])
            say(f"\nAfter your changes:\n{card(service, edited)}", err=True)
        verb = "Approve" if decision_type == "edit" else decision_type.capitalize()
        if send_at:
            moment = timing.send_time(service, action, send_at)
            verb += f", to be sent on {describe_time(moment)}"
            send_at = moment.isoformat()  # a phrase could mean another time after the answer
        typer.confirm(f"{verb}?", abort=True, err=True)
        revision = action.revision

    decision = Decision(decision_type, revision, args, message, send_at)
    decided = decide(service, action_id, decision, OWNER)
    if as_json:
        say_json(requests.Action.of(service, decided))
    elif decided.status is ActionStatus.PENDING:
        say("Saved, but not approved: it brings a warning or more people.")
        say(card(service, decided))
    else:
        say(card(service, decided) if decided.later else queries.summary(service, decided))


def show_as(service: Service, action_id: str, status: ActionStatus) -> Action:
    action = queries.action(service, action_id)
    if action.status is not status:
        raise Conflict(f"There is nothing to decide. {queries.summary(service, action)}")
    say(card(service, action), err=True)
    return action


def parse_changes(assignments: list[str] | None) -> dict[str, str]:
    changes = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise Invalid({"--set": f"Write {assignment!r} as FIELD=VALUE."})
        changes[name] = value
    return changes
