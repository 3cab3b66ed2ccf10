"""The alarms of an entry. They are the owner's alone, and no message holds them."""

from collections.abc import Collection
from contextlib import suppress
from copy import copy
from datetime import UTC, datetime, timedelta

from icalendar import Alarm, Component, Event, vDDDTypes
from icalendar.prop import vUnknown

from assistant.accounts.calendars.clock import in_zone
from assistant.accounts.calendars.ical.entries import first
from assistant.accounts.calendars.ical.extras import reminders_of


def set_reminders(entry: Event, start: datetime, minutes: Collection[int]) -> None:
    """An alarm that rings at one of these times stays as it is, with its sound or its mail."""

    def is_wanted(alarm: Component) -> bool:
        alone = copy(entry)
        alone.subcomponents = [alarm]
        return any(lead in minutes for lead in reminders_of(alone, start))

    entry.subcomponents = [it for it in entry.subcomponents if it.name != "VALARM" or is_wanted(it)]
    for lead in sorted(set(minutes) - set(reminders_of(entry, start))):
        alarm = Alarm()
        alarm.add("ACTION", "DISPLAY")
        alarm.add("DESCRIPTION", "Reminder")
        alarm.add("TRIGGER", timedelta(minutes=-lead))
        entry.add_component(alarm)


def move_alarms(entry: Event, by: timedelta) -> None:
    """Those at a fixed time. The others count from the entry's own times."""
    for alarm in entry.walk("VALARM"):
        # Apple writes an alarm that does nothing, at a fixed time, to say that none is wanted.
        if str(first(alarm, "ACTION")).strip().upper() == "NONE":
            continue
        with suppress(ValueError, OverflowError):
            when = vDDDTypes.from_ical(str(first(alarm, "TRIGGER")).strip().upper())  # type: ignore[no-untyped-call]
            if isinstance(when, datetime):
                alarm.pop("TRIGGER")
                alarm["TRIGGER"] = vUnknown(
                    f"{in_zone(when, UTC) + by:%Y%m%dT%H%M%SZ}", params={"VALUE": "DATE-TIME"}
                )
