"""The text, the HTML and the files of a message."""

import mimetypes
import re
from dataclasses import dataclass, replace
from datetime import datetime

from assistant.accounts.mail import (
    Attachment,
    Flag,
    Folder,
    Message,
    Unsubscribing,
    automatic,
    mime,
)
from assistant.accounts.mail.decoding import decode, decode_header, raw_bytes
from assistant.accounts.mail.headings import Heading, read_date, read_heading
from assistant.accounts.mail.html_embedding import as_html, embedded
from assistant.accounts.mail.html_page import Page, read_page, words
from assistant.accounts.mail.html_text import page_text
from assistant.accounts.mail.quoting import own_words

SNIPPET_LENGTH = 160
# Every browser draws these, and none of them can hold a script.
PICTURES = ("image/png", "image/jpeg", "image/jpg", "image/gif", "image/webp", "image/bmp")
_DELIVERY_HEADERS = ("X-Original-To", "Envelope-To", "X-Envelope-To", "Delivered-To")
_MAX_TEXT_BYTES = 2 * 2**20
_CUT = "[The rest is too long to show.]"
_ONLY_PLAIN = "[only in the plain-text version:"
_MAX_OPENING = 20_000
_MAX_BOUNDARY = 76
_MAX_STUB = 300
_OPAQUE = ("base64", "binary")
_TOKEN = re.compile(r"[\w.-]{1,40}", re.ASCII)
_EXTENSIONS = {"text/calendar": ".ics", "message/rfc822": ".eml"}
# What programs write into a plain part for the links, pictures and numbering of the HTML.
_RENDERING = re.compile(
    r"(https?://|mailto:|tel:)\S+|\[(image|cid):[^\[\]]*\]|^[>\s]*\d{1,3}[.)]\s", re.IGNORECASE
)
_DECORATION = re.compile(
    r"\[picture(: [^\[\]]*)?\]|<?https?://\S{40,}|\|( [←↑])?|[-=_*~]{3,}|"
    + rf"{re.escape(_ONLY_PLAIN)}|\n\]"
)
_LINKED = re.compile(r"\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\(\S+?\)(?!\S*\))")


@dataclass(frozen=True)
class Mail:
    """A whole message, wherever it is kept."""

    heading: Heading
    text: str
    html: str
    attachments: tuple[Attachment, ...]
    received_at: datetime | None
    pictures: tuple[Attachment, ...]
    delivered_to: tuple[str, ...]
    unsubscribing: Unsubscribing

    @property
    def snippet(self) -> str:
        return _opening(self.text)

    def message(self, folder: Folder, flags: frozenset[Flag]) -> Message:
        heading = self.heading
        return Message(
            summary=heading.summary(folder, flags, bool(self.attachments)),
            message_id=heading.message_id,
            references=heading.references,
            reply_to=heading.reply_to,
            text=self.text,
            html=self.html,
            attachments=self.attachments,
            received_at=self.received_at,
            pictures=self.pictures,
            bcc=heading.bcc,
            delivered_to=self.delivered_to,
            unsubscribing=self.unsubscribing,
        )


@dataclass(frozen=True)
class _Piece:
    """One of the parts that a mail program shows, one below the other."""

    text: str
    html: str = ""  # nothing for plain text
    content_ids: frozenset[str] = frozenset()


@mime.parsing()
def read_mail(content: bytes) -> Mail:
    content = mime.normalise(content)
    heading, root = read_heading(content), mime.parse(content)
    del content  # a large mail is in memory often enough as it is
    pieces = _Reader().pieces(root)
    shown = {name for piece in pieces for name in piece.content_ids}
    parts = [part for part in root.walk() if not part.is_multipart() and not _is_text(part)]
    attachments, pictures = [], []
    for number, part in enumerate(parts, 1):
        file = replace(_attachment(part), id=f"{heading.id}.{number}")
        if file.content_id in shown and (kind := _picture_type(file)):
            shown.remove(file.content_id)  # a second part of that name is not drawn
            pictures.append(replace(file, content_type=kind))
        else:
            attachments.append(file)
    return Mail(
        heading=replace(heading, automatic=automatic.recognise(root, heading)),
        text=_joined(pieces),
        html=_one_page(pieces),
        attachments=tuple(attachments),
        received_at=read_date(root.get("Received", "").rpartition(";")[2]),
        pictures=tuple(pictures),
        delivered_to=_delivered_to(root),
        unsubscribing=_unsubscribing(root),
    )


