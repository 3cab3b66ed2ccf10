"""Removing an event, or some or all of a series."""

from dataclasses import replace
from datetime import datetime

from assistant.accounts import Accounts
from assistant.accounts.calendars import NotEditable
from assistant.accounts.calendars.changes import Cancel
from assistant.actions.calendar import cards
from assistant.actions.calendar.changing import ChangingKind
from assistant.actions.calendar.send_calendar_notice import SendCalendarNotice
from assistant.actions.cards import Fact, Preview
from assistant.ledger.records import Action, Caution


class CancelCalendarEvent(ChangingKind):
    """Remove an event and tell its attendees. Someone else's is declined."""

    tool = "cancel_calendar_event"
    noun = "Cancellation"
    plural = "cancelling events"

    def review(self, accounts: Accounts) -> list[Caution]:
        if self.event.scope == "following" and not self.event.is_own and self.concerns_others:
            raise NotEditable(
                "Someone else organises this series, so only they can end it. Decline single "
                "occurrences or the whole series, or ask them by mail."
            )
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
        facts = (*cards.facts(event.details, self.terms.author.zone), Fact("Effect", effect))
        shown = self.shown(None, *facts, *self.note_facts())
        return replace(shown, quoted=self.mailed_along(event.details.description))

    def change(self) -> Cancel:
        return Cancel(self.terms.author, self.target, self.note)

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> SendCalendarNotice:
        return SendCalendarNotice.finishing(self, action, now)

    def heading(self) -> str:
        return "Declined"  # a cancellation has a heading of its own

    def summary(self) -> str:
        return f"Removed from your calendar: {cards.meant(self.event)}."
