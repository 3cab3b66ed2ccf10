"""Answering a mail, in its thread."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from assistant.accounts import Accounts
from assistant.accounts.contacts import Person
from assistant.accounts.mail import Mailbox, Message, Summary, automatic
from assistant.accounts.mail.compose import Letter, distinct
from assistant.accounts.mail.headings import read_heading
from assistant.actions import crossing, fields
from assistant.actions.calendar import named_times
from assistant.actions.calendar.offering import MAIL, Offering, OfferTerms
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import (
    Flag,
    Id,
    People,
    Required,
    Text,
)
from assistant.actions.kind import Kind
from assistant.actions.mail import answering, originals
from assistant.actions.mail.writing import (
    AsDraft,
    Attachments,
    NoSignature,
    Sender,
    Writing,
    WritingTerms,
)
from assistant.actions.steps import Chore, Step
from assistant.dates import describe_time
from assistant.errors import Invalid
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Caution, Request
from assistant.owner import Owner

MAX_QUOTED = 5000


class ReplyTerms(WritingTerms):
    to: list[str]
    others: list[str]  # whom a reply to all reaches as well
    subject: str
    references: list[str]
    quoted: str
    conversation: list[str]  # its messages' ids, so that a new one voids an approval
    offer: OfferTerms | None = None  # the meeting times that triage has had it offer


class ReplyToEmail(Writing[ReplyTerms]):
    """Reply to a mail in plain text. It is quoted for you."""

    tool = "reply_to_email"
    noun = "Reply"
    terms_type = ReplyTerms
    original_in_words = "The mail that this answers"

    message_id: Id = Field(description="From search_email.")
    body: Annotated[Text, Required, Field(title="Body", description="Complete, ready to send.")]
    reply_all: Flag = Field(False, title="Reply to all")
    to: People = Field([], title="To instead", description="Only to replace the usual recipient.")
    cc: People = Field([], title="Also Cc")
    bcc: People = Field([], title="Bcc")
    sender: Sender = ""
    attachments: Attachments = Field([])
    draft: AsDraft = False
    no_signature: NoSignature = False

    def look(self, accounts: Accounts) -> tuple[ReplyTerms, list[Caution]]:
        owner, message = accounts.owner, accounts.mailbox.read(self.message_id)
        summary, thread = message.summary, accounts.mailbox.thread(self.message_id)
        audience, unusable = _audience(message, owner, accounts.of_message(summary.id).owner)
        if not (audience["to"] or self.to):
            raise Invalid({"message_id": "It has no address to reply to. Write a new mail."})
        if self.reply_all and len(audience["others"]) > fields.MAX_PEOPLE:
            raise Invalid(
                {"reply_all": f"That is over {fields.MAX_PEOPLE} people. Reply to the sender."}
            )
        contents = self.contents(accounts)
        sent = self.sender_for(accounts, message)
        offer, lost_times = self._look_at_offer(accounts, sent.account.name)
        terms = ReplyTerms(
            **self.shared_terms(accounts, contents, sent, message),
            **audience,
            subject=originals.subject(summary, "Re", already="re|aw|sv|回复"),
            references=answering.references(message),
            quoted=self.terms.quoted if self.is_old else _quoted(message, owner),
            conversation=sorted(each.id for each in thread),
            offer=offer,
        )
        terms = self._to_those_shown(terms)
        warnings = [*self.checked(accounts, terms, contents), *lost_times]
        warnings += crossing.came_for_another(accounts, summary, terms.account)
        warnings += _misdirected(accounts.mailbox, message, self.under(terms).letter().to)
        warnings += _newer(summary, thread, owner)
        if summary.folder.role in ("trash", "junk"):
            where = f"The mail that this answers is now in {summary.folder.name}."
            warnings.append(Caution("discarded", where))
        if unusable and self.reply_all:
            names = fields.printable_line(", ".join(unusable), 300)
            warnings.append(Caution("left_out", f"These cannot be written to: {names}."))
        return terms, warnings

    def check(self, tx: Transaction, request: Request, accounts: Accounts) -> Iterator[Caution]:
        """A reply that is set for later is not in the thread yet, so its mail looks unanswered."""
        yield from super().check(tx, request, accounts)
        for other in tx.actions.having(ActionStatus.APPROVED):
            same = other.tool == self.tool and other.effect.args["message_id"] == self.message_id
            if same and other.send_at:
                when = describe_time(other.send_at.astimezone(accounts.owner.zone))
                yield Caution("similar", f"Another reply to this mail is set for {when}.")

    def letter(self) -> Letter:
        terms = self.terms
        to, all_of_them = self.to or terms.to, [*terms.to, *terms.others]
        everyone = distinct([*to, *(all_of_them if self.reply_all else ()), *self.cc])
        return self.written(
            to=to,
            cc=everyone[len(to) :],
            bcc=self.bcc,
            subject=terms.subject,
            body=f"{self.signed.rstrip()}\n\n{terms.quoted}",
            references=terms.references,
        )

    def preview(self, now: datetime) -> Preview:
        plain, count = super().preview(now), len(self.terms.conversation)
        facts = (*plain.facts, *([Fact("Thread", f"{count} messages")] if count > 1 else []))
        facts += tuple(self.offer.facts()) if self.offer else ()
        return replace(plain, facts=facts, quoted=self.terms.quoted, original=self.message_id)

    def chores(self) -> list[Chore]:
        return [answering.marking(answering.ANSWERED, lambda mailbox: [self.message_id])]

    @property
    def offer(self) -> OfferTerms | None:
        """What it offers as it is worded now. A draft holds nothing."""
        if self.draft or not self.terms.offer:
            return None
        return named_times.narrowed(self.terms.offer, self.body, self.to or self.terms.to)

    def steps(self) -> list[Step]:
        if offer := self.offer:
            return Offering(offer, self.terms.subject).steps(self.sending().step())
        return super().steps()

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        if self.offer and not action.journal.has_worked(MAIL):
            return self  # with its holds
        return super().remainder(action, now, accounts)

    def _to_those_shown(self, terms: ReplyTerms) -> ReplyTerms:
        """Adding or removing an account changes which addresses are the owner's, but no card."""
        seen = self.seen
        if seen and (seen.references, seen.quoted) == (terms.references, terms.quoted):
            return terms.model_copy(update={"to": seen.to, "others": seen.others})
        return terms

    def _look_at_offer(
        self, accounts: Accounts, account: str
    ) -> tuple[OfferTerms | None, list[Caution]]:
        seen = self.seen and self.seen.offer
        return named_times.look(accounts, account, seen, self.body) if seen else (None, [])


