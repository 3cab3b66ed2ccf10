"""A connection, with the three things that IMAPClient has no call for.

They are LIST-STATUS (RFC 5819), a FETCH of ranges, and the new UIDs of moved mail (RFC 4315).
"""

import imaplib
import re
import socket
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from imapclient import IMAPClient, imap_utf7
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, ProtocolError
from imapclient.response_parser import parse_response

Answer = dict[bytes, Any]  # what a FETCH or a STATUS gives, by the item's name
Listed = tuple[set[bytes], str, str]  # a folder's attributes, its separator and its path

_PER_COMMAND = 1000  # Yahoo takes no more, and even scattered they fit the 8 kB of RFC 7162
_PASSING = re.compile(r"\[(UNAVAILABLE|INUSE|LIMIT|THROTTLED)\]")


class _Garbled(imaplib.IMAP4.abort):
    pass


class Choked(Exception):
    """An answer is too long or too deeply nested to be read, and has spoilt the connection."""

    def __init__(self, uid: int) -> None:
        self.uid = uid


class Wire:
    def __init__(self, client: IMAPClient) -> None:
        self.client = client
        self._imap: imaplib.IMAP4 = client._imap
        # IMAPClient turns tracing on, for which imaplib spells out every mail that it fetches.
        self._imap.debug = 0
        # It sends a search in two pieces, and the second would wait for the first to be confirmed.
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.gmail: bool = client.has_capability("X-GM-EXT-1")
        self.counts_changes = self.offers("CONDSTORE") or self.offers("QRESYNC")
        self._items = ["UIDVALIDITY", "UIDNEXT", "MESSAGES"]
        if self.counts_changes:
            self._items.append("HIGHESTMODSEQ")

    def offers(self, capability: str) -> bool:
        return bool(self.client.has_capability(capability))

    def listing(self) -> list[Listed]:
        return [_listed(*row) for row in self.client.list_folders()]

    def listing_with_status(self) -> tuple[list[Listed], dict[str, Answer]]:
        """The statuses are by path, and come only from a server that gives them all at once."""
        if not self.offers("LIST-STATUS"):
            return self.listing(), {}
        # Asked for anything, some servers leave out the roles unless asked for them too.
        roles = "SPECIAL-USE " if self.offers("SPECIAL-USE") else ""
        self._imap.response("STATUS")  # none may be left from an earlier command
        outcome, lines = self._imap.list(
            '""', f'"*" RETURN ({roles}STATUS ({" ".join(self._items)}))'
        )
        statuses = {
            _path(row[0]): _pairs(row[1]) for row in _rows(self._imap.response("STATUS")[1])
        }
        if outcome != "OK":  # one broken folder can fail it
            self._imap.response("LIST")
            return self.listing(), statuses
        return [_listed(row[0], row[1], _path(row[2])) for row in _rows(lines)], statuses

    def status(self, path: str) -> Answer:
        return dict(self.client.folder_status(path, self._items))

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
        (self.client.move if move else self.client.copy)(uid_set(uids), path)
        places: dict[int, tuple[str, int]] = {}
        for line in filter(None, self._imap.response("COPYUID")[1]):
            if said := re.fullmatch(r"(\d+) ([\d:,]+) ([\d:,]+)", line.decode(errors="replace")):
                pairs = zip(_uids(said[2]), _uids(said[3]), uids, strict=False)
                places |= {old: (said[1], new) for old, new, _ in pairs}
        return places

    def _fetch(self, *arguments: str) -> Iterator[tuple[int, Answer]]:
        self._imap.response("FETCH")
        failure: Exception | None = None
        try:
            outcome, lines = self._imap.uid("FETCH", *arguments)
            if outcome != "OK":
                failure = IMAPClientError(f"fetch failed: {lines[0].decode(errors='replace')}")
        except IMAPClientAbortError:
            raise
        except IMAPClientError as error:  # such as a line of more than a megabyte
            failure = _Garbled(error)
        answers: dict[int, Answer] = {}
        try:
            for row in _rows(self._imap.response("FETCH")[1] if failure else lines):
                # A server may answer in several lines, and may tell of other changes meanwhile.
                if isinstance(uid := (answer := _pairs(row[1])).get(b"UID"), int):
                    answers.setdefault(uid, {}).update(answer)
        except (ProtocolError, RecursionError) as error:
            failure = _Garbled(type(error).__name__)
        yield from answers.items()
        if failure:
            raise failure


def is_final(error: IMAPClientError) -> bool:
    """Whether the server refused the command itself, and is neither busy nor gone."""
    return not (isinstance(error, IMAPClientAbortError) or _PASSING.search(str(error)))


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


def _listed(attributes: Iterable[bytes], separator: bytes | None, path: str) -> Listed:
    return {each.lower() for each in attributes}, (separator or b"/").decode(), path
