"""Changing an event, one occurrence of it, or its whole series."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from assistant.accounts import Accounts
from assistant.accounts.calendars import NotEditable
from assistant.accounts.calendars.changes import Details, Update
from assistant.accounts.calendars.clock import Clock
from assistant.actions.calendar import cards, time_warnings, times
from assistant.actions.calendar.event_kind import EventKind, EventTerms
from assistant.actions.calendar.invitations import mailable
from assistant.actions.calendar.send_invitation import SendInvitation
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import (
    ONE_LINE,
    Caption,
    Context,
    Control,
    FormField,
    People,
    Text,
    printable,
)
from assistant.errors import Invalid
from assistant.ledger.records import Action, Caution, Effect
from assistant.owner import Owner

_TEXTS = ("title", "location", "description")
_REMOVABLE = {"attendees", "location", "description"}
_BLANK_AS_NONE = BeforeValidator(
    lambda text: text.strip() or None if isinstance(text, str) else text
)


class UpdateCalendarEvent(EventKind):
    """Change or move an event and tell its attendees. Give only what changes."""

    tool = "update_calendar_event"
    noun = "Event change"
    plural = "changes to events"

    # What is left out stays None, and so never undoes what someone else changes meanwhile.
    title: Annotated[Caption | None, _BLANK_AS_NONE, Control.LINE] = Field(
        None, title="Title", description=ONE_LINE
    )
    start_time: times.NewStart = Field(
        None,
        title="Start",
        description="The new day or time, as it was said, or a length plus later or earlier. "
        "The end moves with it.",
    )
    end_time: times.NewEnd = Field(None, title="End", description=times.END_HINT)
    attendees: Annotated[People | None, Control.PEOPLE] = Field(
        None, title="Attendees", description="The whole new list."
    )
    location: Annotated[Caption | None, Control.LINE] = Field(
        None, title="Location", description=ONE_LINE
    )
    description: Annotated[Text | None, Control.TEXT] = Field(None, title="Description")

    @model_validator(mode="before")
    @classmethod
    def _leave_out_blanks(cls, args: Any, info: ValidationInfo) -> Any:
        """One blank removes a value, but a model that fills every field means none of them."""
        context = Context.of(info)
        if context.editing or context.accounts is None or not isinstance(args, dict):
            return args
        blank = {name for name, value in args.items() if value in ("", [])}
        filled = {name: args[name] for name in args if name not in blank and args[name] is not None}
        padded = blank - _REMOVABLE or blank == _REMOVABLE
        return filled if padded and filled.keys() - EventKind.model_fields.keys() else args

    @classmethod
    def after_edit(
        cls, seen: Effect, changes: Mapping[str, Any], now: datetime, accounts: Accounts
    ) -> tuple[Self, list[Caution]]:
        card = cls.resolve(seen.args, now).under(EventTerms.read(seen.terms))
        if card.end_time:  # without one, the event's own length is kept anyway
            changes = times.keeping_length(changes, card.wanted.start, card.end_time)
        return super().after_edit(seen, changes, now, accounts)

    @property
    def wanted(self) -> Details:
        before, clock = self.event.details, Clock(self.terms.author.zone)
        start = self.start_time or before.start
        end = self.end_time or clock.end(start, clock.length(before.start, before.end))
        texts = {name: text for name in _TEXTS if (text := getattr(self, name)) is not None}
        return replace(before, start=start, end=end, attendees=self._guests(before), **texts)

    def review(self, accounts: Accounts) -> list[Caution]:
        self._check_times()
        event, wanted = self.event, self.wanted
        if not event.is_own and (wanted.attendees or event.answers or event.details.attendees):
            raise NotEditable(
                "Someone else organises this event, so only they can change it. "
                "Answer it with answer_invitation, or ask them by mail."
            )
        if wanted.same_time(event.details):
            if wanted == event.details:
                raise Invalid({"event_id": "This changes nothing. Give what is to be different."})
            return []
        series = None if event.scope == "occurrence" else self.draft
        taken = time_warnings.clashes(accounts, wanted, series, self.event_id)
        return [*taken, *time_warnings.length(wanted)]

    def notices(self, owner: Owner, now: datetime) -> list[Caution]:
        wanted = self.wanted
        moved = not wanted.same_time(self.event.details)
        return (
            time_warnings.past(wanted.start, now)
            + time_warnings.outside_hours(wanted, owner) * moved
        )

    def headline(self) -> str:
        return f"Change {cards.meant(self.event)}"

    def preview(self, now: datetime) -> Preview:
        event, wanted, zone = self.event, self.wanted, self.terms.author.zone
        before = event.details
        if before.rule:
            wanted = replace(wanted, rule=self.draft.rule)
        facts = list(cards.facts(wanted, zone, before))
        if wanted.title != before.title:
            facts.insert(0, Fact("Title", wanted.title, cards.title_of(before)))
        mailed = self.invitations.in_full
        facts += cards.attachments(mailed)
        if event.scope == "series" and event.has_exceptions:
            facts.append(
                Fact("Exceptions", "Other occurrences keep what was changed on them alone")
            )
        along = []
        if wanted.description != before.description:
            was = printable(before.description) or "(none)"
            facts.append(Fact("Description", wanted.description or "(none)", was))
        elif mailed:
            along.append(printable(before.description))
        if event.scope == "series":
            along += cards.exceptions(mailed, zone)
        return replace(self.shown(wanted, *facts), quoted="\n\n".join(filter(None, along)))

    def form(self, zone: ZoneInfo) -> list[FormField]:
        return times.with_following_end(super().form(zone))

    def as_typed(self) -> Mapping[str, str | date]:
        wanted = self.wanted
        return {
            **{name: printable(getattr(wanted, name)) for name in _TEXTS},
            **times.as_typed(wanted.start, wanted.end),
            "attendees": ", ".join(filter(mailable, wanted.attendees)),
        }

    def change(self) -> Update:
        return Update(self.terms.author, self.target, self.wanted)

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> SendInvitation:
        return SendInvitation.finishing(self, action, now)

    def heading(self) -> str:
        return "Updated invitation"

    def summary(self) -> str:
        return f"Changed {cards.meant(self.event)}. It is now {cards.named(self.wanted)}."

    def _check_times(self) -> None:
        """Another program may have changed the event since the times were given."""
        before = self.event.details
        given = {"start_time": self.start_time, "end_time": self.end_time}
        found = f"The event is now {cards.describe_when(before.start, before.end)}"
        for name, value in given.items():
            if value and isinstance(value, datetime) != isinstance(before.start, datetime):
                raise Invalid({name: f"{found}, which this does not fit. Ask for it again."})
        start, clock = self.start_time or before.start, Clock(self.terms.author.zone)
        if self.end_time and clock.length(start, self.end_time) <= timedelta():
            raise Invalid(
                {"end_time": f"{found}, so this is not after its start. Give a later end."}
            )

    def _guests(self, before: Details) -> tuple[str, ...]:
        """A room, or anyone else with no mail address, cannot be named in a list, and so stays."""
        if self.attendees is None:
            return before.attendees
        named = [each.lower() for each in self.attendees if each.lower() not in self.terms.own]
        kept = [each for each in before.attendees if mailable(each) in (None, *named)]
        return (*kept, *(each for each in named if each not in map(mailable, kept)))
