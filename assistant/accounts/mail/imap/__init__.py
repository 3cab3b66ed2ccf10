"""A mailbox on an IMAP server. Every answer is the server's: only ids are remembered."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import islice

from imapclient import DRAFT, SEEN

from assistant.accounts.connecting import TIMEOUT_SECONDS, Login, SetIn, Start, Unreadable
from assistant.accounts.contacts import Person
from assistant.accounts.mail import (
    Flag,
    Folder,
    FolderRole,
    Found,
    Message,
    News,
    Query,
    Summary,
    copies,
)
from assistant.accounts.mail.bodies import read_mail, snippet
from assistant.accounts.mail.compose import with_delivery
from assistant.accounts.mail.folders import choose, corresponded, searched
from assistant.accounts.mail.headings import Heading, make_id, no_message, read_heading
from assistant.accounts.mail.imap import criteria
from assistant.accounts.mail.imap.connections import Connections
from assistant.accounts.mail.imap.folders import FLAGS, Selected
from assistant.accounts.mail.imap.session import KnownIds, Session
from assistant.accounts.mail.searching import search_words
from assistant.accounts.mail.watching import NAMED_AT_START, Cursor, Incoming
from assistant.errors import NotFound

# How long a server gets to file sent mail by itself. Gmail always does, and others may.
_FILING_SECONDS, _GMAIL_FILING_SECONDS = 1, 10
_POLL_SECONDS = 0.25
_MAILS_NAMING = 2000  # in each folder. Of older ones, only those that name someone else are read.
_MOST_SEEN = 10
_LATEST_MAILS = 200


@dataclass
class Imap:
    host: str
    port: int
    implicit_tls: bool
    login: Login
    timeout: float = TIMEOUT_SECONDS
    set_in: SetIn = field(default=SetIn.settings("mailbox"), compare=False)
    _connections: Connections = field(init=False, repr=False, compare=False)
    _ids: KnownIds = field(default_factory=dict, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        self._connections = Connections(
            self.host, self.port, self.implicit_tls, self.login, self.timeout, self.set_in
        )

    def folders(self) -> list[Folder]:
        with self._session() as session:
            return session.folders.all

    def search(self, query: Query, offset: int, limit: int) -> Found:
        asked = criteria.of_query(query)
        with self._session() as session:
            among = session.folders.all if query.folder else session.folders.stores
            found = [
                copy
                for selected in session.each(searched(among, query.folder))
                for copy in selected.newest(asked, 10**9, _keeper(selected, query))  # SEAM
            ]
            return copies.page(found, offset, limit, session.unreadable)

    def read(self, message_id: str) -> Message:
        with self._session() as session:
            copy = copies.distinct(session.copies(message_id))[0]
            try:
                if not (content := session.open(copy.folder).content(copy.place)):
                    raise no_message(message_id)
                return read_mail(content).message(copy.folder, copy.flags)
            except Unreadable as error:
                raise Unreadable(
                    f"The message {message_id} cannot be read: {error}. "
                    "Open it in your mail program."
                ) from None

    def snippets(self, message_ids: Sequence[str]) -> dict[str, str]:
        return {each: snippet(self.source(each)) for each in self.locate(message_ids)}

    def source(self, message_id: str) -> bytes:
        with self._session() as session:
            copy = copies.distinct(session.copies(message_id))[0]
            return session.open(copy.folder).content(copy.place)

    def thread(self, message_id: str) -> list[Summary]:
        with self._session() as session:
            return copies.conversation(session.copies(message_id), session.linked)

    def news(self, role: FolderRole, cursor: str | None) -> News:
        with self._session() as session:
            return _news(session, f"{self.login.user} at {self.host}", role, cursor)

    def locate(self, message_ids: Sequence[str]) -> dict[str, list[Summary]]:
        found = {}
        with self._session() as session:
            for each in message_ids:
                with suppress(NotFound):
                    found[each] = copies.summaries(session.copies(each))
        return found

    def make_folder(self, name: str, start: Start = lambda: None) -> None:
        with self._session() as session:
            start()
            if not session.client.folder_exists(name):  # SEAM: prefix, separator
                session.client.create_folder(name)

    def move(
        self, message_ids: Sequence[str], folder: str, source: str = "", start: Start = lambda: None
    ) -> None:
        with self._session() as session:
            target = choose(session.folders.all, folder)
            for each in message_ids:
                with suppress(NotFound):
                    found = session.copies(each)
                    if moving := copies.to_move(found, target, source):
                        arrived = [it for it in found if it.folder == target and not it.mirrored]
                        session.move(moving, session.folders.made(folder), arrived, start)

    def mark(
        self, message_ids: Sequence[str], flags: Mapping[Flag, bool], start: Start = lambda: None
    ) -> None:
        with self._session() as session:
            for each in message_ids:
                with suppress(NotFound):
                    for copy in session.copies(each):
                        session.client.select_folder(session.folders.path(copy.folder))
                        start()
                        for flag, on in flags.items():
                            store = session.client.add_flags if on else session.client.remove_flags
                            store([copy.place], [FLAGS[flag]], silent=True)

    def save_draft(
        self, key: str, content: bytes, now: datetime, start: Start = lambda: None
    ) -> None:
        with self._session() as session:
            drafts = session.folders.made("drafts")
            if not _holds(session, drafts, read_heading(content)):
                start()
                session.client.append(session.folders.path(drafts), content, [SEEN, DRAFT], now)

    def file_sent(
        self, key: str, content: bytes, delivery: str, now: datetime, start: Start = lambda: None
    ) -> None:
        heading = read_heading(content)
        with self._session() as session:
            sent = session.folders.made("sent")
            gmail = session.client.has_capability("X-GM-EXT-1")
            patience = _GMAIL_FILING_SECONDS if gmail else _FILING_SECONDS
            deadline = time.monotonic() + (0 if delivery == "local" else patience)
            while not _holds(session, sent, heading):
                if time.monotonic() >= deadline:
                    copy = with_delivery(content, delivery)
                    start()
                    session.client.append(session.folders.path(sent), copy, [SEEN], now)
                    return
                time.sleep(_POLL_SECONDS)

    def correspondents(self, words: str) -> list[Person]:
        if not (asked := criteria.naming(words)):
            return []
        found: list[copies.Copy[int]] = []
        with self._session() as session:
            for selected in session.each(corresponded(session.folders.stores)):
                uids = sorted(selected.search(asked))
                if "@" in words:  # one person at most, so the latest mail with them will do
                    mails = selected.copies(uids)
                    found += islice(
                        (m for m in mails if copies.matching(m.heading.people, words)), 1
                    )
                    continue
                older, uids = set(uids[:-_MAILS_NAMING]), uids[-_MAILS_NAMING:]
                if selected.folder.role in ("inbox", "sent"):
                    # To a server, "Muller" is not "Müller". Recent mail makes up for most of that.
                    uids += sorted(selected.search([]))[-_LATEST_MAILS:]
                found += (latest := list(selected.copies(set(uids))))
                if older:
                    found += selected.copies(older & _naming_others(selected, words, latest))
        people = (
            person for copy in copies.distinct(found) for person in copy.heading.correspondents
        )
        return copies.matching(people, words)

    def check(self) -> str:
        with self._session() as session:
            count = session.client.select_folder("INBOX", readonly=True)[b"EXISTS"]
            return (
                f"Signed in to {self.host}:{self.port} as {self.login.user}. "
                f"Folders: {len(session.folders.all)}. Messages in the inbox: {count}."
            )

    def close(self) -> None:
        """End the idle connections. A later call opens another."""
        self._connections.close()

    @contextmanager
    def _session(self) -> Iterator[Session]:
        with self._connections.borrow() as client:
            yield Session(client, self._ids)


def _keeper(selected: Selected, query: Query) -> Callable[[copies.Copy[int]], bool]:
    """What the server cannot judge: the owner's days, and a phrase that runs over a line break."""
    phrases = [each.casefold() for each in search_words(query.words) if " " in each]
    certain = selected.search(criteria.unbroken(query.words)) if phrases else set()

    def keep(copy: copies.Copy[int]) -> bool:
        if not criteria.within_dates(query, copy.heading.date):
            return False
        wanted = ((query.bulk, copy.heading.bulk), (query.has_files, copy.has_files))
        if any(asked not in (None, value) for asked, value in wanted):
            return False
        if not phrases or copy.place in certain:
            return True
        try:
            text = " ".join(read_mail(selected.content(copy.place)).text.split())
        except Unreadable:
            return True  # opening it says why
        shown = "\n".join([copy.heading.subject, *map(str, copy.heading.people), text]).casefold()
        return all(phrase in shown for phrase in phrases)

    return keep


