"""What the ledger holds. Other packages import these names from here."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from assistant.ledger.records.actions import MOVES, Action, ActionStatus, Reason, Reversal, Role
from assistant.ledger.records.actors import ASSISTANT, Actor, Area
from assistant.ledger.records.effects import (
    MAYBE_DONE,
    OWNERS,
    PLAN_CHANGED,
    Caution,
    Clash,
    Effect,
)
from assistant.ledger.records.requests import Entry, File, Request, RequestStatus

__all__ = [
    "ASSISTANT",
    "MAYBE_DONE",
    "MOVES",
    "OWNERS",
    "PLAN_CHANGED",
    "Action",
    "ActionStatus",
    "Actor",
    "Area",
    "Caution",
    "Clash",
    "Effect",
    "Entry",
    "File",
    "Page",
    "Reason",
    "Request",
    "RequestStatus",
    "Reversal",
    "Role",
    "new_id",
]

T = TypeVar("T")


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(8)}"


@dataclass(frozen=True)
class Page(Generic[T]):
    items: Sequence[T]
    next: int | None
