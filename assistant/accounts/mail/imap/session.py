"""One call on one connection: its folders, and bringing the index up to date with them."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from imapclient.exceptions import IMAPClientError

from assistant.accounts.mail import Flag, Folder
from assistant.accounts.mail.copies import Copy
from assistant.accounts.mail.folders import choose
from assistant.accounts.mail.imap.folders import FolderList, personal_prefix
from assistant.accounts.mail.imap.index import Index, Outdated, Row, State, new_state
from assistant.accounts.mail.imap.selected import DELETED, Entry, Selected
from assistant.accounts.mail.imap.wire import Answer, Choked, Wire, batches, is_final, uid_set

_NEW_MAIL = 50  # up to this many headers are read with the listing, however long a call has taken
_PER_WRITE = 500
_TRIES = 20
_SEARCH_KEYS = {Flag.SEEN: "UNSEEN", Flag.FLAGGED: "FLAGGED", DELETED: "DELETED"}


@dataclass
class Memory:
    """What the calls of one process pass on to each other."""

    folders: FolderList | None = None
    # By the path, the UIDVALIDITY and the UID that it has now, so its headers need no second fetch.
    moved: dict[tuple[str, str, int], Entry] = field(default_factory=dict)
    # The path and the UID of mail with too many parts to ask for. It is taken to have files.
    choking: set[tuple[str, int]] = field(default_factory=set)
    # By a word's spellings: since when it is known, by folder and UID, which texts have it.
    texts: dict[tuple[str, ...], tuple[float, dict[int, dict[int, bool]]]] = field(
        default_factory=dict
    )


class Session:
    def __init__(self, wire: Wire, index: Index, memory: Memory, patience: float) -> None:
        """For `patience` seconds, it also indexes what the call itself does not need."""
        self.wire, self.index, self.memory = wire, index, memory
        self._deadline = time.monotonic() + patience
        self.behind = False  # whether some of that is left
        self.changed = False  # whether it has moved or marked any mail
        self.closed: dict[Folder, str] = {}  # those that cannot be opened, each with a sentence
        self._selected: Selected | None = None
        self._statuses: dict[str, Answer] = {}
        self._stirred = False  # whether mail has left a folder since its status was taken
        self._fresh: set[Folder] = set()
        self._doubted: dict[Folder, set[int]] = {}  # whose flags may be old, but for these UIDs

    @cached_property
    def folders(self) -> FolderList:
        known = self.memory.folders
        prefix = known.prefix if known else personal_prefix(self.wire.client)
        listing, self._statuses = self.wire.listing_with_status()
        self.memory.folders = folders = FolderList(listing, prefix)
        return folders

    def recall(self) -> bool:
        """Go by the folders that an earlier call has listed, if there was one."""
        if self.memory.folders:
            self.folders, self._stored = self.memory.folders, self.index.stored()
        return bool(self.memory.folders)

    def open(self, folder: Folder, *, writable: bool = False, anew: bool = False) -> Selected:
        now = self._selected
        if anew or not now or (now.folder, now.writable) != (folder, writable):
            path, self._selected = self.folders.path(folder), None
            self._selected = now = Selected(self.wire, folder, path, writable=writable)
        if folder in self.index.states and now.validity != self.index.states[folder].validity:
            self.distrust(folder)
        return now

    def distrust(self, folder: Folder) -> None:
        self.index.forget(folder)
        raise Outdated

    def end(self) -> None:
        """A server may give an old status for the folder that is open. CLOSE would erase mail."""
        if self._selected and self.wire.offers("UNSELECT"):
            with suppress(OSError, IMAPClientError):  # the work is done, and stays done
                self.wire.client.unselect_folder()

    def adopt(self) -> None:
        """Take the index as it is, to learn where a message was last seen."""
        self.index.states |= {
            folder: self._stored[path]
            for folder in self.folders.stores
            if folder not in self._fresh and (path := self.folders.path(folder)) in self._stored
        }

    def refresh(self, folders: Iterable[Folder]) -> None:
        """Afterwards the index lists every message that they held when this call began."""
        for folder in folders:
            if folder not in self._fresh:
                self._fresh.add(folder)
                with self.tolerating(folder):
                    self._follow(folder)

    def demand_stillness(self) -> None:
        """Mail that is moved during a call can be missed at both ends, so the call begins again."""
        stored = self.index.stored()
        if self._stirred or any(
            stored.get(self.folders.path(folder), state).stamp != state.stamp
            for folder, state in self.index.states.items()
            if folder in self._fresh
        ):
            raise Outdated

    def catch_up(self) -> None:
        """Go on with the folders that are known to have changed, and then with the backlog."""
        for folder in self.folders.stores:
            path = self.folders.path(folder)
            status, state = self._statuses.get(path), self._stored.get(path)
            if folder not in self._fresh and (status or not state):
                if status and _unchanged(state, status):
                    self.refresh([folder])
                elif self._in_time():
                    with despite_refusal():
                        self.refresh([folder])
        if not self.behind:
            for folder, uids in self.index.backlog(self.index.states).items():
                with despite_refusal():
                    self._read_in_time(folder, uids)

    def read(self, folder: Folder, uids: Iterable[int]) -> None:
        """Take these off the backlog."""
        for some in batches(uids, _PER_WRITE):
            selected, path = self.open(folder), self.folders.path(folder)
            known = {
                uid: self.memory.moved.pop((path, selected.validity, uid), None) for uid in some
            }
            flags = selected.flags(uid for uid in some if known[uid])
            entries = [(uid, entry, flags[uid]) for uid in flags if (entry := known[uid])]
            try:
                new = {uid for uid in some if not known[uid]}
                bare = {uid for uid in new if (path, uid) in self.memory.choking}
                for uid, entry, letters in selected.entries(bare):
                    entries.append((uid, replace(entry, files=("",)), letters))
                entries.extend(selected.entries(new - bare, files=True))
                if lost := set(some) - {each[0] for each in entries}:
                    self._stirred |= not selected.search(["UID", uid_set(lost)]) >= lost
            except Choked as choked:
                self.memory.choking.add((path, choked.uid))
                raise
            finally:  # what came before a refusal is kept
                self.index.add(folder, entries)

    def current(self, find: Callable[[], list[Row]]) -> list[Row]:
        """What `find` gives once the flags of its rows are the server's."""
        rows = find()
        # Mail that was marked for deletion may be back.
        due = self.index.deleted(self._doubted) if self._doubted else {}
        while True:
            for row in rows:
                if row.folder in self._doubted:
                    due.setdefault(row.folder, set()).add(row.uid)
            if not [each for each in list(due) if self._confirm(each, due.pop(each))]:
                return rows
            rows = find()

    def confirm_flags(self, folders: Iterable[Folder], letters: Sequence[str]) -> None:
        """Make the index right about which mail of the folders has these flags."""
        doubted = [each for each in folders if each in self._doubted]
        archive = choose(self.folders.all, "archive")
        if (
            doubted[1:]
            and self.wire.gmail
            and archive in self.folders.views & self.index.states.keys()
        ):
            # A mail has the same flags under each of its labels, so All Mail tells which to ask.
            self.confirm_flags([archive], letters)
            doubted = self.index.at_odds(doubted, archive)
        for folder in doubted:
            if self.index.states[folder].modseq:
                self._list(folder)
                continue
            differing: set[int] = set()
            for letter in (*letters, DELETED):
                theirs = self.open(folder).search([_SEARCH_KEYS[letter]])
                if letter == Flag.SEEN:  # few are unread, so that is what was asked
                    theirs = self.index.listed(self.folders.path(folder))[1] - theirs
                differing |= theirs ^ self.index.flagged(folder, letter)
            self._confirm(folder, differing - self.index.backlog([folder]).get(folder, set()))

    def copies(self, rows: Iterable[Row]) -> list[Copy[Row]]:
        return [
            Copy(
                row.entry.heading,
                row.folder,
                row,
                frozenset(flag for flag in Flag if flag in row.flags),
                bool(row.entry.files),
                row.folder in self.folders.views,
            )
            for row in rows
            if row.entry.heading
        ]

    @cached_property
    def _stored(self) -> dict[str, State]:
        return self.index.stored({self.folders.path(folder) for folder in self.folders.all})

    def _follow(self, folder: Folder) -> None:
        path = self.folders.path(folder)
        state = self._stored.get(path)
        if not (status := self._statuses.get(path)):
            status = self._statuses[path] = self.wire.status(path)
        if not _unchanged(state, status):
            self._list(folder)
        elif state:
            self.index.states[folder] = state
            if state.modseq and state.modseq == _modseq(status):
                return
            # Gmail counts the changes of all folders together, so there a new count says little.
            if _modseq(status) and not self.wire.gmail:
                self._list(folder)
            elif status.get(b"MESSAGES") != 0:
                self._doubted[folder] = set()

    def _list(self, folder: Folder) -> None:
        path = self.folders.path(folder)
        status = self._statuses[path]
        self.index.states.pop(folder, None)
        for _ in range(_TRIES):
            # In this order, the server's answer is never older than what it is compared with.
            old, known = self.index.listed(path)
            selected = self.open(folder, anew=True)
            if not old or old.validity != selected.validity:
                state, known = new_state(selected.validity), set()
            else:
                state = old
            present = _present(selected, known, state.top)
            modseq = _modseq(status) if str(status.get(b"UIDVALIDITY")) == state.validity else 0
            if modseq and known and modseq != state.modseq:
                # A count that has fallen was restored from a backup.
                flags = selected.flags_changed(state.modseq if 0 < state.modseq < modseq else 1)
            else:
                flags = {}
            top = max(present, default=0)
            new = replace(
                state, stamp=_stamp(status), modseq=modseq, top=top, revision=state.revision + 1
            )
            if self.index.advance(path, (old, new), present - known, known - present, flags):
                break
        else:
            raise Outdated
        self.index.states[folder], came = new, present - known
        if new.stamp and sum(uid < status[b"UIDNEXT"] for uid in present) < status[b"MESSAGES"]:
            self._stirred = True
        self._doubted.pop(folder, None)
        if not modseq:
            self._doubted[folder] = set()
        with despite_refusal():
            if len(came) <= _NEW_MAIL:
                self.read(folder, came)
            else:
                self._read_in_time(folder, came)

    def _confirm(self, folder: Folder, uids: set[int]) -> bool:
        """Whether anything was left to confirm."""
        if not (uids := uids - self._doubted[folder]):
            return False
        if self.index.states[folder].modseq:
            self._list(folder)
        else:
            self.index.set_flags(folder, self.open(folder).flags(uids))
            self._doubted[folder] |= uids
        return True

    def _read_in_time(self, folder: Folder, uids: Iterable[int]) -> None:
        for some in batches(uids, _PER_WRITE):
            if not self._in_time():
                return
            self.read(folder, some)

    def _in_time(self) -> bool:
        late = time.monotonic() >= self._deadline
        self.behind |= late
        return not late

    @contextmanager
    def tolerating(self, folder: Folder) -> Iterator[None]:
        """A folder that cannot be opened is named, and hides no other."""
        try:
            yield
        except IMAPClientError as error:
            # Going on without these could pass off a thread as having nothing new.
            if folder.role in ("inbox", "sent") or not is_final(error):
                self._fresh.discard(folder)
                raise
            self.index.states.pop(folder, None)
            self.closed[folder] = f"The folder {folder.name} cannot be opened ({error})."


