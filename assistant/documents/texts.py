"""Files that are text already: plain, CSV, HTML, calendars and mail."""

import re

from assistant.accounts.mail.bodies import read_mail
from assistant.accounts.mail.decoding import decode
from assistant.accounts.mail.html_text import html_to_text
from assistant.accounts.text import mend_folds, to_text
from assistant.documents import Document, Fault, NoText, Pieces

_SAMPLE = 8000
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f\ufffd]")
_HTML = re.compile(
    r"\s*(<\?xml.*?>\s*|<!--.*?-->\s*)*+<(!doctype html|html|head|body|table)\b", re.I | re.S
)
_FOLDED = re.compile(rb"(\xef\xbb\xbf)?\s*BEGIN:V(CALENDAR|CARD)", re.IGNORECASE)


def read(content: bytes, content_type: str, charset: str, document: Document) -> Pieces:
    if len(_CONTROL.findall(to_text(sample := content[:_SAMPLE]))) > len(sample) / 20:
        raise NoText(Fault.UNSUPPORTED, "is of a type that cannot be read.")
    if _FOLDED.match(content):
        content = re.sub(rb"\r?\n[ \t]", b"", mend_folds(content))
    text = decode(content, charset)
    if _HTML.match(text[:_SAMPLE]) or (content_type == "text/html" and "</" in text):
        document.kind = "a web page"
        yield html_to_text(text)
    else:
        document.kind = "text"
        yield text.replace("\r\n", "\n").replace("\r", "\n")


def read_attached_mail(content: bytes, document: Document) -> Pieces:
    document.kind = "a mail"
    mail = read_mail(content)
    heading = mail.heading
    document.files = [
        (each.id.rpartition(".")[2], each.name, len(each.content)) for each in mail.attachments
    ]
    headers = {
        "From": heading.sender,
        "Reply-To": ", ".join(map(str, heading.reply_to)),
        "To": ", ".join(map(str, heading.to)),
        "Cc": ", ".join(map(str, heading.cc)),
        "Date": heading.date and f"{heading.date:%a %d %b %Y %H:%M %z}",
        "Subject": heading.subject,
    }
    yield from (f"{name}: {value}" for name, value in headers.items() if value)
    yield f"\n{mail.text}"