def _naming_others(selected: Selected, words: str, seen: list[copies.Copy[int]]) -> set[int]:
    """Fetching every mail that names the owner, or their closest colleague, would take minutes."""
    people = Counter(person for copy in seen for person in copy.heading.people)
    known = [person.address for person, _ in people.most_common() if person.matches(words)]
    return set().union(*map(selected.search, criteria.naming_others(words, known[:_MOST_SEEN])))


def _holds(session: Session, folder: Folder, heading: Heading) -> bool:
    if own := heading.message_id:
        found = session.open(folder).find(criteria.having(["Message-ID"], [own]))
        return any(copy.heading.message_id == own for copy in found)
    return any(copy.heading.id == heading.id for copy in session.open(folder).find([]))


def _news(session: Session, account: str, role: FolderRole, since: str | None) -> News:
    """What has come into a folder. Its cursor holds the UIDVALIDITY and the next UID."""
    last = Cursor.read(since, account)
    cursor = last or Cursor.start(account)
    folder = choose(session.folders.all, role)
    if folder not in session.folders.all:
        return News(str(cursor), (), first=not last)
    selected = session.open(folder)
    position = cursor.position if cursor.version == selected.validity else 1
    uids: set[int] = set()
    if position != selected.next_uid:
        day = datetime.fromtimestamp(cursor.floor, UTC).date() - criteria.MARGIN
        # A range that ends in a star always holds the last message.
        found = selected.search(["UID", f"{position}:*", "SINCE", day])
        times = selected.arrival_times(uid for uid in found if uid >= position)
        uids = {uid for uid, seconds in times.items() if seconds >= cursor.floor}
        position = max(position, selected.next_uid, max(found, default=0) + 1)
    if not last:
        uids.update(sorted(selected.search([]))[-NAMED_AT_START:])
    cursor = replace(cursor, version=selected.validity, position=position)
    return News(str(cursor), tuple(_incoming(selected, uids)), first=not last)


def _incoming(selected: Selected, uids: set[int]) -> Iterator[Incoming]:
    for copy in sorted(selected.copies(uids), key=lambda copy: copy.place):
        if not copy.draft:
            yield Incoming(copy.heading.id, copy.heading)
    for uid, cause in selected.unreadable.items():
        if start := selected.beginning(uid):  # or it has just gone
            yield Incoming(make_id(None, [start]), None, cause)
