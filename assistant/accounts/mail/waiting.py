"""Who waits for the owner, and whom the owner waits for.

It is a rule on headers and flags: whoever has written and had no answer since is waiting.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from assistant.accounts.contacts import Person
from assistant.accounts.mail import Flag, Summary, threads
from assistant.accounts.mail.automatic import LIST, takes_no_replies
from assistant.owner import Owner

SPAN = timedelta(days=30)  # unless a search names its first day
SNOOZED = "Snoozed"  # the folder of mail that the owner has put off
# Requests to leave a list are kept in Sent. Countersign's own have this in their Message-ID.
UNSUBSCRIBE_MARK = "unsubscribe-"
_UNSUBSCRIBING = re.compile(r"unsubscribe\b", re.IGNORECASE)
_LEAVING = re.compile(r"unsub|^leave-.*@|-leave@")
# Programs write from these, often with no header that says so.
_ALERTING = re.compile(r"([^@]*[-_.+])?(notifications?|notify|alerts?|newsletters?|receipts?)@")


@dataclass(frozen=True)
class Wait:
    mail: Summary  # the last that is unanswered, which stands for its conversation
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
        for own, asks in ((True, self._asks_others), (False, self._asks_owner)):
            unanswered = [
                mail
                for place, mail in enumerate(conversation)
                if asks(mail) and not self._is_answered(mail, conversation[place + 1 :])
            ]
            if unanswered and not _set_aside(unanswered[-1]):
                yield Wait(unanswered[-1], own, min(it.date for it in unanswered if it.date))

    def _asks_others(self, mail: Summary) -> bool:
        # An event shows its guests' answers, and their calendars often send none by mail.
        if not self._is_own(mail) or mail.scheduling:
            return False
        if threads.invites(mail) or threads.settles_an_event(mail):
            return False
        if mail.links and all(UNSUBSCRIBE_MARK in link for link in mail.links):
            return False
        return not _UNSUBSCRIBING.match(mail.subject) and not all(
            takes_no_replies(address) or _LEAVING.search(address) for address in self._people(mail)
        )

    def _asks_owner(self, mail: Summary) -> bool:
        if self._is_own(mail) or mail.bulk or mail.automatic or mail.answered:
            return False
        if mail.scheduling:  # it is answered through the calendar, and listed beside that
            return False
        if all(_ALERTING.match(address) for address in _addresses(mail.reply_to or [mail.sender])):
            return False
        return any(map(self._is_owner, mail.to)) and not threads.settles_an_event(mail)

    def _is_answered(self, mail: Summary, later: Sequence[Summary]) -> bool:
        people = self._people(mail)
        passed_on: list[Summary] = []
        for word in later:
            if self._is_own(word) and threads.is_forward(word):
                if not self._is_own(mail) and _addresses([mail.sender]) & self._people(word):
                    return True
                passed_on.append(word)
            elif self._may_answer(word, mail):
                # Another person may take over, but not in an exchange that a forward began.
                follows = mail.links <= word.links
                aside = any(each.links <= word.links for each in passed_on)
                if people & self._people(word) or (follows and not aside):
                    return True
        return False

    def _may_answer(self, word: Summary, mail: Summary) -> bool:
        if self._is_own(mail):
            return not self._is_own(word)
        if self._is_own(word) or word.answered or threads.settles_an_event(word):
            return True
        # Someone who was only sent a copy does not answer for the owner.
        involved = _addresses([word.sender]) & _addresses([mail.sender, *mail.to])
        return bool(involved) and not self._asks_owner(word)

    def _people(self, mail: Summary) -> set[str]:
        """The addresses on it that are not the owner's."""
        people = (threads.writer(mail, self.owner), *mail.to, *mail.cc)
        return _addresses(each for each in people if each and not self._is_owner(each))

    def _is_own(self, mail: Summary) -> bool:
        writer = threads.writer(mail, self.owner)
        return bool(writer and self._is_owner(writer))

    def _is_owner(self, person: Person) -> bool:
        return bool(self.owner.address_behind(person.address))


def _addresses(people: Iterable[Person | None]) -> set[str]:
    return {person.address.lower() for person in people if person}
