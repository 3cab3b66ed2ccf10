"""Listing, searching, fetching and moving on one connection, and reading the answers."""

import imaplib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, groupby
from typing import Any

from imapclient import imap_utf7
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, ProtocolError
from imapclient.response_parser import parse_message_list, parse_response

from assistant.accounts.mail.imap.client import Client, checked, named
from assistant.accounts.mail.imap.connections import PASSING
from assistant.accounts.mail.imap.pipelining import Reply, converse, exchange

Answer = dict[bytes, Any]  # what a FETCH or a STATUS gives, by the item's name
Listed = tuple[set[bytes], str, str]  # a folder's attributes, its separator and its path

_PER_COMMAND = 1000  # Yahoo takes no more, and even scattered they fit the 8 kB of RFC 7162
_FOLDERS_AT_ONCE = 50  # few enough that neither side's buffers fill


class _Garbled(imaplib.IMAP4.abort):
    pass


class Choked(Exception):
    """An answer is too long or too deeply nested to be read, and has spoilt the connection."""

    def __init__(self, uid: int) -> None:
        self.uid = uid


class Wire:
    def __init__(self, client: Client) -> None:
        self.client, self._imap, self.offers = client, client.imap, client.offers
        self.gmail = self.offers("X-GM-EXT-1")
        self.literals = self.offers("LITERAL+") or self.offers("LITERAL-")  # with no go-ahead
        counts_changes = self.offers("CONDSTORE") or self.offers("QRESYNC")
        self._items = f"(UIDVALIDITY UIDNEXT MESSAGES{' HIGHESTMODSEQ' if counts_changes else ''})"

    def listing(self, pattern: str = "*") -> list[Listed]:
        return _listed(checked(self._imap.list('""', named(pattern))))

    def listing_with_status(self) -> tuple[list[Listed], dict[str, Answer]]:
        """The statuses are by path, and come only from a server that gives them all at once."""
        if not self.offers("LIST-STATUS"):
            return self.listing(), {}
        # Asked for anything, some servers leave out the roles unless asked for them too.
        roles = "SPECIAL-USE " if self.offers("SPECIAL-USE") else ""
        reply = converse(self._imap, [f'LIST "" "*" RETURN ({roles}STATUS {self._items})'])
        # One broken folder can fail it.
        return _listed(reply.responses("LIST")) if reply.ok else self.listing(), _statuses(reply)

    def status(self, path: str) -> Answer:
        *_, (_, items) = _rows(checked(self._imap.status(named(path), self._items)))
        return _pairs(items)

    def statuses(self, paths: Sequence[str]) -> dict[str, Answer]:
        """One that the server refuses is left out, so that `status` can say why."""
        found: dict[str, Answer] = {}
        for some in _groups(paths):
            for reply in exchange(self._imap, [f"STATUS {named(it)} {self._items}" for it in some]):
                found |= _statuses(reply)
        return found

    def search(self, lines: Sequence[str]) -> set[int]:
        reply = converse(self._imap, [f"UID SEARCH {lines[0]}", *lines[1:]])
        if not reply.ok:
            raise IMAPClientError(f"search failed: {reply.words}")
        return _found(reply)

    def search_each(self, questions: Mapping[str, str]) -> dict[str, tuple[str, set[int]]]:
        """By path, the UIDVALIDITY and the UIDs that match, unless the answer leaves a doubt.

        Afterwards a folder must be opened anew.
        """
        found: dict[str, tuple[str, set[int]]] = {}
        for some in _groups(list(questions)):
            pairs = ((f"EXAMINE {named(it)}", f"UID SEARCH {questions[it]}") for it in some)
            replies = exchange(self._imap, list(chain(*pairs)))
            for path, opened, searched in zip(some, replies[::2], replies[1::2], strict=False):
                codes = b" ".join(it for it in opened.responses("OK") if isinstance(it, bytes))
                validity = re.search(rb"\[UIDVALIDITY (\d+)\]", codes)
                if opened.ok and searched.ok and validity and searched.responses("SEARCH"):
                    found[path] = validity[1].decode(), _found(searched)
        self.client.unselect()
        return found

    def fetch(self, uids: Iterable[int], items: str) -> Iterator[tuple[int, Answer]]:
        """Mail that has gone is left out. A refusal is raised after all that did come."""
        for some in batches(uids):
            wanted = set(some)
            fetched = self._fetch(uid_set(some), f"({items})")
            yield from ((uid, answer) for uid, answer in fetched if uid in wanted)

    def fetch_with_outline(self, uids: Iterable[int], items: str) -> Iterator[tuple[int, Answer]]:
        """As `fetch`, with BODYSTRUCTURE, whose size and depth are for a stranger to choose."""
        left = set(uids)
        try:
            for uid, answer in self.fetch(left.copy(), f"BODYSTRUCTURE {items}"):
                left.discard(uid)
                yield uid, answer
        except _Garbled:
            raise Choked(min(left, default=0)) from None  # servers answer in the order of UIDs

    def flags_changed(self, since: int) -> dict[int, Answer]:
        return dict(self._fetch("1:*", "(FLAGS)", f"(CHANGEDSINCE {since})"))

    def transfer(self, uids: Sequence[int], path: str, *, move: bool) -> dict[int, tuple[str, int]]:
        """For each UID, the UIDVALIDITY and the UID that it has there, if the server says."""
        self._imap.response("COPYUID")
        checked(self._imap.uid("MOVE" if move else "COPY", uid_set(uids), named(path)))
        places: dict[int, tuple[str, int]] = {}
        for line in filter(None, self._imap.response("COPYUID")[1]):
            if said := re.fullmatch(r"(\d+) ([\d:,]+) ([\d:,]+)", line.decode(errors="replace")):
                pairs = zip(_uids(said[2]), _uids(said[3]), uids, strict=False)
                places |= {old: (said[1], new) for old, new, _ in pairs}
        return places

    def _fetch(self, *arguments: str) -> Iterator[tuple[int, Answer]]:
        self._imap.response("FETCH")
        failure: Exception | None = None
        outcome = ""
        try:
            outcome, lines = self._imap.uid("FETCH", *arguments)
            # That code only says that some of the mail has gone.
            if outcome != "OK" and b"[EXPUNGEISSUED]" not in lines[0]:
                failure = IMAPClientError(f"fetch failed: {lines[0].decode(errors='replace')}")
        except IMAPClientAbortError:
            raise
        except IMAPClientError as error:  # such as a line of more than a megabyte
            failure = _Garbled(error)
        answers: dict[int, Answer] = {}
        try:
            for row in _rows(lines if outcome == "OK" else self._imap.response("FETCH")[1]):
                # A server may answer in several lines, and may tell of other changes meanwhile.
                if isinstance(uid := (answer := _pairs(row[1])).get(b"UID"), int):
                    answers.setdefault(uid, {}).update(answer)
        except (ProtocolError, RecursionError) as error:
            failure = _Garbled(type(error).__name__)
        yield from answers.items()
        if failure:
            raise failure


