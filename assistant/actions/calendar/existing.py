"""What the kinds that act on an existing event have in common."""

import logging
from abc import abstractmethod
from dataclasses import replace

from pydantic import Field

from assistant.accounts import Accounts
from assistant.accounts.calendars import Changed
from assistant.accounts.calendars.editing import NotEditable, edits, objects, occurrences
from assistant.accounts.calendars.editing.series import Details
from assistant.accounts.calendars.editing.target import Target
from assistant.accounts.calendars.ids import EventId, original_of
from assistant.actions.calendar import cards
from assistant.actions.calendar.letters import title_of
from assistant.actions.calendar.scheduling import Scheduling
from assistant.actions.calendar.terms import EventTerms
from assistant.actions.cards import Fact, Preview, Slot
from assistant.actions.fields import Flag, Id
from assistant.actions.steps import Attempt, TryLater
from assistant.errors import Invalid, NotFound
from assistant.ledger.journal import Outcome
from assistant.ledger.records import Caution
from assistant.owner import Owner

log = logging.getLogger(__name__)


class OnEvent(Scheduling[EventTerms]):
    terms_type = EventTerms

    event_id: Id = Field(description="From list_events.")
    whole_series: Flag = Field(False, title="Whole series", description="Every occurrence.")

    @abstractmethod
    def review(self, accounts: Accounts) -> list[Caution]:
        """Raises Invalid or NotEditable if this cannot be done to the event."""

    @property
    def target(self) -> Target:
        return self.terms.target(self.whole_series)

    def look(self, accounts: Accounts) -> tuple[EventTerms, list[Caution]]:
        try:
            terms = EventTerms.at(accounts.calendar.find(self.event_id), accounts)
            kind = self.under(terms)
            if terms.calendar not in terms.calendars:
                raise NotEditable("This event is in a calendar that you can only read.")
            if kind.target.one:
                edits.check_separable(kind.target.series)
            warnings = [*kind.review(accounts), *kind.post().warnings]
            kind._try_card(accounts.owner)
        except NotEditable as refusal:
            raise Invalid({"event_id": str(refusal)}) from None
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            log.warning("calendar.no_card", extra={"cause": type(error).__name__})
            cause = "A time or a rule of this event cannot be put on a card."
            raise Invalid({"event_id": f"{cause} Use your calendar program."}) from None
        return terms, warnings

    def shown(self, after: Details | None, *facts: Fact) -> Preview:
        """`after` is what the event becomes, or None if its time is freed."""
        target, terms = self.target, self.terms
        where = [Fact("Calendar", terms.calendar)] if len(terms.calendars) > 1 else []
        every = (*facts, *cards.scope(target), *where, *self.post().facts())
        old = cards.on_day(target.details, terms.tzinfo, self.event_id)
        new = cards.on_day(after, terms.tzinfo) if after else None
        stays = new and (new.start, new.end) == (old.start, old.end)
        slot = Slot((new or old).start.date(), new, None if stays else old, old)
        return Preview(title_of(target.details), every, slot=slot)

    def write(self, attempt: Attempt, edit: edits.Edit) -> Outcome:
        try:
            self._write(attempt, edit)
        except Changed:
            # The next try looks at the event first, and so sends the action back.
            raise TryLater("The event changed just before it was to be written.") from None
        return self.written(attempt, "Saved the change to the calendar.")

    def recover(self, attempt: Attempt, edit: edits.Edit) -> Outcome | None:
        """Raises NotFound if the event is gone, and so can no longer tell."""
        calendar = attempt.accounts.calendar
        if left := self._id_left(attempt, edit):
            if self._is_sealed(attempt, left):
                return self.written(attempt, "Found this change in the calendar.")
            calendar.find(self.event_id)
            return None
        try:
            calendar.find(self.event_id)
        except NotFound:
            if calendar.holds(self.terms.calendar, self.terms.uid):
                raise  # only this occurrence is gone, as when the series is moved
            return self.written(attempt, "Found that the event is no longer in the calendar.")
        return None

    def _try_card(self, owner: Owner) -> None:
        """Anyone may have written the event, and a stored card that raises breaks the queue."""
        start = self.target.series.clock.moment(self.target.details.start)
        for show in (self.headline, self.people, self.as_typed, self.summary):
            show()
        self.preview(start)
        self.notices(owner, start)

    def _write(self, attempt: Attempt, edit: edits.Edit) -> None:
        calendar, uid = attempt.accounts.calendar, self.terms.uid
        stored = calendar.find(self.event_id).stored
        if objects.extract(stored.content, uid) != self.terms.content:
            raise Changed
        entries = edit.after.entries if self._id_left(attempt, edit) else []
        content = objects.spliced(stored.content, uid, entries)
        attempt.start()
        if content is None:
            calendar.delete(stored)
        else:
            calendar.replace(stored, content)

    def _id_left(self, attempt: Attempt, edit: edits.Edit) -> str | None:
        """An id that leads to the series after the edit, unless no occurrence is left of it."""
        left = occurrences.any_one(edit.after, attempt.accounts.owner)
        if left and (named := EventId.read(self.event_id)):
            return str(replace(named, original=original_of(left.original)))
        return None if edit.removes and not left else self.event_id

    def _is_sealed(self, attempt: Attempt, event_id: str) -> bool:
        try:
            found = attempt.accounts.calendar.find(event_id)
        except NotFound:
            return False
        calendar = objects.parse(objects.extract(found.stored.content, found.uid))
        return edits.is_sealed(self.terms.series(calendar), attempt.action.key)
