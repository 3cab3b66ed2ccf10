"""What the kinds that send a mail have in common."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Generic, TypeVar

from assistant.accounts import Accounts
from assistant.accounts.mail.compose import Letter, distinct
from assistant.actions.cards import Fact, Preview
from assistant.actions.kind import Kind
from assistant.actions.mail.enclosures import Contents, Enclosures
from assistant.actions.sending import Sending, SendingTerms
from assistant.actions.steps import Chore, Step, TryLater
from assistant.ledger.records import Action
from assistant.owner import Owner

# Anyone can get an address at these, so sharing one with the owner says nothing.
_SHARED = re.compile(
    r"(aol|fastmail|gmx|hotmail|live|outlook|yahoo|yandex)\.(com?\.)?[a-z]{2,3}"
    r"|(126|163|foxmail|gmail|googlemail|hey|icloud|mac|mail|me|msn|naver|protonmail|qq|sina"
    r"|tuta|tutanota|ymail|zoho|zohomail)\.com"
    r"|(pm|proton)\.me|(posteo|t-online|web)\.de|(free|orange)\.fr|mail\.ru|mailbox\.org"
    r"|comcast\.net|localhost"
)


class MailTerms(SendingTerms, Enclosures):
    pass


T = TypeVar("T", bound=MailTerms)


class Mailing(Kind[T], Generic[T]):
    icon = layout = area = "mail"
    can_be_set_for_later = True

    @abstractmethod
    def letter(self) -> Letter:
        """Made of the arguments and the terms alone, so it is what the card shows."""

    @abstractmethod
    def contents(self, accounts: Accounts) -> Contents:
        """What the terms know only by its hash, as the accounts have it now."""

    def filled(self, contents: Contents) -> Letter:
        """The letter as it leaves."""
        files, pictures = contents.files, contents.pictures
        return replace(self.letter(), attachments=files, html=contents.html, pictures=pictures)

    def chores(self) -> Sequence[Chore]:
        """What the mailbox is to note once it has gone."""
        return ()

    @property
    def title(self) -> str:
        return self.letter().subject or "(no subject)"

    def headline(self) -> str:
        return f"{self.noun} “{self.title}” to {', '.join(self.people())}"

    def people(self) -> list[str]:
        return self.letter().recipients

    def preview(self, now: datetime) -> Preview:
        letter = self.letter()
        name, address = letter.sender_name, letter.sender
        lines = {
            "From": [f"{name} <{address}>" if name else address],
            "To": letter.to,
            "Cc": letter.cc,
            "Bcc": letter.bcc,
            "Replies to": letter.reply_to,
        }
        facts = (Fact(label, ", ".join(people)) for label, people in lines.items() if people)
        return Preview(self.title, (*facts, *self.terms.facts()), letter.body)

    def steps(self) -> list[Step]:
        return [self.sending().step()]

    def sending(self) -> Sending:
        return Sending(self.terms, f"“{self.title}”", self._whole, chores=self.chores())

    def unreached(self, action: Action) -> dict[str, list[str]]:
        """Those whom the server refused, as the recipients of another mail."""
        letter = self.letter()
        missing = self.sending().unreached(letter.recipients, action.journal)
        to = [each for each in distinct([*letter.to, *letter.cc]) if each in missing]
        bcc = [each for each in missing if each not in to]
        if not to:  # a mail needs someone in To, and those in Bcc must not learn of each other
            to, bcc = ([letter.sender], bcc) if bcc[1:] else (bcc, [])
        return {"to": to, "bcc": bcc}

    def _whole(self, accounts: Accounts, action: Action) -> Letter:
        contents = self.contents(accounts)
        if not self.terms.describe(contents):
            raise TryLater("What goes along with it has changed.")  # the next look shows how
        return self.filled(contents)


def is_outsider(owner: Owner, address: str) -> bool:
    """Whether it is outside the owner's organisation. Without a domain, they have none."""
    domains = map(_domain, owner.addresses)
    own = tuple(f".{domain}" for domain in domains if not _SHARED.fullmatch(domain))
    return bool(own) and not owner.has_address(address) and not f".{_domain(address)}".endswith(own)


def _domain(address: str) -> str:
    return address.rpartition("@")[2].lower()