def _audience(message: Message, owner: Owner, holder: Owner) -> tuple[dict[str, Any], list[str]]:
    """The terms `to` and `others`, and the entries that are not addresses.

    `holder` is the owner in the account that has the mail.
    """
    summary, unusable = message.summary, []

    def addresses(people: Iterable[Person]) -> Iterator[str]:
        for person in people:
            try:
                yield fields.check_address(person.address)
            except ValueError:
                unusable.append(person.address)

    def not_own(people: Iterable[Person]) -> list[Person]:
        return [each for each in people if not owner.address_behind(each.address)]

    asked: Sequence[Person] = summary.reply_to or ([summary.sender] if summary.sender else [])
    # An answer to one's own mail goes on to those that it went to.
    if asked and not not_own(asked):
        from_here = any(holder.address_behind(each.address) for each in asked)
        asked = not_own(summary.to) or not_own(summary.cc) or (summary.to if from_here else asked)
    to = distinct([*addresses(not_own(asked) or asked)])
    others = addresses(not_own([*summary.to, *summary.cc]))
    return {"to": to, "others": distinct([*to, *others])[len(to) :]}, unusable


def _quoted(message: Message, owner: Owner) -> str:
    summary = message.summary
    heading = f"On {originals.sent_at(summary, owner.zone)}, {originals.author(summary)} wrote:"
    lines = originals.excerpt(message.text, MAX_QUOTED).split("\n")
    return "\n".join([heading, *(f"> {line}".rstrip() for line in lines)])


def _misdirected(mailbox: Mailbox, message: Message, to: Sequence[str]) -> Iterator[Caution]:
    """Where a reply goes as the headers ask, but perhaps not to the person who is meant."""
    summary = message.summary
    if unread := [each for each in to if automatic.takes_no_replies(each)]:
        yield Caution("no_reply", f"{unread[0]} takes no replies, so nobody may read this.")
        return
    if not (sender := summary.sender):
        return
    shared = {*read_heading(mailbox.source(summary.id)).lists} if summary.bulk else set()
    if summary.on_behalf_of:
        shared.add(sender.address.lower())
    asked, going = {each.address.lower() for each in summary.reply_to}, {*map(str.lower, to)}
    if lists := sorted(shared & going):
        author = summary.on_behalf_of or sender
        name, own = (fields.printable_line(it, 80) for it in (author.name, author.address))
        words = f"This goes to {lists[0]}, a list or a program, and not to {name or own} alone."
        if own and own.lower() not in shared:
            words += f" The mail gives their own address as {own}."
        yield Caution("list", words)
    elif asked & going and sender.address.lower() not in asked:
        who = originals.author(summary)
        yield Caution("reply_to", f"The mail is from {who}, but asks for replies to go elsewhere.")


def _newer(answered: Summary, thread: Sequence[Summary], owner: Owner) -> Iterator[Caution]:
    ids = [each.id for each in thread]
    if answered.id in ids[:-1]:
        last = thread[-1]
        yield Caution(
            "newer_message",
            f"This conversation has a newer message, from {originals.author(last)} on "
            f"{originals.sent_at(last, owner.zone)}. Read it first.",
        )
