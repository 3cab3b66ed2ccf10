"""Searching. The index judges headers and flags, and the server the text."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain

from assistant.accounts.connecting import Unreadable
from assistant.accounts.contacts.names import fold
from assistant.accounts.mail import Flag, Folder, Found, Query, copies
from assistant.accounts.mail.bodies import read_mail
from assistant.accounts.mail.folders import ANYWHERE, searched
from assistant.accounts.mail.imap import backlog, criteria
from assistant.accounts.mail.imap.index import Row
from assistant.accounts.mail.imap.selected import Selected
from assistant.accounts.mail.imap.session import Session
from assistant.accounts.mail.imap.wire import uid_set
from assistant.accounts.mail.searching import search_words

_MAX_SPELLINGS = 6
_FEW = 200  # so many UIDs are named in a search, which spares the server the others' text
_TEXT_BYTES = 2**18
_KEPT_SECONDS, _WORDS_KEPT, _MOST_KEPT = 300, 8, 5000


def search(session: Session, query: Query, offset: int, limit: int) -> Found:
    index, words = session.index, search_words(query.words)
    named = query.folder not in ("", ANYWHERE)
    folders = searched(session.folders.all if named else session.folders.stores, query.folder)
    session.refresh(folders)
    session.catch_up()
    waiting = backlog.read_matches(session, query, folders, offset + limit)
    asked = ((Flag.SEEN, query.unread), (Flag.FLAGGED, query.flagged))
    if letters := [flag for flag, wanted in asked if wanted is not None]:
        session.confirm_flags(folders, letters)
    with_words = _with_words(session, query, folders, words) if words else set()
    total = 0

    def page() -> list[Row]:
        nonlocal total
        if words:
            every = {(each.seconds, each.id) for each in index.candidates(query, folders, [])}
            ids = [each for _, each in sorted(every, reverse=True) if each in with_words]
            ids, total = ids[offset : offset + limit], len(ids)
        else:
            ids, total = index.page(query, folders, offset, limit)
        return index.matching(query, folders, ids)

    items = tuple(copy.summary for copy in copies.distinct(session.copies(session.current(page))))
    if query.bulk is None and query.has_files is None and len(items) == limit:
        total += sum(waiting.values())  # the server has judged those
    problems = [
        *(session.closed[folder] for folder in folders if folder in session.closed),
        *(row.entry.complaint(row.folder, row.uid) for row in index.unreadable(folders)),
    ]
    # To a server, "Renee" is not "Renée".
    if any(waiting.values()) or (
        waiting and (words or query.sender or query.recipient or query.subject)
    ):
        names = ", ".join(folder.name for folder in list(waiting)[:5])
        problems.append(
            f"Older mail in {names} is still being indexed, so some may be missing and the total "
            "is an estimate. Search again in a few minutes."
        )
    return Found(items, total > offset + limit, total, tuple(problems))


def _with_words(
    session: Session, query: Query, folders: Sequence[Folder], words: Sequence[str]
) -> set[str]:
    """The ids of the messages that have each word in their headers or their text."""
    places: dict[Folder, dict[int, tuple[str, int]]] = {}
    found: set[str] = set()
    for folder, uid, message_id, _, lacking in session.index.candidates(query, folders, words):
        if lacking:
            places.setdefault(folder, {})[uid] = message_id, lacking
        else:
            found.add(message_id)
    spellings = [_spellings(session, word) for word in words]
    judged: set[str] = set()
    # Gmail's All Mail answers for every label.
    for folder in sorted(places, key=lambda each: each not in session.folders.views):
        left = {
            uid: own
            for uid, own in places[folder].items()
            if own[0] not in found and own[0] not in judged
        }
        asked = {message_id for message_id, _ in left.values()}
        with session.tolerating(folder):
            for number, word in enumerate(words):
                if uids := {uid for uid, (_, lacking) in left.items() if lacking >> number & 1}:
                    for uid in uids - _with_text(session, folder, uids, word, spellings[number]):
                        del left[uid]
            found.update(message_id for message_id, _ in left.values())
            if folder in session.folders.views:
                judged |= asked
    return found


def _spellings(session: Session, word: str) -> list[str]:
    """A server tells accents apart, so it is asked for those that names and subjects have too."""
    known = session.index.spellings(word, _MAX_SPELLINGS)
    return list({each.lower(): each for each in (*known, fold(word), word) if each}.values())


def _with_text(
    session: Session, folder: Folder, uids: set[int], word: str, spellings: Sequence[str]
) -> set[int]:
    """A text never changes, so the next page asks no folder again.

    A server's own index may lag behind new mail. So answers lapse, and the inbox is always asked.
    """
    if folder.role == "inbox" or len(uids) > _MOST_KEPT:
        return _ask(session, folder, uids, word, spellings)
    kept, now = session.memory.texts, time.monotonic()
    for age, (key, (since, _)) in enumerate(reversed(list(kept.items()))):
        if age >= _WORDS_KEPT or now - since > _KEPT_SECONDS:
            kept.pop(key, None)
    _, folders = kept.setdefault(tuple(spellings), (now, {}))
    answers = folders.setdefault(session.index.states[folder].key, {})
    if new := {uid for uid in uids if uid not in answers}:
        found = _ask(session, folder, new, word, spellings)
        answers.update({uid: uid in found for uid in new})
    return {uid for uid in uids if answers[uid]}


def _ask(
    session: Session, folder: Folder, uids: set[int], word: str, spellings: Sequence[str]
) -> set[int]:
    selected = session.open(folder)
    among: criteria.Criteria = ["UID", uid_set(uids)] if len(uids) <= _FEW else []
    found = set(chain(*(selected.search(among + asked) for asked in criteria.in_text(spellings))))
    if " " in word and uids - found:
        literals = session.wire.offers("LITERAL+") or session.wire.offers("LITERAL-")
        maybe = selected.search(among + criteria.maybe_wrapped(word, literals=literals))
        found.update(_with_phrase(selected, maybe & uids - found, word))
    return found


def _with_phrase(selected: Selected, uids: set[int], phrase: str) -> Iterable[int]:
    for uid, content in selected.beginnings(uids, _TEXT_BYTES):
        with suppress(Unreadable):
            if fold(phrase) not in fold(" ".join(read_mail(content).text.split())):
                continue
        yield uid  # if it cannot be read, opening it says why
