"""Commands that imaplib has no call for, and several at once (RFC 3501, 5.5)."""

import imaplib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

_LITERAL = re.compile(rb"\{(\d+)\}$")
GO_AHEAD = "+"


@dataclass(frozen=True)
class Reply:
    tag: str  # or GO_AHEAD
    ok: bool
    words: str
    untagged: dict[str, list[Any]]

    def responses(self, name: str) -> list[Any]:
        """In imaplib's form: a pair for each literal, and then the rest of the line."""
        return self.untagged.get(name, [])


def exchange(imap: imaplib.IMAP4, commands: Sequence[str]) -> list[Reply]:
    """A reply for each, or none at all if they came in another order and cannot be told apart."""
    tags = [f"p{number}" for number in range(len(commands))]
    imap.send("".join(f"{tag} {it}\r\n" for tag, it in zip(tags, commands, strict=True)).encode())
    replies = [read_reply(imap) for _ in tags]
    if {reply.tag for reply in replies} != set(tags):
        raise imap.abort("the server answered another command")
    return replies if [reply.tag for reply in replies] == tags else []


def converse(imap: imaplib.IMAP4, lines: Sequence[str]) -> Reply:
    """One command, each further line of which waits for the server's go-ahead."""
    for number, line in enumerate(lines):
        imap.send(f"{'' if number else 'p0 '}{line}\r\n".encode())
        if (reply := read_reply(imap)).tag != GO_AHEAD:
            break
    if reply.tag not in ("p0", GO_AHEAD):
        raise imap.abort("the server answered another command")
    return reply


def read_reply(imap: imaplib.IMAP4) -> Reply:
    untagged: dict[str, list[Any]] = {}
    while True:
        tag, name, rest = (*_read_line(imap).split(b" ", 2), b"", b"")[:3]
        kind = name.decode(errors="replace").upper()
        if tag != b"*":
            words = rest.decode(errors="replace")
            return Reply(tag.decode(errors="replace"), kind == "OK", words, untagged)
        if kind in ("BYE", "BAD"):
            raise imap.abort(rest.decode(errors="replace"))
        pieces = untagged.setdefault(kind, [])
        while literal := _LITERAL.search(rest):
            pieces.append((rest, imap.read(int(literal[1]))))
            rest = _read_line(imap)
        pieces.append(rest)


def _read_line(imap: imaplib.IMAP4) -> bytes:
    try:
        line = imap.readline()
    except imap.error as error:  # it is too long, and its rest would pass for the next answer
        raise imap.abort(error) from None
    if not line.endswith(b"\n"):
        raise imap.abort("the server closed the connection")
    return line.rstrip(b"\r\n")
