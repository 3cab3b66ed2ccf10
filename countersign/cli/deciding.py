"""Commands that decide. Each shows the card and asks, unless it is given the revision."""

from dataclasses import replace
from typing import Annotated

import typer

from approvals_ui import shapes
from assistant.actions import KINDS, forms
from assistant.actions.fields import Control
from assistant.errors import Conflict, Invalid
from assistant.ledger.records import Action, ActionStatus
from assistant.service import Service, queries
from assistant.service.decide import Decision, DecisionType, decide
from countersign.cli.terminal import OWNER, AsJson, card, open_app, say, say_json

ActionId = Annotated[str, typer.Argument(metavar="ACTION", help="An id from `pending`.")]
Revision = Annotated[
    int | None, typer.Option(help="The revision that you have seen. With it, nothing is asked.")
]


def approve(action_id: ActionId, revision: Revision = None, as_json: AsJson = False) -> None:
    """Approve an action as it stands."""
    _decide(action_id, "approve", revision, as_json)


def edit(
    action_id: ActionId,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="FIELD=VALUE", help="A change. Without any, you are asked."),
    ] = None,
    revision: Revision = None,
    as_json: AsJson = False,
) -> None:
    """Change an action and approve it."""
    changes = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise Invalid({"--set": f"Write {assignment!r} as FIELD=VALUE."})
        changes[name] = value
    _decide(action_id, "edit", revision, as_json, args=changes or None)


def reject(
    action_id: ActionId,
    reason: Annotated[str | None, typer.Option(help="Why. The assistant is told.")] = None,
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
        label = field.label if multiline or not current else f"{field.label} [{current}]"
        answer = typer.prompt(label, default="", show_default=False, err=True)
        if multiline:
            answer = answer.replace("\\n", "\n")
        answers[field.name] = {"": current, "-": ""}.get(answer, answer)
    return forms.changes(action, zone, answers)


def _decide(
    action_id: str,
    decision_type: DecisionType,
    revision: int | None,
    as_json: bool,
    *,
    args: dict[str, str] | None = None,
    message: str | None = None,
) -> None:
    service = open_app().service
    if revision is None:
        action = queries.action(service, action_id)
        if action.status is not ActionStatus.PENDING:
            raise Conflict(f"There is nothing to decide. {queries.summary(service, action)}")
        say(card(service, action), err=True)
        if decision_type == "edit":
            args = args or ask_for_changes(service, action, {})
            say(f"\nAfter your changes:\n{card(service, _edited(service, action, args))}", err=True)
        verb = "Approve" if decision_type == "edit" else decision_type.capitalize()
        typer.confirm(f"{verb}?", abort=True, err=True)
        revision = action.revision

    decided = decide(service, action_id, Decision(decision_type, revision, args, message), OWNER)
    if as_json:
        say_json(shapes.Action.of(decided))
    elif decided.status is ActionStatus.PENDING:
        say(f"Saved, but not approved: there is a new warning.\n{card(service, decided)}")
    else:
        say(queries.summary(service, decided))


def _edited(service: Service, action: Action, changes: dict[str, str]) -> Action:
    kind = KINDS[action.tool].resolve({**action.effect.args, **changes}, service.now())
    effect = replace(action.effect, args=kind.model_dump(mode="json"), warnings=())
    return replace(action, effect=effect)
