"""The alarms of an entry. They are the owner's alone, and no message holds them."""

from collections.abc import Collection
from contextlib import suppress
from copy import copy
from datetime import datetime, timedelta

from icalendar import Alarm, Component, Event
from icalendar.prop import vUnknown

from assistant.accounts.calendars.ical.extras import reminders_of, trigger_of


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
        if isinstance(when := trigger_of(alarm), datetime):
            with suppress(OverflowError):
                moved = f"{when + by:%Y%m%dT%H%M%SZ}"
                alarm["TRIGGER"] = vUnknown(moved, params={"VALUE": "DATE-TIME"})
