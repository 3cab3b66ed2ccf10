"""Passing a mail on, with its layout and its files."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import Annotated, Any

from pydantic import Field

from assistant.accounts import Accounts
from assistant.accounts.mail import Attachment, Message
from assistant.accounts.mail.compose import Letter
from assistant.actions import crossing, fields
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import Control, Files, Id, People, Required, Text
from assistant.actions.mail import answering, enclosures, originals
from assistant.actions.mail.enclosures import Contents
from assistant.actions.mail.writing import AsDraft, NoSignature, Sender, Writing, WritingTerms
from assistant.actions.steps import Chore
from assistant.ledger.database import Transaction
from assistant.ledger.records import Caution, Request


class ForwardTerms(WritingTerms):
    subject: str
    quoted: str


class ForwardEmail(Writing[ForwardTerms]):
    """Forward a mail with all its text. To send only a file of it, use send_email."""

    tool = "forward_email"
    noun = "Forward"
    terms_type = ForwardTerms
    original_in_words = "The mail that this passes on"

    message_id: Id = Field(description="From search_email.")
    to: Annotated[People, Required, Field(title="To")]
    cc: People = Field([], title="Cc")
    bcc: People = Field([], title="Bcc")
    body: Text = Field("", title="Note", description="A note above it.")
    sender: Sender = ""
    attachments: Annotated[Files | None, Control.FILES] = Field(
        None, title="Files", description="File ids. Omit for all of its own."
    )
    draft: AsDraft = False
    no_signature: NoSignature = False

    def look(self, accounts: Accounts) -> tuple[ForwardTerms, list[Caution]]:
        message = accounts.mailbox.read(self.message_id)
        contents = self._contents(accounts, message)
        shared = self.shared_terms(accounts, contents, self.sender_for(accounts, message), message)
        going = self.attachments
        left_out = [it for it in message.attachments if going is not None and it.id not in going]
        options = map(enclosures.option, enclosures.plainly_named(left_out))
        offered = tuple(replace(each, taken_off=True) for each in options)
        terms = ForwardTerms(
            **shared | {"choices": replace(shared["choices"], left_out=offered)},
            subject=originals.subject(message.summary, "Fwd", already="fwd?|wg|转发"),
            quoted=self.terms.quoted if self.is_old else _quoted(message, accounts.owner.zone),
        )
        warnings = self.checked(accounts, terms, contents)
        return terms, warnings + crossing.came_for_another(accounts, message.summary, terms.account)

    def arguments(self) -> dict[str, Any]:
        """A card lists the files that go, so that one can be taken off or added."""
        args = super().arguments()
        if self.attachments is None and self.seen:
            ids = [each.value for each in self.terms.choices.files]
            if len(ids) <= fields.MAX_IDS and (ids or not self.terms.attachments):
                args["attachments"] = ids
        return args

    def check(self, tx: Transaction, request: Request, accounts: Accounts) -> Iterator[Caution]:
        """Some models give an empty list for every argument that they do not mean to use."""
        yield from super().check(tx, request, accounts)
        if self.attachments == [] and self._left_out:
            yield Caution("files_left_out", f"This goes without its files: {self._left_out}.")

    def letter(self) -> Letter:
        body = f"{self.signed.rstrip()}\n\n{self.terms.quoted}".lstrip("\n")
        return self.written(self.to, self.terms.subject, body, cc=self.cc, bcc=self.bcc)

    def contents(self, accounts: Accounts) -> Contents:
        return self._contents(accounts, accounts.mailbox.read(self.message_id))

    def filled(self, contents: Contents) -> Letter:
        heading = self.terms.quoted.partition("\n\n")[0].split("\n")
        page = originals.forward_html(self.signed, heading, contents.html)
        return super().filled(replace(contents, html=page))

    def preview(self, now: datetime) -> Preview:
        plain = super().preview(now)
        facts = (*plain.facts, *([Fact("Left out", self._left_out)] if self._left_out else []))
        return replace(plain, facts=facts, quoted=self.terms.quoted, original=self.message_id)

    def chores(self) -> list[Chore]:
        return [answering.marking(answering.FORWARDED, lambda mailbox: [self.message_id])]

    @property
    def _left_out(self) -> str:
        return ", ".join(each.label for each in self.terms.choices.left_out)

    def _contents(self, accounts: Accounts, message: Message) -> Contents:
        own, html, pictures = message.attachments, message.html, message.pictures
        if self.is_old:  # its card shows plain text, and the pictures among the files
            own = tuple(sorted(own + pictures, key=lambda it: int(it.id.rpartition(".")[2])))
            html, pictures = "", ()
        chosen = [each.id for each in own] if self.attachments is None else self.attachments
        files = enclosures.fetch(accounts, chosen, own)
        # A text that is too long for a card goes along whole as a file.
        if len(fields.printable(message.text).strip()) > fields.MAX_TEXT:
            whole = message.text.encode("utf-8-sig")
            files.append(Attachment("whole-text.txt", "text/plain", whole))
        return Contents(files, html, enclosures.plainly_named(pictures))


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
