"""The server's folders, and reading one of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from math import isqrt

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError

from assistant.accounts.connecting import Unreadable
from assistant.accounts.mail import Flag, Folder, FolderRole, mime
from assistant.accounts.mail.copies import Copy, distinct
from assistant.accounts.mail.decoding import clean
from assistant.accounts.mail.folders import INBOX, choose, with_roles
from assistant.accounts.mail.headings import FIRST_DAY, Heading, read_heading
from assistant.accounts.mail.imap.criteria import MARGIN, Criteria

_SPECIAL_USE: dict[bytes, FolderRole] = {
    b"\\sent": "sent",
    b"\\archive": "archive",
    b"\\trash": "trash",
    b"\\drafts": "drafts",
    b"\\junk": "junk",
}
_UNUSABLE = {b"\\noselect", b"\\nonexistent"}
_VIEWS = {b"\\all", b"\\flagged", b"\\important"}  # of mail that other folders hold
FLAGS = {
    Flag.SEEN: b"\\Seen",
    Flag.FLAGGED: b"\\Flagged",
    Flag.ANSWERED: b"\\Answered",
    Flag.FORWARDED: b"$Forwarded",
    Flag.DRAFT: b"\\Draft",
}
_HEADERS = "BODY.PEEK[HEADER]"
_PER_FETCH = 200
_PER_SEARCH = 20_000  # keeps each answer inside the timeout, and inside imaplib's longest line
_SPARE = 50  # fetching this many headers too many costs about as much as another search


class FolderList:
    """The folders, under names that hide the server's prefix and separator."""

    def __init__(self, client: IMAPClient) -> None:
        self._client = client
        personal = client.namespace().personal if client.has_capability("NAMESPACE") else None
        self._prefix: str = personal[0][0] if personal else ""
        paths = {INBOX.name: "INBOX"}
        declared: dict[FolderRole, str] = {"inbox": INBOX.name}
        uses: dict[str, set[bytes]] = {}
        for flags, separator, path in sorted(client.list_folders(), key=lambda row: row[2]):
            attributes = {flag.lower() for flag in flags}
            if attributes & _UNUSABLE or path.upper() == "INBOX":
                continue
            name = clean(path.removeprefix(self._prefix)).replace((separator or b"/").decode(), "/")
            name = name if name not in paths else f"{name} ({len(paths)})"
            paths[name], uses[name] = path, attributes
            for use in attributes & _SPECIAL_USE.keys():
                declared.setdefault(_SPECIAL_USE[use], name)
        for name, attributes in uses.items():
            if b"\\all" in attributes:
                declared.setdefault("archive", name)  # at Gmail, archived mail is only there
        self._paths = {folder: paths[folder.name] for folder in with_roles(paths, declared)}
        self.all = list(self._paths)
        self.views = {folder for folder in self.all if uses.get(folder.name, set()) & _VIEWS}
        # Between them, these hold every message.
        self.stores = [folder for folder in self.all if folder.role or folder not in self.views]

    def path(self, folder: Folder) -> str:
        return self._paths[folder]

    def made(self, name: str) -> Folder:
        folder = choose(self.all, name)
        if folder not in self._paths:
            self._paths[folder] = path = self._prefix + folder.name
            try:
                self._client.create_folder(path)
            except IMAPClientAbortError:
                raise
            except IMAPClientError:
                if not self._client.folder_exists(path):  # or someone else was quicker
                    raise
            with suppress(IMAPClientError):
                self._client.subscribe_folder(path)  # some mail programs show no others
        return folder