def by_folder(rows: Iterable[Row]) -> Mapping[Folder, dict[int, Row]]:
    groups: dict[Folder, dict[int, Row]] = {}
    for row in rows:
        groups.setdefault(row.folder, {})[row.uid] = row
    return groups


@contextmanager
def despite_refusal() -> Iterator[None]:
    """What the server will not give stays in the backlog, and fails only a call that needs it."""
    try:
        yield
    except IMAPClientError as error:
        if not is_final(error):
            raise


def _present(selected: Selected, known: set[int], top: int) -> set[int]:
    """New UIDs are higher than all before. So once the older ones add up, none of them has gone."""
    present: set[int] = set()
    for uids, before in selected.slices():
        present |= uids
        if uids and (lowest := min(uids)) <= top:
            older = {uid for uid in known if uid < lowest}
            if len(older) == before:
                return present | older
    return present


def _stamp(status: Answer) -> str:
    """No message can come or go without changing it. Empty if the server leaves out a part."""
    parts = [status.get(name) for name in (b"UIDVALIDITY", b"UIDNEXT", b"MESSAGES")]
    return "" if None in parts else str(parts)


def _modseq(status: Answer) -> int:
    return int(status.get(b"HIGHESTMODSEQ") or 0)


def _unchanged(state: State | None, status: Answer) -> bool:
    if not state:
        return status.get(b"MESSAGES") == 0
    return bool(state.stamp) and state.stamp == _stamp(status)
