"""Removing an event, one occurrence of it, or its whole series."""

from datetime import datetime

from assistant.accounts import Accounts
from assistant.accounts.calendars.editing import edits
from assistant.actions.calendar import cards
from assistant.actions.calendar.existing import OnEvent
from assistant.actions.cards import Fact, Preview
from assistant.ledger.records import Caution


class CancelCalendarEvent(OnEvent):
    """Remove an event and tell its attendees. Someone else's is declined."""

    tool = "cancel_calendar_event"
    noun = "Cancellation"
    plural = "cancelling events"

    def review(self, accounts: Accounts) -> list[Caution]:
        return []

    def headline(self) -> str:
        target = self.target
        if target.series.is_own:
            return f"Cancel {cards.meant(target)}"
        return (
            f"{'Decline and remove' if edits.answers(target) else 'Remove'} {cards.meant(target)}"
        )

    def preview(self, now: datetime) -> Preview:
        target = self.target
        effect = "It is removed from your calendar."
        if not target.series.is_own:
            declining = "You decline, and it" if edits.answers(target) else "It"
            effect = f"{declining} is removed from your calendar. It goes ahead for the others."
        return self.shown(
            None, *cards.facts(target.details, self.terms.tzinfo), Fact("Effect", effect)
        )

    def edit(self, key: str = "") -> edits.Edit:
        return edits.cancel(self.target)

    def heading(self) -> str:
        return "Declined"  # a cancellation has a heading of its own

    def summary(self) -> str:
        return f"Removed from your calendar: {cards.meant(self.target)}."
