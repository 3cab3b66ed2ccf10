"""The one person that an installation works for."""

from dataclasses import dataclass
from datetime import time, timedelta
from functools import cached_property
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
    video_link: str = ""  # their standing one
    # The calendars that they count as busy, or not, whatever the account says. By folded name.
    busy_calendars: frozenset[str] = frozenset()
    free_calendars: frozenset[str] = frozenset()

    @property
    def addresses(self) -> tuple[str, ...]:
        """The main one first."""
        return tuple(dict.fromkeys((self.email, *self.aliases)))

    def counts_as_busy(self, calendar: str, *, by_account: bool) -> bool:
        name = calendar.casefold()
        return name in self.busy_calendars or (by_account and name not in self.free_calendars)

    def has_address(self, address: str) -> bool:
        return address.lower() in self._by_lower_case

    def address_behind(self, address: str) -> str | None:
        """Which of theirs gets the mail for this address, which may have a +tag."""
        own = self._by_lower_case
        local, _, domain = address.lower().rpartition("@")
        return own.get(address.lower()) or own.get(f"{local.partition('+')[0]}@{domain}")

    @cached_property
    def _by_lower_case(self) -> dict[str, str]:
        return {each.lower(): each for each in reversed(self.addresses)}
