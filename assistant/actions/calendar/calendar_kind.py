"""What the calendar's kinds have in common: one change, and then the letters about it."""

from abc import abstractmethod
from typing import Any, Generic, Self, TypeVar
from zoneinfo import ZoneInfo

from pydantic import PrivateAttr

from assistant.accounts import Accounts
from assistant.accounts.calendars import Changed
from assistant.accounts.calendars.changes import Author, Change
from assistant.accounts.calendars.drafts import Draft
from assistant.accounts.mail.compose import distinct
from assistant.actions.calendar.invitations import WRITE, Invitations
from assistant.actions.kind import Kind
from assistant.actions.sending import SendingTerms
from assistant.actions.steps import Attempt, Step, TryLater
from assistant.ledger.journal import Outcome, StepState
from assistant.ledger.records import Role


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


T = TypeVar("T", bound=CalendarTerms)


class CalendarKind(Kind[T], Generic[T]):
    icon = layout = "event"
    role = Role.EVENT
    lease = "calendar"

    # Worked out once for these terms. `cached_property` would add to the fields' dictionary, which
    # another thread may be going through.
    _draft: Draft | None = PrivateAttr(None)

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
        whole._draft = None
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
