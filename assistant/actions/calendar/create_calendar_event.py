"""Adding an event to the owner's calendar."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import Field, model_validator

from assistant.accounts import Accounts, calendar_accounts
from assistant.accounts.calendars import Event, NotEditable, rule_dates
from assistant.accounts.calendars.changes import Create, Details
from assistant.accounts.calendars.clock import Clock
from assistant.accounts.connecting import AccountError
from assistant.actions.calendar import cards, event_fields, links, time_warnings, times, zoned
from assistant.actions.calendar.calendar_kind import CalendarKind
from assistant.actions.calendar.local_times import GuestZones
from assistant.actions.calendar.reversible import Reversible
from assistant.actions.calendar.send_invitation import SendInvitation
from assistant.actions.calendar.terms import CalendarTerms
from assistant.actions.cards import Fact, Preview, Slot
from assistant.actions.fields import (
    ONE_LINE,
    Caption,
    Flag,
    FormField,
    People,
    Required,
    Text,
)
from assistant.actions.kind import Kind
from assistant.errors import Invalid, NotFound
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, Caution, Effect, Request
from assistant.owner import Owner


class CreateCalendarEvent(Reversible, CalendarKind[CalendarTerms]):
    """Add an event and invite its attendees. Without an end it lasts an hour."""

    tool = "create_calendar_event"
    noun = "Event"
    plural = "new events"
    category = "events"
    terms_type = CalendarTerms
    written_from_reading = True
    check_codes = (links.UNKNOWN_LINK,)

    title: Annotated[Caption, Required, Field(title="Title", description=ONE_LINE)]
    all_day: Flag = Field(False, title="All day")
    timezone: zoned.Zone = Field("", title="Time zone", description=zoned.HINT)
    start_time: times.Start = Field(
        title="Start", description="Day and time, as the person said them."
    )
    end_time: times.End = Field("", title="End", description=times.END_HINT, validate_default=True)
    attendees: People = Field([], title="Attendees", description="Only others who are named.")
    location: Caption = Field("", title="Location", description=ONE_LINE)
    description: Text = Field("", title="Description")
    repeat: times.Rule = Field("", title="Repeat", description="An RRULE, if it repeats.")
    reminders: event_fields.Reminders = Field(
        [], title="Reminders", description=event_fields.REMINDERS
    )
    video_link: links.VideoLink = Field("", title="Video link", description=links.HINT)
    calendar: event_fields.CalendarName = Field(
        "", title="Calendar", description="Only if one is named."
    )

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, args: Any) -> Any:
        return zoned.from_phrases(times.weekly_if_said(args))

    @classmethod
    def after_edit(
        cls, seen: Effect, changes: Mapping[str, Any], now: datetime, accounts: Accounts
    ) -> tuple[Self, list[Caution]]:
        card = cls.resolve(seen.args, now)
        zone = zoned.or_else(card.timezone, accounts.owner.zone)
        changes = zoned.keeping_clock_time(changes, card.start_time, zone)
        changes = times.keeping_length(changes, card.start_time, card.end_time)
        return super().after_edit(seen, changes, now, accounts)

    @property
    def details(self) -> Details:
        guests = tuple(each for each in self.attendees if each.lower() not in self.terms.own)
        return Details(
            self.title,
            self.start_time,
            self.end_time,
            self.location,
            self.description,
            guests,
            self.repeat,
            "" if self.timezone == self.terms.zone else self.timezone,
            tuple(self.reminders),
            self.video_link,
        )

    @property
    def destination(self) -> str:
        return self.calendar or self.terms.calendars[0]

    def look(self, accounts: Accounts) -> tuple[CalendarTerms, list[Caution]]:
        start = Clock(zoned.or_else(self.timezone, accounts.owner.zone)).wall(self.start_time)
        if self.repeat and not rule_dates.begins_on(self.repeat, start):
            fix = "Start on the first day on which it repeats."
            raise Invalid({"repeat": f"The start is not one of this rule's dates. {fix}"})
        zones = GuestZones.of(accounts, self.attendees)
        with accounts.calendar.one_look():
            terms = CalendarTerms.of(accounts, self.organised_in(accounts))
            others = calendar_accounts.writable_elsewhere(accounts, terms["calendar_account"])
            kind = self.under(CalendarTerms(**terms, elsewhere=others, guest_zones=zones))
            if not kind.terms.calendars:
                fix = "Make one in the account."
                raise NotFound(f"There is no calendar that can be written to. {fix}")
            try:
                kind.check_writes(accounts)
            except NotEditable as refusal:
                field = "repeat" if self.repeat else "title"
                raise Invalid({field: str(refusal)}, code=refusal.code) from None
            taken = time_warnings.clashes(
                accounts, kind.details, kind.draft, ignoring=self.makes_way
            )
        mailed = [*kind.invitations.warnings, *kind.terms.crossings(accounts, kind.people())]
        return kind.terms, [*taken, *time_warnings.length(kind.details), *mailed]

    def after_reading(self, accounts: Accounts, read: Sequence[str]) -> Self:
        """A meeting that comes of one account's mail, with people of that mail, belongs there."""
        source = next((it for it in accounts.each[1:] if [it.name] == [*read]), None)
        if self.calendar or not (self.attendees and source and source.calendar and source.mailbox):
            return self
        with suppress(AccountError):  # the card then warns that it crosses accounts
            guests = (each for each in self.attendees if not source.owner.has_address(each))
            if all(map(source.mailbox.correspondents, guests)):
                return self.model_copy(update={"calendar": next(iter(source.calendar.names()), "")})
        return self

    def organised_in(self, accounts: Accounts) -> str:
        """The account that invites the guests."""
        if not self.calendar:
            return accounts.usual(lambda it: it.calendar).name
        return calendar_accounts.of_calendar(accounts, self.calendar)

    def up_to_date(self, accounts: Accounts) -> Self:
        """An account that is newer than the card, or was away, stands for its usual calendar."""
        terms = self.terms
        listed = {calendar_accounts.of_calendar(accounts, each) for each in terms.every_calendar}
        others = [it.name for it in accounts.joined if it.calendar and it.name not in listed]
        return self.under(terms.model_copy(update={"elsewhere": (*terms.elsewhere, *others)}))

    def foreseen(self, seen: CalendarTerms, edited: Collection[str]) -> bool:
        """Another account would mail the guests from an address that the card has not shown."""
        chose_account = self.terms.calendar_account != seen.calendar_account
        return (chose_account and not self.people()) or super().foreseen(seen, edited)

    def makes_way(self, event: Event) -> bool:
        """Whether that event goes when this one comes, and so is no clash."""
        return False

    def check(self, tx: Transaction, request: Request, accounts: Accounts) -> Iterable[Caution]:
        return links.unless_known(self.video_link, tx, request, accounts.owner.video_link)

    def notices(self, owner: Owner, now: datetime) -> list[Caution]:
        return [
            *time_warnings.past(self.start_time, now),
            *time_warnings.outside_hours(
                self.details, owner, self.destination, self.terms.every_calendar
            ),
            *self.terms.guest_zones.notices(self.start_time, self.end_time, owner.zone),
        ]

    def headline(self) -> str:
        return f"{'Repeating event' if self.repeat else 'Event'} {cards.named(self.details)}"

    def preview(self, now: datetime) -> Preview:
        details, zone = self.details, self.terms.author.zone
        local = self.terms.guest_zones.facts(details.start, details.end, zone)
        reminders = cards.reminders(details, in_outlook=self.terms.exchange)
        facts = [*cards.facts(details, zone), *local, *reminders]
        if len(self.terms.every_calendar) > 1:
            facts.append(Fact("Calendar", self.destination))
        new = cards.on_day(details, zone)
        slot = Slot(new.start.date(), new, None)
        return Preview(self.title, (*facts, *self.invitations.facts()), self.description, slot=slot)

    def form(self, zone: ZoneInfo) -> list[FormField]:
        home = zoned.or_else(self.timezone, zone)
        return event_fields.form(super().form(home), [zone], self.terms.every_calendar)

    def as_typed(self) -> Mapping[str, str | date]:
        return {
            **times.as_typed(self.start_time, self.end_time),
            "reminders": event_fields.typed_reminders(self.reminders),
            "calendar": self.destination,
        }

    def change(self) -> Create:
        return Create(self.terms.author, self.destination, self.details)

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        return SendInvitation.finishing(self, action, now)

    def heading(self) -> str:
        return "Invitation"

    def summary(self) -> str:
        when = cards.describe_when(self.start_time, self.end_time)
        return f"Added “{self.title}” to your calendar: {when}{', repeating' * bool(self.repeat)}."

    def evidence(self, *, found: bool) -> str:
        return f"{'Found' if found else 'Saved'} the event in the calendar."
