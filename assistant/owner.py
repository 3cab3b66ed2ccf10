"""The one person that an installation works for."""

from dataclasses import dataclass
from datetime import time, timedelta
from zoneinfo import ZoneInfo


@dataclass(frozen=True)
class WorkingHours:
    start: time
    end: time
    weekdays: frozenset[int]  # Monday is 0
    buffer: timedelta = timedelta()  # kept free around each event when time is offered


@dataclass(frozen=True)
class Owner:
    email: str
    zone: ZoneInfo
    aliases: tuple[str, ...]
    hours: WorkingHours
    name: str = ""  # as mail shows it beside the address
    signature: str = ""

    def has_address(self, address: str) -> bool:
        return address.lower() in {own.lower() for own in (self.email, *self.aliases)}