@mime.parsing()
def snippet(content: bytes) -> str:
    """`content` may be only the beginning of a mail."""
    content = mime.normalise(content)
    whole_lines, _, last = content.rpartition(b"\n")
    if b"\n--" in content and len(last) < _MAX_BOUNDARY:  # it may be half a boundary or header
        content = whole_lines if b"boundary" in whole_lines.lower() else content
    return _opening(_joined(_Reader(beginning=True).pieces(mime.parse(content))))


def _opening(text: str) -> str:
    """How the author's own words begin, in one line."""
    start = own_words(text[:_MAX_OPENING]) or text[:_MAX_OPENING]
    plain = _DECORATION.sub(" ", _LINKED.sub(r"\1", start))
    return " ".join(plain.split() or start.split())[:SNIPPET_LENGTH]


def _joined(pieces: list[_Piece]) -> str:
    return "\n".join(piece.text for piece in pieces if piece.text.strip())


class _Reader:
    """All the text parts of one mail share a limit, since there may be a thousand of them."""

    def __init__(self, *, beginning: bool = False) -> None:
        self._beginning = beginning
        self._room = {"plain": _MAX_TEXT_BYTES, "html": _MAX_TEXT_BYTES}

    def pieces(self, part: mime.Part, *, body: bool = True) -> list[_Piece]:
        """Where only the body can stand, a text is shown even if it has a file's name."""
        if part.is_multipart():
            versions = part.media_type == "multipart/alternative"
            found = (self.pieces(child, body=versions) for child in part.children())
            children = [pieces for pieces in found if pieces]
            if versions and children:
                # In the beginning of a mail, the last version may have hardly begun.
                cut = self._beginning and part.defects and not _is_stub(_joined(children[0]))
                hardly = cut and len(_opening(_joined(children[-1]))) < SNIPPET_LENGTH
                return children[0] if hardly else _chosen(children)
            return [piece for pieces in children for piece in pieces]
        if not (_is_text(part) or (body and _is_shown(part))):
            return []
        kind = "html" if part.media_type == "text/html" else "plain"
        content, room = part.content(), self._room[kind]
        self._room[kind] = max(room - len(content), 0)
        text = _decoded(part, content[:room])
        if kind == "html":
            pieces = _html_pieces(text, read_page(text))
        else:
            pieces = [_Piece(_unflowed(part, text))] if text.strip() else []
        return [*pieces, _Piece(_CUT)] if len(content) > room else pieces


def _html_pieces(source: str, page: Page) -> list[_Piece]:
    return (
        [_Piece(page_text(page), source, frozenset(page.content_ids()))] if source.strip() else []
    )


def _chosen(versions: list[list[_Piece]]) -> list[_Piece]:
    """The version that a mail program shows, and then what only the others say."""
    rich = [version for version in versions if any(piece.html for piece in version)]
    best = (rich or versions)[-1]
    known = set(words(" ".join(piece.text for piece in best)))
    # Taking the tags away may join words, or part them.
    sources = " ".join(piece.html for piece in best)
    known.update(words(re.sub(r"<[^<>]*>", "", sources)))
    others = [piece.text for version in versions if version is not best for piece in version]
    more = "\n".join(_unsaid(text, known) for text in others if not (rich and _is_stub(text)))
    if not more.strip():
        return best
    if not any(piece.text for piece in best):
        return [*best, _Piece("\n".join(others))]
    return [*best, _Piece(f"\n{_ONLY_PLAIN}\n{more.strip()}\n]")]


def _is_stub(text: str) -> bool:
    """In any language, a plain part that only points to the HTML is short and names it."""
    return len(text) < _MAX_STUB and "html" in words(text) and not re.search(r"\d|://|@", text)


def _unsaid(text: str, known: set[str]) -> str:
    """The lines with a word that is not known, and the links that follow such a line."""
    lines, wanted = [], False
    for line in text.split("\n"):
        if own := words(_RENDERING.sub(" ", line)):
            wanted = not known.issuperset(own)
        if wanted:
            lines.append(line)
    return "\n".join(lines)


def _one_page(pieces: list[_Piece]) -> str:
    """Of several parts, each gets a box, so that none can hide or swallow another."""
    if not any(piece.html for piece in pieces):
        return ""
    if len(pieces) == 1:
        return pieces[0].html
    return "\n".join(embedded(each.html) if each.html else as_html(each.text) for each in pieces)


