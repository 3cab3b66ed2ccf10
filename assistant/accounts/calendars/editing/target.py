"""The part of a series that a change is about."""

from dataclasses import dataclass, replace
from datetime import date

from icalendar import Event

from assistant.accounts.calendars.editing.series import Details, Series


@dataclass(frozen=True)
class Target:
    """The occurrence that was named, and whether all of its series is meant."""

    series: Series
    which: date | None = None  # its RECURRENCE-ID; a single event has none
    whole_series: bool = False

    @property
    def one(self) -> date | None:
        """The occurrence, if it alone is meant."""
        return None if self.whole_series and self.series.master else self.which

    @property
    def entry(self) -> Event:
        """For a whole series, the named occurrence without what is special to it."""
        if self.which is None:
            return self.series.entries[0]
        exception = self.series.exception(self.one) if self.one else None
        return exception or self.series.slot(self.which)

    @property
    def entries(self) -> list[Event]:
        return [self.entry] if self.one else self.series.entries

    @property
    def details(self) -> Details:
        details = self.series.details(self.entry)
        if self.one:
            return replace(details, rule="")
        return replace(details, rule=self.series.details(self.series.entries[0]).rule)

    def opened(self) -> "Target":
        """A copy whose `entries` are part of its series, ready to be changed."""
        series = self.series.copy()
        if self.one and not series.exception(self.one):
            series.calendar.add_component(series.slot(self.one))
        return replace(self, series=series)
