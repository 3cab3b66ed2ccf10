"""Bringing .eml, .emlx and mbox files into the local mailbox."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from assistant.accounts.connecting import Unreadable
from assistant.accounts.importing import Imported, opened
from assistant.accounts.mail import exports, mime
from assistant.accounts.mail.bodies import read_mail
from assistant.accounts.mail.exports import Source
from assistant.accounts.mail.maildir import Arrival, Maildir

_BATCH_MESSAGES, _BATCH_BYTES = 250, 20 * 2**20
# Not every program escapes "From " in a text, so a separator must also carry a time.
_SEPARATOR = re.compile(rb"From (\S* .{0,40}\d:\d\d[^\r]{0,40}|-?)\s*$")
_ESCAPED = re.compile(rb">+From ")
_HEADER = re.compile(rb"[!-9;-~]+:")
_FOREIGN = (
    "Gmail's own labels were not recognised, so each mail is taken as read, and filed under its "
    "first label. If that is wrong, remove these folders, set your Google account's language to "
    "English, and export and import the mail again."
)
_PARTIAL = "Apple Mail keeps this mail's attachments apart. Export its mailbox to import them."


def import_eml(maildir: Maildir, path: Path) -> Iterator[Imported]:
    with opened(path) as file:
        content = file.read(mime.MAX_BYTES + 1)
    if _SEPARATOR.match(content.partition(b"\n")[0]):  # some programs save a mail as an mbox
        yield from import_mbox(maildir, path)
        return
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", errors="replace").encode()
    source = Source.of_message(path)
    content, flags = exports.from_emlx(content)
    source = source if flags is None else replace(source, flags=flags)
    try:
        arrival, _ = _arrival(content, source)
    except Unreadable as error:
        raise Unreadable(
            f"{path} cannot be read as a mail: {error}. Save the message as .eml and try again."
        ) from None
    if source.flags is None:  # whoever saves one mail wants it, whatever its headers say
        arrival = replace(arrival, flags=arrival.flags - {"T"})
    yield from _keep(maildir, [arrival], _PARTIAL if path.name.endswith(".partial.emlx") else "")


def import_mbox(maildir: Maildir, path: Path) -> Iterator[Imported]:
    source = Source.of_mbox(path)
    batch: list[Arrival] = []
    size, note = 0, _FOREIGN
    for number, content in enumerate(_messages(path), 1):
        if len(batch) >= _BATCH_MESSAGES or size >= _BATCH_BYTES:
            yield from _keep(maildir, batch, note)
            batch, size, note = [], 0, ""
        try:
            arrival, foreign = _arrival(content, source)
        except Unreadable as error:
            yield Imported(False, skipped=f"Message {number} of {path} cannot be read: {error}.")
            continue
        batch.append(arrival)
        size += len(content)
        note = note if foreign else ""
    yield from _keep(maildir, batch, note)


def _keep(maildir: Maildir, arrivals: list[Arrival], note: str) -> Iterator[Imported]:
    """`note` is told with the first that is added."""
    # A program that moves a mail leaves a deleted copy, which must not stand in for the real one.
    live = [arrival for arrival in arrivals if "T" not in arrival.flags]
    yield from [Imported(False, deleted=True)] * (len(arrivals) - len(live))
    for arrival, added in zip(live, maildir.add(live), strict=True):
        if not added:
            yield Imported(False)
            continue
        heading = arrival.mail.heading
        doubt = f"The mail {heading.subject[:80]!r} has no readable date, so it is listed last."
        notes, note = [note, "" if heading.date else doubt], ""
        yield Imported(True, note="\n".join(filter(None, notes)), folder=arrival.folder)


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


def _arrival(content: bytes, source: Source) -> tuple[Arrival, bool]:
    """Also whether it has Gmail's labels in a language that is not known."""
    mime.check_size(len(content))
    mail = read_mail(content)
    filing = exports.filing(mime.split(mime.normalise(content))[0], source)
    flags = filing.flags | {"D"} if filing.folder == "drafts" else filing.flags
    return Arrival(content, mail, filing.folder, flags), filing.foreign
