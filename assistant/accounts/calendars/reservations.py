"""The times that are on offer to someone, and so must be offered to nobody else."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol


@dataclass(frozen=True)
class Reservation:
    offer_id: str
    title: str
    guests: tuple[str, ...]
    start: datetime
    end: datetime
    # The card that is yet to be carried out. Without one the time has a hold in the calendar.
    action_id: str = ""


class Reservations(Protocol):
    def now(self) -> datetime:
        """The clock by which offers are made and lapse."""

    def every(self) -> list[Reservation]:
        """Those that have not begun, of open offers and of cards alike."""
