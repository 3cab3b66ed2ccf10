"""What a new mail, a reply and a forward share: a sender, a signature, files, and Drafts."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import zip_longest
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, NamedTuple, Self, TypeVar
from zoneinfo import ZoneInfo

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from assistant.accounts import Accounts
from assistant.accounts.account import Account
from assistant.accounts.mail import Message
from assistant.accounts.mail.compose import Letter
from assistant.accounts.naming import MAIN
from assistant.actions import crossing
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import Control, Files, Flag, FormField, Line, Option
from assistant.actions.kind import Kind
from assistant.actions.mail import enclosures, identity
from assistant.actions.mail.enclosures import Contents
from assistant.actions.mail.letters import Mailing, MailTerms
from assistant.actions.mail.privacy import MayBePrivate, tells_of_private
from assistant.actions.sending import SendingTerms
from assistant.actions.steps import Step
from assistant.errors import Invalid
from assistant.ledger import uploads
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, Caution, Request
from assistant.owner import Owner

_ATTACHED = re.compile(
    r"\b(?:attach(?:ed|ing|ments?)|enclosed"
    r"|anbei|anhang|angehängt\w*|beigefügt\w*|beiliegend\w*"
    r"|ci-jointe?s?|pièces? jointes?"
    r"|adjunt(?:[oa]s?|ad[oa]s?|amos))\b"
    r"|附件|附上|随附|隨附",
    re.IGNORECASE,
)
_QUOTED_LINE = re.compile(r"^>.*", re.MULTILINE)

Sender = Annotated[
    Line, Control.CHOICE, Field(title="From", description="Only if the person names one.")
]
Attachments = Annotated[Files, Field(title="Files", description="File ids.")]
AsDraft = Annotated[Flag, Field(title="Save as draft", description="Save in Drafts, unsent.")]
NoSignature = Annotated[SkipJsonSchema[Flag], Field(title="Leave out the signature")]  # for an edit


@dataclass(frozen=True)
class Choices:
    """What a card offers to change. None of it goes out, so no difference voids an approval."""

    senders: tuple[str, ...] = field(default=(), compare=False)
    accounts: tuple[str, ...] = field(default=(), compare=False)  # of each sender, with several
    usual_sender: str = field(default="", compare=False)
    files: tuple[Option, ...] = field(default=(), compare=False)
    left_out: tuple[Option, ...] = field(default=(), compare=False)  # of a forwarded mail's files

    def among(self, accounts: Accounts) -> Self:
        """With the senders that the settings have now."""
        own = {it: each.name for each in accounts.in_use for it in each.owner.addresses}
        return replace(self, senders=(*own,), accounts=(*own.values(),) if accounts.several else ())


class Sent(NamedTuple):
    """How a mail leaves."""

    account: Account
    sender: str
    usual: str  # the address that it would have if none were named


class WritingTerms(MailTerms, MayBePrivate):
    signature: str = ""
    choices: Choices = Choices()
    old: bool = True  # made by a release that stored none of these, and to go as it was shown


T = TypeVar("T", bound=WritingTerms)
_OF_AN_ACCOUNT = {*SendingTerms.model_fields, "signature"}


class Writing(Mailing[T], Generic[T]):
    category = "mail"
    written_from_reading = True
    original_in_words: ClassVar[str] = ""  # the mail that it answers or passes on, for a warning

    if TYPE_CHECKING:  # each kind declares them itself, or they would be its first arguments
        body: str
        sender: str
        attachments: list[str] | None
        draft: bool
        no_signature: bool

    @classmethod
    def essence(cls, args: Mapping[str, Any]) -> object:
        """A card of an earlier release lacks the newer arguments."""
        return super().essence({name: value for name, value in args.items() if value})

    def contents(self, accounts: Accounts) -> Contents:
        return Contents(enclosures.fetch(accounts, self.attachments or ()))

    def sender_for(self, accounts: Accounts, original: Message) -> Sent:
        """The account that holds the mail, and the address that it used, unless one is named."""
        holder = accounts.of_message(original.summary.id)
        usual = holder.owner.email if self.is_old else identity.usual_sender(holder.owner, original)
        if self.sender:
            return Sent(*identity.named_sender(accounts, self.sender, holder.name), usual)
        return Sent(holder, usual, usual)

    def shared_terms(
        self, accounts: Accounts, contents: Contents, sent: Sent, original: Message | None = None
    ) -> dict[str, Any]:
        account, sender, usual = sent
        if account.mailbox is None and (self.draft or account.transport is None):
            lack = "no mailbox to keep a draft in" if self.draft else "no server to send by"
            raise Invalid({"sender": f"The account “{account.name}” has {lack}. Choose another."})
        files = tuple(enclosures.option(each) for each in contents.files if each.id)
        return {
            **SendingTerms.of(accounts, account.name),
            **dict(contents.described()),
            "sender": sender,
            "signature": identity.signature_from(account.owner, sender),
            "choices": Choices(usual_sender=usual, files=files).among(accounts),
            "old": self.is_old,
            "private": tells_of_private(accounts, account.name, contents.files, original),
        }

    def checked(self, accounts: Accounts, terms: T, contents: Contents) -> list[Caution]:
        """The warnings that any mail can have. Raises Invalid for one that is too large."""
        whole = self.under(terms)
        transport = None if self.draft else accounts.named(terms.account).transport
        enclosures.check_size(whole.filled(contents), transport)
        return [*([] if self.draft else terms.warnings), *whole._crossings(accounts)]

    def _crossings(self, accounts: Accounts) -> Iterator[Caution]:
        own = self.terms.account
        for source, what in self._sources(accounts).items():
            yield from crossing.of(what, source, own)
        yield from crossing.to_own(accounts, own, self.letter().recipients)

    def _sources(self, accounts: Accounts) -> dict[str, str]:
        """By account, the first thing that is taken from its mail."""
        sources = {}
        if original := getattr(self, "message_id", ""):
            sources[accounts.of_message(original).name] = self.original_in_words
        for file in self.terms.choices.files:
            if not uploads.ID.fullmatch(file.value):
                sources.setdefault(accounts.of_message(file.value).name, f"The file {file.label}")
        return sources

    def acts_in(self, accounts: Accounts) -> list[str]:
        return [self.terms.account, *self._sources(accounts)]

    def up_to_date(self, accounts: Accounts) -> Self:
        choices = self.terms.choices.among(accounts)
        return self.under(self.terms.model_copy(update={"choices": choices}))

    def foreseen(self, seen: T, edited: Collection[str]) -> bool:
        """Another sender is, and so is taking files off or adding one's own."""
        terms, expected = self.terms, dict(seen) | {"private": self.terms.private}
        if "sender" in edited:
            signature = seen.signature.replace(seen.sender, terms.sender)
            expected |= {"sender": terms.sender, "signature": signature}
            if terms.account != seen.account:
                expected |= terms.model_dump(include=_OF_AN_ACCOUNT)
        # An upload's id is made of its name and its hash. A mail's file has yet to be looked at.
        files = zip_longest(terms.attachments, (each.value for each in terms.choices.files))
        known = (it in seen.attachments or uploads.ID.fullmatch(key or "") for it, key in files)
        if "attachments" in edited and all(known):
            expected["attachments"] = terms.attachments
        return dict(terms) == expected

    @property
    def is_old(self) -> bool:
        return bool(self.seen and self.seen.old)

    @property
    def signed(self) -> str:
        signature = "" if self.no_signature else self.terms.signature
        return identity.signed(self.body, signature, self.terms.sender_name)

    def written(self, to: Sequence[str], subject: str, body: str, **more: Any) -> Letter:
        terms = self.terms
        return Letter(terms.sender, to, subject, body, sender_name=terms.sender_name, **more)

    @property
    def changes_sender(self) -> bool:
        return bool(self.sender) and self.terms.sender != self.terms.choices.usual_sender

    @property
    def has_files(self) -> bool:
        return bool(self.terms.attachments or self.terms.pictures)

    def people(self) -> list[str]:
        return [] if self.draft else super().people()

    def irreversible(self, action: Action) -> str:
        unsent = "A draft has reached nobody. To be rid of it, ask to delete it from Drafts."
        return unsent if self.draft else super().irreversible(action)

    def headline(self) -> str:
        if not self.draft:
            return super().headline()
        letter = self.letter()
        return f"Draft “{letter.subject}” for {', '.join(letter.recipients)}"

    def preview(self, now: datetime) -> Preview:
        plain = super().preview(now)
        kept = [Fact("Draft", "For your Drafts folder. Nothing is sent.")] * self.draft
        return replace(plain, facts=(*kept, *plain.facts), text=self.signed)

    def options(self) -> Mapping[str, Sequence[Option]]:
        choices = self.terms.choices
        senders = [
            Option(each, f"{each} ({account})" if account else each)
            for each, account in zip_longest(
                choices.senders or [self.terms.sender], choices.accounts
            )
        ]
        return {"sender": senders, "attachments": (*choices.files, *choices.left_out)}

    def as_typed(self) -> dict[str, str]:
        return {"sender": self.terms.sender}

    def form(self, zone: ZoneInfo) -> list[FormField]:
        terms = self.terms
        others = {*terms.choices.senders} - {terms.sender}
        useful = {"sender": bool(others), "no_signature": bool(terms.signature)}
        return [each for each in super().form(zone) if useful.get(each.name, True)]

    def check(self, tx: Transaction, request: Request, accounts: Accounts) -> Iterator[Caution]:
        """Only of a model's choice. The person who changes the sender knows what they do."""
        usual = self.terms.choices.usual_sender
        is_alias = all(usual != each.owner.email for each in accounts.each)
        if self.changes_sender and is_alias:
            message = f"That mail used your address {usual}, and this shows {self.terms.sender}."
            yield Caution("other_sender", message)

    def notices(self, owner: Owner, now: datetime) -> list[Caution]:
        # The arguments hold the person's own words. What is quoted or forwarded is in the terms.
        own = "\n".join(self.model_dump(include={"subject", "body"}).values())
        if not self.has_files and (found := _ATTACHED.search(_QUOTED_LINE.sub("", own))):
            return [
                Caution("no_attachment", f"The text says “{found[0]}”, but nothing is attached.")
            ]
        return []

    def steps(self) -> list[Step]:
        return [self.sending().draft_step()] if self.draft else super().steps()

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        """The same mail, to those whom the server refused."""
        people: dict[str, Any] = {**self.unreached(action), "cc": [], "reply_all": False}
        if accounts.several or self.terms.account != MAIN:  # or it would be chosen anew
            people["sender"] = self.terms.sender
        args = {name: people.get(name, value) for name, value in self.arguments().items()}
        return self.resolve(args, now)
