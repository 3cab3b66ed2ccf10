"""What the commands share: opening the installation, and printing."""

import re
from typing import Annotated

import typer
from pydantic import BaseModel

from assistant.actions import KINDS, forms
from assistant.actions.fields import Control
from assistant.ledger.records import Action, ActionStatus, Actor
from assistant.service import Service
from countersign.sources import load_settings
from countersign.wiring import Countersign, wire

OWNER = Actor("owner", "command")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, as the API would.")]

# Escape sequences and direction overrides could make a card look unlike what it is.
_TERMINAL_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\ud800-\udfff]")


def open_app() -> Countersign:
    settings, notes = load_settings()
    for note in notes:
        say(note, err=True)
    return wire(settings)


def say(text: str, *, err: bool = False) -> None:
    typer.echo(_TERMINAL_CONTROL.sub("\ufffd", text), err=err)


def say_json(shape: BaseModel) -> None:
    typer.echo(shape.model_dump_json(indent=2))


def card(service: Service, action: Action) -> str:
    noun = KINDS[action.tool].noun
    lines = [f"{noun} {action.id} ({action.status}, revision {action.revision})"]
    if sender := action.effect.terms.get("sender"):
        lines.append(f"  From: {sender}")
    zone = service.accounts.owner.zone
    for field in forms.fields(action, zone):
        if field.control is Control.TEXT:
            # The bar keeps a line of the body from passing for a line of the card.
            lines += [f"  {field.label}:", *(f"  | {line}" for line in field.text.split("\n"))]
        elif field.text:
            suffix = f" ({zone.key})" if field.control is Control.TIME else ""
            lines.append(f"  {field.label}: {field.text}{suffix}")
    lines += [f"  ! {' '.join(warning.message.split())}" for warning in action.effect.warnings]
    if action.status is ActionStatus.UNKNOWN and action.receipt:
        lines += [
            f"  ! {action.receipt.summary}",
            "  ! Use `countersign settle`. If it did arrive, sending again makes a duplicate.",
        ]
    return "\n".join(lines)
