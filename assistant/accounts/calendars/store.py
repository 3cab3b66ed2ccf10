"""What a folder and a server have in common: collections of objects, each with a version."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from assistant.accounts.connecting import Unreadable


@dataclass(frozen=True)
class Stored:
    """A calendar object, byte for byte as the account holds it."""

    calendar: str
    name: str  # where it is within the account
    version: str  # it changes whenever the content does
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class Collection:
    """One calendar."""

    address: str  # the names of its objects begin with this
    name: str
    writable: bool
    colour: str = ""  # as the account gives it
    busy: bool = True  # whether the account says that its events take time
    default: bool = False  # the account puts new events there
    foreign: bool = False  # someone else has shared it


class Store(Protocol):
    """A write raises Changed or Declined only if it certainly had no effect."""

    @property
    def trust_seconds(self) -> float:
        """How long a check of a large account stands, if `stamp` stays the same."""

    def stamp(self) -> str:
        """Costs little, and changes with whatever can be noticed at that price."""

    def collections(self) -> list[Collection]: ...

    def versions(
        self, collection: Collection, known: Mapping[str, str], token: str
    ) -> tuple[dict[str, str], str]:
        """Every object's version by name, and a token. `known` and `token` are the last answer."""

    def contents(
        self, collection: Collection, names: Sequence[str]
    ) -> Iterator[tuple[str, bytes | Unreadable]]:
        """Those that are gone are left out."""

    def label(self, collection: Collection, name: str) -> str:
        """What a person is told to look for."""

    def get(self, collection: Collection, name: str) -> Stored | None: ...

    def create(self, name: str, content: bytes) -> bool:
        """False if the name is taken."""

    def replace(self, stored: Stored, content: bytes, *, quiet: bool = False) -> None:
        """If `quiet`, a server that schedules is asked to mail nobody."""

    def delete(self, stored: Stored, *, quiet: bool = False) -> None: ...

    def move(self, stored: Stored, name: str) -> None:
        """In one write, and never over another object."""


def collections_of(store: Store) -> list[Collection]:
    """Each under a name of its own, in one line, so that a form and a setting can hold it."""
    seen: Counter[str] = Counter()
    collections = []
    for each in store.collections():
        name = " ".join(each.name.splitlines()).strip() or "(no name)"
        seen[name.casefold()] += 1
        count = seen[name.casefold()]
        collections.append(replace(each, name=f"{name} ({count})" if count > 1 else name))
    return collections


def file_name(uid: str) -> str:
    """A UID is someone else's text, so only a plain one is used as it is."""
    plain = re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9@._-]{0,150}", uid)
    return f"{uid if plain else hashlib.sha256(uid.encode()).hexdigest()}.ics"
