"""A new offer in the same mail thread, when the answer to the last one cannot be booked."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated

from assistant.accounts import Accounts
from assistant.accounts.calendars import Span
from assistant.actions.calendar.offering import Offering
from assistant.actions.fields import Control, Id, Line
from assistant.actions.mail import answering
from assistant.actions.steps import Chore
from assistant.features.meetings.arrange_meeting import ArrangeMeeting, ArrangingTerms
from assistant.features.meetings.book_meeting import ABOUT_ANSWERS
from assistant.ledger.records import Caution


class OfferOtherTimes(ArrangeMeeting):
    """Its people, subject and text come from the earlier offer and from code, never from a mail."""

    tool = "offer_other_times"
    noun = "New offer"
    for_agents = False
    check_codes = (ABOUT_ANSWERS,)

    offer_id: Id  # of the offer that it takes the place of
    thread_subject: Annotated[Line, Control.NONE]
    tried: Annotated[list[datetime], Control.NONE]  # the times of that offer and those before it

    def look(self, accounts: Accounts) -> tuple[ArrangingTerms, list[Caution]]:
        terms, warnings = super().look(accounts)
        if seen := self.seen:
            terms = terms.model_copy(update={"said": seen.said, "references": seen.references})
        return terms, warnings

    @property
    def subject(self) -> str:
        return self.thread_subject

    def avoided(self) -> Sequence[Span]:
        return [(each, each + timedelta(minutes=self.duration_minutes)) for each in self.tried]

    def offering(self) -> Offering:
        return replace(super().offering(), replaces=self.offer_id)

    def chores(self) -> list[Chore]:
        answered = [each.message_id for each in self.terms.said]
        return [answering.marking(answering.ANSWERED, lambda mailbox: answered)]
