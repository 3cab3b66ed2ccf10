"""A mailbox without the mail that a delegate may not see."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from assistant.accounts import Accounts, private_mail
from assistant.accounts.contacts import Person
from assistant.accounts.mail import (
    Difference,
    Folder,
    Found,
    Mailbox,
    Message,
    Query,
    Summary,
    Whereabouts,
)
from assistant.accounts.mail.folders import ANYWHERE
from assistant.accounts.mail.headings import no_message
from assistant.accounts.narrowed.closed import Closed
from assistant.errors import NotFound

T = TypeVar("T")

_AT_ONCE = 200
_UNREAD = "a message that could not be read"  # the real entry may quote its subject


class NarrowedMailbox(Closed):
    """Mail about a private event is not there: no search finds or counts it."""

    def __init__(self, mailbox: Mailbox, whole: Accounts) -> None:
        self._mailbox, self._whole = mailbox, whole

    def folders(self) -> list[Folder]:
        return self._mailbox.folders()

    def stamp(self) -> str:
        """What is kept under a stamp is the owner's, so it gives none."""
        return ""

    def search(self, query: Query, offset: int, limit: int) -> Found:
        # It looks beyond the page, so that the total of a narrow search gives nothing away.
        asked = offset + limit + _AT_ONCE
        while True:
            found = self._mailbox.search(query, 0, asked)
            shown = self._shown(found.items)
            if len(shown) > offset + limit or not found.more:
                break
            asked *= 4
        total = found.total - len(found.items) + len(shown)
        page, more = shown[offset : offset + limit], len(shown) > offset + limit
        return Found(tuple(page), more, total, (_UNREAD,) * len(found.unreadable))

    def difference(self, query: Query, state: frozenset[Whereabouts]) -> Difference:
        found = self._mailbox.difference(query, state)
        unreadable = (_UNREAD,) * len(found.unreadable)
        return replace(found, items=tuple(self._shown(found.items)), unreadable=unreadable)

    def snippets(self, message_ids: Sequence[str]) -> dict[str, str]:
        return self._mailbox.snippets([*self.locate(message_ids, quick=True)])

    def calendar_parts(self, message_ids: Sequence[str]) -> dict[str, tuple[str, ...]]:
        return self._mailbox.calendar_parts([*self.locate(message_ids, quick=True)])

    def read(self, message_id: str) -> Message:
        try:
            message = self._mailbox.read(message_id)
        except NotFound:
            raise no_message(message_id) from None
        if private_mail.is_private(self._whole, message):
            raise no_message(message_id)
        return message

    def read_each(self, message_ids: Sequence[str], take: Callable[[Message], T]) -> dict[str, T]:
        return self._mailbox.read_each([*self.locate(message_ids, quick=True)], take)

    def source(self, message_id: str) -> bytes:
        self._check(message_id)
        return self._mailbox.source(message_id)

    def thread(self, message_id: str) -> list[Summary]:
        self._check(message_id)
        return self._shown(self._mailbox.thread(message_id))

    def locate(
        self, message_ids: Sequence[str], *, quick: bool = False
    ) -> dict[str, list[Summary]]:
        found = self._mailbox.locate(message_ids, quick=quick)
        hidden = private_mail.among(self._whole, (copies[0] for copies in found.values()))
        return {each: copies for each, copies in found.items() if each not in hidden}

    def correspondents(self, words: str) -> list[Person]:
        """Without anyone who is known only from mail about a private event."""
        if not (people := self._mailbox.correspondents(words)):
            return []
        query = Query(has_calendar=True, folder=ANYWHERE)
        mails = self._mailbox.search(query, 0, _AT_ONCE)
        hidden = private_mail.among(self._whole, mails.items)
        doubtful = {it for mail in mails.items if mail.id in hidden for it in _addresses(mail)}
        return [
            each
            for each in people
            if not (mails.more or each.address.lower() in doubtful) or self._knows(each.address)
        ]

    def _knows(self, address: str) -> bool:
        queries = Query(sender=address, folder=ANYWHERE), Query(recipient=address, folder=ANYWHERE)
        return any(self.search(query, 0, 1).items for query in queries)

    def _check(self, message_id: str) -> None:
        if not self.locate([message_id], quick=True):
            raise no_message(message_id)

    def _shown(self, mails: Sequence[Summary]) -> list[Summary]:
        hidden = private_mail.among(self._whole, mails)
        return [mail for mail in mails if mail.id not in hidden]


class NamedMail(NarrowedMailbox):
    """For a grant without mail. It holds only what a card names, such as an invitation."""

    def __init__(self, mailbox: Mailbox, whole: Accounts, named: Collection[str]) -> None:
        super().__init__(mailbox, whole)
        self._named = named

    def folders(self) -> list[Folder]:
        return []

    def search(self, query: Query, offset: int, limit: int) -> Found:
        return Found((), False, 0)

    def difference(self, query: Query, state: frozenset[Whereabouts]) -> Difference:
        return Difference(frozenset(), frozenset(), (), ())

    def read(self, message_id: str) -> Message:
        if message_id not in self._named:
            raise no_message(message_id)
        return super().read(message_id)

    def thread(self, message_id: str) -> list[Summary]:
        return [self.read(message_id).summary]

    def locate(
        self, message_ids: Sequence[str], *, quick: bool = False
    ) -> dict[str, list[Summary]]:
        named = [each for each in message_ids if each in self._named]
        return super().locate(named, quick=quick) if named else {}

    def correspondents(self, words: str) -> list[Person]:
        return []


def _addresses(mail: Summary) -> Iterable[str]:
    people = (mail.sender, mail.on_behalf_of, *mail.to, *mail.cc, *mail.reply_to)
    return (person.address.lower() for person in people if person)
