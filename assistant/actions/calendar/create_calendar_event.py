"""Adding an event to the owner's calendar."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, ValidationInfo

from assistant.accounts import Accounts
from assistant.accounts.calendars import repeat_rules
from assistant.accounts.calendars.changes import Create, Details
from assistant.accounts.calendars.clock import Clock
from assistant.actions.calendar import cards, time_warnings, times
from assistant.actions.calendar.calendar_kind import CalendarKind, CalendarTerms
from assistant.actions.calendar.send_invitation import SendInvitation
from assistant.actions.cards import Fact, Preview, Slot
from assistant.actions.fields import (
    ONE_LINE,
    Caption,
    Context,
    Control,
    Flag,
    FormField,
    Line,
    People,
    Required,
    Text,
)
from assistant.errors import Invalid, NotFound
from assistant.ledger.records import Action, Caution, Effect
from assistant.owner import Owner


def _known_calendar(name: str, info: ValidationInfo) -> str:
    accounts = Context.of(info).accounts
    if not name or accounts is None or name in (names := accounts.calendar.names()):
        return name
    matches = [each for each in names if each.casefold() == name.casefold()]
    if len(matches) != 1:
        fix = f"Leave it out, or name one of: {', '.join(names)}."
        raise ValueError(f"There is no such calendar. {fix}")
    return matches[0]


class CreateCalendarEvent(CalendarKind[CalendarTerms]):
    """Add an event and invite its attendees. Without an end it lasts an hour."""

    tool = "create_calendar_event"
    noun = "Event"
    plural = "new events"
    category = "events"
    terms_type = CalendarTerms

    title: Annotated[Caption, Required, Field(title="Title", description=ONE_LINE)]
    all_day: Flag = Field(False, title="All day")
    start_time: times.Start = Field(
        title="Start", description="Day and time, as the person said them."
    )
    end_time: times.End = Field("", title="End", description=times.END_HINT, validate_default=True)
    attendees: People = Field([], title="Attendees", description="Only others who are named.")
    location: Caption = Field("", title="Location", description=ONE_LINE)
    description: Text = Field("", title="Description")
    repeat: times.Rule = Field("", title="Repeat", description="An RRULE, if it repeats.")
    calendar: Annotated[Line, AfterValidator(_known_calendar)] = Field(
        "", title="Calendar", description="Only if one is named."
    )

    @classmethod
    def after_edit(
        cls, seen: Effect, changes: Mapping[str, Any], now: datetime, accounts: Accounts
    ) -> tuple[Self, list[Caution]]:
        card = cls.resolve(seen.args, now)
        changes = times.keeping_length(changes, card.start_time, card.end_time)
        return super().after_edit(seen, changes, now, accounts)

    @property
    def details(self) -> Details:
        guests = tuple(each for each in self.attendees if each.lower() not in self.terms.own)
        start, end = self.start_time, self.end_time
        return Details(self.title, start, end, self.location, self.description, guests, self.repeat)

    @property
    def destination(self) -> str:
        return self.calendar or self.terms.calendars[0]

    def look(self, accounts: Accounts) -> tuple[CalendarTerms, list[Caution]]:
        start = Clock(accounts.owner.zone).wall(self.start_time)
        if self.repeat and not repeat_rules.begins_on(self.repeat, start):
            fix = "Start on the first day on which it repeats."
            raise Invalid({"repeat": f"The start is not one of this rule's dates. {fix}"})
        with accounts.calendar.one_look():
            kind = self.under(CalendarTerms(**CalendarTerms.of(accounts)))
            if not kind.terms.calendars:
                fix = "Make one in the account."
                raise NotFound(f"There is no calendar that can be written to. {fix}")
            taken = time_warnings.clashes(accounts, kind.details, kind.draft)
        return kind.terms, [*taken, *time_warnings.length(kind.details), *kind.invitations.warnings]

    def notices(self, owner: Owner, now: datetime) -> list[Caution]:
        return [
            *time_warnings.past(self.start_time, now),
            *time_warnings.outside_hours(self.details, owner),
        ]

    def headline(self) -> str:
        return f"{'Repeating event' if self.repeat else 'Event'} {cards.named(self.details)}"

    def preview(self, now: datetime) -> Preview:
        facts = list(cards.facts(self.details, self.terms.author.zone))
        if len(self.terms.calendars) > 1:
            facts.append(Fact("Calendar", self.destination))
        new = cards.on_day(self.details, self.terms.author.zone)
        slot = Slot(new.start.date(), new, None)
        return Preview(self.title, (*facts, *self.invitations.facts()), self.description, slot=slot)

    def form(self, zone: ZoneInfo) -> list[FormField]:
        calendars = tuple(self.terms.calendars)
        return [
            replace(field, control=Control.CHOICE, choices=calendars)
            if field.name == "calendar"
            else field
            for field in times.with_following_end(super().form(zone))
        ]

    def as_typed(self) -> Mapping[str, str | date]:
        return {**times.as_typed(self.start_time, self.end_time), "calendar": self.destination}

    def change(self) -> Create:
        return Create(self.terms.author, self.destination, self.details)

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> SendInvitation:
        return SendInvitation.finishing(self, action, now)

    def heading(self) -> str:
        return "Invitation"

    def summary(self) -> str:
        when = cards.describe_when(self.start_time, self.end_time)
        return f"Added “{self.title}” to your calendar: {when}{', repeating' * bool(self.repeat)}."

    def evidence(self, *, found: bool) -> str:
        return f"{'Found' if found else 'Saved'} the event in the calendar."
