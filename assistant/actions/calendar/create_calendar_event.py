"""Adding an event to the owner's calendar."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Annotated

import icalendar
from pydantic import Field

from assistant.accounts import Accounts
from assistant.actions.fields import End, Line, People, Required, Start
from assistant.actions.kind import Fact, Outward, Preview
from assistant.actions.sending import SendingTerms
from assistant.actions.steps import Attempt, Step
from assistant.dates import describe_span
from assistant.ledger.records import ActionStatus, Caution, Outcome

MAX_CLASHES = 20
LONGEST_USUAL = timedelta(hours=12)


class CreateCalendarEvent(Outward[SendingTerms]):
    """Propose a new event for the person's calendar. The result says what they decided."""

    tool = "create_calendar_event"
    noun = "Event"
    lease = "calendar"
    terms_type = SendingTerms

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

    def preview(self, now: datetime) -> Preview:
        when = describe_span(self.start_time, self.end_time)
        lines = {"When": when, "Where": self.location, "With": ", ".join(self.attendees)}
        return Preview(self.title, tuple(Fact(name, text) for name, text in lines.items() if text))

    def look(self, accounts: Accounts) -> tuple[SendingTerms, list[Caution]]:
        listing = accounts.calendar.between(self.start_time, self.end_time, fresh=True)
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
        return SendingTerms(**SendingTerms.of(accounts)), warnings

    def notices(self, now: datetime) -> list[Caution]:
        if self.start_time.timestamp() < now.timestamp():
            return [Caution("past", "This event starts in the past.")]
        return []

    def steps(self, attempt: Attempt) -> Iterator[Step]:
        yield Step("calendar", partial(self._add, attempt))

    def _add(self, attempt: Attempt) -> Outcome:
        entry = icalendar.Event()
        entry.add("uid", attempt.key)
        entry.add("dtstamp", attempt.now.astimezone(UTC))
        entry.add("summary", self.title)
        entry.add("dtstart", self.start_time.astimezone(UTC))
        entry.add("dtend", self.end_time.astimezone(UTC))
        if self.location:
            entry.add("location", self.location)
        if self.attendees:
            entry.add("organizer", f"mailto:{self.terms.sender}")
        for attendee in self.attendees:
            entry.add("attendee", f"mailto:{attendee}")
        whole = icalendar.Calendar(version="2.0", prodid="-//Countersign//EN")
        whole.add_component(entry)
        calendar = attempt.accounts.calendar
        attempt.commit()
        calendar.create(calendar.names()[0], attempt.key, whole.to_ical())
        span = describe_span(self.start_time, self.end_time)
        summary = f"Added “{self.title}” to your calendar: {span}."
        details = (f"Saved the event with UID {attempt.key}.",)
        return Outcome(ActionStatus.DONE, summary, details, tuple(self.attendees))
