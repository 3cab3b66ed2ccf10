"""What the kinds that send a mail have in common."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Generic, TypeVar

from assistant.accounts import Accounts
from assistant.accounts.mail import Attachment
from assistant.accounts.mail.compose import Letter, distinct
from assistant.actions.cards import Fact, Preview
from assistant.actions.kind import Kind
from assistant.actions.sending import Sending, SendingTerms
from assistant.actions.steps import Step
from assistant.ledger.records import Action, Caution
from assistant.owner import Owner

T = TypeVar("T", bound=SendingTerms)

_ATTACHED = re.compile(
    r"\b(?:attach(?:ed|ing|ments?)|enclosed"
    r"|anbei|anhang|angehängt\w*|beigefügt\w*|beiliegend\w*"
    r"|ci-jointe?s?|pièces? jointes?"
    r"|adjunt(?:[oa]s?|ad[oa]s?|amos))\b"
    r"|附件|附上|随附|隨附",
    re.IGNORECASE,
)
_QUOTED_LINE = re.compile(r"^>.*", re.MULTILINE)
# Anyone can get an address at these, so sharing one with the owner says nothing.
_SHARED = re.compile(
    r"(aol|fastmail|gmx|hotmail|live|outlook|yahoo|yandex)\.(com?\.)?[a-z]{2,3}"
    r"|(126|163|foxmail|gmail|googlemail|hey|icloud|mac|mail|me|msn|naver|protonmail|qq|sina"
    r"|tuta|tutanota|ymail|zoho|zohomail)\.com"
    r"|(pm|proton)\.me|(posteo|t-online|web)\.de|(free|orange)\.fr|mail\.ru|mailbox\.org"
    r"|comcast\.net|localhost"
)


class Mailing(Kind[T], Generic[T]):
    icon = layout = "mail"
    category = "mail"
    can_be_set_for_later = True

    @abstractmethod
    def letter(self) -> Letter:
        """Made of the arguments and the terms alone, so it is what the card shows."""

    def attachments(self, accounts: Accounts) -> Sequence[Attachment]:
        return ()

    def headline(self) -> str:
        return f"{self.noun} “{self.letter().subject}” to {', '.join(self.people())}"

    def people(self) -> list[str]:
        return self.letter().recipients

    def preview(self, now: datetime) -> Preview:
        letter = self.letter()
        lines = {"From": [letter.sender], "To": letter.to, "Cc": letter.cc, "Bcc": letter.bcc}
        facts = tuple(Fact(label, ", ".join(people)) for label, people in lines.items() if people)
        return Preview(letter.subject, facts, letter.body)

    def notices(self, owner: Owner, now: datetime) -> list[Caution]:
        # The arguments hold the person's own words. What is quoted or forwarded is in the terms.
        own = "\n".join(self.model_dump(include={"subject", "body"}).values())
        if found := _ATTACHED.search(_QUOTED_LINE.sub("", own)):
            return [
                Caution("no_attachment", f"The text says “{found[0]}”, but nothing is attached.")
            ]
        return []

    def steps(self) -> list[Step]:
        return [self._sending().step()]

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        """The same mail, to those whom the server refused."""
        letter = self.letter()
        missing = self._sending().unreached(letter.recipients, action.journal)
        to = [each for each in distinct([*letter.to, *letter.cc]) if each in missing]
        bcc = [each for each in missing if each not in to]
        if not to:  # a mail needs someone in To, and those in Bcc must not learn of each other
            to, bcc = ([letter.sender], bcc) if bcc[1:] else (bcc, [])
        people = {"to": to, "cc": [], "bcc": bcc, "reply_all": False}
        args = {name: people.get(name, value) for name, value in self.arguments().items()}
        return self.resolve(args, now)

    def _sending(self) -> Sending:
        def whole(accounts: Accounts, action: Action) -> Letter:
            return replace(self.letter(), attachments=self.attachments(accounts))

        return Sending(self.terms, f"“{self.letter().subject}”", whole)


def is_outsider(owner: Owner, address: str) -> bool:
    """Whether it is outside the owner's organisation. Without a domain, they have none."""
    domains = map(_domain, (owner.email, *owner.aliases))
    own = tuple(f".{domain}" for domain in domains if not _SHARED.fullmatch(domain))
    return bool(own) and not owner.has_address(address) and not f".{_domain(address)}".endswith(own)


def _domain(address: str) -> str:
    return address.rpartition("@")[2].lower()
