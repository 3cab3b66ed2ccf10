"""What goes along with a mail's text: files, HTML and its pictures. An approval covers hashes."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self

from pydantic import BaseModel

from assistant.accounts import Accounts
from assistant.accounts.mail import Attachment, Transport
from assistant.accounts.mail.compose import Letter, compose
from assistant.accounts.uploads import size_in_words
from assistant.actions.cards import Fact
from assistant.actions.fields import Option, printable_line
from assistant.errors import Invalid, NotFound

MAX_BYTES = 50 * 2**20  # of one mail's files together
_ALWAYS_TAKEN = 64 * 2**10  # by any server (RFC 5321)


class Enclosure(BaseModel):
    name: str
    size: int
    sha256: str

    @classmethod
    def of(cls, file: Attachment) -> Self:
        return cls(name=file.name, size=len(file.content), sha256=_digest(file.content))


class Enclosures(BaseModel):
    """The part of a mail's terms that stands for its `Contents`."""

    attachments: list[Enclosure] = []
    pictures: list[Enclosure] = []
    html_sha256: str = ""

    def describe(self, contents: "Contents") -> bool:
        return all(getattr(self, name) == value for name, value in contents.described())

    def facts(self) -> Iterator[Fact]:
        if self.html_sha256:
            names = ", ".join(each.name for each in self.pictures)
            yield Fact("Format", "Its layout is kept" + (names and f", with its pictures: {names}"))
        for each in self.attachments:
            yield Fact("Attached", f"{each.name} ({each.size:,} bytes)", style="file")


@dataclass(frozen=True)
class Contents:
    files: Sequence[Attachment] = ()
    html: str = ""
    pictures: Sequence[Attachment] = ()

    def described(self) -> Enclosures:
        return Enclosures(
            attachments=[Enclosure.of(each) for each in self.files],
            pictures=[Enclosure.of(each) for each in self.pictures],
            html_sha256=self.html and _digest(self.html.encode()),
        )


def fetch(
    accounts: Accounts, file_ids: Iterable[str], at_hand: Iterable[Attachment] = ()
) -> list[Attachment]:
    known, files = {each.id: each for each in at_hand}, []
    for file_id in file_ids:
        try:
            files.append(replace(known.get(file_id) or accounts.attachment(file_id), id=file_id))
        except NotFound as error:
            raise Invalid({"attachments": str(error)}) from None
        _check_total(files)  # before the next one is read into memory
    return plainly_named(files)


def plainly_named(files: Iterable[Attachment]) -> list[Attachment]:
    """A receiver would decode what looks like an encoded word, and see another name."""
    return [replace(it, name=printable_line(it.name, 255).replace("=?", "=_")) for it in files]


def option(file: Attachment) -> Option:
    return Option(file.id, file.name, size_in_words(len(file.content)))


def check_size(letter: Letter, transport: Transport | None, field: str = "") -> None:
    """Raises Invalid. The server is asked only about a mail with files, or a very long one."""
    files = [*letter.attachments, *letter.pictures]
    _check_total(files, field)
    text = len(letter.body.encode()) + len(letter.html.encode())
    if not transport or (not files and 3 * text < _ALWAYS_TAKEN):
        return
    # No encoding makes more of it than this, so most mails need not be composed to be measured.
    at_most = _ALWAYS_TAKEN + 4 * text + sum(1.4 * len(each.content) + 4000 for each in files)
    if not (limit := transport.size_limit()) or at_most <= limit:
        return
    if (size := len(compose(letter, "x" * 40, datetime.now(UTC)))) > limit:
        fault = (
            f"Encoded for sending, this mail has {_figure(size)}, and your mail server takes at "
            f"most {_figure(limit)}. Make it smaller, or send a link."
        )
        raise Invalid({field or ("attachments" if files else "body"): fault}, code="too_large")


def _check_total(files: Sequence[Attachment], field: str = "") -> None:
    if (total := sum(len(each.content) for each in files)) > MAX_BYTES:
        fault = (
            f"With {printable_line(files[-1].name, 80)}, the files come to {_figure(total)}. "
            f"The limit for one mail is {MAX_BYTES // 2**20} MB. Leave out a file, or send a link."
        )
        raise Invalid({field or "attachments": fault}, code="too_large")


def _figure(size: int) -> str:
    """Rounded alone, a size and its limit could read the same."""
    return f"{size_in_words(size)} ({size:,} bytes)" if size >= 2**10 else size_in_words(size)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
