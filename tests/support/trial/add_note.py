from pathlib import Path
from typing import Annotated

from pydantic import Field

from assistant.actions.cards import Preview
from assistant.actions.fields import Line, Required
from assistant.actions.kind import Kind, Terms
from assistant.actions.steps import Step
from assistant.ledger.journal import Outcome, StepState
from assistant.ledger.records import Caution


class AddNote(Kind[Terms]):
    """Add a line to the person's notes."""

    tool = "add_note"
    noun = "Note"
    icon = "file"
    check_codes = ("shared",)

    text: Annotated[Line, Required, Field(title="Wording")]

    def check(self, tx, request, accounts):
        return [Caution("shared", "Others can read these notes.")]

    def headline(self):
        return f"Note “{self.text}”"

    def preview(self, now):
        return Preview(text=self.text)

    def steps(self):
        return [Step("note", self._append, repeatable=False)]

    def _append(self, attempt):
        attempt.start()
        with Path("notes.txt").open("a") as notes:
            print(self.text, file=notes)
        return Outcome(StepState.DONE, f"Noted “{self.text}”.")
