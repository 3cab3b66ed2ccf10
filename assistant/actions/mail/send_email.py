"""Sending a new mail."""

from typing import Annotated

from pydantic import Field

from assistant.accounts import Accounts
from assistant.accounts.mail.compose import Letter
from assistant.actions.fields import ONE_LINE, Caption, People, Required, Text
from assistant.actions.mail.letters import Mailing
from assistant.actions.sending import SendingTerms
from assistant.ledger.records import Caution


class SendEmail(Mailing[SendingTerms]):
    """Send a new plain-text mail from the person."""

    tool = "send_email"
    noun = "Mail"
    plural = "new mail"
    terms_type = SendingTerms

    to: Annotated[People, Required, Field(title="To")]
    cc: People = Field([], title="Cc")
    bcc: People = Field([], title="Bcc")
    subject: Annotated[Caption, Required, Field(title="Subject", description=ONE_LINE)]
    body: Annotated[Text, Required, Field(title="Body", description="Complete, ready to send.")]

    def look(self, accounts: Accounts) -> tuple[SendingTerms, list[Caution]]:
        terms = SendingTerms(**SendingTerms.of(accounts))
        return terms, terms.warnings

    def letter(self) -> Letter:
        return Letter(self.terms.sender, self.to, self.subject, self.body, self.cc, self.bcc)