class Selected:
    """One folder, opened so that reading changes nothing."""

    def __init__(self, client: IMAPClient, folders: FolderList, folder: Folder) -> None:
        self._client, self.folder, self._mirrored = client, folder, folder in folders.views
        status = client.select_folder(folders.path(folder), readonly=True)
        self._size: int = status[b"EXISTS"]
        self.validity = str(status.get(b"UIDVALIDITY"))
        self.next_uid: int = status.get(b"UIDNEXT", 0)  # old servers do not say
        self.unreadable: dict[int, str] = {}

    def search(self, criteria: Criteria) -> set[int]:
        """Mail that another program has marked for deletion is left out."""
        plain = all(part.isascii() for part in criteria if isinstance(part, bytes))
        found: set[int] = set()
        # Downwards, because a deletion meanwhile moves the later messages down.
        for last in range(self._size, 0, -_PER_SEARCH):
            span = [f"{max(last - _PER_SEARCH, 0) + 1}:{last}"] if self._size > _PER_SEARCH else []
            asked = [*span, "UNDELETED", *criteria]
            found.update(self._client.search(asked, None if plain else "UTF-8"))
        return found

    def find(self, criteria: Criteria) -> list[Copy[int]]:
        return list(self.copies(self.search(criteria)))

    def newest(
        self, criteria: Criteria, count: int, keep: Callable[[Copy[int]], bool]
    ) -> list[Copy[int]]:
        """At least the `count` newest matches, with few other headers fetched."""
        left = self.search(criteria)
        found: list[Copy[int]] = []
        while left:
            recent, day = self._recent(left, max(count, len(found)))
            found += [copy for copy in self.copies(recent) if keep(copy)]
            left -= recent
            # What is left was sent before that day, in some zone.
            certain = datetime(day.year, day.month, day.day, tzinfo=UTC) + timedelta(days=1)
            if sum(copy.seconds >= certain.timestamp() for copy in distinct(found)) >= count:
                break
        return found

    def copies(self, uids: Iterable[int]) -> Iterator[Copy[int]]:
        """The latest to arrive first."""
        ordered = sorted(uids, reverse=True)
        for start in range(0, len(ordered), _PER_FETCH):
            fetched = self._client.fetch(ordered[start : start + _PER_FETCH], ["FLAGS", _HEADERS])
            for uid, answer in fetched.items():
                try:
                    heading = self._heading(uid, _section(answer))
                except Unreadable as error:
                    name = f"The message with UID {uid} in {self.folder.name}"
                    self.unreadable[uid] = f"{name} cannot be read: {error}."
                    continue
                flags: Sequence[bytes] = [flag.lower() for flag in answer.get(b"FLAGS", ())]
                own = frozenset(flag for flag, name in FLAGS.items() if name.lower() in flags)
                has_files = b"multipart/mixed" in _section(answer).lower()  # SEAM: BODYSTRUCTURE
                yield Copy(heading, self.folder, uid, own, has_files, self._mirrored)

    def content(self, uid: int) -> bytes:
        """Empty if the message has just gone."""
        answer = self._client.fetch([uid], ["RFC822.SIZE"]).get(uid, {})
        mime.check_size(answer.get(b"RFC822.SIZE", 0))
        return _section(self._client.fetch([uid], ["BODY.PEEK[]"]).get(uid, {}))

    def beginning(self, uid: int) -> bytes:
        return _section(self._client.fetch([uid], ["BODY.PEEK[]<0.65536>"]).get(uid, {}))

    def arrival_times(self, uids: Iterable[int]) -> dict[int, float]:
        """When each reached the account, which a move does not change."""
        ordered, times = sorted(uids), {}
        for start in range(0, len(ordered), _PER_FETCH):
            fetched = self._client.fetch(ordered[start : start + _PER_FETCH], ["INTERNALDATE"])
            for uid, answer in fetched.items():
                times[uid] = (answer.get(b"INTERNALDATE") or datetime.now(UTC)).timestamp()
        return times

    def _heading(self, uid: int, headers: bytes) -> Heading:
        if headers.strip() and (heading := read_heading(headers)).message_id:
            return heading
        return read_heading(self.content(uid))

    def _recent(self, uids: set[int], count: int) -> tuple[set[int], date]:
        """Those sent since a day that leaves not many more than `count`, and that day.

        Not every server has SORT, and those that do put mail without a date among the rest.
        """
        today = datetime.now(UTC).date()
        young, old, enough = 0, (today - FIRST_DAY).days, uids
        while len(enough) > count + _SPARE and old - young > 1:
            age = max(isqrt((young + 1) * old), young + 1)  # most mail of interest is recent
            since = uids & self.search(["SENTSINCE", today - timedelta(age)])
            if len(since) >= count:
                old, enough = age, since
            else:
                young = age
        if enough is uids:
            return uids, FIRST_DAY
        day = today - timedelta(old) - MARGIN
        return enough | uids & self.search(["SENTSINCE", day]), day


def _section(answer: dict[bytes, bytes]) -> bytes:
    # Servers spell the name of the section back in their own ways.
    return next((value for key, value in answer.items() if key.startswith(b"BODY[")), b"") or b""
