"""A lasting preference. It steers every later request, so only the owner can approve one."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Annotated

from pydantic import AfterValidator, Field

from assistant.accounts import Accounts
from assistant.actions.fields import Limit, Line
from assistant.actions.kind import Fact, Outward, Preview, Terms
from assistant.actions.steps import Attempt, Step
from assistant.errors import Invalid
from assistant.features.preferences import store
from assistant.ledger.database import Transaction
from assistant.ledger.records import ActionStatus, Caution, Outcome


class Remember(Outward[Terms]):
    """Keep a lasting preference of the person's, for every agent to follow."""

    tool = "remember"
    noun = "Preference"

    text: Annotated[
        Line,
        AfterValidator(store.check_wording),
        Limit(store.MAX_CHARACTERS),
        Field(title="Preference", description="One line, clear on its own."),
    ]
    replaces: Annotated[
        Line,
        Field(
            title="Replaces",
            description="A listed one that it contradicts, word for word.",
        ),
    ] = ""

    def look(self, accounts: Accounts) -> tuple[Terms, list[Caution]]:
        return Terms(), []

    def headline(self) -> str:
        return f"Remember “{self.text}”"

    def preview(self, now: datetime) -> Preview:
        replaced = [Fact("Replaces", self.replaces)] if self.replaces else []
        scope = Fact("Holds for", "Every conversation until you delete it in the settings")
        return Preview(self.text, (*replaced, scope))

    def steps(self, attempt: Attempt) -> Iterator[Step]:
        yield Step("remember", partial(self._perform, attempt))

    def _perform(self, attempt: Attempt) -> Outcome:
        attempt.commit()
        try:
            with attempt.write() as tx:
                return self._keep(tx, attempt.key)
        except Invalid as full:
            return Outcome(ActionStatus.FAILED, f"Not remembered. {full.fields['text']}")

    def _keep(self, tx: Transaction, key: str) -> Outcome:
        summary = f"Remembered: “{self.text}”"
        if any(each.id == key for each in store.every(tx)):
            return Outcome(ActionStatus.DONE, summary)
        # It goes by its words, so one that was edited since the card showed it stays.
        if older := store.saying(tx, self.replaces):
            store.delete(tx, older)
            summary += f" It replaces “{older.text}”"
        elif self.replaces:
            summary += " Nothing was replaced: no preference has those words now."
        if not store.saying(tx, self.text):
            store.check_room(tx, self.text)
            store.add(tx, key, self.text, store.CARD)
        return Outcome(ActionStatus.DONE, summary)
