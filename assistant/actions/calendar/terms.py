"""What the accounts add to a calendar action."""

from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from icalendar import Calendar

from assistant.accounts import Accounts
from assistant.accounts.calendars import Occurrence
from assistant.accounts.calendars.editing import objects
from assistant.accounts.calendars.editing.series import Series
from assistant.accounts.calendars.editing.target import Target
from assistant.actions.sending import SendingTerms


class SchedulingTerms(SendingTerms):
    zone: str
    own: list[str]  # the owner's addresses
    by_server: bool  # the calendar server mails invitations and answers by itself
    calendars: list[str]

    @staticmethod
    def of(accounts: Accounts) -> dict[str, Any]:
        owner = accounts.owner
        return SendingTerms.of(accounts) | {
            "zone": owner.zone.key,
            "own": sorted({address.lower() for address in (owner.email, *owner.aliases)}),
            "by_server": accounts.calendar.schedules(),
            "calendars": accounts.calendar.names(),
        }

    @property
    def tzinfo(self) -> ZoneInfo:
        return ZoneInfo(self.zone)

    def series(self, calendar: Calendar) -> Series:
        return Series(calendar, self.tzinfo, frozenset(self.own))


class EventTerms(SchedulingTerms):
    """The event as the card shows it. The letters are made of this, long after it has changed."""

    calendar: str
    uid: str
    content: str  # the series in iCalendar, which is its version too
    recurrence_id: str | None

    @staticmethod
    def at(found: Occurrence, accounts: Accounts) -> "EventTerms":
        return EventTerms(
            **SchedulingTerms.of(accounts),
            calendar=found.stored.calendar,
            uid=found.uid,
            content=objects.extract(found.stored.content, found.uid),
            recurrence_id=found.recurrence_id.isoformat() if found.recurrence_id else None,
        )

    def target(self, whole_series: bool) -> Target:
        series = self.series(objects.parse(self.content))
        if self.recurrence_id is None or not series.repeats:
            return Target(series)
        kind = datetime if "T" in self.recurrence_id else date
        return Target(series, kind.fromisoformat(self.recurrence_id), whole_series)
