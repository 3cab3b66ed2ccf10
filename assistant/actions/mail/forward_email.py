"""Passing a mail on, with its attachments."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import Annotated, Self

from pydantic import BaseModel, Field

from assistant.accounts import Accounts
from assistant.accounts.mail import Attachment, Message
from assistant.accounts.mail.compose import Letter
from assistant.actions import fields
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import Id, People, Required, Text
from assistant.actions.mail import originals
from assistant.actions.mail.letters import Mailing
from assistant.actions.sending import SendingTerms
from assistant.actions.steps import TryLater
from assistant.ledger.records import Caution
from assistant.owner import Owner


class Enclosure(BaseModel):
    name: str
    size: int
    sha256: str

    @classmethod
    def of(cls, attachment: Attachment) -> Self:
        content = attachment.content
        digest = hashlib.sha256(content).hexdigest()
        return cls(name=attachment.name, size=len(content), sha256=digest)


class ForwardTerms(SendingTerms):
    subject: str
    quoted: str
    attachments: list[Enclosure]


class ForwardEmail(Mailing[ForwardTerms]):
    """Forward a mail with its attachments."""

    tool = "forward_email"
    noun = "Forward"
    terms_type = ForwardTerms

    message_id: Id = Field(description="From search_email.")
    to: Annotated[People, Required, Field(title="To")]
    cc: People = Field([], title="Cc")
    bcc: People = Field([], title="Bcc")
    body: Text = Field("", title="Note", description="A note above it.")

    def look(self, accounts: Accounts) -> tuple[ForwardTerms, list[Caution]]:
        message = accounts.mailbox.read(self.message_id)
        terms = ForwardTerms(
            **SendingTerms.of(accounts),
            subject=originals.subject(message.summary, "Fwd", already="fwd?|wg|转发"),
            quoted=_quoted(message, accounts.owner.zone),
            attachments=[Enclosure.of(each) for each in _files(message)],
        )
        return terms, terms.warnings

    def letter(self) -> Letter:
        terms = self.terms
        body = f"{self.body.rstrip()}\n\n{terms.quoted}".lstrip("\n")
        return Letter(terms.sender, self.to, terms.subject, body, self.cc, self.bcc)

    def attachments(self, accounts: Accounts) -> Sequence[Attachment]:
        found = _files(accounts.mailbox.read(self.message_id))
        if [Enclosure.of(each) for each in found] != self.terms.attachments:
            raise TryLater("The attachments have changed.")  # the next look then shows how
        return found

    def notices(self, owner: Owner, now: datetime) -> list[Caution]:
        return [] if self.terms.attachments else super().notices(owner, now)

    def preview(self, now: datetime) -> Preview:
        plain = super().preview(now)
        files = [
            Fact("Attached", f"{e.name} ({e.size:,} bytes)", style="file")
            for e in self.terms.attachments
        ]
        facts = (*plain.facts, *files)
        return replace(
            plain, facts=facts, text=self.body, quoted=self.terms.quoted, original=self.message_id
        )


def _files(message: Message) -> list[Attachment]:
    """A text that is too long for a card goes along whole as a file."""
    files = [replace(each, name=_plain(each.name)) for each in message.attachments]
    if len(fields.printable(message.text).strip()) > fields.MAX_TEXT:
        files.append(Attachment("whole-text.txt", "text/plain", message.text.encode("utf-8-sig")))
    return files


def _plain(name: str) -> str:
    """A receiver would decode what looks like an encoded word, and see another name."""
    return fields.printable_line(name, 255).replace("=?", "=_")


def _quoted(message: Message, zone: tzinfo) -> str:
    summary = message.summary
    headers = {
        "From": originals.author(summary),
        "Date": originals.sent_at(summary, zone),
        "Subject": originals.subject(summary),
        "To": fields.printable_line(", ".join(map(str, summary.to)), 2000),
        "Cc": fields.printable_line(", ".join(map(str, summary.cc)), 2000),
    }
    lines = [f"{name}: {value}" for name, value in headers.items() if value]
    return "\n".join(
        ["Forwarded message", *lines, "", originals.excerpt(message.text, fields.MAX_TEXT)]
    )