def is_final(error: IMAPClientError) -> bool:
    """Whether the server refused the command itself, and is neither busy nor gone.

    A fault of its own may come from one damaged folder or mail, which must not stop all others.
    """
    busy = PASSING.search(str(error)) and "[SERVERBUG]" not in str(error)
    return not (busy or isinstance(error, IMAPClientAbortError))


@contextmanager
def despite_refusal() -> Iterator[None]:
    """What the server will not give stays in the backlog, and fails only a call that needs it."""
    try:
        yield
    except IMAPClientError as error:
        if not is_final(error):
            raise


def batches(uids: Iterable[int], size: int = _PER_COMMAND) -> Iterator[list[int]]:
    """The latest first."""
    ordered = sorted(set(uids))
    for end in range(len(ordered), 0, -size):
        yield ordered[max(end - size, 0) : end]


def uid_set(uids: Iterable[int]) -> str:
    """Such as 1:40,42."""
    runs = groupby(enumerate(sorted(uids)), lambda pair: pair[1] - pair[0])
    spans = ([uid for _, uid in run] for _, run in runs)
    return ",".join(f"{span[0]}:{span[-1]}" if span[1:] else str(span[0]) for span in spans)


def section(answer: Answer) -> bytes:
    # Servers spell the name of the section back in their own ways.
    found = next((value for key, value in answer.items() if key.startswith(b"BODY[")), None)
    return found if isinstance(found, bytes) else b""


def _groups(paths: Sequence[str]) -> Iterator[Sequence[str]]:
    return (paths[n : n + _FOLDERS_AT_ONCE] for n in range(0, len(paths), _FOLDERS_AT_ONCE))


def _statuses(reply: Reply) -> dict[str, Answer]:
    return {_path(row[0]): _pairs(row[1]) for row in _rows(reply.responses("STATUS"))}


def _found(reply: Reply) -> set[int]:
    return {uid for line in reply.responses("SEARCH") for uid in parse_message_list([line])}


def _uids(text: str) -> Iterator[int]:
    for span in text.split(","):
        ends = [int(end) for end in span.split(":") if end]
        yield from range(min(ends, default=1), max(ends, default=0) + 1)


def _rows(lines: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    """Each response on its own. imaplib gives a pair for each literal in it, and then its end."""
    pieces = []
    for line in lines:
        pieces.append(line)
        if not isinstance(line, tuple):
            if row := parse_response(pieces):
                yield row
            pieces = []


def _pairs(items: Sequence[Any]) -> Answer:
    return {name.upper(): value for name, value in zip(items[::2], items[1::2], strict=False)}


def _path(name: bytes | int | None) -> str:
    """The parser takes a bare 2024 for a number, and NIL for nothing."""
    path: str = (
        imap_utf7.decode(name) if isinstance(name, bytes) else str(name).replace("None", "NIL")
    )
    return "INBOX" if path.upper() == "INBOX" else path


def _listed(lines: Sequence[Any]) -> list[Listed]:
    return [
        ({each.lower() for each in attributes}, (separator or b"/").decode(), _path(name))
        for attributes, separator, name, *_ in _rows(lines)
    ]
