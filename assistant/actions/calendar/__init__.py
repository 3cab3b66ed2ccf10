"""The kinds of action that change the calendar."""

from assistant.actions.calendar.create_calendar_event import CreateCalendarEvent
from assistant.actions.kind import Kind

CALENDAR_KINDS: tuple[type[Kind], ...] = (CreateCalendarEvent,)
