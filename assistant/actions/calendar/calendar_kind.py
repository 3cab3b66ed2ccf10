"""What the calendar's kinds have in common: one change, and then the letters about it."""

from abc import abstractmethod
from contextlib import suppress
from typing import Generic, Self, TypeVar

from pydantic import PrivateAttr

from assistant.accounts import Accounts
from assistant.accounts.calendars import Changed
from assistant.accounts.calendars.changes import Change
from assistant.accounts.calendars.drafts import Draft
from assistant.accounts.mail.compose import distinct
from assistant.actions.calendar.invitations import Invitations
from assistant.actions.calendar.terms import CalendarTerms
from assistant.actions.calendar.writes import CalendarWrite
from assistant.actions.kind import Kind
from assistant.actions.steps import Step
from assistant.ledger.records import Role

T = TypeVar("T", bound=CalendarTerms)


class CalendarKind(Kind[T], Generic[T]):
    icon = layout = "event"
    role = Role.EVENT
    area = "calendar"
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

    def writes(self) -> list[CalendarWrite]:
        words = (self.summary(), self.heading())
        return [CalendarWrite(self.draft, self.terms, *words, evidence=self.evidence)]

    def check_writes(self, accounts: Accounts) -> None:
        """Raises NotEditable for what the account cannot do, so that no card promises it."""
        calendar = self.terms.calendar_in(accounts)
        for write in self.writes():
            with suppress(Changed):  # just now, which the next look at the event will find
                calendar.check_change(write.draft.change, write.draft.version)

    def acts_in(self, accounts: Accounts) -> list[str]:
        return list(dict.fromkeys([self.terms.account, self.terms.calendar_account]))

    def people(self) -> list[str]:
        letters = (write.invitations for write in self.writes())
        return distinct([to for each in letters for to in each.mailed_by("countersign", "server")])

    def steps(self) -> list[Step]:
        """All writes come first, so that a mail server that is away leaves no change half made."""
        writes = self.writes()
        letters = (step for write in writes for step in write.invitations.steps(write.heading))
        return [*(write.step() for write in writes), *letters]
