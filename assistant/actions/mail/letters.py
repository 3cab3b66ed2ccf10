"""What the kinds that send a mail have in common."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Generic, TypeVar

from assistant.accounts import Accounts
from assistant.accounts.mail import Attachment
from assistant.accounts.mail.compose import Letter
from assistant.actions.kind import Fact, Outward, Preview
from assistant.actions.sending import Sending, SendingTerms
from assistant.actions.steps import Attempt, Step

T = TypeVar("T", bound=SendingTerms)


class Mailing(Outward[T], Generic[T]):
    @abstractmethod
    def letter(self) -> Letter:
        """Made of the arguments and the terms alone, so it is what the card shows."""

    def attachments(self, accounts: Accounts) -> Sequence[Attachment]:
        return ()

    def headline(self) -> str:
        return f"{self.noun} “{self.letter().subject}” to {', '.join(self.people())}"

    def people(self) -> list[str]:
        return self.letter().recipients

    def preview(self, now: datetime) -> Preview:
        letter = self.letter()
        lines = {"From": [letter.sender], "To": letter.to, "Cc": letter.cc, "Bcc": letter.bcc}
        facts = tuple(Fact(label, ", ".join(people)) for label, people in lines.items() if people)
        return Preview(letter.subject, facts, letter.body)

    def steps(self, attempt: Attempt) -> Iterator[Step]:
        def whole() -> Letter:
            return replace(self.letter(), attachments=self.attachments(attempt.accounts))

        return Sending(attempt, self.terms, f"“{self.letter().subject}”", whole).steps()
