"""What changing an event and cancelling one have in common: how much of a series, and a note."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, ValidationInfo

from assistant.accounts.calendars.changes import Target
from assistant.actions.calendar.event_kind import EventKind
from assistant.actions.calendar.reversible import Reversible
from assistant.actions.cards import Fact
from assistant.actions.fields import Context, Flag, FormField, Text


def _one_scope(following: bool, info: ValidationInfo) -> bool:
    """A model that sets both means the series from here on. A person has ticked one too many."""
    card = Context.of(info).editing
    new = card and not (card.get("whole_series") and card.get("and_following"))
    if following and info.data.get("whole_series") and new:
        raise ValueError("Choose either this or the whole series.")
    return following


class ChangingKind(Reversible, EventKind):
    and_following: Annotated[Flag, AfterValidator(_one_scope)] = Field(
        False, title="This and all later ones", description="This and later ones."
    )
    note: Annotated[Text, AfterValidator(str.strip)] = Field(
        "", title="Note", description="The person's words for the attendees."
    )

    @property
    def target(self) -> Target:
        return replace(super().target, and_following=self.and_following)

    @property
    def written_from_reading(self) -> bool:  # type: ignore[override]
        """A new time or a cancellation alone brings no words from any mail."""
        texts = ("note", "title", "location", "description", "video_link")
        return any(getattr(self, name, None) for name in texts)

    @property
    def concerns_others(self) -> bool:
        return bool(self.event.answers or self.event.details.attendees)

    def note_facts(self) -> Iterator[Fact]:
        if self.note:
            yield Fact("Note", self.note if self.people() else "Not sent, as nobody is mailed")

    def form(self, zone: ZoneInfo) -> list[FormField]:
        idle = ["and_following"] * (self.event.scope == "event")
        fields = (field for field in super().form(zone) if field.name not in idle)
        return sorted(fields, key=lambda field: field.name == "note")
