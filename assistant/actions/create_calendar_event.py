"""Adding an event to the owner's calendar."""

from datetime import datetime, timedelta
from typing import Annotated, Any

from pydantic import Field

from assistant.accounts import Accounts
from assistant.accounts.calendars import Event
from assistant.actions.fields import End, Line, People, Required, Start
from assistant.actions.kind import Attempt, Outcome, Outward
from assistant.dates import describe_span
from assistant.ledger.records import ActionStatus, Caution, Receipt

MAX_CLASHES = 20
LONGEST_USUAL = timedelta(hours=12)


class CreateCalendarEvent(Outward):
    """Propose a new event for the person's calendar. The result says what they decided."""

    tool = "create_calendar_event"
    noun = "Event"
    lease = "calendar"

    title: Annotated[Line, Required, Field(title="Title")]
    start_time: Start = Field(
        title="Start", description="The person's own words for the day and time, or ISO 8601."
    )
    end_time: End = Field(title="End", description="A time, as for the start, or a duration.")
    attendees: People = Field([], title="Attendees", description="Mail addresses.")
    location: Line = Field("", title="Location")

    def headline(self) -> str:
        return f"Event “{self.title}”, {describe_span(self.start_time, self.end_time)}"

    def people(self) -> list[str]:
        return self.attendees

    def terms(self, accounts: Accounts) -> dict[str, Any]:
        return {"sender": accounts.owner.email}

    def review(self, accounts: Accounts) -> list[Caution]:
        listing = accounts.calendar.between(self.start_time, self.end_time)
        clashes = [
            f"Clashes with “{event.title}”, {describe_span(event.start, event.end)}."
            for event in listing.events
            if event.busy
        ]
        if len(clashes) > MAX_CLASHES:
            clashes[MAX_CLASHES:] = [f"Clashes with {len(clashes) - MAX_CLASHES} more."]
        warnings = [Caution("clash", message) for message in clashes]
        # The usual cause is a start that was moved while the end stayed.
        if self.end_time - self.start_time > LONGEST_USUAL:
            span = describe_span(self.start_time, self.end_time)
            warnings.append(Caution("long", f"This is unusually long: {span}. Check the end."))
        if listing.caveat:
            warnings.append(Caution("calendar_unreadable", listing.caveat))
        return warnings

    def notices(self, now: datetime) -> list[Caution]:
        if self.start_time.timestamp() < now.timestamp():
            return [Caution("past", "This event starts in the past.")]
        return []

    def perform(self, attempt: Attempt) -> Outcome:
        event = Event(
            id=attempt.key,
            title=self.title,
            start=self.start_time,
            end=self.end_time,
            location=self.location,
            attendees=tuple(self.attendees),
        )
        attempt.commit()
        try:
            attempt.accounts.calendar.create(event, attempt.terms["sender"], attempt.now)
        except OSError as error:
            reason = f"The calendar could not be written ({error}). Mend that and propose it again."
            return Outcome(ActionStatus.FAILED, Receipt(f"Not added. {reason}"))
        summary = f"Added “{self.title}” to your calendar: {describe_span(event.start, event.end)}."
        steps = [f"Saved the event with UID {event.id}."]
        if self.attendees:
            steps.append(f"Listed {', '.join(self.attendees)} on it. No invitation was sent.")
        return Outcome(ActionStatus.DONE, Receipt(summary, tuple(steps)), event.attendees)

    def recover(self, attempt: Attempt) -> Outcome:
        return self.perform(attempt)  # the UID comes from the action, so this adds no second event
