"""Sending a mail that waits in Drafts.

It is composed anew from what the card shows. So nothing goes that its program put there for its own
use, such as the name of an account or a folder.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Annotated

from pydantic import Field

from assistant.accounts import Accounts
from assistant.accounts.connecting import Start
from assistant.accounts.contacts import Person
from assistant.accounts.mail import Mailbox, Message, mime
from assistant.accounts.mail.bodies import read_mail
from assistant.accounts.mail.compose import Letter
from assistant.accounts.mail.threads import is_forward
from assistant.actions import crossing, fields
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import Id, People, Required
from assistant.actions.kind import Kind
from assistant.actions.mail import answering, enclosures
from assistant.actions.mail.enclosures import Contents
from assistant.actions.mail.letters import Mailing, MailTerms
from assistant.actions.mail.privacy import MayBePrivate, tells_of_private
from assistant.actions.sending import SendingTerms
from assistant.actions.steps import Chore
from assistant.errors import Invalid, NotFound
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Caution, Request

_OPEN = (ActionStatus.PENDING, ActionStatus.APPROVED, ActionStatus.RUNNING, ActionStatus.UNKNOWN)
_LATELY = 20  # finished actions, among which one may have yet to move its draft
_SEALS = ("pgp-encrypted", "pgp-signature", "pkcs7-mime", "pkcs7-signature")


class DraftTerms(MailTerms, MayBePrivate):
    to: list[str]
    cc: list[str]
    bcc: list[str]
    reply_to: list[str]
    subject: str
    text: str  # all that its versions say
    plain: str  # its own plain version, if it has HTML too
    references: list[str]
    forwards: bool  # some programs give a forward the same headers as a reply


class SendDraft(Mailing[DraftTerms]):
    """Send a mail in Drafts as it is."""

    tool = "send_draft"
    noun = "Mail"
    plural = "sending drafts"
    terms_type = DraftTerms

    message_id: Id

    def look(self, accounts: Accounts) -> tuple[DraftTerms, list[Caution]]:
        draft, account = self._read(accounts.mailbox), accounts.of_message(self.message_id)
        owner = account.owner
        summary, contents = draft.summary, _contents(draft)
        self._check_place(accounts.mailbox)
        author = summary.sender or Person(owner.email)
        if not (sender := owner.address_behind(author.address)):
            there = f" in the account “{account.name}”, which holds it" * accounts.several
            raise _fault(f"This draft is not from one of the person's addresses{there}.")
        if any(each.content_type.endswith(_SEALS) for each in draft.attachments):
            raise _fault("This draft is encrypted or signed. Send it from its own mail program.")
        if len(text := fields.printable(draft.text)) > fields.MAX_TEXT:
            raise _fault("This draft is too long for a card. Send it from its own mail program.")
        name = fields.printable_line(author.name, 200) or owner.name
        terms = DraftTerms(
            **SendingTerms.of(accounts, account.name) | {"sender": sender, "sender_name": name},
            **dict(contents.described()),
            to=_addresses(summary.to),
            cc=_addresses(summary.cc),
            bcc=_addresses(draft.bcc),
            reply_to=_addresses(summary.reply_to),
            subject=fields.printable_line(summary.subject, fields.MAX_LINE),
            text=text,
            plain=draft.html and _plain_version(accounts.mailbox.source(self.message_id)),
            references=answering.chain(draft.references),
            forwards=is_forward(summary),
            private=tells_of_private(accounts, account.name, (), draft),
        )
        letter = self.under(terms).filled(contents)
        if not letter.recipients:
            raise _fault("This draft has no recipient. Add one in a mail program, or write anew.")
        enclosures.check_size(letter, account.transport, "message_id")
        return terms, [*terms.warnings, *crossing.to_own(accounts, account.name, letter.recipients)]

    def check(self, tx: Transaction, request: Request, accounts: Accounts) -> Iterator[Caution]:
        """It leaves Drafts only after it has gone, so two cards could both send it."""
        lately_done = tx.actions.page([ActionStatus.DONE], None, _LATELY).items
        for other in (*tx.actions.having(*_OPEN, ActionStatus.PARTIAL), *lately_done):
            if other.tool != self.tool or other.effect.args["message_id"] != self.message_id:
                continue
            if other.status in _OPEN:
                raise _fault("This draft has a card already, in the queue or on its way.")
            if other.effect.terms["deliver"]:
                yield Caution("similar", "This draft has been sent already, and would go again.")
                return

    def letter(self) -> Letter:
        terms = self.terms
        return Letter(
            sender=terms.sender,
            sender_name=terms.sender_name,
            to=terms.to,
            cc=terms.cc,
            bcc=terms.bcc,
            reply_to=terms.reply_to,
            subject=terms.subject,
            body=terms.plain or terms.text,
            references=terms.references,
        )

    def preview(self, now: datetime) -> Preview:
        shown = self._shown(now)
        then = [Fact("Then", "Its draft is moved to the trash")] * self.terms.deliver
        return replace(shown, facts=(*shown.facts, *then), original=self.message_id)

    def contents(self, accounts: Accounts) -> Contents:
        return _contents(self._read(accounts.mailbox))

    def chores(self) -> list[Chore]:
        tidy = Chore("draft", "move the draft to the trash", self._discard)
        if not self.terms.references:
            return [tidy]
        marks = answering.FORWARDED if self.terms.forwards else answering.ANSWERED
        return [answering.marking(marks, self._original), tidy]

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        args = {"message_id": self.message_id, **self.unreached(action)}
        return SendRestOfDraft.resolve(args, now)

    def _shown(self, now: datetime) -> Preview:
        return replace(super().preview(now), text=self.terms.text)

    def _read(self, mailbox: Mailbox) -> Message:
        try:
            return mailbox.read(self.message_id)
        except NotFound:  # a mail program saves each change as a new message
            raise _fault(
                "No draft has this id. It may have been changed, sent or deleted. Look in Drafts."
            ) from None

    def _check_place(self, mailbox: Mailbox) -> None:
        if not self._drafts_folder(mailbox):
            raise _fault("This mail is not in Drafts, so it is not sent. Look in Drafts.")

    def _drafts_folder(self, mailbox: Mailbox) -> str | None:
        copies = mailbox.locate([self.message_id]).get(self.message_id, ())
        return next((each.folder.name for each in copies if each.folder.role == "drafts"), None)

    def _discard(self, accounts: Accounts, action: Action, start: Start) -> str:
        mailbox = accounts.named(self.terms.account).needed_mailbox()
        if folder := self._drafts_folder(mailbox):
            mailbox.move([self.message_id], "trash", folder, start)
            return "Moved the draft to the trash."
        return "The draft is no longer in Drafts."

    def _original(self, mailbox: Mailbox) -> list[str]:
        link = self.terms.references[-1]
        with suppress(NotFound):
            for each in mailbox.thread(self.message_id):
                if link in each.links and mailbox.read(each.id).message_id == link:
                    return [each.id]
        return []


class SendRestOfDraft(SendDraft):
    """To those whom the server refused. The draft is in the trash by now."""

    tool = "send_rest_of_draft"
    for_agents = False

    to: Annotated[People, Required, Field(title="To")]
    bcc: People = Field([], title="Bcc")

    def letter(self) -> Letter:
        return replace(super().letter(), to=self.to, cc=(), bcc=self.bcc)

    def preview(self, now: datetime) -> Preview:
        return self._shown(now)

    def chores(self) -> list[Chore]:
        return []

    def _check_place(self, mailbox: Mailbox) -> None:
        pass


def _contents(draft: Message) -> Contents:
    named = enclosures.plainly_named
    return Contents(named(draft.attachments), draft.html, named(draft.pictures))


@mime.parsing()
def _plain_version(source: bytes) -> str:
    """The text that is read from HTML has marks in it, which the person did not write."""
    found = [
        fields.printable(read_mail(version.as_bytes()).text)
        for part in mime.parse(mime.normalise(source)).walk()
        if part.is_multipart() and part.media_type == "multipart/alternative"
        for version in part.children()
        if version.media_type == "text/plain"
    ]
    return found[0] if len(found) == 1 and len(found[0]) <= fields.MAX_TEXT else ""


def _addresses(people: Sequence[Person]) -> list[str]:
    try:
        return fields.resolve_people([each.address for each in people], None)
    except ValueError as error:
        raise _fault(f"The draft cannot go as it is. {error}") from None


def _fault(words: str) -> Invalid:
    return Invalid({"message_id": words})
