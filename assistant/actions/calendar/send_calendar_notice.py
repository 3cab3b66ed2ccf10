"""Mailing a cancellation or an answer to those whom it did not reach."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import Field

from assistant.accounts import Accounts
from assistant.accounts.calendars.changes import Answer, Cancel, Status
from assistant.accounts.calendars.drafts import Mailer
from assistant.actions.calendar import cards
from assistant.actions.calendar.event_kind import EventKind, EventTerms
from assistant.actions.calendar.invitations import NOUNS, WRITE, Invitations, mailable
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import FormField, People, Required
from assistant.actions.kind import Kind
from assistant.actions.sending import SendingTerms
from assistant.actions.steps import Step
from assistant.errors import Conflict
from assistant.ledger.records import Action, Caution


class NoticeTerms(EventTerms):
    """The event as it was before the change, since a cancelled one is no longer in the calendar."""

    status: Status | None  # of an answer
    key: str  # of the action that made the change
    written_at: datetime
    unreached: list[str]


class SendCalendarNotice(EventKind):
    """It changes nothing in the calendar."""

    tool = "send_calendar_notice"
    noun = "Calendar notice"
    for_agents = False
    terms_type = NoticeTerms

    to: Annotated[People, Required, Field(title="To")]

    @classmethod
    def finishing(cls, begun: EventKind, action: Action, now: datetime) -> Self:
        change, unreached = begun.change(), begun.invitations.unreached(action.journal, *NOUNS)
        terms = begun.terms.model_dump() | {"unreached": unreached}
        if not isinstance(begun, cls):
            status = change.status if isinstance(change, Answer) else None
            written_at = action.journal[WRITE].dated
            terms |= {"status": status, "key": action.key, "written_at": written_at}
        args = {"event_id": begun.event_id, "whole_series": begun.whole_series, "to": unreached}
        return cls.resolve(args, now).under(NoticeTerms.model_validate(terms))

    @property
    def notice(self) -> NoticeTerms:
        assert isinstance(self.terms, NoticeTerms)
        return self.terms

    def change(self) -> Answer | Cancel:
        author, status = self.terms.author, self.notice.status
        return Answer(author, self.target, status) if status else Cancel(author, self.target)

    @property
    def invitations(self) -> Invitations:
        """Each of a series' guests has a letter about their own occurrences, and keeps it."""
        messages, unreached = self.draft.messages, self.notice.unreached
        places = {mailable(to): at for at, each in enumerate(messages) for to, _ in each.to}
        replaced = next((each for each in unreached if each not in self.to), unreached[0])
        to: list[list[tuple[str, Mailer]]] = [[] for _ in messages]
        for address in self.to:
            to[places.get(address, places.get(replaced, 0))].append((address, "countersign"))
        readdressed = (replace(each, to=tuple(to[at])) for at, each in enumerate(messages))
        draft = replace(self.draft, messages=tuple(readdressed))
        return Invitations(draft, self.terms, self.notice.written_at)

    def look(self, accounts: Accounts) -> tuple[EventTerms, list[Caution]]:
        terms = self.notice.model_copy(update=SendingTerms.of(accounts))
        return terms, [*self.review(accounts), *terms.warnings]

    def review(self, accounts: Accounts) -> list[Caution]:
        if not accounts.calendar.applied(self.change(), self.notice.key, self.version):
            raise Conflict(
                "The event has changed since, so this letter may no longer be true. "
                "Ask for a new one."
            )
        return []

    def headline(self) -> str:
        noun = NOUNS[self.draft.messages[0].method].capitalize()
        return f"{noun} for {cards.meant(self.event)} to {', '.join(self.to)}"

    def preview(self, now: datetime) -> Preview:
        says = "It is cancelled" if self.event.is_own else self.heading()
        shown = self.shown(None, *cards.facts(self.event.details, self.terms.author.zone))
        return replace(shown, facts=(Fact("Says", says), *shown.facts), slot=None)

    def form(self, zone: ZoneInfo) -> list[FormField]:
        return [each for each in super().form(zone) if each.name == "to"]

    def steps(self) -> list[Step]:
        return list(self.invitations.steps(self.heading()))

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        return self.finishing(self, action, now)

    def heading(self) -> str:
        return (self.notice.status or "DECLINED").capitalize()

    def summary(self) -> str:
        return self.headline()
