"""The text, the HTML and the attachments of a message."""

import mimetypes
import re
from copy import copy
from dataclasses import dataclass, replace
from datetime import datetime
from typing import cast
from urllib.parse import unquote

from inscriptis import Inscriptis
from inscriptis.css_profiles import CSS_PROFILES
from inscriptis.model.config import ParserConfig
from lxml import etree, html

from assistant.accounts.mail import (
    Attachment,
    Flag,
    Folder,
    Message,
    Unsubscribing,
    automatic,
    mime,
)
from assistant.accounts.mail.decoding import clean, decode, decode_header, raw_bytes
from assistant.accounts.mail.headings import Heading, read_date, read_heading

SNIPPET_LENGTH = 160
# Every browser draws these, and none of them can hold a script.
PICTURES = ("image/png", "image/jpeg", "image/jpg", "image/gif", "image/webp", "image/bmp")
_DELIVERY_HEADERS = ("X-Original-To", "Envelope-To", "X-Envelope-To", "Delivered-To")
_MAX_TEXT_BYTES = 2 * 2**20
_OPAQUE = (b"base64", b"binary")
_TOKEN = re.compile(r"[\w.-]{1,40}", re.ASCII)
_EXTENSIONS = {"text/calendar": ".ics", "message/rfc822": ".eml"}
# Indents add up, so deeply nested lists would make a small mail into a huge text.
_CSS = {tag: copy(style) for tag, style in CSS_PROFILES["strict"].items()}
for _style in _CSS.values():
    _style.padding_inline = 0
_CONFIG = ParserConfig(css=_CSS, display_links=True)
# Mail uses tables for layout. Drawn as tables, they would be mostly padding.
_PLAIN_TAGS = {"table": "div", "tr": "div", "td": "span", "th": "span"}
_WEB = re.compile(r"https?://\S{1,2000}", re.IGNORECASE)
_LINE_TAG = re.compile(r"<(?:div|h\d|li|p|tr)\b[^<>]*>", re.IGNORECASE)
_INNER_TAG = re.compile(r"</?(?!br\b|script|style|title)[a-z][^<>]*>", re.IGNORECASE)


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


@mime.parsing()
def read_mail(content: bytes) -> Mail:
    heading = read_heading(content)
    root = mime.parse(mime.normalise(content))
    files = [part for part in root.walk() if not part.is_multipart() and not _is_text(part)]
    attachments = tuple(
        replace(_attachment(part), id=f"{heading.id}.{n}") for n, part in enumerate(files, 1)
    )
    heading = replace(heading, automatic=automatic.recognise(root, heading))
    received_at = read_date(root.get("Received", "").rpartition(";")[2])
    page = _html(root)
    shown = {unquote(name) for name in re.findall(r"cid:([^\s\"'<>)]+)", page, re.IGNORECASE)}
    pictures = tuple(
        each for each in attachments if each.content_id in shown and each.content_type in PICTURES
    )
    return Mail(
        heading,
        _text(root),
        page,
        tuple(each for each in attachments if each not in pictures),
        received_at,
        pictures,
        _delivered_to(root),
        _unsubscribing(root),
    )


def snippet(content: bytes) -> str:
    """How the text begins, in one line. `content` may be only the beginning of a mail."""
    return " ".join(read_mail(content).text.split())[:SNIPPET_LENGTH]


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
    return Unsubscribing(links, one_click=secure and asked == "list-unsubscribe=one-click")


def _is_text(part: mime.Part) -> bool:
    # A multipart whose boundary never comes is left as one piece of text.
    readable = part.media_type in ("text/plain", "text/html") or "multipart/" in part.media_type
    if not readable or part.get_content_disposition() == "attachment":
        return False
    return not _name(part)


def _text(part: mime.Part) -> str:
    if part.is_multipart():
        children = _children(part)
        if part.media_type == "multipart/alternative":
            plain_first = sorted(children, key=lambda child: child.media_type != "text/plain")
            return next(filter(str.strip, map(_text, plain_first)), "")
        return "\n".join(filter(str.strip, map(_text, children)))
    if not _is_text(part):
        return ""
    if part.media_type == "text/html":
        return clean(html_to_text(_decoded(part)))
    if _parameter(part, "format").lower() == "flowed":
        return _unflow(_decoded(part), drop_space=_parameter(part, "delsp").lower() == "yes")
    return _decoded(part)


def _html(part: mime.Part) -> str:
    if not part.is_multipart():
        return _decoded(part) if part.media_type == "text/html" and _is_text(part) else ""
    pages = [page for page in map(_html, _children(part)) if page]
    return "\n".join(pages[-1:] if part.media_type == "multipart/alternative" else pages)


def _unflow(text: str, *, drop_space: bool) -> str:
    """Join the lines that the sender's program broke (RFC 3676). Quotes keep their lines."""
    soft_break = r"(?m)^(?!>|-- $)(.*) \n(?![>\n]|-- $) ?"
    lines = [re.sub(r"^ ", "", line) for line in text.split("\n")]
    return re.sub(soft_break, r"\1" if drop_space else r"\1 ", "\n".join(lines))


def _attachment(part: mime.Part) -> Attachment:
    # Mail travels with CRLF, which is part of a file that is not in base64.
    if raw_bytes(part["Content-Transfer-Encoding"] or "").strip().lower()[:6] not in _OPAQUE:
        part.restore_line_ends()
    kind, content = part.media_type, _content(part)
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


def _decoded(part: mime.Part) -> str:
    content = _content(part)
    label = _parameter(part, "charset")
    if not label and (meta := re.search(rb"<meta[^<>]+charset=\W?([\w-]+)", content[:2000], re.I)):
        label = meta[1].decode()
    text = decode(content[:_MAX_TEXT_BYTES], label).replace("\r\n", "\n").replace("\r", "\n")
    return text if len(content) <= _MAX_TEXT_BYTES else f"{text}\n[The rest is too long to show.]"


def _content(part: mime.Part) -> bytes:
    if encoding := part["Content-Transfer-Encoding"]:
        # The parser knows an encoding only when nothing, not even a space, comes after it.
        name = re.search(rb"[\w-]*", raw_bytes(encoding).strip(b' \t\r\n"'))
        part.replace_header("Content-Transfer-Encoding", name[0].decode() if name else "")
    return cast(bytes, part.get_payload(decode=True) or b"")


def _children(part: mime.Part) -> list[mime.Part]:
    return cast(list[mime.Part], part.get_payload())


def html_to_text(source: str) -> str:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    try:
        tree = html.document_fromstring(source.encode(), parser)
        if parser.error_log.filter_from_fatals():  # it stops where unclosed tags nest too deeply
            flat = _INNER_TAG.sub("", _LINE_TAG.sub("<br>", source))
            tree = html.document_fromstring(flat.encode(), parser)
    except etree.ParserError:  # nothing but white space and comments
        return ""
    for element in tree.iter():
        if element.tag in ("td", "th"):
            element.tail = f" {element.tail or ''}"
        element.tag = _PLAIN_TAGS.get(element.tag) or re.sub(r"\W", "_", element.tag)
        # A margin becomes that many spaces, so of the sender's styles only hiding is kept.
        hidden = re.search(r"display\s*:\s*none", element.get("style", ""), re.IGNORECASE)
        target = element.get("href", "").strip()
        element.attrib.clear()
        if element.tag == "a" and _WEB.fullmatch(target) and target != element.text:
            element.set("href", target)
        if hidden:
            element.set("style", "display:none")
    lines = (line.rstrip() for line in Inscriptis(tree, _CONFIG).get_text().split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
