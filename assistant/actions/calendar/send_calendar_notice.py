"""Mailing a cancellation or an answer to those whom it did not reach."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import Field

from assistant.accounts import Accounts
from assistant.accounts.calendars.changes import Answer, Cancel, Receive, Status, Target
from assistant.accounts.calendars.drafts import Snapshot
from assistant.accounts.calendars.scheduling import Mailer
from assistant.accounts.calendars.verdicts import taken_in
from assistant.actions.calendar import cards
from assistant.actions.calendar.calendar_kind import CalendarKind
from assistant.actions.calendar.event_kind import EventKind, EventTerms
from assistant.actions.calendar.invitations import (
    NOUNS,
    WRITE,
    Invitations,
    mailable,
    noun_of,
    second_copies,
)
from assistant.actions.calendar.terms import CalendarTerms
from assistant.actions.calendar.writes import CalendarWrite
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
    event_id: str = ""
    note: str = ""
    and_following: bool = False
    heading: str = ""  # of the letters, if it is not the answer's
    write: str = WRITE  # the step that made the change
    # If it answers a mail: that mail's iCalendar, and its sender.
    message: str = ""
    mail_from: str = ""


class SendCalendarNotice(EventKind):
    """It changes nothing in the calendar."""

    tool = "send_calendar_notice"
    noun = "Calendar notice"
    for_agents = False
    terms_type = NoticeTerms

    to: Annotated[People, Required, Field(title="To")]

    @classmethod
    def finishing(
        cls,
        begun: CalendarKind[Any],
        action: Action,
        now: datetime,
        write: CalendarWrite | None = None,
    ) -> Self:
        """For the last write of `begun`, which cancelled or answered, or one that stands for it."""
        write = write or begun.writes()[-1]
        change = write.draft.change
        assert isinstance(change, Answer | Cancel | Receive)
        untold = write.invitations.untold(action.journal, *NOUNS)
        target = change.target
        terms = NoticeTerms(
            **{name: getattr(begun.terms, name) for name in CalendarTerms.model_fields},
            calendar=target.calendar,
            uid=target.uid,
            content=write.draft.version,
            recurrence_id=target.recurrence_id and target.recurrence_id.isoformat(),
            event_id=target.event_id,
            status=None if isinstance(change, Cancel) else change.status,
            key=action.key,
            written_at=datetime.fromisoformat(action.journal[write.name].dated),
            unreached=untold,
            note=change.note if isinstance(change, Cancel) else "",
            and_following=target.and_following,
            heading=write.heading,
            write=write.name,
            message=change.message if isinstance(change, Receive) else "",
            mail_from=change.sender if isinstance(change, Receive) else "",
        )
        args = {"event_id": target.event_id, "whole_series": target.whole_series}
        return cls.resolve(args | {"to": untold}, now).under(terms)

    def again(self, unreached: list[str], now: datetime) -> Self:
        terms = self.notice.model_copy(update={"unreached": unreached})
        return self.resolve(self.arguments() | {"to": unreached}, now).under(terms)

    @property
    def notice(self) -> NoticeTerms:
        assert isinstance(self.terms, NoticeTerms)
        return self.terms

    @property
    def target(self) -> Target:
        return replace(super().target, and_following=self.notice.and_following)

    @property
    def event(self) -> Snapshot:
        """A mailed invitation was not in the calendar before, or not as it was answered."""
        notice = self.notice
        if notice.message and self._event is None and self.draft.messages[0].method == "REPLY":
            version = taken_in(notice.message, notice.content, notice.mail_from, notice.author)
            self._event = Snapshot.of(version, self.target, notice.author)
        return super().event

    def change(self) -> Answer | Cancel | Receive:
        author, status = self.terms.author, self.notice.status
        if self.notice.message:
            return Receive(author, self.target, self.notice.message, status, self.notice.mail_from)
        if status:
            return Answer(author, self.target, status)
        return Cancel(author, self.target, self.notice.note)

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
        return Invitations(draft, self.terms, self.notice.written_at, self.notice.write)

    def look(self, accounts: Accounts) -> tuple[EventTerms, list[Caution]]:
        terms = self.notice.model_copy(update=SendingTerms.of(accounts, self.notice.account))
        return terms, [*self.review(accounts), *terms.warnings]

    def review(self, accounts: Accounts) -> list[Caution]:
        calendar = self.terms.calendar_in(accounts)
        if not calendar.applied(self.change(), self.notice.key, self.version):
            raise Conflict(
                "The event has changed since, so this letter may no longer be true. "
                "Ask for a new one."
            )
        left = Invitations(self.draft, self.terms).mailed_by("server")
        return second_copies(calendar, self.target, [each for each in self.to if each in left])

    def headline(self) -> str:
        noun = noun_of(self.draft.messages[0]).capitalize()
        return f"{noun} for {cards.meant(self.event)} to {', '.join(self.to)}"

    def preview(self, now: datetime) -> Preview:
        says = "It is cancelled" if self.event.is_own and not self.notice.status else self.heading()
        shown = self.shown(None, *cards.facts(self.event.details, self.terms.author.zone))
        note = [Fact("Note", self.notice.note)] if self.notice.note else []
        return replace(shown, facts=(Fact("Says", says), *note, *shown.facts), slot=None)

    def form(self, zone: ZoneInfo) -> list[FormField]:
        return [each for each in super().form(zone) if each.name == "to"]

    def people(self) -> list[str]:
        return self.invitations.mailed_by("countersign")

    def steps(self) -> list[Step]:
        return list(self.invitations.steps(self.heading()))

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        return self.again(self.invitations.untold(action.journal, *NOUNS), now)

    def heading(self) -> str:
        return self.notice.heading or (self.notice.status or "DECLINED").capitalize()

    def summary(self) -> str:
        return self.headline()
