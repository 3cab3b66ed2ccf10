"""What the kinds have in common whose change of the calendar can be taken back."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, cast

from assistant.accounts import Accounts
from assistant.accounts.calendars import NotEditable
from assistant.accounts.calendars.changes import Cancel
from assistant.accounts.naming import tag_of
from assistant.actions.calendar import traces
from assistant.actions.calendar.calendar_kind import CalendarKind
from assistant.actions.calendar.take_back_event import ReverseTerms, TakeBackEvent
from assistant.actions.calendar.terms import CalendarTerms
from assistant.actions.calendar.traces import Trace
from assistant.actions.kind import Irreversible, Kind
from assistant.ledger.records import Action, ActionStatus


class Reversible:
    """It stands before a CalendarKind among a kind's bases."""

    def irreversible(self, action: Action) -> str:
        wrote = action.status is ActionStatus.DONE or self._made(action)
        return "" if wrote else "The calendar was not changed."

    def reverse(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        own, author = self._own.terms, self._own.terms.author
        try:
            tag = tag_of(own.calendar_account)
            found = traces.left_by(self._own.writes(), self._made(action), action.key, tag)
            left = [traces.scoped(self.traced(each, action), author) for each in found]
        except NotEditable as refusal:
            raise Irreversible(str(refusal)) from None
        terms = ReverseTerms(
            **{name: getattr(own, name) for name in CalendarTerms.model_fields},
            traces=tuple(left),
            never_invited=tuple(self.unreached(action, "REQUEST")),
            stays=tuple(self.beyond_reverse()),
        )
        return TakeBackEvent.of(terms, now)

    def traced(self, trace: Trace, action: Action) -> Trace:
        """With what only the kind knows."""
        if self.unreached(action, "REPLY"):  # the organizer still has the earlier answer
            return trace.model_copy(update={"tells": False})
        return trace

    def beyond_reverse(self) -> Sequence[str]:
        """What its reverse leaves as it is, for that one's card."""
        return ()

    def unreached(self, action: Action, method: str) -> list[str]:
        """Those who have certainly had no such letter, from it or from one that finished it."""
        if action.status is ActionStatus.DONE or action.followed_by or action.doubt:
            return []
        writes = self._own.writes()
        if method == "REQUEST":  # the end of a series goes as one too, and invites nobody
            writes = [each for each in writes if not isinstance(each.draft.change, Cancel)]
        letters = (write.invitations for write in writes)
        return [to for each in letters for to in each.unreached(action.journal, method)]

    @property
    def _own(self) -> CalendarKind[Any]:
        return cast(CalendarKind[Any], self)

    def _made(self, action: Action) -> list[str]:
        """The names of the writes that have worked. An old journal may not name them."""
        names = (write.name for write in self._own.writes())
        is_done = action.status is ActionStatus.DONE
        return [name for name in names if is_done or action.journal.has_worked(name)]
