"""Bringing .eml and mbox files into the local mailbox."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from assistant.accounts.connecting import Unreadable
from assistant.accounts.importing import Imported, opened
from assistant.accounts.mail import mime
from assistant.accounts.mail.bodies import read_mail
from assistant.accounts.mail.decoding import decode_header
from assistant.accounts.mail.maildir import Arrival, Maildir

_BATCH_MESSAGES, _BATCH_BYTES = 250, 20 * 2**20
# Not every program escapes "From " in a text, so a separator must also carry a time.
_SEPARATOR = re.compile(rb"From (\S* .{0,40}\d:\d\d[^\r]{0,40}|-?)\s*$")
_ESCAPED = re.compile(rb">+From ")
_HEADER = re.compile(rb"[!-9;-~]+:")
# A message with several of Gmail's labels goes by the first of these.
_GMAIL_FOLDERS = {
    "trash": "trash",
    "bin": "trash",
    "spam": "junk",
    "draft": "drafts",
    "drafts": "drafts",
    "inbox": "inbox",
    "sent": "sent",
}
_GMAIL_STATES = re.compile(r"archived|chat|important|opened|starred|unread|category .*|imap_.*")


def import_eml(maildir: Maildir, path: Path) -> Iterator[Imported]:
    with opened(path) as file:
        content = file.read(mime.MAX_BYTES + 1)
    if _SEPARATOR.match(content.partition(b"\n")[0]):  # some programs save a mail as an mbox
        yield from import_mbox(maildir, path)
        return
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", errors="replace").encode()
    try:
        arrival = _arrival(content)
    except Unreadable as error:
        raise Unreadable(
            f"{path} cannot be read as a mail: {error}. Save the message as .eml and try again."
        ) from None
    yield from _keep(maildir, [arrival])


def import_mbox(maildir: Maildir, path: Path) -> Iterator[Imported]:
    batch: list[Arrival] = []
    size = 0
    for number, content in enumerate(_messages(path), 1):
        try:
            batch.append(_arrival(content))
            size += len(content)
        except Unreadable as error:
            yield Imported(False, skipped=f"Message {number} of {path} cannot be read: {error}.")
        if len(batch) >= _BATCH_MESSAGES or size >= _BATCH_BYTES:
            yield from _keep(maildir, batch)
            batch, size = [], 0
    yield from _keep(maildir, batch)


def _keep(maildir: Maildir, arrivals: list[Arrival]) -> Iterator[Imported]:
    for arrival, added in zip(arrivals, maildir.add(arrivals), strict=True):
        heading = arrival.mail.heading
        doubt = f"The mail {heading.subject[:80]!r} has no readable date, so it is listed last."
        yield Imported(added, note=doubt if added and not heading.date else "")


def _messages(path: Path) -> Iterator[bytes]:
    with opened(path) as file:
        lines = iter(lambda: file.readline(2**20), b"")
        first = next(filter(bytes.strip, (x.removeprefix(codecs.BOM_UTF8) for x in lines)), None)
        if first is None:
            raise Unreadable(f"{path} holds no mail: it is empty. Export the folder again.")
        if not _SEPARATOR.match(first):
            raise Unreadable(
                f'{path} is not an mbox file: it does not start with a "From " line. Export the '
                "folder as mbox, or name a single message .eml."
            )
        yield from _split(lines)


def _split(lines: Iterable[bytes]) -> Iterator[bytes]:
    message = bytearray()
    held = b""  # a separator, if a header comes next
    for line in chain(lines, [b""]):
        if held and _HEADER.match(line):
            yield _without_gap(message)
            message.clear()
        else:
            message += held
        held = b""
        if _SEPARATOR.match(line):
            held = line
        elif len(message) <= mime.MAX_BYTES:
            message += line[1:] if _ESCAPED.match(line) else line
    yield _without_gap(message)


def _without_gap(message: bytearray) -> bytes:
    """The empty line before a separator is no part of the message."""
    for ending in (b"\r\n", b"\n"):
        if message.endswith(b"\n" + ending):
            return bytes(message[: -len(ending)])
    return bytes(message)


def _arrival(content: bytes) -> Arrival:
    mime.check_size(len(content))
    mail = read_mail(content)
    headers, _ = mime.split(mime.normalise(content))
    if "X-Gmail-Labels" in headers:
        labels = next(csv.reader([decode_header(headers.get("X-Gmail-Labels", ""))]), [])
        labels = [label.strip() for label in labels]
        return Arrival(content, mail, _gmail_folder(labels), "unread" in map(str.lower, labels))
    if thunderbird := re.fullmatch(r"[0-9a-fA-F]{4}", headers.get("X-Mozilla-Status", "").strip()):
        return Arrival(content, mail, "inbox", unread=not int(thunderbird[0], 16) & 1)
    return Arrival(content, mail, "inbox", unread="R" not in headers.get("Status", ""))


def _gmail_folder(labels: list[str]) -> str:
    for label, role in _GMAIL_FOLDERS.items():
        if label in map(str.lower, labels):
            return role
    for label in labels:
        # A dot would mean a subfolder, and a directory's name has room for little.
        levels = (level.strip() for level in label[:40].replace(".", "_").split("/"))
        if not _GMAIL_STATES.fullmatch(label.lower()) and (name := "/".join(filter(None, levels))):
            return name
    return "archive"
