"""Telling the organizer of an event whether the owner will come."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, ClassVar, Literal
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from assistant.accounts import Accounts
from assistant.accounts.calendars import NotEditable
from assistant.accounts.calendars.changes import Answer, Receive, Status, Target
from assistant.accounts.calendars.drafts import Snapshot
from assistant.accounts.calendars.verdicts import taken_in
from assistant.actions.calendar import cards, mailed_terms, mailed_words, time_warnings
from assistant.actions.calendar.event_kind import EventKind, EventTerms
from assistant.actions.calendar.mailed_terms import MailedTerms
from assistant.actions.calendar.reversible import Reversible
from assistant.actions.calendar.send_calendar_notice import SendCalendarNotice
from assistant.actions.calendar.traces import Trace
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import Control, FormField, Line
from assistant.errors import Invalid
from assistant.ledger.records import Action, Caution
from assistant.owner import Owner

_STATUSES: dict[str, Status] = {
    "accept": "ACCEPTED",
    "decline": "DECLINED",
    "tentative": "TENTATIVE",
}
_ANSWERS: dict[str, str] = {status: answer for answer, status in _STATUSES.items()}


def _as_answer(value: object) -> object:
    if not isinstance(value, str):
        return value
    return _ANSWERS.get(value.strip().upper(), value.strip().lower())


class AnswerInvitation(Reversible, EventKind):
    """Answer an invitation, in the calendar or in a mail, and tell its organizer."""

    tool = "answer_invitation"
    noun = "Answer"
    plural = "answers to invitations"
    terms_type: ClassVar[type[EventTerms]] = MailedTerms

    event_id: Annotated[Line, Control.NONE] = Field("", description="From list_events.")
    message_id: Annotated[Line, Control.NONE] = Field(
        "", description="In place of event_id.", validate_default=True
    )
    answer: Annotated[
        Literal["accept", "decline", "tentative"], BeforeValidator(_as_answer), Control.CHOICE
    ] = Field(title="Answer")

    @property
    def status(self) -> Status:
        return _STATUSES[self.answer]

    @field_validator("message_id")
    @classmethod
    def _one_of_the_ids(cls, value: str, info: ValidationInfo) -> str:
        if bool(value) == bool(info.data.get("event_id")):
            raise ValueError("Give either this or event_id.")
        return value

    @property
    def mailed(self) -> MailedTerms:
        assert isinstance(self.terms, MailedTerms)
        return self.terms

    @property
    def target(self) -> Target:
        return self.mailed.target if self.message_id else super().target

    @property
    def event(self) -> Snapshot:
        """Of a mailed invitation, the event as it is once that has been taken in."""
        if self.message_id and self._event is None:
            self._event = Snapshot.of(self._unanswered(), self.target, self.terms.author)
        return super().event

    def _unanswered(self) -> str:
        terms = self.mailed
        return taken_in(terms.message, terms.content, terms.mail_from, terms.author)

    def _current_terms(self, accounts: Accounts) -> MailedTerms:
        if not self.message_id:
            return MailedTerms(**super()._current_terms(accounts).model_dump())
        item = mailed_terms.checked(accounts, self.message_id, to_answer=True)
        return MailedTerms.of_mail(accounts, item)

    def review(self, accounts: Accounts) -> list[Caution]:
        event = self.event
        if event.organizer is not None and event.is_own:
            raise NotEditable("The person organises this event. Change or cancel it instead.")
        if not event.answers:
            raise NotEditable(
                "None of the person's addresses is invited to this event, so there is nothing to "
                "answer. If one of its attendees is theirs, they can add it to their other "
                "addresses in Settings."
            )
        brings_news = self.message_id and self.mailed.verdict.standing == "open"
        if event.answers == {self.status} and not brings_news:
            raise Invalid({"answer": "This is the person's answer already."})
        doubts = self._doubts() if self.message_id else []
        if self.answer == "decline":
            return doubts
        series = None if event.scope == "occurrence" else self.draft
        return doubts + time_warnings.clashes(accounts, event.details, series, self.target.event_id)

    def _doubts(self) -> list[Caution]:
        terms = self.mailed
        unlisted = (
            "The invitation names none of your addresses. "
            f"Your answer adds {terms.sender} to its guests."
        )
        return terms.doubts + [Caution("not_invited", unlisted)] * (not terms.verdict.invited)

    def notices(self, owner: Owner, now: datetime) -> list[Caution]:
        once = self.event.scope != "series"
        return time_warnings.past(self.event.details.start, now) if once else []

    def form(self, zone: ZoneInfo) -> list[FormField]:
        """A mail says for itself which occurrences it is about."""
        return [it for it in super().form(zone) if it.name == "answer" or not self.message_id]

    def headline(self) -> str:
        verb = "Tentatively accept" if self.answer == "tentative" else self.answer.capitalize()
        return f"{verb} {cards.meant(self.event)}"

    def preview(self, now: datetime) -> Preview:
        event = self.event
        earlier = sorted(each.capitalize() for each in event.answers & _ANSWERS.keys())
        earlier = [] if earlier == [self.heading()] else earlier
        answer = Fact("Answer", self.heading(), ", ".join(earlier))
        after = None if self.answer == "decline" else event.details
        before = self.mailed.verdict.before if self.message_id else None
        shown = self.shown(
            after, answer, *cards.facts(event.details, self.terms.author.zone, before)
        )
        return self._with_mail(shown) if self.message_id else shown

    def _with_mail(self, shown: Preview) -> Preview:
        """The picture of the day shows the event as the calendar holds it, if it does."""
        terms, slot, zone = self.mailed, shown.slot, self.terms.author.zone
        if slot and terms.verdict.standing == "open":
            before = terms.verdict.before
            old = cards.on_day(before, zone, self.target.event_id) if before else None
            freed = old if terms.verdict.moves or not slot.taken else None
            slot = replace(slot, vacated=freed, stored=old) if slot.taken or old else None
        text = mailed_words.notes(self.event.details)
        facts = list(shown.facts)
        if self.event.scope == "occurrence":  # the mail may be about further ones
            scope = Fact("Applies to", mailed_words.scope(terms.verdict))
            facts = [scope if fact.label == scope.label else fact for fact in facts]
        facts += [*mailed_words.other_dates(terms.verdict), terms.source]
        return replace(shown, facts=tuple(facts), text=text, slot=slot)

    def change(self) -> Answer | Receive:
        if self.message_id:
            return self.mailed.change(self.status)
        return Answer(self.terms.author, self.target, self.status)

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> SendCalendarNotice:
        return SendCalendarNotice.finishing(self, action, now)

    def irreversible(self, action: Action) -> str:
        if self.event.answers - _ANSWERS.keys() and not self.unreached(action, "REPLY"):
            return (
                "You had not answered before, and a sent answer cannot be recalled. "
                "To change it, press another answer on the invitation, or ask for one."
            )
        return super().irreversible(action)

    def traced(self, trace: Trace, action: Action) -> Trace:
        """Only the answer is taken back, and not what the organizer's mail has brought."""
        before = {"earlier": self._unanswered()} if self.message_id and self.version else {}
        declined = {"declined_at_exchange": self.terms.exchange and self.answer == "decline"}
        return super().traced(trace, action).model_copy(update={**before, **declined})

    def beyond_reverse(self) -> list[str]:
        brought_news = self.message_id and self.version and self.mailed.verdict.standing == "open"
        return ["What the organizer's mail has changed"] * bool(brought_news)

    def heading(self) -> str:
        return self.status.capitalize()

    def summary(self) -> str:
        if self.terms.exchange and self.answer == "decline":  # Outlook may remove it
            return f"Declined {cards.meant(self.event)}."
        return f"Marked as {self.status.lower()} in your calendar: {cards.meant(self.event)}."
