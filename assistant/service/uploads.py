"""Adding files, giving them back, and forgetting those that nothing names any more."""

import hashlib
import json
import mimetypes
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import PurePosixPath

from assistant.access import tokens
from assistant.accounts.mail import Attachment
from assistant.accounts.uploads import FileInfo, size_in_words
from assistant.actions.fields import printable_line
from assistant.errors import Invalid, NotFound, TooMany, Unavailable
from assistant.ledger import uploads
from assistant.ledger.database import Ledger, Transaction
from assistant.ledger.records import ASSISTANT, Actor, File
from assistant.service import Service

MAX_FILE_BYTES = 25 * 2**20
MAX_NAME = 255
MAX_FILES = 20  # of one request
# For the owner and for each token. What nothing names is kept for as long as it counts here.
DAY = timedelta(days=1)
FILES_A_DAY, BYTES_A_DAY = 1000, 2**30
FORGOTTEN_AT_ONCE = 500

_UNKNOWN_TYPE = "application/octet-stream"
_TYPES = mimetypes.MimeTypes()  # not the machine's own list, so that all workers agree
_OFFICE = "application/vnd.openxmlformats-officedocument"
for _extension, _type in {
    ".docx": f"{_OFFICE}.wordprocessingml.document",
    ".xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    ".pptx": f"{_OFFICE}.presentationml.presentation",
    ".odt": "application/vnd.oasis.opendocument.text",
    ".ods": "application/vnd.oasis.opendocument.spreadsheet",
    ".odp": "application/vnd.oasis.opendocument.presentation",
    ".ics": "text/calendar",
    ".md": "text/markdown",
    ".rtf": "application/rtf",
    ".webp": "image/webp",
}.items():
    _TYPES.add_type(_type, _extension)


class TooLarge(Invalid):
    code = "too_large"


def add(service: Service, name: str, content: bytes, by: Actor) -> File:
    """Adding the same file again gives the same id. It raises Invalid for the field `files`."""
    name = checked_name(name)
    check_size(name, len(content))
    upload = _described(name, content, by)
    with service.ledger.write(durable=False) as tx:
        count, size = uploads.added_since(tx, tx.now - DAY, beside=upload)
        if count >= FILES_A_DAY or size + upload.size > BYTES_A_DAY:
            raise TooMany(
                f"{name} was not added: the limit for 24 hours is {FILES_A_DAY:,} files and "
                f"{size_in_words(BYTES_A_DAY)}. Add it later.",
                wait_seconds=3600,
                code="too_many_files",
            )
        uploads.begin(tx, upload)
    _fill(service.ledger, upload, content)
    return File(upload.id, name, upload.size)


def _described(name: str, content: bytes, by: Actor) -> uploads.Upload:
    sha256 = hashlib.sha256(content).hexdigest()
    digest = hashlib.sha256(json.dumps([by.name, name, sha256]).encode()).hexdigest()
    file_id = uploads.ID_PREFIX + digest[: uploads.ID_DIGITS]
    return uploads.Upload(file_id, name, len(content), sha256, by.name)


def _fill(ledger: Ledger, upload: uploads.Upload, content: bytes) -> None:
    with ledger.read() as tx:
        missing = uploads.missing_pieces(tx, upload)
    for number in missing:
        with ledger.write_in_background() as tx:
            uploads.add_piece(tx, upload, number, content)
    with ledger.write() as tx:  # which takes the pieces to the disk too
        if not uploads.finish(tx, upload):
            raise Unavailable(f"A backup was restored just as {upload.name} came. Add it again.")


def checked_name(name: str) -> str:
    """Without the folders that some programs send, or what could disguise its ending."""
    name = printable_line(name.replace("\\", "/").rpartition("/")[2], MAX_NAME + 1)
    if not name.strip("."):
        raise Invalid({"files": "The file has no name. Give it one, such as contract.pdf."})
    if len(name) > MAX_NAME:
        raise Invalid({"files": f"A file's name may have {MAX_NAME} characters. Shorten it."})
    return name


def check_size(name: str, size: int) -> None:
    """For whoever knows the size before reading the content."""
    name = printable_line(name, MAX_NAME)
    if not size:
        raise Invalid({"files": f"{name} is empty. Check that it is the right file."})
    if size > MAX_FILE_BYTES:
        limit = f"{size_in_words(MAX_FILE_BYTES)} ({MAX_FILE_BYTES:,} bytes)"
        fault = f"{name} has {size_in_words(size)}, and the limit for a file is {limit}."
        raise TooLarge({"files": f"{fault} Make it smaller, or share a link to it."})


