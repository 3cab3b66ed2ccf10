"""Removing an event, one occurrence of it, or its whole series."""

from datetime import datetime

from assistant.accounts import Accounts
from assistant.accounts.calendars.changes import Cancel
from assistant.actions.calendar import cards
from assistant.actions.calendar.event_kind import EventKind
from assistant.actions.calendar.send_calendar_notice import SendCalendarNotice
from assistant.actions.cards import Fact, Preview
from assistant.ledger.records import Action, Caution


class CancelCalendarEvent(EventKind):
    """Remove an event and tell its attendees. Someone else's is declined."""

    tool = "cancel_calendar_event"
    noun = "Cancellation"
    plural = "cancelling events"

    def review(self, accounts: Accounts) -> list[Caution]:
        return []

    def headline(self) -> str:
        event = self.event
        if event.is_own:
            return f"Cancel {cards.meant(event)}"
        return f"{'Decline and remove' if event.answers else 'Remove'} {cards.meant(event)}"

    def preview(self, now: datetime) -> Preview:
        event = self.event
        effect = "It is removed from your calendar."
        if not event.is_own:
            declining = "You decline, and it" if event.answers else "It"
            effect = f"{declining} is removed from your calendar. It goes ahead for the others."
        return self.shown(
            None, *cards.facts(event.details, self.terms.author.zone), Fact("Effect", effect)
        )

    def change(self) -> Cancel:
        return Cancel(self.terms.author, self.target)

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> SendCalendarNotice:
        return SendCalendarNotice.finishing(self, action, now)

    def heading(self) -> str:
        return "Declined"  # a cancellation has a heading of its own

    def summary(self) -> str:
        return f"Removed from your calendar: {cards.meant(self.event)}."
