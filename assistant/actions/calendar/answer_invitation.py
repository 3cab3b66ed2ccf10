"""Telling the organizer of an event whether the owner will come."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from assistant.accounts import Accounts
from assistant.accounts.calendars.editing import NotEditable, edits
from assistant.actions.calendar import cards, cautions
from assistant.actions.calendar.existing import OnEvent
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import Control
from assistant.errors import Invalid
from assistant.ledger.records import Caution
from assistant.owner import Owner

_STATUSES = {"accept": "ACCEPTED", "decline": "DECLINED", "tentative": "TENTATIVE"}
_ANSWERS = {status: answer for answer, status in _STATUSES.items()}


def _as_answer(value: object) -> object:
    if not isinstance(value, str):
        return value
    return _ANSWERS.get(value.strip().upper(), value.strip().lower())


class AnswerInvitation(OnEvent):
    """Answer an invitation and tell its organizer."""

    tool = "answer_invitation"
    noun = "Answer"
    plural = "answers to invitations"

    answer: Annotated[
        Literal["accept", "decline", "tentative"], BeforeValidator(_as_answer), Control.CHOICE
    ] = Field(title="Answer")

    @property
    def status(self) -> str:
        return _STATUSES[self.answer]

    def review(self, accounts: Accounts) -> list[Caution]:
        target = self.target
        if target.series.organizer and target.series.is_own:
            raise NotEditable("The person organises this event. Change or cancel it instead.")
        if not (given := edits.answers(target)):
            raise NotEditable(
                "None of the person's addresses is invited to this event, so there is nothing to "
                "answer. If one of its attendees is theirs, add it to COUNTERSIGN_ALIASES."
            )
        if given == {self.status}:
            raise Invalid({"answer": "This is the person's answer already."})
        if self.answer == "decline":
            return []
        series = None if target.one else target.series
        return cautions.clashes(accounts, target.details, series, self.event_id)

    def notices(self, owner: Owner, now: datetime) -> list[Caution]:
        return cautions.past(self.target.details.start, now) if not self.whole_series else []

    def headline(self) -> str:
        verb = "Tentatively accept" if self.answer == "tentative" else self.answer.capitalize()
        return f"{verb} {cards.meant(self.target)}"

    def preview(self, now: datetime) -> Preview:
        target = self.target
        earlier = sorted(each.capitalize() for each in edits.answers(target) & _ANSWERS.keys())
        answer = Fact("Answer", self.heading(), ", ".join(earlier))
        after = None if self.answer == "decline" else target.details
        return self.shown(after, answer, *cards.facts(target.details, self.terms.tzinfo))

    def edit(self, key: str = "") -> edits.Edit:
        return edits.answer(self.target, self.status)

    def heading(self) -> str:
        return self.status.capitalize()

    def summary(self) -> str:
        return f"Marked as {self.status.lower()} in your calendar: {cards.meant(self.target)}."
