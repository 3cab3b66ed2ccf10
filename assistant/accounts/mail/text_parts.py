"""The parts of a mail that a mail program shows, and those that it offers as files."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from assistant.accounts.connecting import Unreadable
from assistant.accounts.mail import mime
from assistant.accounts.mail.decoding import decode, decode_header
from assistant.accounts.mail.html_page import read_page, words
from assistant.accounts.mail.html_text import page_text

# Further versions of the HTML, for Gmail and the Apple Watch. They are neither read nor files.
_SPARE_VERSIONS = ("text/x-amp-html", "text/watch-html")
# A part of one of these types is no file, unless it has a name or is marked as attached.
TEXT_TYPES = ("text/plain", "text/html", *_SPARE_VERSIONS)
ONLY_PLAIN = "[only in the plain-text version:"
_CUT = "[The rest is too long to show.]"
_READABLE = re.compile(
    r"text/(?!(x-)?(v?calendar|vcard|directory|css|javascript)$).*"
    r"|message/(rfc822|(global-)?(delivery-status|disposition-notification))"
    r"|multipart/.*"  # whose boundary never comes, so that it is left as one piece of text
)
_MAX_TEXT_BYTES = 2 * 2**20
_MAX_ENCLOSED_BYTES = 2**20
# Each tag, and each line of a text, can become an element of a page, which costs time and memory.
_ELEMENT = re.compile(r"<[a-z!]|\n|&#x?0{0,9}(?:10|a)\b|&NewLine;", re.IGNORECASE)
_MAX_ELEMENTS = 100_000
_MAX_STUB = 300
# What programs write into a plain part for the links, pictures and numbering of the HTML.
_RENDERING = re.compile(
    r"(https?://|mailto:|tel:)\S+|\[(image|cid):[^\[\]]*\]|^[>\s]*\d{1,3}[.)]\s", re.IGNORECASE
)


@dataclass(frozen=True)
class Piece:
    text: str
    html: str = ""  # nothing for plain text
    content_ids: frozenset[str] = frozenset()


def shown(root: mime.Part, *, cut: bool = False) -> list[Piece]:
    """If `cut`, this may be only the beginning of a mail."""
    return _Reader(cut).pieces(root)


def joined(pieces: list[Piece]) -> str:
    return "\n".join(piece.text for piece in pieces if piece.text.strip())


def files(part: mime.Part) -> Iterator[mime.Part]:
    """A file may be shown as well, as an enclosed mail or a delivery report is."""
    if part.is_multipart():
        signed = part.media_type == "multipart/signed"
        for child in part.children():
            if not (signed and child.media_type.endswith("-signature")):
                yield from files(child)
        return
    text = part.media_type in TEXT_TYPES or part.media_type.startswith("multipart/")
    if not text or part.is_attached or part.file_name:
        yield part


class _Reader:
    """All the parts of one mail share the limits, since there may be a thousand of them."""

    def __init__(self, cut: bool) -> None:
        self._cut = cut
        self._bytes = {"plain": _MAX_TEXT_BYTES, "html": _MAX_TEXT_BYTES}
        self._elements = {"plain": _MAX_ELEMENTS, "html": _MAX_ELEMENTS}
        self._enclosed_bytes = _MAX_ENCLOSED_BYTES

    def pieces(self, part: mime.Part, *, body: bool = True, enclosed: bool = False) -> list[Piece]:
        """Where the body must stand, a text is shown even if it has a file's name."""
        if part.is_multipart():
            versions = part.media_type == "multipart/alternative"
            found = (
                self.pieces(child, body=versions or (body and not number), enclosed=enclosed)
                for number, child in enumerate(part.children())
            )
            children = [pieces for pieces in found if pieces]
            if not (versions and children):
                return [piece for pieces in children for piece in pieces]
            first, last = joined(children[0]), joined(children[-1])
            hardly_begun = self._cut and part.defects and len(last) < len(first)
            return children[0] if hardly_begun and not _is_stub(first) else _chosen(children)
        kind = part.media_type
        if part.is_attached or kind in _SPARE_VERSIONS or not _READABLE.fullmatch(kind):
            return []
        if part.file_name and not (body and kind in TEXT_TYPES):
            return []
        if kind == "message/rfc822":
            return [] if enclosed else self._enclosed(part)
        return self._text(part)

    def _text(self, part: mime.Part) -> list[Piece]:
        kind = "html" if part.media_type == "text/html" else "plain"
        content, room = part.content(), self._bytes[kind]
        self._bytes[kind] = max(room - len(content), 0)
        whole = _decoded(part, content[:room])
        starts = [it.start() for it in islice(_ELEMENT.finditer(whole), self._elements[kind] + 1)]
        text = whole[: starts.pop()] if len(starts) > self._elements[kind] else whole
        self._elements[kind] -= len(starts)
        ending = [Piece(_CUT)] if len(content) > room or text != whole else []
        if not text.strip():
            return ending
        if kind == "plain":
            return [Piece(_unflowed(part, text)), *ending]
        page = read_page(text)
        return [Piece(page_text(page), text, frozenset(page.content_ids())), *ending]

    def _enclosed(self, part: mime.Part) -> list[Piece]:
        """Only its text. It is a file too, which holds its layout and its own files."""
        content = part.content()[: self._enclosed_bytes]
        self._enclosed_bytes -= len(content)
        try:
            root = mime.parse(mime.normalise(content))
        except Unreadable:  # opening the file names the cause
            return []
        names = (name for name in ("From", "To", "Cc", "Date", "Subject") if name in root)
        lines = [f"{name}: {decode_header(root[name])}" for name in names]
        text = "\n".join([*lines, "", joined(self.pieces(root, enclosed=True))]).strip()
        return [Piece(f"\n[enclosed mail:\n{text}\n]")] if text else []


