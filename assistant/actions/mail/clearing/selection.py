"""The fixed list of mail that a card stores, by sender."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import tzinfo
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from assistant.accounts import Accounts, private_mail
from assistant.accounts.mail import Summary
from assistant.accounts.mail.headings import no_message
from assistant.accounts.mail.tagged import tag_in
from assistant.accounts.missing import needing_all
from assistant.accounts.naming import MAIN, tag_of
from assistant.actions.fields import printable_line
from assistant.actions.mail import originals

BATCH = 500  # mails in one step
UNKNOWN_SENDER = "unknown"

_LISTED = 5  # what a search finds is shown mail by mail if it is no more than this
_SUBJECTS = 3  # of each sender
_DESCRIBED = 200  # senders have their name and subjects on the card, and the rest their address


class Sender(BaseModel):
    model_config = ConfigDict(frozen=True)

    address: str  # in lower case
    mail: dict[str, tuple[str, ...]]  # by folder, the ids
    name: str = ""
    subjects: tuple[str, ...] = ()  # of the latest

    @property
    def ids(self) -> list[str]:
        return [each for ids in self.mail.values() for each in ids]


class Selection(BaseModel):
    model_config = ConfigDict(frozen=True)

    senders: tuple[Sender, ...] = ()  # those with the most mail first
    lines: dict[str, str] = {}  # by id, each mail in words, unless a search found many
    searched: str = ""  # in words
    beyond: int = 0  # how many more the search found than the card holds
    gaps: tuple[str, ...] = ()  # what the search could not see
    batch: int = BATCH  # it is stored because the journal names each step by its first mail
    accounts: tuple[str, ...] = (MAIN,)  # that hold its mail
    private: bool | None = None  # whether any is about a private event; an older card does not tell

    @classmethod
    def of(cls, mails: Sequence[Summary], accounts: Accounts, searched: str = "") -> Self:
        by_address: dict[str, list[Summary]] = defaultdict(list)
        for mail in mails:
            by_address[_address(mail)].append(mail)
        ranked = sorted(by_address.items(), key=lambda item: -len(item[1]))
        senders = tuple(
            _sender(address, own, described=place < _DESCRIBED)
            for place, (address, own) in enumerate(ranked)
        )
        listed = mails if not searched or len(mails) <= _LISTED else ()
        lines = {mail.id: _line(mail, accounts.owner.zone) for mail in listed}
        holders = sorted({mail.account for mail in mails}, key=lambda it: (it != MAIN, it))
        return cls(
            senders=senders,
            lines=lines,
            searched=searched,
            batch=BATCH,
            accounts=(*holders,),
            private=private_mail.may_be_among(accounts, mails),
        )

    @classmethod
    def named(cls, accounts: Accounts, message_ids: Sequence[str]) -> Self:
        with needing_all():
            found = accounts.mailbox.locate(message_ids)
        if missing := [each for each in message_ids if each not in found]:
            raise no_message(missing[0])
        return cls.of([found[each][0] for each in message_ids], accounts)

    @property
    def left_over(self) -> str:
        told = f"The search found {self.beyond:,} more. For those, ask again in a new message."
        return told if self.beyond else ""

    def sources(self, left_out: Collection[str] = ()) -> dict[str, str]:
        """By id, the folder that each mail was in."""
        unticked = set(left_out)
        return {
            each: folder
            for sender in self.senders
            if sender.address not in unticked
            for folder, ids in sender.mail.items()
            for each in ids
        }

    def account_of(self, message_id: str) -> str:
        if len(self.accounts) == 1:
            return self.accounts[0]
        return next(name for name in self.accounts if tag_of(name) == tag_in(message_id))

    def holders(self, left_out: Collection[str]) -> list[str]:
        """The accounts of the ticked mail. With no mail, the one that gets an empty folder."""
        found = set(map(self.account_of, self.sources(left_out)))
        return [name for name in self.accounts if name in found] or [*self.accounts[:1]] or [MAIN]

    def where(self, message_id: str) -> str:
        """To follow a folder or a count, on a card whose mail is in several accounts."""
        return f" ({self.account_of(message_id)})" if self.accounts[1:] else ""

    def batches(self, left_out: Collection[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
        """The ids for each step, with the one folder of one account that its mails are in."""
        by_folder = defaultdict(list)
        for each, folder in self.sources(left_out).items():
            by_folder[self.account_of(each), folder].append(each)
        for (_, folder), ids in by_folder.items():
            for first in range(0, len(ids), self.batch):
                yield folder, tuple(ids[first : first + self.batch])

    def only(self, wanted: Collection[str]) -> Self:
        kept, senders = set(wanted), []
        for sender in self.senders:
            left = {name: (*filter(kept.__contains__, ids),) for name, ids in sender.mail.items()}
            if mail := {name: ids for name, ids in left.items() if ids}:
                subjects = sender.subjects if mail == sender.mail else ()
                senders.append(sender.model_copy(update={"mail": mail, "subjects": subjects}))
        lines = {each: line for each, line in self.lines.items() if each in kept}
        return self.model_copy(update={"senders": tuple(senders), "lines": lines, "beyond": 0})

    @staticmethod
    def of_first_release(messages: dict[str, str], sources: dict[str, str]) -> dict[str, Any]:
        """Its cards knew no senders, and its journals have a step for each mail."""
        mail = {name: [it for it in sources if sources[it] == name] for name in sources.values()}
        return {
            "senders": [{"address": UNKNOWN_SENDER, "mail": mail}],
            "lines": messages,
            "batch": 1,
        }


def _address(mail: Summary) -> str:
    address = printable_line(mail.sender.address, 320).lower() if mail.sender else ""
    return address if "@" in address else UNKNOWN_SENDER


def _sender(address: str, mails: Sequence[Summary], *, described: bool) -> Sender:
    by_folder: dict[str, list[str]] = defaultdict(list)
    for each in mails:
        by_folder[each.folder.name].append(each.id)
    mail = {folder: tuple(ids) for folder, ids in by_folder.items()}
    if not described:
        return Sender(address=address, mail=mail)
    # One address may write under many names, as a list does. Then none of them is its own.
    name, *others = {each.sender.name if each.sender else "" for each in mails}
    subjects = (printable_line(originals.subject(each), 80) for each in mails[:_SUBJECTS])
    return Sender(
        address=address,
        mail=mail,
        name="" if others else printable_line(name, 80),
        subjects=tuple(subjects),
    )


def _line(mail: Summary, zone: tzinfo) -> str:
    return (
        f"“{originals.subject(mail)}” from {originals.author(mail)}, "
        f"{originals.sent_at(mail, zone)}"
    )
