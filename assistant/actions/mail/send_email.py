"""Sending a new mail."""

from typing import Annotated

from pydantic import Field

from assistant.accounts import Accounts
from assistant.accounts.mail.compose import Letter
from assistant.actions.fields import ONE_LINE, Caption, People, Required, Text
from assistant.actions.mail.writing import (
    AsDraft,
    Attachments,
    NoSignature,
    Sender,
    Writing,
    WritingTerms,
)
from assistant.ledger.records import Caution


class SendEmail(Writing[WritingTerms]):
    """Send a new plain-text mail."""

    tool = "send_email"
    noun = "Mail"
    plural = "new mail"
    terms_type = WritingTerms

    to: Annotated[People, Required, Field(title="To")]
    cc: People = Field([], title="Cc")
    bcc: People = Field([], title="Bcc")
    subject: Annotated[Caption, Required, Field(title="Subject", description=ONE_LINE)]
    body: Annotated[Text, Required, Field(title="Body", description="Complete, ready to send.")]
    sender: Sender = ""
    attachments: Attachments = Field([])
    draft: AsDraft = False
    no_signature: NoSignature = False

    def look(self, accounts: Accounts) -> tuple[WritingTerms, list[Caution]]:
        contents = self.contents(accounts)
        terms = WritingTerms(**self.shared_terms(accounts, contents))
        return terms, self.checked(accounts, terms, contents)

    def letter(self) -> Letter:
        return self.written(self.to, self.subject, self.signed, cc=self.cc, bcc=self.bcc)
