"""Sending a new mail."""

from typing import Annotated

from pydantic import Field

from assistant.accounts import Accounts
from assistant.accounts.mail.compose import Letter
from assistant.actions.fields import PEOPLE_HINT, Line, People, Required, Text
from assistant.actions.mail.letters import Mailing
from assistant.actions.sending import SendingTerms
from assistant.ledger.records import Caution


class SendEmail(Mailing[SendingTerms]):
    """Propose a new plain-text mail from the person. The result says what they decided."""

    tool = "send_email"
    noun = "Mail"
    terms_type = SendingTerms

    to: Annotated[People, Required, Field(title="To", description=PEOPLE_HINT)]
    cc: People = Field([], title="Cc", description=PEOPLE_HINT)
    bcc: People = Field([], title="Bcc", description=PEOPLE_HINT)
    subject: Annotated[Line, Required, Field(title="Subject")]
    body: Annotated[Text, Required, Field(title="Body", description="Complete, ready to send.")]

    def look(self, accounts: Accounts) -> tuple[SendingTerms, list[Caution]]:
        terms = SendingTerms(**SendingTerms.of(accounts))
        return terms, terms.warnings

    def letter(self) -> Letter:
        return Letter(self.terms.sender, self.to, self.subject, self.body, self.cc, self.bcc)
