"""Telling the organizer of an event whether the owner will come."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from assistant.accounts import Accounts
from assistant.accounts.calendars import NotEditable
from assistant.accounts.calendars.changes import Answer, Status
from assistant.actions.calendar import cards, time_warnings
from assistant.actions.calendar.event_kind import EventKind
from assistant.actions.calendar.send_calendar_notice import SendCalendarNotice
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import Control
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


class AnswerInvitation(EventKind):
    """Answer an invitation and tell its organizer."""

    tool = "answer_invitation"
    noun = "Answer"
    plural = "answers to invitations"

    answer: Annotated[
        Literal["accept", "decline", "tentative"], BeforeValidator(_as_answer), Control.CHOICE
    ] = Field(title="Answer")

    @property
    def status(self) -> Status:
        return _STATUSES[self.answer]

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
        if event.answers == {self.status}:
            raise Invalid({"answer": "This is the person's answer already."})
        if self.answer == "decline":
            return []
        series = None if event.scope == "occurrence" else self.draft
        return time_warnings.clashes(accounts, event.details, series, self.event_id)

    def notices(self, owner: Owner, now: datetime) -> list[Caution]:
        return time_warnings.past(self.event.details.start, now) if not self.whole_series else []

    def headline(self) -> str:
        verb = "Tentatively accept" if self.answer == "tentative" else self.answer.capitalize()
        return f"{verb} {cards.meant(self.event)}"

    def preview(self, now: datetime) -> Preview:
        event = self.event
        earlier = sorted(each.capitalize() for each in event.answers & _ANSWERS.keys())
        answer = Fact("Answer", self.heading(), ", ".join(earlier))
        after = None if self.answer == "decline" else event.details
        return self.shown(after, answer, *cards.facts(event.details, self.terms.author.zone))

    def change(self) -> Answer:
        return Answer(self.terms.author, self.target, self.status)

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> SendCalendarNotice:
        return SendCalendarNotice.finishing(self, action, now)

    def heading(self) -> str:
        return self.status.capitalize()

    def summary(self) -> str:
        return f"Marked as {self.status.lower()} in your calendar: {cards.meant(self.event)}."
