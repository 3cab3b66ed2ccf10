"""What a meeting's time is for its guests, where the address book gives their zones."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone, tzinfo
from typing import Self

from pydantic import ConfigDict, Field, RootModel

from assistant import dates
from assistant.accounts import Accounts
from assistant.accounts.availability import WAKING
from assistant.accounts.contacts.zones import zones_of
from assistant.actions.cards import Fact
from assistant.ledger.records import Caution

NIGHT = "guest_night"
_MAX_NAMED = 3


class GuestZones(RootModel[dict[str, str]]):
    """The guests' zones by address, as a field of a kind's terms.

    Any two are equal, so that an approval holds when the address book is away or has changed.
    The letters are made of the zones that the card showed. An all-day event has no local times.
    """

    model_config = ConfigDict(frozen=True)

    root: dict[str, str] = Field(default_factory=dict)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GuestZones)

    def __hash__(self) -> int:
        return 0

    @classmethod
    def of(cls, accounts: Accounts, guests: Iterable[str]) -> Self:
        others = (guest for guest in guests if not accounts.owner.has_address(guest))
        return cls({who: str(zone) for who, zone in zones_of(accounts.contacts, others).items()})

    def facts(self, start: date, end: date, home: tzinfo) -> list[Fact]:
        """For the card: one for each place whose clocks differ from the owner's."""
        if not (isinstance(start, datetime) and isinstance(end, datetime)):
            return []
        return [
            Fact(f"In {dates.describe_zone(zone)}", f"{_span(start, end, zone)}, for {_named(who)}")
            for zone, who in self._elsewhere(start, home).items()
        ]

    def notices(self, start: date, end: date, home: tzinfo) -> list[Caution]:
        """One warning for all the guests for whom it is night."""
        if not (isinstance(start, datetime) and isinstance(end, datetime)):
            return []
        asleep = [
            f"{_named(who)} ({start.astimezone(zone):%H:%M}–{end.astimezone(zone):%H:%M} "
            f"in {dates.describe_zone(zone)})"
            for zone, who in self._elsewhere(start, home).items()
            if _at_night(start.astimezone(zone), end.astimezone(zone))
        ]
        return [Caution(NIGHT, f"This is at night for {_named(asleep)}.")] if asleep else []

    def lines(self, start: date, end: date, shown_in: tzinfo, to: Collection[str]) -> list[str]:
        """For a letter that has the time in `shown_in` already: the local times of its readers.

        Where it has several, it names only offsets, so none learns where another lives.
        """
        if not (isinstance(start, datetime) and isinstance(end, datetime)):
            return []
        readers = {address.lower() for address in to}
        zones = [zone for zone, who in self._elsewhere(start, shown_in).items() if readers & {*who}]
        lines = {}
        for zone in zones:
            offset = timezone(start.astimezone(zone).utcoffset() or timedelta())
            label = dates.describe_zone(zone if len(readers) == 1 else offset)
            lines[label] = f"{_span(start, end, zone)} ({label})"
        return list(lines.values())

    def _elsewhere(self, moment: datetime, home: tzinfo) -> dict[tzinfo, list[str]]:
        """The guests by zone, from west to east, but for those whose clocks agree with `home`."""
        guests: dict[tzinfo, list[str]] = defaultdict(list)
        for address, name in self.root.items():
            with suppress(dates.DateError):  # a stored card outlasts a change of the tz database
                guests[dates.read_zone(name)].append(address)
        offsets = {zone: moment.astimezone(zone).utcoffset() or timedelta() for zone in guests}
        own = moment.astimezone(home).utcoffset()
        return {
            it: guests[it] for it in sorted(guests, key=offsets.__getitem__) if offsets[it] != own
        }


def _span(start: datetime, end: datetime, zone: tzinfo) -> str:
    return dates.describe_span(start.astimezone(zone), end)


def _at_night(start: datetime, end: datetime) -> bool:
    wakes, sleeps = WAKING
    return start.time() < wakes or end > datetime.combine(start, sleeps, start.tzinfo)


def _named(items: list[str]) -> str:
    more = len(items) - _MAX_NAMED
    return ", ".join(items[:_MAX_NAMED]) + (f" and {more} more" if more > 0 else "")
