"""What the commands share: opening the installation, and printing."""

import re
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Annotated

import typer
from pydantic import BaseModel

from approvals_ui.schemas import requests
from assistant.actions import noun_of
from assistant.actions.cards import Fact
from assistant.actions.fields import Control, FormField
from assistant.dates import describe_time
from assistant.ledger.records import Action, ActionStatus, Actor
from assistant.service import Service
from assistant.service.reading import people, queries
from countersign.settings import Settings
from countersign.sources import load_settings
from countersign.wiring import Countersign, wire

OWNER = Actor("owner", "command")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, as the API would.")]

_BAR = "  | "
_NOT_APPROVED = (ActionStatus.REJECTED, ActionStatus.ANSWERED)

# Escape sequences and direction overrides could make a card look unlike what it is.
_TERMINAL_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\ud800-\udfff]")


def read_settings() -> Settings:
    settings, notes = load_settings()
    for note in notes:
        say(note, err=True)
    return settings


def open_app() -> Countersign:
    return wire(read_settings())


def harmless(text: str) -> str:
    return _TERMINAL_CONTROL.sub("\ufffd", text)


def say(text: str, *, err: bool = False, bold: bool = False) -> None:
    text = harmless(text)
    typer.echo(typer.style(text, bold=True) if bold else text, err=err)


def quoted(text: str) -> str:
    """A model's words. Left to the terminal, a long line would wrap to where no bar is."""
    if sys.stdout.isatty():
        text = "\n".join(map(_wrapped, text.splitlines()))
    return "\n".join(_barred(text))


def say_json(shape: BaseModel) -> None:
    typer.echo(shape.model_dump_json(indent=2))


def show(shape: BaseModel, text: str, as_json: bool) -> None:
    if as_json:
        say_json(shape)
    else:
        say(text)


def show_cards(service: Service, actions: Sequence[Action], if_none: str, as_json: bool) -> None:
    if as_json:
        say_json(requests.Listing(items=requests.Action.of_all(service, actions)))
    else:
        say("\n\n".join(card(service, each) for each in actions) or if_none)


def card(service: Service, action: Action) -> str:
    whole = queries.card(service, action)
    shown = whole.preview
    lines = [f"{noun_of(action)} {action.id} ({action.status}, revision {action.revision})"]
    lines += [f"  “{_flat(shown.title)}”"] if shown.title else []
    lines += [line for fact in shown.facts for line in _fact(fact)]
    lines += _barred("\n\n".join(filter(None, [shown.text, shown.quoted])))
    for field in whole.lists:
        lines += _ticks(field) if field.control is Control.LEFT_OUT else []  # files are facts
    lines += _delegates(service, action)
    lines += [f"  ! {_flat(warning.message)}" for warning in action.effect.warnings]
    if action.later and action.due_at:
        when = describe_time(service.local(action.due_at))
        lines.append(f"  Set for {when}. Until then, `countersign undo` takes it back.")
    elif action.send_at and action.status is ActionStatus.PENDING:
        lines.append(f"  Send at: {describe_time(service.local(action.send_at))}")
    if action.status is ActionStatus.UNKNOWN and action.receipt:
        lines += [
            f"  ! {action.receipt.summary}",
            "  ! Use `countersign settle`. If it did arrive, sending again makes a duplicate.",
        ]
    elif action.stuck:
        lines += [
            f"  ! {_flat(action.message or 'It is being tried again.')}",
            "  ! Use `countersign try-now` or `countersign stop`.",
        ]
    elif action.needs_person and action.receipt:
        way_on = "propose-again" if action.can_be_proposed_again else "try-now"
        lines += [
            f"  ! {_flat(action.receipt.summary)}",
            f"  ! Use `countersign {way_on}` or `countersign dismiss`.",
        ]
    return "\n".join(lines)


def _delegates(service: Service, action: Action) -> list[str]:
    """Who else has had a hand in it."""
    behind = people.of_request(service, action.request_id)
    decided = action.status if action.status in _NOT_APPROVED else "approved"
    hands = [
        ("asked", behind.asker),
        *(("edited", each) for each in behind.editors.get(action.id, ())),
        (decided, behind.deciders.get(action.id)),
    ]
    lines = (f"  {verb.title()} by: {who.name}" for verb, who in hands if who and who.is_delegate)
    return list(dict.fromkeys(lines))


def _fact(fact: Fact) -> list[str]:
    """Lines are kept apart: joined up, a program's next line would read as part of a comment."""
    was = f"(was {fact.was})" if fact.was else ""
    if len(fact.text.splitlines()) > 1:
        return ["  " + _flat(f"{fact.label}: {was}"), *_barred(fact.text)]
    return ["  " + _flat(f"{fact.label}: {fact.text} {was}")]


def _ticks(field: FormField) -> Iterator[str]:
    ticked = set(field.ticked)
    for each in field.offered:
        yield f"  [{'x' if each.value in ticked else ' '}] {_flat(f'{each.label}: {each.note}')}"


def _barred(text: str) -> list[str]:
    """The bar keeps a line of the text from passing for a line of the card."""
    return [_BAR + line for line in text.splitlines()]


def _wrapped(line: str) -> str:
    room = shutil.get_terminal_size().columns - len(_BAR)
    wide = any(unicodedata.east_asian_width(each) in "WF" for each in line)
    return textwrap.fill(line, max(room // 2 if wide else room, 1), break_on_hyphens=False)


def _flat(text: str) -> str:
    return " ".join(text.split())
