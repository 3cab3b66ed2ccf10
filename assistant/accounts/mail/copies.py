"""The rules that every mailbox shares, over the copies of messages that it holds.

One message can be in several folders: mail to oneself is, and at Gmail nearly everything.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from assistant.accounts.contacts import Person
from assistant.accounts.mail import Flag, Folder, FolderRole, Found, Summary, Whereabouts
from assistant.accounts.mail.headings import Heading

Place = TypeVar("Place")

_SHOWN_FIRST: Sequence[FolderRole | None] = (
    "inbox",
    None,
    "archive",
    "sent",
    "drafts",
    "junk",
    "trash",
)
_MAX_LINKS = 1000


@dataclass(frozen=True)
class Copy(Generic[Place]):
    heading: Heading
    folder: Folder
    place: Place  # how the mailbox finds it in that folder
    flags: frozenset[Flag]
    has_files: bool
    mirrored: bool = False  # its folder shows all mail, so any other copy says more

    @property
    def summary(self) -> Summary:
        summary = self.heading.summary(self.folder, self.flags, self.has_files)
        return replace(summary, mirrored=True) if self.mirrored else summary

    @property
    def draft(self) -> bool:
        return Flag.DRAFT in self.flags

    @property
    def seconds(self) -> float:
        """Mail without a date counts as the oldest."""
        return self.heading.date.timestamp() if self.heading.date else float("-inf")


def distinct(copies: Iterable[Copy[Place]]) -> list[Copy[Place]]:
    """The copy that stands for each message, newest first."""
    shown: dict[str, Copy[Place]] = {}
    for copy in sorted(copies, key=_precedence):
        shown.setdefault(copy.heading.id, copy)
    return sorted(shown.values(), key=lambda copy: (copy.seconds, copy.heading.id), reverse=True)


def page(
    copies: Iterable[Copy[Place]], offset: int, limit: int, unreadable: Iterable[str]
) -> Found:
    every = distinct(copies)
    items = tuple(copy.summary for copy in every[offset : offset + limit])
    return Found(items, len(every) > offset + limit, len(every), tuple(unreadable))


def outdated(before: frozenset[Whereabouts], now: frozenset[Whereabouts]) -> frozenset[str]:
    """The ids of the messages of which any copy differs."""
    return frozenset(each[0] for each in before ^ now)


def summaries(copies: Iterable[Copy[Place]]) -> list[Summary]:
    """Of the copies of one message, with the one that stands for it first."""
    return [copy.summary for copy in sorted(copies, key=_precedence)]


def conversation(
    own: Sequence[Copy[Place]], linked: Callable[[Sequence[str]], Iterable[Copy[Place]]]
) -> list[Summary]:
    """`linked` gives at least the copies that have or refer to one of some Message-IDs."""
    copies = list(own)
    asked: set[str] = set()
    while len(asked) < _MAX_LINKS and (
        links := {link for copy in copies for link in copy.heading.links} - asked
    ):
        batch = sorted(links)[:_MAX_LINKS]
        asked.update(batch)
        copies += [copy for copy in linked(batch) if copy.heading.links & asked]
    return [
        copy.summary
        for copy in reversed(distinct(copies))
        if copy.heading.id == own[0].heading.id or not (copy.draft or copy.folder.role == "drafts")
    ]


def to_move(copies: Sequence[Copy[Place]], target: Folder, source: str) -> list[Copy[Place]]:
    """Those in `source`, or else where the message is shown. Asked again afterwards, none."""
    shown = distinct(copies)[0].folder
    arrived = any(copy.folder == target for copy in copies)
    if not source and arrived and shown.role != "inbox":
        return []
    meant = [copy for copy in copies if copy.folder.name == (source or shown.name)]
    return [copy for copy in meant if copy.folder != target]


def matching(newest_first: Iterable[Person], words: str) -> list[Person]:
    """One for each address, under the latest name that matches."""
    people: dict[str, Person] = {}
    for person in newest_first:
        known = people.get(address := person.address.lower())
        if "@" in address and not (known and known.name) and person.matches(words):
            people[address] = person
    return [people[address] for address in sorted(people)]


def _precedence(copy: Copy[Place]) -> tuple[bool, int, str, bool]:
    rank = _SHOWN_FIRST.index(copy.folder.role)
    return copy.mirrored, rank, copy.folder.name, not copy.heading.delivery
