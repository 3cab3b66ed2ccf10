"""What has come into a folder. Its cursor holds the UIDVALIDITY and the next UID."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from assistant.accounts.mail import Incoming, News, Role
from assistant.accounts.mail.cursors import NAMED_AT_START, Cursor
from assistant.accounts.mail.folders import choose
from assistant.accounts.mail.ids import make_id
from assistant.accounts.mail.imap.criteria import MARGIN
from assistant.accounts.mail.imap.selected import Selected
from assistant.accounts.mail.imap.session import Session


def news(session: Session, account: str, role: Role, since: str | None) -> News:
    last = Cursor.read(since, account)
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
