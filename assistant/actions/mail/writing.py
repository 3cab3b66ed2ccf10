"""What a new mail, a reply and a forward share: a sender, a signature, files, and Drafts."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import zip_longest
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar
from zoneinfo import ZoneInfo

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from assistant.accounts import Accounts
from assistant.accounts.mail import Message
from assistant.accounts.mail.compose import Letter
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import Control, Files, Flag, FormField, Line, Option
from assistant.actions.kind import Kind
from assistant.actions.mail import enclosures, identity
from assistant.actions.mail.enclosures import Contents
from assistant.actions.mail.letters import Mailing, MailTerms
from assistant.actions.sending import SendingTerms
from assistant.actions.steps import Step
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
    usual_sender: str = field(default="", compare=False)
    files: tuple[Option, ...] = field(default=(), compare=False)
    left_out: tuple[Option, ...] = field(default=(), compare=False)  # of a forwarded mail's files


class WritingTerms(MailTerms):
    signature: str = ""
    choices: Choices = Choices()
    old: bool = True  # made by a release that stored none of these, and to go as it was shown


T = TypeVar("T", bound=WritingTerms)


class Writing(Mailing[T], Generic[T]):
    category = "mail"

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

    def shared_terms(
        self, accounts: Accounts, contents: Contents, original: Message | None = None
    ) -> dict[str, Any]:
        owner = accounts.owner
        usual = owner.email
        if original and not self.is_old:
            usual = identity.usual_sender(owner, original)
        sender = identity.named_sender(owner, self.sender) if self.sender else usual
        files = tuple(enclosures.option(each) for each in contents.files if each.id)
        return {
            **SendingTerms.of(accounts),
            **dict(contents.described()),
            "sender": sender,
            "signature": identity.signature_from(owner, sender),
            "choices": Choices(owner.addresses, usual, files),
            "old": self.is_old,
        }

    def checked(self, accounts: Accounts, terms: T, contents: Contents) -> list[Caution]:
        """The warnings that any mail can have. Raises Invalid for one that is too large."""
        transport = None if self.draft else accounts.transport
        enclosures.check_size(self.under(terms).filled(contents), transport)
        return [] if self.draft else terms.warnings

    def foreseen(self, seen: T, edited: Collection[str]) -> bool:
        """Another sender is, and so is taking files off or adding one's own."""
        terms, expected = self.terms, dict(seen)
        if "sender" in edited:
            signature = seen.signature.replace(seen.sender, terms.sender)
            expected |= {"sender": terms.sender, "signature": signature}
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
        senders = [Option(each, each) for each in choices.senders or [self.terms.sender]]
        return {"sender": senders, "attachments": (*choices.files, *choices.left_out)}

    def as_typed(self) -> dict[str, str]:
        return {"sender": self.terms.sender}

    def form(self, zone: ZoneInfo) -> list[FormField]:
        terms = self.terms
        useful = {"sender": len(terms.choices.senders) > 1, "no_signature": bool(terms.signature)}
        return [each for each in super().form(zone) if useful.get(each.name, True)]

    def check(self, tx: Transaction, request: Request, accounts: Accounts) -> Iterator[Caution]:
        """Only of a model's choice. The person who changes the sender knows what they do."""
        usual = self.terms.choices.usual_sender
        if self.changes_sender and usual != accounts.owner.email:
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
        people = {**self.unreached(action), "cc": [], "reply_all": False}
        args = {name: people.get(name, value) for name, value in self.arguments().items()}
        return self.resolve(args, now)
