"""What a card shows of its action. An action that cannot be read still gets a card."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from approvals_ui.day_picture import Slot, slot_of
from approvals_ui.site import service
from assistant.actions import load
from assistant.actions.kind import Kind, Preview
from assistant.actions.mail.letters import Mailing
from assistant.actions.mail.outsiders import is_outsider
from assistant.actions.tools.call import Call
from assistant.ledger.records import Action
from assistant.service.requests import refusals

log = logging.getLogger(__name__)

Shape = Literal["mail", "event", "call", "other"]


@dataclass(frozen=True)
class Face:
    noun: str
    headline: str
    preview: Preview
    decisions: tuple[str, ...]
    shape: Shape = "other"
    marks: Mapping[str, list[str]] = field(default_factory=dict)  # by address, in lower case
    slot: Slot | None = None


def face_of(action: Action) -> Face:
    now, noun = service().now(), noun_of(action)
    try:
        kind = load(action, now)
        slot = slot_of(kind, service().accounts.owner.zone)
        shape = _shape(kind, slot)
        shown = kind.preview(now)
        return Face(noun, kind.headline(), shown, kind.decisions, shape, _marks(action, kind), slot)
    except Exception:
        log.exception("card.unreadable", extra=action.ids)
        return Face(noun, noun, Preview("This card cannot be shown"), ("reject",))


def noun_of(action: Action) -> str:
    return refusals.noun_of(action.tool)


def version(action: Action) -> str:
    """It differs whenever the card would look different."""
    warnings = [warning.code for warning in action.effect.warnings]
    progress = (action.attempts, len(action.outcomes), action.begun, bool(action.followed_by))
    return " ".join(map(str, (action.status, action.revision, *progress, *warnings)))


def _shape(kind: Kind, slot: Slot | None) -> Shape:
    if isinstance(kind, Mailing):
        return "mail"
    return "call" if isinstance(kind, Call) else "event" if slot else "other"


def _marks(action: Action, kind: Kind) -> dict[str, list[str]]:
    owner = service().accounts.owner
    new = {w.message.split()[0] for w in action.effect.warnings if w.code == "new_recipient"}
    return {
        address.lower(): ["new"] * (address in new) + ["outside"] * is_outsider(owner, address)
        for address in kind.people()
    }
