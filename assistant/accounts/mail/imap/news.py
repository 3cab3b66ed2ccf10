"""What has come into a folder. The cursor holds its UIDVALIDITY and its next UID."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from assistant.accounts.mail import Flag, FolderRole, News
from assistant.accounts.mail.folders import INBOX, choose
from assistant.accounts.mail.headings import make_id
from assistant.accounts.mail.imap.criteria import MARGIN
from assistant.accounts.mail.imap.selected import Selected
from assistant.accounts.mail.imap.session import Session
from assistant.accounts.mail.imap.wire import despite_refusal
from assistant.accounts.mail.watching import NAMED_AT_START, Cursor, Incoming

_NAMING_BYTES = 2**16


def news(session: Session, account: str, role: FolderRole, since: str | None) -> News:
    last = Cursor.read(since, account)
    if last and _unchanged(session, role, last):
        return News(str(last), (), first=False)
    cursor = last or Cursor.start(account)
    folder = choose(session.folders.all, role)
    if folder not in session.folders.all:
        return News(str(cursor), (), first=not last)
    selected = session.open(folder)
    position = cursor.position if cursor.version == selected.validity else 1
    uids: set[int] = set()
    if position != selected.next_uid:
        day = datetime.fromtimestamp(cursor.floor, UTC).date() - MARGIN
        # A range that ends in a star always holds the last message.
        found = selected.search(["UNDELETED", "UID", f"{position}:*", "SINCE", day])
        times = selected.arrival_times(uid for uid in found if uid >= position)
        uids = {uid for uid, seconds in times.items() if seconds >= cursor.floor}
        position = max(position, selected.next_uid, max(found, default=0) + 1)
    if not last:
        uids.update(sorted(selected.search(["UNDELETED"]))[-NAMED_AT_START:])
    cursor = replace(cursor, version=selected.validity, position=position)
    return News(str(cursor), tuple(_incoming(selected, uids)), first=not last)


def _unchanged(session: Session, role: FolderRole, cursor: Cursor) -> bool:
    """In one command, if an earlier call has seen the folder."""
    known = session.memory.folders
    folder = choose(known.all if known else [INBOX], role)
    if folder == INBOX or (known and folder in known.all):
        with despite_refusal():  # it may have been renamed
            status = session.wire.status(known.path(folder) if known else "INBOX")
            now = str(status.get(b"UIDVALIDITY")), status.get(b"UIDNEXT")
            return now == (cursor.version, cursor.position)
    return False


def _incoming(selected: Selected, uids: set[int]) -> Iterator[Incoming]:
    problems = {}
    for uid, entry, flags in sorted(selected.entries(uids), key=lambda each: each[0]):
        if not entry.heading:
            problems[uid] = entry.complaint(selected.folder, uid)
        elif Flag.DRAFT not in flags:
            yield Incoming(entry.heading.id, entry.heading)
    for uid, start in selected.beginnings(problems, _NAMING_BYTES):
        if start:
            yield Incoming(make_id(None, [start]), None, problems[uid])
