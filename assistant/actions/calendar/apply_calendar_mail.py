"""Bringing the calendar up to date with a mailed update, cancellation, reply or proposal."""

from datetime import datetime
from typing import ClassVar

from pydantic import Field

from assistant.accounts import Accounts
from assistant.accounts.calendars import NotEditable
from assistant.accounts.calendars.changes import Details, Receive, Update
from assistant.accounts.calendars.verdicts import Verdict
from assistant.actions.calendar import cards, mailed_terms, mailed_words, time_warnings
from assistant.actions.calendar.calendar_kind import CalendarKind
from assistant.actions.calendar.mailed_terms import MailedTerms
from assistant.actions.calendar.reversible import Reversible
from assistant.actions.calendar.send_calendar_notice import SendCalendarNotice
from assistant.actions.calendar.send_invitation import SendInvitation
from assistant.actions.calendar.traces import Trace
from assistant.actions.cards import Fact, Preview, Slot
from assistant.actions.fields import Flag, Id, printable_line
from assistant.actions.kind import Kind
from assistant.dates import describe_day
from assistant.errors import Invalid
from assistant.ledger.records import Action, Caution
from assistant.owner import Owner


class ApplyCalendarMail(Reversible, CalendarKind[MailedTerms]):
    """Take a mailed update, cancellation, reply or proposed time into the calendar."""

    tool = "apply_calendar_mail"
    noun = "Mailed change"
    plural = "changes to events that came by mail"
    category = "replies"
    decisions = ("approve", "reject")
    terms_type: ClassVar[type[MailedTerms]] = MailedTerms

    message_id: Id
    decline: Flag = Field(False, description="A proposed time.")

    @property
    def verdict(self) -> Verdict:
        return self.terms.verdict

    @property
    def details(self) -> Details:
        assert self.verdict.details
        return self.verdict.details

    @property
    def version(self) -> str:
        return self.terms.content

    @property
    def moves(self) -> bool:
        return self.verdict.moves and not self.decline

    def look(self, accounts: Accounts) -> tuple[MailedTerms, list[Caution]]:
        with accounts.calendar.one_look():
            item = mailed_terms.checked(accounts, self.message_id, to_answer=False)
            if self.decline and item.kind != "counter":
                fix = "To decline an invitation, use answer_invitation."
                raise Invalid({"decline": f"Only a guest's proposal of a time is declined. {fix}"})
            kind = self.under(MailedTerms.of_mail(accounts, item))
            try:
                kind.check_writes(accounts)
                warnings = [
                    *kind.terms.doubts,
                    *kind._clashes(accounts),
                    *kind.invitations.warnings,
                    *kind.terms.crossings(accounts, kind.people()),
                ]
            except NotEditable as refusal:
                raise mailed_terms.refusal(str(refusal)) from None
        return kind.terms, warnings

    def _clashes(self, accounts: Accounts) -> list[Caution]:
        if not self.moves:
            return []
        series = self.draft if self.verdict.scope != "occurrence" else None
        return time_warnings.clashes(accounts, self.details, series, self.terms.target.event_id)

    def notices(self, owner: Owner, now: datetime) -> list[Caution]:
        once = self.moves and self.verdict.scope != "series"
        return time_warnings.past(self.details.start, now) if once else []

    def headline(self) -> str:
        return self._words()[0]

    def summary(self) -> str:
        return f"{self._words()[1]}."

    def _words(self) -> tuple[str, str]:
        """What is to be done, and then that it has been."""
        verdict, who = self.verdict, printable_line(self.verdict.who, 100)
        title = f"“{cards.title_of(self.details)}”"
        event = f"the series {title}" if verdict.scope == "series" else cards.named(self.details)
        if verdict.onwards:
            event = f"the series {title} from {describe_day(self.details.start)} on"
        when = cards.describe_when(self.details.start, self.details.end)
        match verdict.kind:
            case "cancellation":
                return f"Remove {event}, which is cancelled", f"Marked as cancelled: {event}"
            case "reply":
                said = f"that {who} has {mailed_words.ANSWERS[verdict.answer]} {event}"
                return f"Record {said}", f"Recorded {said}"
            case "counter" if self.decline:
                time = f"the time that {who} proposes for {title}, {when}"
                return f"Decline {time}", f"Noted as declined: {time}"
            case "counter":
                move = f"{title} to {when}, as {who} proposes"
                return f"Move {move}", f"Moved {move}"
            case "update":
                return f"Update {event}", f"Updated {event}"
        return f"Add {event}", f"Added {event}"

    def preview(self, now: datetime) -> Preview:
        terms, verdict, zone = self.terms, self.verdict, self.terms.author.zone
        facts = [*self._says(), *mailed_words.facts(verdict, zone), terms.source]
        facts += [Fact("Calendar", terms.calendar)] * (len(terms.calendars) > 1)
        facts += list(self.invitations.facts()) or [Fact("Notified", "Nobody")]
        is_new = not verdict.before or verdict.before.description != self.details.description
        text = mailed_words.notes(self.details) if is_new else ""
        return Preview(cards.title_of(self.details), tuple(facts), text, slot=self._slot())

    def _says(self) -> list[Fact]:
        verdict, who = self.verdict, printable_line(self.verdict.who or self.terms.mail_from, 320)
        match verdict.kind:
            case "cancellation":
                return [Fact("Cancelled by", who)]
            case "reply":
                return [Fact(mailed_words.ANSWERS[verdict.answer].capitalize(), who)]
            case "counter":
                answer = "Keep the present time" if self.decline else "Take the new time"
                return [Fact("Proposed by", who), Fact("Answer", answer)]
            case "update" if verdict.answer == "NEEDS-ACTION":
                return [Fact("Your answer", "None yet. This does not answer the organizer.")]
        return []

    def _slot(self) -> Slot | None:
        zone, before = self.terms.author.zone, self.verdict.before
        old = cards.on_day(before, zone, self.terms.target.event_id) if before else None
        if self.moves:
            new = cards.on_day(self.details, zone)
            return Slot(new.start.date(), new, old, old)
        is_off = self.verdict.kind == "cancellation"
        return Slot(old.start.date(), None, old, old) if old and is_off else None

    def change(self) -> Receive | Update:
        if self.verdict.kind == "counter" and not self.decline:
            return Update(self.terms.author, self.terms.target, self.details)
        return self.terms.change("DECLINED" if self.decline else None)

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        if self.decline:
            return SendCalendarNotice.finishing(self, action, now)
        return SendInvitation.finishing(self, action, now)

    def irreversible(self, action: Action) -> str:
        if self.decline:
            return "This only told the guest so, and a sent mail cannot be recalled."
        return super().irreversible(action)

    def traced(self, trace: Trace, action: Action) -> Trace:
        guest = self.verdict.who if self.verdict.kind == "reply" else ""
        return trace.model_copy(update={"guest": guest})

    def heading(self) -> str:
        return "New time declined" if self.decline else "Updated invitation"

    def evidence(self, *, found: bool) -> str:
        return f"{'Found this change in' if found else 'Saved the change to'} the calendar."
