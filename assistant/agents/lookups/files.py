"""Reading a file: a mail's, or one that the person has added."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from assistant import untrusted
from assistant.accounts import INSIDE
from assistant.accounts.uploads import size_in_words
from assistant.actions.fields import BlankAsDefault, printable, printable_line
from assistant.actions.lookups import lookup
from assistant.documents import NoText
from assistant.documents.reading import read
from assistant.errors import Invalid
from assistant.ledger.records import OWNERS
from assistant.service import uploads
from assistant.service.delegates import sources
from assistant.service.delegates.coverage import MAIL_ID
from assistant.service.requests.turn import Turn

PART_CHARACTERS = 12_000
MAX_NAME = 200
MAX_LISTED = 50


@lookup(reads="mail")
def read_attachment(
    turn: Turn, attachment_id: str, part: Annotated[int, Field(ge=1), BlankAsDefault] = 1
) -> str:
    """Read the text of a mail's file, or of one that the person added."""
    file_id = attachment_id.strip(" []")
    uploads.check_agents_access(turn.service, file_id, turn.origin)
    file = turn.service.accounts.attachment(file_id)
    turn.note_mail_read([file_id])
    if mail := MAIL_ID.fullmatch(file_id):
        copies = turn.service.accounts.mailbox.locate([mail[1]], quick=True).get(mail[1])
        turn.note_sources(sources.of_mails(turn.service, copies[:1]) if copies else [OWNERS])
    name = untrusted.wrapped_line(printable_line(file.name, MAX_NAME), MAX_NAME)
    try:
        document = read(file)
    except NoText as why:
        return f"Nothing was read. The file {name} {why} Tell the person so, and guess nothing."
    parts = _parts(document.text)
    if part > max(len(parts), 1):
        raise Invalid({"part": f"The file ends with part {max(len(parts), 1)}."})
    lines = [" ".join([f"The file {name} is {document.kind}.", *document.notes])]
    if parts:
        lines.append(untrusted.wrapped(printable(parts[part - 1]), PART_CHARACTERS))
    else:
        lines.append("It holds no text.")
    if len(parts) > 1:
        more = f" It goes on in part {part + 1}." * (part < len(parts))
        lines.append(f"That was part {part} of {len(parts)}.{more}")
    if document.files and part == 1:
        lines += ["Its own files:", _listed(file.id, document.files)]
    return "\n".join(lines)


def _parts(text: str) -> list[str]:
    """Cut between lines where that is possible, so that a row stays whole."""
    parts, start = [], 0
    while start < len(text):
        end = start + PART_CHARACTERS
        if end < len(text):
            end = text.rfind("\n", end - PART_CHARACTERS // 4, end) + 1 or end
        parts.append(text[start:end])
        start = end
    return parts


def _listed(mail_id: str, files: Sequence[tuple[str, str, int]]) -> str:
    lines = "\n".join(
        f"- {printable_line(name, MAX_NAME)} ({size_in_words(size)}) [{mail_id}{INSIDE}{number}]"
        for number, name, size in files[:MAX_LISTED]
    )
    more = f"\n{len(files) - MAX_LISTED:,} more are not listed." * (len(files) > MAX_LISTED)
    return untrusted.wrapped(lines, len(lines)) + more
