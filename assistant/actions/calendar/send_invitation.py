"""Inviting those whom a new or changed event's invitation did not reach."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import Field

from assistant.accounts import Accounts
from assistant.accounts.calendars import NotEditable, ids
from assistant.accounts.calendars.changes import Create, Details, Invite, Update
from assistant.actions.calendar import cards
from assistant.actions.calendar.calendar_kind import CalendarKind
from assistant.actions.calendar.event_kind import EventKind
from assistant.actions.calendar.invitations import mailable
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import Control, FormField, People, printable
from assistant.actions.kind import Kind
from assistant.actions.steps import Attempt
from assistant.errors import Invalid
from assistant.ledger.journal import Outcome, StepState
from assistant.ledger.records import Action, Caution

_HINTS = {
    "to": "Correct an address to put it in the old one's place. Whoever you leave out is taken "
    "off the event. Countersign does not mail the others again.",
    "cancel_to": "These were taken off the event, and have not been told.",
}


class SendInvitation(EventKind):
    """It is made of the event as that is now, so nobody is sent a time that has changed since."""

    tool = "send_invitation"
    noun = "Invitation"
    for_agents = False

    to: People = Field([], title="Invite")
    cancel_to: People = Field([], title="Cancellation to")
    unreached: Annotated[list[str], Control.NONE] = Field([])  # the attendees for whom `to` stands

    @classmethod
    def finishing(cls, begun: CalendarKind[Any], action: Action, now: datetime) -> Self:
        change, letters = begun.change(), begun.invitations
        if isinstance(change, Create):
            first = ids.original_of(change.details.start) if change.details.rule else ""
            event_id, series = str(ids.EventId(ids.key_of(action.key), "", first)), bool(first)
        else:
            event_id, series = change.target.event_id, change.target.whole_series
            if isinstance(change, Update) and series:
                event_id = ids.moved_to(event_id, change.details.start)
        unreached = letters.unreached(action.journal, "REQUEST")
        people = {"to": unreached, "cancel_to": letters.unreached(action.journal, "CANCEL")}
        args = {"event_id": event_id, "whole_series": series, "unreached": unreached, **people}
        return cls.resolve(args, now)

    @property
    def wanted(self) -> Details:
        before = self.event.details
        named = [each for each in self._as_in_event(self.to) if each not in self.terms.own]
        dropped = set(self._as_in_event(self.unreached)) - set(named)
        kept = [each for each in before.attendees if each not in dropped]
        return replace(before, attendees=tuple(dict.fromkeys([*kept, *named])))

    def change(self) -> Invite:
        attendees = self.wanted.attendees
        told = set(self.event.details.attendees) - set(self._as_in_event(self.unreached))
        return Invite(
            self.terms.author,
            self.target,
            attendees,
            invited=tuple(each for each in self._as_in_event(self.to) if each not in told),
            uninvited=tuple(each for each in self.cancel_to if each.lower() not in attendees),
        )

    def review(self, accounts: Accounts) -> list[Caution]:
        if not self.event.is_own:
            raise NotEditable("Someone else organises this event now, so only they can invite.")
        if not self.draft.messages and self.wanted == self.event.details:
            raise Invalid({"to": "Nobody here is still to be told. Name someone, or go back."})
        return []

    def headline(self) -> str:
        to = f" to {', '.join(self.people())}" if self.people() else ""
        what = "Invitation" if self.change().invited else "Attendees"
        return f"{what} for {cards.meant(self.event)}{to}"

    def preview(self, now: datetime) -> Preview:
        event, zone, mailed = self.event, self.terms.author.zone, self.invitations.in_full
        shown = self.shown(self.wanted, *cards.facts(self.wanted, zone, event.details))
        along = [printable(event.details.description)] if mailed else []
        if event.scope == "series":
            along += cards.exceptions(mailed, zone)
        facts = (*shown.facts, *cards.attachments(mailed))
        if self.terms.by_server and self.wanted != event.details:
            facts += (Fact("Others", "Your calendar server may tell them of this change"),)
        return replace(shown, facts=facts, quoted="\n\n".join(filter(None, along)), slot=None)

    def form(self, zone: ZoneInfo) -> list[FormField]:
        offered = {"to": self.unreached, "cancel_to": self.cancel_to}
        fields = (each for each in super().form(zone) if offered.get(each.name))
        return [replace(each, hint=_HINTS[each.name]) for each in fields]

    def write(self, attempt: Attempt) -> Outcome:
        if self.wanted != self.event.details:
            return super().write(attempt)
        # A server that schedules may mail every attendee about any write.
        return Outcome(StepState.DONE, self.summary(), dated=attempt.now.isoformat())

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        return self.finishing(self, action, now)

    def heading(self) -> str:
        return "Invitation"

    def summary(self) -> str:
        if self.wanted == self.event.details:
            return f"Your calendar has {cards.meant(self.event)}."
        attendees = ", ".join(self.wanted.attendees) or "none"
        return f"The attendees of {cards.meant(self.event)} are now: {attendees}."

    def _as_in_event(self, addresses: list[str]) -> list[str]:
        """A card has a domain in ASCII, which the event may spell in its own script."""
        spelt = {mailable(each): each for each in self.event.details.attendees}
        return [spelt.get(each, each) for each in map(str.lower, addresses)]
