"""The standard library's most forgiving mail parser, with bounds on the work it does."""

import binascii
import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.message import Message
from email.parser import BytesFeedParser, BytesParser
from email.policy import Compat32, Policy
from itertools import count
from typing import Any, cast

from assistant.accounts.connecting import Unreadable
from assistant.accounts.mail.decoding import decode, decode_header

MAX_BYTES = 100 * 2**20
_MAX_HEADER_BYTES = 2**20
_MAX_PARTS = 1000
_MAX_DEPTH = 30
_CHUNK = 2**16
_SEALED = "sealed-"
_HEADER = re.compile(rb"([!-9;-~]+)[ \t]*:")
_BINARY = re.compile(rb"\ncontent-transfer-encoding:[ \t]*binary", re.IGNORECASE)


class Part(Message):
    depth = 0
    _payload: Any

    @property
    def media_type(self) -> str:
        return super().get_content_type()

    def get_content_type(self) -> str:
        """Keeps the parser out of an attached mail, whose bytes it could not give back."""
        kind = self.media_type
        return _SEALED + kind if kind.startswith("message/") else kind

    @property
    def encoding(self) -> str:
        name = re.search(r"[\w-]+", self.get("Content-Transfer-Encoding", ""), re.ASCII)
        return name[0].lower() if name else ""

    @property
    def is_attached(self) -> bool:
        return self.get_content_disposition() == "attachment"

    @property
    def file_name(self) -> str:
        return self.parameter("filename", "content-disposition") or self.parameter("name")

    def parameter(self, name: str, header: str = "content-type") -> str:
        values = [value for key, value in self.get_params([], header) if key.lower() == name]
        value: str | tuple[str | None, str | None, str] = values[-1] if values else ""
        if isinstance(value, tuple):  # RFC 2231, with one character for each byte
            content = value[2].encode("latin-1", errors="surrogateescape")
            return " ".join(decode(content, value[0] or "").split())
        return decode_header(value)

    def children(self) -> list["Part"]:
        return cast(list[Part], self.get_payload())

    def content(self) -> bytes:
        """The part's bytes, of which there may be only the beginning."""
        if self.encoding == "base64" and self._payload:
            # The library's own way copies the text three times, and gives up on a cut one.
            with suppress(ValueError):
                return binascii.a2b_base64(self._payload)
            letters = re.sub(r"[^A-Za-z0-9+/]+", "", self._payload)
            return binascii.a2b_base64(letters[: -1 if len(letters) % 4 == 1 else None] + "==")
        if self.encoding:
            # The parser knows an encoding only when nothing, not even a space, comes after it.
            self.replace_header("Content-Transfer-Encoding", self.encoding)
        return cast(bytes, self.get_payload(decode=True) or b"")

    def restore_line_ends(self) -> None:
        self._payload = re.sub(r"\r?\n", "\r\n", self._payload or "")

    def attach(self, payload: Message | str) -> None:
        if self.depth >= _MAX_DEPTH:
            raise Unreadable(f"its parts are nested more than {_MAX_DEPTH} deep")
        if isinstance(payload, Part):
            payload.depth = self.depth + 1
        super().attach(payload)


class _RawHeaders(Compat32):
    def header_fetch_parse(self, name: str, value: str) -> str:
        if name.lower().startswith("content-"):  # parameters take quadratic time to parse
            return ";".join(value[:4000].split(";")[:40])
        return value[: 100_000 if name.lower() in ("to", "cc", "bcc", "references") else 4000]


_POLICY: "Policy[Any]" = _RawHeaders()


@contextmanager
def parsing() -> Iterator[None]:
    """The parsers document no list of what a stranger's bytes can make them raise."""
    try:
        yield
    except Unreadable:
        raise
    except Exception as error:
        raise Unreadable(f"its structure is broken ({type(error).__name__})") from error


def normalise(content: bytes) -> bytes:
    """The mail as a Maildir keeps it: from its first header on, with LF line ends."""
    content = content.removeprefix(codecs.BOM_UTF8).lstrip()
    if b"\n" not in content:
        content = content.replace(b"\r", b"\n")
    if re.match(rb"From +[^ :]", content):
        content = content.partition(b"\n")[2]
    return content if _BINARY.search(content) else content.replace(b"\r\n", b"\n")


def split(content: bytes) -> tuple[Part, bytes]:
    """The headers, and the body as it is."""
    end = _body_start(content)
    return parse(content[: min(end, _MAX_HEADER_BYTES)], headers_only=True), content[end:]


def parse(content: bytes, *, headers_only: bool = False) -> Part:
    parts = count()

    def new_part() -> Part:
        if next(parts) > _MAX_PARTS:
            raise Unreadable(f"it has more than {_MAX_PARTS} parts")
        return Part(_POLICY)

    check_size(len(content))
    end = min(_body_start(content), _MAX_HEADER_BYTES)
    headers = _mended(content[:end])
    if headers_only:
        return cast(Part, BytesParser(new_part, policy=_POLICY).parsebytes(headers, True))
    # Given a whole mail, the parser would hold it five more times.
    parser = BytesFeedParser(new_part, policy=_POLICY)
    parser.feed(headers)
    for start in range(end, len(content), _CHUNK):
        parser.feed(content[start : start + _CHUNK])
    return cast(Part, parser.close())


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Unreadable(f"it is larger than {MAX_BYTES // 2**20} MB")


def _body_start(content: bytes) -> int:
    gap = re.search(rb"\n\r?\n", content)
    return gap.end() if gap else len(content)


def _mended(headers: bytes) -> bytes:
    """The parser would take all that follows a broken line for the body. Servers skip the line."""
    lines = headers.split(b"\n")
    names = [_HEADER.match(line) for line in lines]
    last = max(number for number, name in enumerate(names) if name) if names[0] else -1
    for number, name in enumerate(names[: last + 1]):
        if name:
            lines[number] = name[1] + b":" + lines[number][name.end() :]
        elif not lines[number].startswith((b" ", b"\t")):
            lines[number] = b"X-Broken-Line:"
    return b"\n".join(lines)