def _picture_type(file: Attachment) -> str:
    """Outlook gives some pictures no type but that of their name."""
    untyped = file.content_type == "application/octet-stream"
    kind = mimetypes.guess_type(file.name)[0] if untyped else file.content_type
    return kind if kind in PICTURES else ""


def _delivered_to(root: mime.Part) -> tuple[str, ...]:
    """Each server writes above the last one, so the address that the sender used comes first."""
    values = [value for name in _DELIVERY_HEADERS for value in root.get_all(name, [])[:20][::-1]]
    found = re.findall(r"[^\s<>,;]+@[^\s<>,;]+", decode(raw_bytes(" ".join(values))))
    return tuple(dict.fromkeys(found))[:20]


def _unsubscribing(root: mime.Part) -> Unsubscribing:
    named = "".join(decode_header(root.get("List-Unsubscribe", "")).split())
    links = tuple(re.findall(r"<((?:https?|mailto):[^<>]+)>", named, re.IGNORECASE)[:10])
    asked = "".join(root.get("List-Unsubscribe-Post", "").split()).lower()
    secure = any(link.lower().startswith("https:") for link in links)
    signed = any(_covers_one_click(each) for each in root.get_all("DKIM-Signature", []))
    return Unsubscribing(links, secure and asked == "list-unsubscribe=one-click", signed)


def _covers_one_click(signature: str) -> bool:
    covered = re.search(r"(?:^|;)h=([^;]*)", "".join(signature.split()).lower())
    return bool(
        covered and {*covered[1].split(":")} >= {"list-unsubscribe", "list-unsubscribe-post"}
    )


def _is_text(part: mime.Part) -> bool:
    """Any other part is a file."""
    return _is_shown(part) and not _name(part)


def _is_shown(part: mime.Part) -> bool:
    # A multipart whose boundary never comes is left as one piece of text.
    readable = part.media_type in ("text/plain", "text/html") or "multipart/" in part.media_type
    return readable and part.get_content_disposition() != "attachment"


def _unflowed(part: mime.Part, text: str) -> str:
    """Join the lines that the sender's program broke (RFC 3676). Quotes keep their lines."""
    if _parameter(part, "format").lower() != "flowed":
        return text
    drop_space = _parameter(part, "delsp").lower() == "yes"
    soft_break = r"(?m)^(?!>|-- $)(.*) \n(?![>\n]|-- $) ?"
    lines = [re.sub(r"^ ", "", line) for line in text.split("\n")]
    return re.sub(soft_break, r"\1" if drop_space else r"\1 ", "\n".join(lines))


def _attachment(part: mime.Part) -> Attachment:
    # Mail travels with CRLF, which is part of a file that is not in base64.
    if part.encoding not in _OPAQUE:
        part.restore_line_ends()
    kind, content = part.media_type, part.content()
    if not re.fullmatch(r"[\w.+-]+/[\w.+-]+", kind, re.ASCII):
        kind = "application/octet-stream"
    if kind == "message/rfc822":
        content = re.sub(rb"\r?\n", b"\r\n", content)
    name = re.split(r"[/\\]", _name(part))[-1].strip(". ")
    extension = _EXTENSIONS.get(kind) or mimetypes.guess_extension(kind) or ""
    given = {key: _parameter(part, key) for key in ("charset", "method")}
    parameters = {key: value for key, value in given.items() if _TOKEN.fullmatch(value)}
    content_id = decode_header(part["Content-ID"] or "").strip("<> ")
    name = name[-255:] or f"attachment{extension}"
    return Attachment(name, kind, content, parameters, content_id=content_id)


def _name(part: mime.Part) -> str:
    return _parameter(part, "filename", "content-disposition") or _parameter(part, "name")


def _parameter(part: mime.Part, name: str, header: str = "content-type") -> str:
    values = [value for key, value in part.get_params([], header) if key.lower() == name]
    value: str | tuple[str | None, str | None, str] = values[-1] if values else ""
    if isinstance(value, tuple):  # RFC 2231, with one character for each byte
        content = value[2].encode("latin-1", errors="surrogateescape")
        return " ".join(decode(content, value[0] or "").split())
    return decode_header(value)


def _decoded(part: mime.Part, content: bytes) -> str:
    label = _parameter(part, "charset")
    if not label and (meta := re.search(rb"<meta[^<>]+charset=\W?([\w-]+)", content[:2000], re.I)):
        label = meta[1].decode()
    return decode(content, label).replace("\r\n", "\n").replace("\r", "\n")
