"""A calendar account: a store of objects, read through an index that follows their versions."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import TypeVar

from assistant.accounts.calendars import Listing, Occurrence, Stored
from assistant.accounts.calendars.checks import Unreadable
from assistant.accounts.calendars.ids import EventId, copy_of, key_of
from assistant.accounts.calendars.index import SCHEMA, Index
from assistant.accounts.calendars.series import Series
from assistant.accounts.calendars.splitting import split
from assistant.accounts.calendars.store import Collection, Store, file_name
from assistant.accounts.connecting import AccountError, Unreachable
from assistant.accounts.index_file import IndexFile
from assistant.errors import NotFound
from assistant.owner import Owner

log = logging.getLogger(__name__)
T = TypeVar("T")

LARGE = 200  # objects. A smaller account is checked at every read.


class IndexedCalendar:
    def __init__(
        self, store: Store, account: str, owner: Owner, index: Path, default: str | None
    ) -> None:
        self._store, self.owner, self._default = store, owner, default
        identity = (account, owner.zone.key, owner.email, owner.aliases, metadata.version("tzdata"))
        self._file = IndexFile(index, "calendar", SCHEMA, repr(identity))

    def names(self) -> list[str]:
        return [collection.name for collection in self._writable()]

    def between(self, start: datetime, end: datetime, *, fresh: bool = False) -> Listing:
        def read(index: Index) -> Listing:
            failed = self._refresh(index, fresh)
            listing = index.between(start, end)
            return replace(listing, unreadable=(*failed, *listing.unreadable))

        return self._with_index(read)

    def find(self, event_id: str) -> Occurrence:
        if wanted := EventId.read(event_id):
            # The index only says where to look. If that is out of date, it is asked again.
            for fresh in (False, True):
                for collection, name in self._places(wanted, fresh):
                    stored = self._store.get(collection, name)
                    if stored and (found := self._occurrence(stored, wanted)):
                        return found
            if wanted.original and self._places(wanted, fresh=False):
                raise NotFound(
                    "The series has no occurrence at that time. It may have been cancelled, or "
                    "the whole series moved; look it up again."
                )
            raise NotFound("There is no such event. It may have been cancelled; look it up again.")
        raise NotFound("There is no such event. That is not an id: list the events to get one.")

    def holds(self, calendar: str, uid: str) -> bool:
        collection = _named(self._collections(), calendar)
        name = collection and collection.name

        def look(index: Index) -> bool:
            if self._refresh(index, True) and collection:
                self._follow(index, collection)  # raises if this is a calendar that failed
            return any(place.name == name for place, _ in index.places(EventId(key_of(uid))))

        return self._with_index(look)

    def create(self, calendar: str, uid: str, content: bytes) -> bool:
        with self.adding(calendar) as add:
            return add(uid, content)

    @contextmanager
    def adding(self, calendar: str = "") -> Iterator[Callable[[str, bytes], bool]]:
        """A `create` for many objects, which looks for the calendar only once."""
        writable = self._writable()
        collection = _named(writable, calendar)
        if collection is None:
            raise NotFound(f"There is no calendar “{calendar}” to write to. {_choice(writable)}")
        with self._writing():
            yield lambda uid, data: self._store.create(collection.address + file_name(uid), data)

    def replace(self, stored: Stored, content: bytes) -> None:
        with self._writing():
            self._store.replace(stored, content)

    def delete(self, stored: Stored) -> None:
        with self._writing():
            self._store.delete(stored)

    def check(self) -> str:
        names = self.names()
        failed, keys = self._with_index(lambda index: (self._refresh(index, True), index.keys()))
        if failed:
            raise AccountError(f"Part of the account cannot be read: {', '.join(failed)}")
        events = f"{len(keys)} event{'' if len(keys) == 1 else 's'}"
        return f"{events}; new ones can go to {', '.join(names) or 'no calendar'}."

    def objects_with(self, uids: Sequence[str]) -> list[Stored]:
        """The objects that hold any of these UIDs now."""

        def look(index: Index) -> dict[str, Collection]:
            self._refresh(index, True)
            places = (place for uid in uids for place in index.places(EventId(key_of(uid))))
            return {name: collection for collection, name in places}

        found = (self._store.get(it, name) for name, it in self._with_index(look).items())
        return [stored for stored in found if stored]

    def _with_index(self, work: Callable[[Index], T]) -> T:
        return self._file.use(lambda database: work(Index(database, self.owner)))

    def _collections(self) -> list[Collection]:
        seen: Counter[str] = Counter()
        collections = []
        for each in self._store.collections():
            seen[each.name.casefold()] += 1
            count = seen[each.name.casefold()]
            collections.append(replace(each, name=f"{each.name} ({count})") if count > 1 else each)
        return collections

    def _writable(self) -> list[Collection]:
        writable = [each for each in self._collections() if each.writable]
        if not self._default:
            return writable
        if (default := _named(writable, self._default)) is None:
            raise AccountError(
                f"COUNTERSIGN_CALENDAR names “{self._default}”, which is not a calendar that can "
                f"be written to. {_choice(writable)}"
            )
        return sorted(writable, key=lambda each: each != default)

    def _refresh(self, index: Index, fresh: bool) -> list[str]:
        """Bring the index up to date, and name the calendars for which that failed."""
        stamp = self._store.stamp()
        checked = index.checked(stamp)
        if not fresh and checked and 0 <= time.time() - checked < self._store.trust_seconds:
            return []
        index.forget_check()
        index.database.commit()  # so that no later read trusts a check once this one has failed
        collections = self._collections()
        index.keep_only(collections)
        failed = []
        for collection in collections:
            try:
                self._follow(index, collection)
            except AccountError as error:
                if fresh and isinstance(error, Unreachable):
                    raise
                log.warning("calendar.collection_failed", extra={"cause": type(error).__name__})
                failed.append(f"the calendar “{collection.name}” ({error})")
        if not failed and index.size() >= LARGE:
            index.mark_checked(stamp, time.time())
        return failed

    def _follow(self, index: Index, collection: Collection) -> None:
        known, token = index.versions(collection)
        versions, token = self._store.versions(collection, known, token)
        changed = [name for name, it in versions.items() if not it or it != known.get(name)]
        gone = {*changed, *(known.keys() - versions.keys())}
        for name, content in self._store.contents(collection, changed):
            # Without a version, one that could not be fetched is tried again next time.
            version = versions[name] if isinstance(content, bytes) else ""
            label = self._store.label(collection, name)
            index.put(collection.address, name, version, label, content)
            gone.remove(name)
        index.remove(gone)
        index.set_token(collection, token)

    def _places(self, wanted: EventId, fresh: bool) -> list[tuple[Collection, str]]:
        def look(index: Index) -> list[tuple[Collection, str]]:
            if fresh:
                self._refresh(index, fresh)
            return index.places(wanted)

        return self._with_index(look)

    def _occurrence(self, stored: Stored, wanted: EventId) -> Occurrence | None:
        try:
            pieces, _ = split(stored.content)
        except Unreadable:
            return None
        for piece in pieces:
            copy = copy_of(stored.name, piece.position)
            if key_of(piece.uid) != wanted.key or wanted.copy not in ("", copy):
                continue
            if found := Series(piece.calendar, self.owner).find(wanted.original):
                event = replace(found.event, id=str(wanted), calendar=stored.calendar)
                return Occurrence(event, stored, piece.uid, found.original)
        return None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """A write that fails may have been made, or may show that the index is behind."""
        try:
            yield
        finally:
            try:
                self._with_index(Index.forget_check)
            except AccountError:  # which must not pass for the outcome of the write
                log.warning("calendar.index_unusable")


def _named(collections: list[Collection], name: str) -> Collection | None:
    """No name means the first."""
    return next((it for it in collections if name.casefold() in ("", it.name.casefold())), None)


def _choice(writable: list[Collection]) -> str:
    names = ", ".join(each.name for each in writable)
    return f"Choose one of: {names}." if names else "Make one with your calendar program."