def check_access(service: Service, file_id: str, by: Actor) -> None:
    """A token or a delegate may use what they have added, and the files of mail they may read."""
    if by.name == tokens.OWNER_NAME:
        return
    added = uploads.ID.match(file_id)  # the id may go on, for a file of an attached mail
    with service.ledger.read() as tx:
        upload, token = added and uploads.get(tx, added[0]), tokens.named(tx, by.name)
    if added:
        allowed = upload is not None and upload.origin == by.name
    elif by.is_delegate:
        allowed = service.delegate is not None  # whose accounts hold only the mail of the grant
    else:
        allowed = token is not None and tokens.Scope.READ in token.scopes
    if not allowed:
        who = "you" if by.is_delegate or service.delegate else "this token"
        raise NotFound(f"No file that {who} may use has the id {file_id[:60]!r}.")


def check_agents_access(service: Service, file_id: str, origin: str) -> None:
    """For a token or a delegate, agents read no file that another has added."""
    if uploads.ID.match(file_id) and not service.feature_behind(origin):
        check_access(service, file_id, Actor(origin, "token"))


def named(service: Service, file_ids: Sequence[str], by: Actor) -> tuple[File, ...]:
    """The files for a request, each once."""
    file_ids = list(dict.fromkeys(file_ids))
    check_count(len(file_ids))
    try:
        for file_id in file_ids:
            check_access(service, file_id, by)
        found = [service.accounts.file_info(file_id) for file_id in file_ids]
    except NotFound as error:
        raise Invalid({"files": str(error)}) from None
    return tuple(File(it.id, printable_line(it.name, MAX_NAME), it.size) for it in found)


def check_still_there(tx: Transaction, files: Sequence[File]) -> None:
    """In the write that comes to name them, since an old one may just have been tidied away."""
    for file in files:
        if (added := uploads.ID.match(file.id)) and not uploads.get(tx, added[0]):
            raise Invalid({"files": f"{file.name} is not kept any more. Add it again."})


def check_count(count: int) -> None:
    if count > MAX_FILES:
        raise Invalid({"files": f"These are {count:,} files. A request takes up to {MAX_FILES}."})


def tidy(service: Service) -> None:
    """The long look is taken outside a write, which then checks only what has changed since."""
    with service.ledger.read() as tx:
        before, seen = tx.now - DAY, tx.history.last_seq()
        old = uploads.added_before(tx, before)
        unused = sorted(old and old - uploads.in_use(tx))
    for start in range(0, len(unused), FORGOTTEN_AT_ONCE):
        with service.ledger.write_in_background() as tx:
            batch = set(unused[start : start + FORGOTTEN_AT_ONCE])
            uploads.forget(tx, batch - uploads.in_use(tx, changed_after=seen), before)
    with service.ledger.read() as tx:
        left = uploads.unused_pieces(tx)
    for sha256, number in left:
        with service.ledger.write_in_background() as tx:
            uploads.drop_if_unused(tx, sha256, number)


@dataclass(frozen=True)
class InLedger:
    """The uploads as the accounts see them."""

    ledger: Ledger

    def info(self, file_id: str) -> FileInfo | None:
        with self.ledger.read() as tx:
            it = uploads.get(tx, file_id)
        return FileInfo(it.id, it.name, it.size, _type_of(it.name), it.sha256) if it else None

    def read(self, file_id: str) -> Attachment | None:
        with self.ledger.read() as tx:
            if not (it := uploads.get(tx, file_id)):
                return None
            return Attachment(it.name, _type_of(it.name), uploads.content(tx, it), id=it.id)

    def keep(self, name: str, content: bytes) -> None:
        upload = _described(name, content, ASSISTANT)
        with self.ledger.write(durable=False) as tx:
            uploads.begin(tx, upload)
        _fill(self.ledger, upload, content)

    def kept(self, name: str) -> bytes | None:
        with self.ledger.read() as tx:
            it = uploads.latest(tx, name, ASSISTANT.name)
            return uploads.content(tx, it) if it else None


def _type_of(name: str) -> str:
    return _TYPES.types_map[True].get(PurePosixPath(name).suffix.lower(), _UNKNOWN_TYPE)
