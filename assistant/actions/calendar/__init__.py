"""The kinds of action that change the calendar."""

from assistant.actions.calendar.answer_invitation import AnswerInvitation
from assistant.actions.calendar.cancel_calendar_event import CancelCalendarEvent
from assistant.actions.calendar.create_calendar_event import CreateCalendarEvent
from assistant.actions.calendar.update_calendar_event import UpdateCalendarEvent
from assistant.actions.kind import Kind

CALENDAR_KINDS: tuple[type[Kind], ...] = (
    CreateCalendarEvent,
    UpdateCalendarEvent,
    CancelCalendarEvent,
    AnswerInvitation,
)
