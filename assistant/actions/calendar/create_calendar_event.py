"""Adding an event to the owner's calendar."""

from datetime import datetime
from typing import Annotated

from icalendar import Calendar
from pydantic import AfterValidator, Field, ValidationInfo

from assistant.accounts import Accounts
from assistant.accounts.calendars.editing import edits, objects, rules
from assistant.accounts.calendars.editing.series import Details
from assistant.accounts.calendars.editing.wording import describe_when
from assistant.actions.calendar import cards, cautions, times
from assistant.actions.calendar.scheduling import Scheduling
from assistant.actions.calendar.terms import SchedulingTerms
from assistant.actions.cards import Fact, Preview, Slot
from assistant.actions.fields import ONE_LINE, Caption, Context, Flag, Line, People, Required, Text
from assistant.actions.steps import Attempt
from assistant.errors import Invalid, NotFound
from assistant.ledger.journal import Outcome
from assistant.ledger.records import Caution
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


class CreateCalendarEvent(Scheduling[SchedulingTerms]):
    """Add an event and invite its attendees. Without an end it lasts an hour."""

    tool = "create_calendar_event"
    noun = "Event"
    plural = "new events"
    category = "events"
    terms_type = SchedulingTerms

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

    @property
    def details(self) -> Details:
        guests = tuple(each for each in self.attendees if each.lower() not in self.terms.own)
        start, end = self.start_time, self.end_time
        return Details(self.title, start, end, self.location, self.description, guests, self.repeat)

    @property
    def destination(self) -> str:
        return self.calendar or self.terms.calendars[0]

    def look(self, accounts: Accounts) -> tuple[SchedulingTerms, list[Caution]]:
        with accounts.calendar.one_look():
            return self._look(accounts)

    def _look(self, accounts: Accounts) -> tuple[SchedulingTerms, list[Caution]]:
        terms = SchedulingTerms(**SchedulingTerms.of(accounts))
        if not terms.calendars:
            raise NotFound("There is no calendar that can be written to. Make one in the account.")
        kind = self.under(terms)
        series = kind.edit().after if self.repeat else None
        if series and not rules.begins_on(self.repeat, series.clock.wall(self.start_time)):
            fix = "Start on the first day on which it repeats."
            raise Invalid({"repeat": f"The start is not one of this rule's dates. {fix}"})
        taken = cautions.clashes(accounts, kind.details, series)
        return terms, [*taken, *cautions.length(kind.details), *kind.post().warnings]

    def notices(self, owner: Owner, now: datetime) -> list[Caution]:
        return [*cautions.past(self.start_time, now), *cautions.outside_hours(self.details, owner)]

    def headline(self) -> str:
        return f"{'Repeating event' if self.repeat else 'Event'} {cards.named(self.details)}"

    def preview(self, now: datetime) -> Preview:
        facts = list(cards.facts(self.details, self.terms.tzinfo))
        if len(self.terms.calendars) > 1:
            facts.append(Fact("Calendar", self.destination))
        new = cards.on_day(self.details, self.terms.tzinfo)
        slot = Slot(new.start.date(), new, None)
        return Preview(self.title, (*facts, *self.post().facts()), self.description, slot=slot)

    def as_typed(self) -> dict[str, str]:
        return times.as_typed(self.start_time, self.end_time)

    def edit(self, key: str = "") -> edits.Edit:
        terms, empty = self.terms, self.terms.series(Calendar())
        return edits.create(empty, key, self.details, terms.sender, by_server=terms.by_server)

    def heading(self) -> str:
        return "Invitation"

    def summary(self) -> str:
        when = describe_when(self.start_time, self.end_time)
        return f"Added “{self.title}” to your calendar: {when}{', repeating' * bool(self.repeat)}."

    def write(self, attempt: Attempt, edit: edits.Edit) -> Outcome:
        content = objects.new(edit.after)
        attempt.start()
        attempt.accounts.calendar.create(self.destination, attempt.action.key, content)
        return self.written(attempt, f"Saved the event with UID {attempt.action.key}.")

    def recover(self, attempt: Attempt, edit: edits.Edit) -> Outcome | None:
        if attempt.accounts.calendar.holds(self.destination, attempt.action.key):
            return self.written(attempt, f"Found the event with UID {attempt.action.key}.")
        return None
