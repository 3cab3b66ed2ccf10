"""What the kinds have in common that act on an event which is in the calendar already."""

import logging
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import ClassVar, Self

from pydantic import Field, PrivateAttr

from assistant.accounts import Accounts, calendar_accounts
from assistant.accounts.calendars import NotEditable
from assistant.accounts.calendars.changes import Details, Target
from assistant.accounts.calendars.clock import in_zone
from assistant.accounts.calendars.drafts import Snapshot
from assistant.actions.calendar import cards
from assistant.actions.calendar.calendar_kind import CalendarKind
from assistant.actions.calendar.local_times import GuestZones
from assistant.actions.calendar.terms import CalendarTerms
from assistant.actions.cards import Fact, Preview, Slot
from assistant.actions.fields import Flag, Id, printable
from assistant.errors import Invalid, NotFound
from assistant.ledger.records import Caution, Effect
from assistant.owner import Owner

log = logging.getLogger(__name__)


class EventTerms(CalendarTerms):
    """The event as the card shows it. The letters are made of this, long after it has changed."""

    calendar: str
    uid: str
    content: str  # the event's version
    recurrence_id: str | None  # in ISO 8601


def moment_in(text: str | None) -> date | None:
    """A day or a time in ISO 8601."""
    return (datetime if "T" in text else date).fromisoformat(text) if text else None


class EventKind(CalendarKind[EventTerms]):
    terms_type: ClassVar[type[EventTerms]] = EventTerms

    event_id: Id = Field(description="From list_events.")
    whole_series: Flag = Field(False, title="Whole series", description="Every occurrence.")

    _event: Snapshot | None = PrivateAttr(None)

    @abstractmethod
    def review(self, accounts: Accounts) -> list[Caution]:
        """Raises Invalid or NotEditable if this cannot be done to the event."""

    def under(self, terms: EventTerms) -> Self:
        whole = super().under(terms)
        whole._event = None
        return whole

    @property
    def version(self) -> str:
        return self.terms.content

    @property
    def target(self) -> Target:
        terms, original = self.terms, moment_in(self.terms.recurrence_id)
        return Target(self.event_id, terms.calendar, terms.uid, original, self.whole_series)

    @property
    def event(self) -> Snapshot:
        if self._event is None:
            self._event = Snapshot.of(self.version, self.target, self.terms.author)
        return self._event

    def look(self, accounts: Accounts) -> tuple[EventTerms, list[Caution]]:
        try:
            with accounts.calendar.one_look():
                kind = self.under(self._current_terms(accounts))
                warnings = kind.review(accounts)
                kind.check_writes(accounts)
            letters = [write.invitations for write in kind.writes()]
            warnings += dict.fromkeys(warning for each in letters for warning in each.warnings)
            warnings += kind.terms.crossings(accounts, kind.people())
            invited = [to for message in kind.invitations.in_full for to, _ in message.to]
            zones = {"guest_zones": GuestZones.of(accounts, invited)}
            kind = kind.under(kind.terms.model_copy(update=zones)) if invited else kind
            kind._try_card(accounts.owner)
        except NotEditable as refusal:
            raise Invalid({"event_id": str(refusal)}, code=refusal.code) from None
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            log.warning("calendar.no_card", extra={"cause": type(error).__name__})
            cause = "A time or a rule of this event cannot be put on a card."
            raise Invalid({"event_id": f"{cause} Use your calendar program."}) from None
        return kind.terms, warnings

    def caught_up(self, accounts: Accounts, done: Sequence[Effect], now: datetime) -> Self:
        """A series has one version, so a write to one occurrence outdates the others' cards."""
        same_series = any(each.terms.get("uid") == self.terms.uid for each in done)
        if not same_series or self.event.scope != "occurrence":
            return self
        with suppress(NotFound, NotEditable):  # the look before the write says why
            content = accounts.calendar.find(self.event_id).version or self.version
            newer = self.under(self.terms.model_copy(update={"content": content}))
            if newer.event.details == self.event.details and newer.card(now) == self.card(now):
                return newer
        return self

    def shown(self, after: Details | None, *facts: Fact) -> Preview:
        """`after` is what the event becomes, or None if its time is freed."""
        event, terms = self.event, self.terms
        local = terms.guest_zones.facts(after.start, after.end, terms.author.zone) if after else []
        letters = (fact for write in self.writes() for fact in write.invitations.facts())
        every = (*facts, *local, *cards.scope(event), *self.calendar_facts(), *letters)
        old = cards.on_day(event.details, terms.author.zone, self.event_id)
        new = cards.on_day(after, terms.author.zone) if after else None
        stays = new and (new.start, new.end) == (old.start, old.end)
        slot = Slot((new or old).start.date(), new, None if stays else old, old)
        return Preview(cards.title_of(event.details), every, slot=slot)

    def calendar_facts(self) -> list[Fact]:
        return [Fact("Calendar", self.terms.calendar)] if len(self.terms.calendars) > 1 else []

    def mailed_along(self, description: str) -> str:
        """The texts that the letters hold, and that the card shows nowhere else."""
        mailed = [message for write in self.writes() for message in write.invitations.in_full]
        along = [printable(description)] if mailed else []
        if self.event.scope != "occurrence":
            along += cards.exceptions(mailed, self.terms.author.zone)
        return "\n\n".join(filter(None, along))

    def evidence(self, *, found: bool) -> str:
        return f"{'Found this change in' if found else 'Saved the change to'} the calendar."

    def _current_terms(self, accounts: Accounts) -> EventTerms:
        found = accounts.calendar.find(self.event_id)
        if found.not_editable:
            raise NotEditable(found.not_editable)
        original = found.target.recurrence_id
        terms = EventTerms(
            **CalendarTerms.of(accounts, calendar_accounts.acting_in(accounts, found.event).name),
            calendar=found.event.calendar,
            uid=found.target.uid,
            content=found.version,
            recurrence_id=original.isoformat() if original else None,
        )
        if terms.calendar not in terms.calendars:
            raise NotEditable("This event is in a calendar that you can only read.")
        return terms

    def _try_card(self, owner: Owner) -> None:
        """Anyone may have written the event, and a stored card that raises breaks the queue."""
        start = in_zone(self.event.details.start, owner.zone)
        for show in (self.headline, self.people, self.as_typed, self.summary):
            show()
        self.preview(start)
        self.notices(owner, start)
