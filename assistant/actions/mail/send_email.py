"""Sending a new mail."""

from typing import Annotated

from pydantic import Field

from assistant.accounts import Accounts
from assistant.accounts.mail.compose import Letter
from assistant.accounts.naming import MAIN
from assistant.actions.fields import ONE_LINE, Caption, People, Required, Text
from assistant.actions.mail import identity
from assistant.actions.mail.writing import (
    AsDraft,
    Attachments,
    NoSignature,
    Sender,
    Sent,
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
        terms = WritingTerms(**self.shared_terms(accounts, contents, self._sent(accounts)))
        return terms, self.checked(accounts, terms, contents)

    def _sent(self, accounts: Accounts) -> Sent:
        """It is chosen once, so that mail which is sent meanwhile does not change a card."""
        seen = self.seen
        if self.sender:
            account, sender = identity.named_sender(
                accounts, self.sender, seen.account if seen else MAIN
            )
            return Sent(account, sender, account.owner.email)
        first = accounts.each[0]
        if not seen:
            account, sender = identity.last_used(accounts, [*self.to, *self.cc])
        elif seen.account != MAIN or first.owner.has_address(seen.choices.usual_sender):
            account, sender = identity.named_sender(
                accounts, seen.choices.usual_sender, seen.account
            )
        else:  # if the address has been changed in the settings, this brings the card back
            account, sender = first, first.owner.email
        return Sent(account, sender, sender)

    def letter(self) -> Letter:
        return self.written(self.to, self.subject, self.signed, cc=self.cc, bcc=self.bcc)
