"""A card and the lines of its history, as the templates need them."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from zlib import crc32

from approvals_ui.differences import Piece, difference
from approvals_ui.site import service
from assistant import dates
from assistant.actions import kind_of, noun_of
from assistant.actions.cards import Card, Layout, Preview
from assistant.actions.fields import Control
from assistant.actions.kind import KINDS
from assistant.actions.mail.letters import is_outsider
from assistant.ledger.history import REFUSED, REPLACED
from assistant.ledger.records import Action, ActionStatus, Actor, Entry
from assistant.service.reading import queries
from assistant.service.reading.inbox import Plan
from assistant.service.reading.queries import Conversation
from assistant.service.requests import refusals

_EVENTS = {
    "pending": "sent back for a decision",
    "running": "started",
    "partial": "partly done",
    "unknown": "left with an unknown outcome",
    "receipt_updated": "has a newer receipt",
    "late_receipt": "confirmed by a late receipt",
    "expired": "expired with no decision",
}
_VIA = {
    "page": "on this page",
    "api": "through the API",
    "command": "in the terminal",
    "restore": "with a restore",
}


@dataclass(frozen=True)
class CardView:
    noun: str
    headline: str
    preview: Preview
    decisions: tuple[str, ...]
    icon: str = "other"
    layout: Layout = "other"
    badges: Mapping[str, list[str]] = field(default_factory=dict)  # by address, in lower case


def view_of(action: Action) -> CardView:
    noun, card = noun_of(action.tool), queries.card(service(), action)
    if card.preview is queries.UNSHOWN:
        return CardView(noun, noun, card.preview, ("reject",))
    kind, badges = kind_of(action.tool), _badges(action, card)
    return CardView(
        noun, card.headline, card.preview, kind.decisions, kind.icon, kind.layout, badges
    )


def version(action: Action) -> str:
    """It differs whenever the card would look different."""
    state = (action.attempts, action.journal, action.followed_by, action.effect.warnings)
    return f"{action.status} {action.revision} {crc32(ascii(state).encode())}"


def _badges(action: Action, card: Card) -> dict[str, list[str]]:
    owner = service().accounts.owner
    new = {w.about for w in action.effect.warnings if w.code == "new_recipient"}
    return {
        address.lower(): ["new"] * (address in new) + ["outside"] * is_outsider(owner, address)
        for address in card.people
    }


def describe(entry: Entry, conversation: Conversation) -> str:
    """A line of the history, such as "Mail approved by you on this page"."""
    if entry.event == REFUSED:
        return refusals.Refused.read(entry).message
    if entry.event == REPLACED:
        return f"{noun_of(entry.detail['tool'])} tried again by the assistant"
    action = _action_of(entry, conversation)
    event = entry.event.partition(".")[2]
    line = f"{noun_of(action.tool) if action else 'Request'} {_EVENTS.get(event, event)}"
    if who := delegate(entry.by):
        return f"{line} by {who}"
    return f"{line} by you {_VIA[entry.by.via]}" if entry.by.via in _VIA else line


def differences(entry: Entry, conversation: Conversation) -> Iterator[tuple[str, list[Piece]]]:
    """Each edited field's label, with what changed in it."""
    action = _action_of(entry, conversation)
    fields = KINDS[action.tool].model_fields if action and action.tool in KINDS else {}
    for name, change in entry.detail.get("changes", {}).items():
        field = fields.get(name)
        is_time = field is not None and Control.TIME in field.metadata
        before, after = (_plain(change[side], is_time=is_time) for side in ("from", "to"))
        yield (field and field.title) or name, difference(before, after)


def provenance(action: Action, plan: Plan) -> list[str]:
    """What a card's heading says beside its noun."""
    asker, decider = delegate(plan.asker), delegate(plan.deciders.get(action.id))
    verb = "rejected" if action.status is ActionStatus.REJECTED else "approved"
    remarks = {
        f"asked by {asker}": asker,
        "proposed again": action.follows,
        "edited by you": action.edited,
        f"{verb} by {decider}": decider,
    }
    return [remark for remark, applies in remarks.items() if applies]


def message_label(action: Action, plan: Plan) -> str:
    if action.status is ActionStatus.ANSWERED:
        return "Your answer: "
    own = action.status is ActionStatus.REJECTED and not delegate(plan.deciders.get(action.id))
    return "Your reason: " if own else ""


def departure(action: Action) -> str:
    """When an approved action is to happen."""
    now = service().now()
    due = service().local(action.due_at or now)
    if action.later:
        return f"Goes out on {dates.describe_time(due)}."
    if due <= now:
        return "Goes ahead as soon as it can."
    return f"{'Next try' if action.attempts else 'Goes ahead'} at {due:%H:%M:%S}."


def delegate(actor: Actor | None) -> str | None:
    """The token, rule or background work that acted in the owner's place."""
    if actor and actor.via in ("token", "rule"):
        return f"the {actor.via} “{actor.name}”"
    return next((it.label for it in service().features if actor and it.actor == actor), None)


def _action_of(entry: Entry, conversation: Conversation) -> Action | None:
    actions = (action for request in conversation.requests for action in request.actions)
    return next((action for action in actions if action.id == entry.action_id), None)


def _plain(value: object, *, is_time: bool) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if is_time and isinstance(value, str) and "T" in value:
        return dates.describe_time(service().local(datetime.fromisoformat(value)))
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return ", ".join(value)
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
