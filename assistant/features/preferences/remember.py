"""A lasting preference. It steers every later request, so only the owner can approve one."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field

from assistant.accounts import Accounts
from assistant.actions import lasting
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import Limit, Line
from assistant.actions.kind import Kind, Terms
from assistant.actions.steps import Attempt, Step
from assistant.errors import Invalid
from assistant.features.preferences import store
from assistant.ledger.database import Transaction
from assistant.ledger.journal import Outcome, StepState
from assistant.ledger.records import Action, Caution, Request, Role


class Remember(Kind[Terms]):
    """Keep a lasting preference of the person's, for every agent to follow."""

    tool = "remember"
    noun = "Preference"
    plural = "new preferences"
    icon = "preference"
    role = Role.SUGGESTION
    reads_accounts = False
    check_codes = lasting.CODES

    text: Annotated[
        Line,
        AfterValidator(store.check_wording),
        Limit(store.MAX_CHARACTERS),
        Field(title="Preference", description="One line, clear on its own."),
    ]
    replaces: Annotated[
        Line,
        Field(title="Replaces", description="A listed one that it contradicts, word for word."),
    ] = ""

    def check(self, tx: Transaction, request: Request, accounts: Accounts) -> Iterator[Caution]:
        older = store.saying(tx, self.replaces)
        if self.replaces and older is None:
            fix = "Copy one exactly, or leave it out."
            raise Invalid({"replaces": f"No preference says this. {fix}"})
        store.check_room(tx, self.text, older)
        return lasting.warnings(tx, request, accounts, as_preference=True)

    def headline(self) -> str:
        return f"Remember “{self.text}”"

    def preview(self, now: datetime) -> Preview:
        replaced = [Fact("Replaces", self.replaces)] if self.replaces else []
        scope = Fact("Holds for", "Every conversation until you delete it in the settings")
        return Preview(self.text, (*replaced, scope))

    def steps(self) -> list[Step]:
        return [Step("remember", self._perform, repeatable=True)]

    def irreversible(self, action: Action) -> str:
        return "To take a preference back, delete or edit it under Preferences in Settings."

    def _perform(self, attempt: Attempt) -> Outcome:
        try:
            with attempt.write() as tx:
                return self._keep(tx, attempt.action.key)
        except Invalid as full:
            return Outcome(StepState.FAILED, f"Not remembered. {full.fields['text']}")

    def _keep(self, tx: Transaction, key: str) -> Outcome:
        summary = f"Remembered: “{self.text}”"
        if any(each.id == key for each in store.every(tx)):
            return Outcome(StepState.DONE, summary)
        # It goes by its words, so one that was edited since the card showed it stays.
        if older := store.saying(tx, self.replaces):
            store.delete(tx, older)
            summary += f" It replaces “{older.text}”"
        elif self.replaces:
            summary += " Nothing was replaced: no preference has those words now."
        if not store.saying(tx, self.text):
            store.check_room(tx, self.text)
            store.add(tx, key, self.text, store.CARD)
        return Outcome(StepState.DONE, summary)
