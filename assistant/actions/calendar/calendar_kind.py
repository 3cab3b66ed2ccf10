"""What the calendar's kinds have in common: one change, and then the letters about it."""

import logging
from abc import abstractmethod
from datetime import date, datetime
from typing import Any, ClassVar, Generic, Self, TypeVar
from zoneinfo import ZoneInfo

from pydantic import Field, PrivateAttr

from assistant.accounts import Accounts
from assistant.accounts.calendars import Changed, NotEditable
from assistant.accounts.calendars.changes import Author, Change, Details, Target
from assistant.accounts.calendars.clock import in_zone
from assistant.accounts.calendars.drafts import Draft, Snapshot
from assistant.accounts.mail.compose import distinct
from assistant.actions.calendar import cards
from assistant.actions.calendar.invitations import WRITE, Invitations
from assistant.actions.cards import Fact, Preview, Slot
from assistant.actions.fields import Flag, Id
from assistant.actions.kind import Kind
from assistant.actions.sending import SendingTerms
from assistant.actions.steps import Attempt, Step, TryLater
from assistant.errors import Invalid
from assistant.ledger.journal import Outcome, StepState
from assistant.ledger.records import Caution, Role
from assistant.owner import Owner

log = logging.getLogger(__name__)


class CalendarTerms(SendingTerms):
    zone: str
    own: list[str]  # the owner's addresses
    by_server: bool  # the calendar server mails invitations and answers by itself
    calendars: list[str]

    @staticmethod
    def of(accounts: Accounts) -> dict[str, Any]:
        return SendingTerms.of(accounts) | {
            "zone": accounts.owner.zone.key,
            "own": sorted(Author.of(accounts.owner).own),
            "by_server": accounts.calendar.schedules(),
            "calendars": accounts.calendar.names(),
        }

    @property
    def author(self) -> Author:
        return Author(self.sender, frozenset(self.own), ZoneInfo(self.zone), self.by_server)


class EventTerms(CalendarTerms):
    """The event as the card shows it. The letters are made of this, long after it has changed."""

    calendar: str
    uid: str
    content: str  # the event's version
    recurrence_id: str | None  # in ISO 8601


T = TypeVar("T", bound=CalendarTerms)


class CalendarKind(Kind[T], Generic[T]):
    icon = layout = "event"
    role = Role.EVENT
    lease = "calendar"

    # Worked out once for these terms. `cached_property` would add to the fields' dictionary, which
    # another thread may be going through.
    _draft: Draft | None = PrivateAttr(None)
    _event: Snapshot | None = PrivateAttr(None)

    @abstractmethod
    def change(self) -> Change:
        """Made of the arguments and the terms alone."""

    @abstractmethod
    def heading(self) -> str:
        """What the subject of a letter begins with."""

    @abstractmethod
    def summary(self) -> str:
        """The write, for the receipt."""

    @abstractmethod
    def evidence(self, *, found: bool) -> str:
        """A line for the receipt. `found` means that the write was an earlier try's."""

    @property
    def version(self) -> str:
        return ""

    def under(self, terms: T) -> Self:
        whole = super().under(terms)
        whole._draft = whole._event = None
        return whole

    @property
    def draft(self) -> Draft:
        if self._draft is None:
            self._draft = Draft.of(self.change(), self.version)
        return self._draft

    @property
    def invitations(self) -> Invitations:
        return Invitations(self.draft, self.terms)

    def people(self) -> list[str]:
        return distinct(self.invitations.mailed_by("countersign", "server"))

    def steps(self) -> list[Step]:
        # The write is conditional, and so harmless to repeat.
        write = Step(WRITE, self.write, repeatable=True, find=self.recover)
        return [write, *self.invitations.steps(self.heading())]

    def write(self, attempt: Attempt) -> Outcome:
        calendar, key = attempt.accounts.calendar, attempt.action.key
        try:
            calendar.apply(self.change(), key, self.version, attempt.start)
        except Changed:
            # The next try looks at the event first, and so sends the action back.
            raise TryLater("The event changed just before it was to be written.") from None
        return self._written(attempt, found=False)

    def recover(self, attempt: Attempt) -> Outcome | None:
        found = attempt.accounts.calendar.applied(self.change(), attempt.action.key, self.version)
        return self._written(attempt, found=True) if found else None

    def _written(self, attempt: Attempt, *, found: bool) -> Outcome:
        summary, details = self.summary(), [self.evidence(found=found)]
        if asked := self.invitations.mailed_by("server"):
            summary += f" Your calendar server was asked to mail {', '.join(asked)}."
            details.append("Countersign cannot see whether the server's mail went out.")
        dated = attempt.now.isoformat()
        return Outcome(StepState.DONE, summary, tuple(details), tuple(asked), dated)


class EventKind(CalendarKind[EventTerms]):
    """A kind that acts on an event which is in the calendar already."""

    terms_type: ClassVar[type[EventTerms]] = EventTerms

    event_id: Id = Field(description="From list_events.")
    whole_series: Flag = Field(False, title="Whole series", description="Every occurrence.")

    @abstractmethod
    def review(self, accounts: Accounts) -> list[Caution]:
        """Raises Invalid or NotEditable if this cannot be done to the event."""

    @property
    def version(self) -> str:
        return self.terms.content

    @property
    def target(self) -> Target:
        terms, original = self.terms, None
        if text := terms.recurrence_id:
            original = (datetime if "T" in text else date).fromisoformat(text)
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
                warnings = [*kind.review(accounts), *kind.invitations.warnings]
            kind._try_card(accounts.owner)
        except NotEditable as refusal:
            raise Invalid({"event_id": str(refusal)}, code=refusal.code) from None
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            log.warning("calendar.no_card", extra={"cause": type(error).__name__})
            cause = "A time or a rule of this event cannot be put on a card."
            raise Invalid({"event_id": f"{cause} Use your calendar program."}) from None
        return kind.terms, warnings

    def shown(self, after: Details | None, *facts: Fact) -> Preview:
        """`after` is what the event becomes, or None if its time is freed."""
        event, terms = self.event, self.terms
        where = [Fact("Calendar", terms.calendar)] if len(terms.calendars) > 1 else []
        every = (*facts, *cards.scope(event), *where, *self.invitations.facts())
        old = cards.on_day(event.details, terms.author.zone, self.event_id)
        new = cards.on_day(after, terms.author.zone) if after else None
        stays = new and (new.start, new.end) == (old.start, old.end)
        slot = Slot((new or old).start.date(), new, None if stays else old, old)
        return Preview(cards.title_of(event.details), every, slot=slot)

    def evidence(self, *, found: bool) -> str:
        return f"{'Found this change in' if found else 'Saved the change to'} the calendar."

    def _current_terms(self, accounts: Accounts) -> EventTerms:
        found = accounts.calendar.find(self.event_id)
        if found.not_editable:
            raise NotEditable(found.not_editable)
        original = found.target.recurrence_id
        terms = EventTerms(
            **CalendarTerms.of(accounts),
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
