"""A question for the person. Their answer is its whole effect."""

from typing import Annotated

from pydantic import Field

from assistant.actions.fields import Required, Text
from assistant.actions.kind import Kind


class AskUser(Kind):
    """Ask the person one question and wait for the answer. Use it instead of guessing."""

    tool = "ask_user"
    noun = "Question"

    question: Annotated[Text, Required, Field(title="Question")]

    def headline(self) -> str:
        return f"Question “{self.question}”"
