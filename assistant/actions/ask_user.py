"""A question for the person. Their answer is its whole effect."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from assistant.actions.cards import Preview
from assistant.actions.fields import Required, Text
from assistant.actions.kind import Kind, Terms
from assistant.ledger.records import Role


class AskUser(Kind[Terms]):
    """Ask the person one question instead of guessing."""

    tool = "ask_user"
    noun = "Question"
    icon = "question"
    role = Role.QUESTION
    decisions = ("respond", "reject")
    reads_accounts = False

    question: Annotated[Text, Required, Field(title="Question")]

    def headline(self) -> str:
        return f"Question “{self.question}”"

    def preview(self, now: datetime) -> Preview:
        return Preview(text=self.question)
