"""The arguments of a change to an event, and what they make of it."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from assistant.accounts import Accounts
from assistant.accounts.calendars import rule_dates
from assistant.accounts.calendars.changes import Details
from assistant.accounts.calendars.clock import Clock
from assistant.actions.calendar import event_fields, links, times, zoned
from assistant.actions.calendar.changing import ChangingKind
from assistant.actions.calendar.event_kind import EventTerms
from assistant.actions.calendar.invitations import mailable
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
from assistant.ledger.records import Caution, Effect

_TEXTS = ("title", "location", "description")
_EXTRAS = {"reminders", "video_link"}
_REMOVABLE = {"attendees", "location", "description", *_EXTRAS}
_MOST_REMOVED = 2  # beside another change
_KEEPS_RULE = "Empty, it keeps its rule. To end a series, cancel it from an occurrence on."
_BLANK_AS_NONE = BeforeValidator(
    lambda text: text.strip() or None if isinstance(text, str) else text
)


class EventChange(ChangingKind):
    # What is left out stays None or empty, and so never undoes what someone else changes meanwhile.
    title: Annotated[Caption | None, _BLANK_AS_NONE, Control.LINE] = Field(
        None, title="Title", description=ONE_LINE
    )
    timezone: zoned.Zone = Field("", title="Time zone", description=zoned.HINT)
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
    repeat: times.NewRule = Field("", title="Repeat", description="A new RRULE.")
    reminders: Annotated[event_fields.Reminders | None, Control.LINE] = Field(
        None, title="Reminders", description=f"{event_fields.REMINDERS} The whole new list."
    )
    video_link: Annotated[links.VideoLink | None, Control.LINE] = Field(
        None, title="Video link", description=links.HINT
    )
    calendar: event_fields.CalendarName = Field("", title="Calendar", description="To move it to.")

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, args: Any, info: ValidationInfo) -> Any:
        """An empty value removes something, unless the model has only filled every field."""
        context, args = Context.of(info), zoned.from_phrases(args)
        if context.editing or context.accounts is None or not isinstance(args, dict):
            return args
        blank = {name for name, value in args.items() if _is_blank(name, value)}
        filled = {name: args[name] for name in args if name not in blank and args[name] is not None}
        padding, removed = blank - _REMOVABLE, blank & _REMOVABLE
        if filled.keys() - ChangingKind.model_fields.keys():
            padded = padding or len(removed) > _MOST_REMOVED or removed >= _EXTRAS
            return filled if padded else args
        if padding and len(removed) > 1:
            raise ValueError(
                "Every field is empty, so it is unclear what is to go. Give only that one as "
                "empty, and leave out the others or give their present values."
            )
        return args

    @classmethod
    def after_edit(
        cls, seen: Effect, changes: Mapping[str, Any], now: datetime, accounts: Accounts
    ) -> tuple[Self, list[Caution]]:
        card = cls.resolve(seen.args, now).under(EventTerms.read(seen.terms))
        zone = zoned.or_else(card.timezone, accounts.owner.zone)
        changes = zoned.keeping_clock_time(changes, card.wanted.start, zone)
        start = card.start_time or card.event.details.start
        if "end_time" in changes and card.wanted.start != start:  # the new rule has moved it
            changes = {"start_time": card.wanted.start.isoformat(), **changes}
        if card.end_time:  # without one, the event's own length is kept anyway
            changes = times.keeping_length(changes, start, card.end_time)
        return super().after_edit(seen, changes, now, accounts)

    @property
    def wanted(self) -> Details:
        before, zone = self.event.details, self.terms.author.zone
        clock, start = Clock(zone), self.start_time or before.start
        end = self.end_time or clock.end(start, clock.length(before.start, before.end))
        texts = {name: text for name in _TEXTS if (text := getattr(self, name)) is not None}
        wanted = before if self.video_link is None else before.with_link(self.video_link)
        wanted = replace(wanted, start=start, end=end, attendees=self._guests(before), **texts)
        if self.reminders is not None:
            wanted = replace(wanted, reminders=tuple(self.reminders))
        if self.timezone and isinstance(start, datetime):
            wanted = replace(wanted, zone="" if self.timezone == zone.key else self.timezone)
        return wanted if self.repeat in ("", before.rule) else _by_rule(wanted, self.repeat, zone)

    @property
    def destination(self) -> str:
        return self.calendar or self.terms.calendar

    def form(self, zone: ZoneInfo) -> list[FormField]:
        shown_in = zoned.or_else(self.timezone, zone)
        idle = ["repeat", "calendar"] * (self.event.scope == "occurrence")
        idle += ["timezone"] * (not isinstance(self.event.details.start, datetime))
        fields = (field for field in super().form(shown_in) if field.name not in idle)
        if self.event.details.rule:
            fields = (replace(it, hint=_KEEPS_RULE) if it.name == "repeat" else it for it in fields)
        return event_fields.form(fields, [zone, self.wanted.home(zone)], self.terms.calendars)

    def as_typed(self) -> Mapping[str, str | date]:
        wanted = self.wanted
        return {
            **{name: printable(getattr(wanted, name)) for name in _TEXTS},
            **times.as_typed(wanted.start, wanted.end),
            "attendees": ", ".join(filter(mailable, wanted.attendees)),
            "repeat": self.draft.rule if wanted.rule else "",
            "reminders": event_fields.typed_reminders(wanted.reminders),
            "video_link": wanted.link,
            "calendar": self.destination,
        }

    def _guests(self, before: Details) -> tuple[str, ...]:
        """A room, or anyone else with no mail address, cannot be named in a list, and so stays."""
        if self.attendees is None:
            return before.attendees
        named = [each.lower() for each in self.attendees if each.lower() not in self.terms.own]
        kept = [each for each in before.attendees if mailable(each) in (None, *named)]
        return (*kept, *(each for each in named if each not in map(mailable, kept)))


def _is_blank(name: str, value: object) -> bool:
    if value is False:
        return name in _REMOVABLE  # a flag that is off says nothing about the model's habits
    return value == [] or (isinstance(value, str) and not value.strip())


def _by_rule(details: Details, rule: str, zone: ZoneInfo) -> Details:
    """If the rule does not have the event's day, the event goes to the next one that it has."""
    home, owners = Clock(details.home(zone)), Clock(zone)
    wall = rule_dates.first_from(rule, home.wall(details.start)) or home.wall(details.start)
    start = owners.moment(home.moment(wall)) if isinstance(details.start, datetime) else wall.date()
    end = owners.end(start, owners.length(details.start, details.end))
    return replace(details, start=start, end=end, rule=rule)
