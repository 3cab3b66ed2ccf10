"""A card as the templates need it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from zlib import crc32

from approvals_ui.site import service
from assistant.actions import kind_of, noun_of
from assistant.actions.cards import Card, Layout, Preview
from assistant.actions.mail.outsiders import is_outsider
from assistant.ledger.records import Action
from assistant.service.reading import queries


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
