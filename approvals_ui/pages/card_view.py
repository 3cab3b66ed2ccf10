"""A card, as the templates need it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from zlib import crc32

from approvals_ui.site import service
from assistant import dates
from assistant.actions import kind_of, noun_of
from assistant.actions.cards import Card, Layout, Preview
from assistant.actions.mail.letters import is_outsider
from assistant.ledger.records import Action, ActionStatus, Actor
from assistant.service.reading import queries
from assistant.service.reading.inbox import Plan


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