def _chosen(versions: list[list[Piece]]) -> list[Piece]:
    """The version that a mail program shows, and then what only the others say."""
    rich = [version for version in versions if any(piece.html for piece in version)]
    best = rich[-1] if rich else versions[0]
    known = set(words(" ".join(piece.text for piece in best)))
    # Taking the tags away may join words, or part them.
    sources = " ".join(piece.html for piece in best)
    known.update(words(re.sub(r"<[^<>]*>", "", sources)))
    others = [piece.text for version in versions if version is not best for piece in version]
    more = "\n".join(_unsaid(text, known) for text in others if not (rich and _is_stub(text)))
    if not more.strip():
        return best
    if not any(piece.text for piece in best):
        return [*best, Piece("\n".join(others))]
    return [*best, Piece(f"\n{ONLY_PLAIN}\n{more.strip()}\n]")]


def _is_stub(text: str) -> bool:
    """In any language, a plain part that only points to the HTML is short and names it."""
    return len(text) < _MAX_STUB and "html" in words(text) and not re.search(r"\d|://|@", text)


def _unsaid(text: str, known: set[str]) -> str:
    """The lines with a word that is not known, and the links that follow such a line."""
    lines, wanted = [], False
    for line in text.split("\n"):
        if own := words(_RENDERING.sub(" ", _unescaped(line))):
            wanted = not known.issuperset(own)
        if wanted:
            lines.append(line)
    return "\n".join(lines)


def _unescaped(line: str) -> str:
    """Shops make the plain part by taking the tags out of the HTML, and leave its entities in."""
    return re.sub(r"&#?\w{1,10};", lambda entity: html.unescape(entity[0]), line)


def _unflowed(part: mime.Part, text: str) -> str:
    """Join the lines that the sender's program broke (RFC 3676)."""
    if part.parameter("format").lower() != "flowed":
        return text
    space = "" if part.parameter("delsp").lower() == "yes" else " "
    output: list[str] = []
    open_depth = None  # how deeply the line before is quoted, if it goes on
    for line in text.split("\n"):
        depth = len(line) - len(line.lstrip(">"))
        own = line[depth:].removeprefix(" ")
        if depth == open_depth and own not in ("", "-- "):
            output[-1] = output[-1][:-1] + space
            output.append(own)
        else:
            output.append(f"\n{line if depth else own}")
        open_depth = depth if own.endswith(" ") and own != "-- " else None
    return "".join(output)[1:]


def _decoded(part: mime.Part, content: bytes) -> str:
    label = part.parameter("charset")
    if not label and (meta := re.search(rb"<meta[^<>]+charset=\W?([\w-]+)", content[:2000], re.I)):
        label = meta[1].decode()
    return decode(content, label).replace("\r\n", "\n").replace("\r", "\n")
