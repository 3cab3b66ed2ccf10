"""Who waits for the owner, and whom the owner waits for.

It is a rule on headers and flags: whoever had the last word in a conversation is waiting.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import takewhile

from assistant.accounts.contacts import Person
from assistant.accounts.mail import Flag, Summary, threads
from assistant.accounts.mail.automatic import LIST, takes_no_replies
from assistant.owner import Owner

SPAN = timedelta(days=30)  # unless a search names its first day
SNOOZED = "Snoozed"  # the folder of mail that the owner has put off


@dataclass(frozen=True)
class Wait:
    mail: Summary  # the last word, which stands for its conversation
    own: bool  # the owner wrote it, and awaits a reply. Otherwise it needs one.
    since: datetime  # of the first mail that is unanswered, since a reminder starts no new wait

    def length(self, now: datetime) -> str:
        """In the days of the zone of `now`."""
        days = (now.date() - self.since.astimezone(now.tzinfo).date()).days
        return f"for {days} days" if days > 1 else "since yesterday" if days > 0 else "since today"


def among(mails: Sequence[Summary], owner: Owner) -> list[Wait]:
    """Newest first. `mails` must be all that any folder holds from some day on."""
    sent_from = {m.sender.address for m in mails if m.sender and threads.is_own(m, owner)}
    rule = _Rule(replace(owner, aliases=tuple({*owner.aliases, *sent_from})))
    waits = [
        wait
        for conversation in threads.conversations(filter(rule.is_a_word, mails), rule.owner)
        for wait in rule.waits(conversation)
    ]
    return sorted(waits, key=lambda wait: (wait.mail.date, wait.mail.id), reverse=True)


def is_snoozed(mail: Summary) -> bool:
    return mail.folder.name.casefold() == SNOOZED.casefold()


def _set_aside(mail: Summary) -> bool:
    return mail.folder.role in ("trash", "junk") or is_snoozed(mail)


@dataclass(frozen=True)
class _Rule:
    owner: Owner

    def is_a_word(self, mail: Summary) -> bool:
        """Whether one person has said it to another. A person may write through a list."""
        if Flag.DRAFT in mail.flags or mail.folder.role == "drafts":
            return False
        if not mail.date or not mail.sender or mail.automatic not in ("", LIST):
            return False
        if mail.folder.role == "junk":
            # Anyone can forge a sender and guess a subject, and the server has doubted this one.
            return len(mail.links) > 1 and not self._is_own(mail)
        if self._is_own(mail):
            return mail.delivery != "local" and not all(map(self._is_owner, mail.to + mail.cc))
        return True

    def waits(self, conversation: Sequence[Summary]) -> Iterator[Wait]:
        latest_first = conversation[::-1]
        # To pass a mail on to somebody else is not to answer it.
        said = [mail for mail in latest_first if not self._passes_on(mail, conversation)]
        own = list(takewhile(self._asks_others, latest_first))
        for unanswered in (own, list(takewhile(self._asks_owner, said))):
            if unanswered and not _set_aside(unanswered[0]):
                since = min(mail.date for mail in unanswered if mail.date)
                yield Wait(unanswered[0], unanswered is own, since)

    def _asks_others(self, mail: Summary) -> bool:
        people = (person for person in mail.to + mail.cc if not self._is_owner(person))
        return self._is_own(mail) and not all(takes_no_replies(it.address) for it in people)

    def _asks_owner(self, mail: Summary) -> bool:
        return any(map(self._is_owner, mail.to)) and not (
            self._is_own(mail) or mail.bulk or mail.automatic or mail.answered
        )

    def _passes_on(self, mail: Summary, conversation: Sequence[Summary]) -> bool:
        if not (self._is_own(mail) and threads.is_forward(mail)):
            return False
        writers = {
            m.sender.address.lower() for m in conversation if m.sender and self._asks_owner(m)
        }
        return writers.isdisjoint(person.address.lower() for person in mail.to + mail.cc)

    def _is_own(self, mail: Summary) -> bool:
        return bool(mail.sender and self._is_owner(mail.sender))

    def _is_owner(self, person: Person) -> bool:
        return bool(self.owner.address_behind(person.address))
