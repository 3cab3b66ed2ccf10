"""Telling what a file is by its content, since mails mislabel theirs.

A reader is imported only when it is needed, so that the child process starts quickly.
"""

import re
from io import BytesIO
from zipfile import ZipFile

from assistant.documents import Document, Fault, NoText, Pieces, locked, unsupported

MAX_UNPACKED = 200 * 2**20  # of the XML in an Office file

_PDF = re.compile(rb"\s*%PDF-|.{1,1024}?%PDF-\d\.\d\s.*%%EOF[\s\0]*\Z", re.DOTALL)
_PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|....ftyp(hei|avif|mif)"
    rb"|BM....\0{4}",
    re.DOTALL,
)
_HEADERS = re.compile(rb"(?:From .*\n)?(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+")
_MAIL_HEADER = re.compile(rb"^(Message-ID|MIME-Version|Received):", re.IGNORECASE | re.MULTILINE)
# In an .xls, the record FILEPASS follows the first one, or the mark of a write protection.
_LOCKED_WORKBOOK = re.compile(rb"\x09\x08\x10\0.{16}(\x86\0\0\0)?\x2f\0", re.DOTALL)
_OPEN_DOCUMENT = b"application/vnd.oasis.opendocument."


def pieces_of(content: bytes, content_type: str, charset: str, document: Document) -> Pieces:
    """The labels decide only between kinds of text. It raises NoText."""
    if content.startswith(b"PK\x03\x04"):
        return _zipped(content, document)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        return _compound(content, document)
    if _PICTURE.match(content):
        raise NoText(Fault.SCAN, "is a picture or a scan. Text in pictures cannot be read.")
    if content.startswith(b"{\\rtf"):
        raise unsupported("a document in Rich Text Format")
    if _is_mail(content, content_type):
        from assistant.documents import texts

        return texts.read_attached_mail(content, document)
    if _PDF.match(content):
        from assistant.documents import pdf

        return pdf.read(content, document)
    from assistant.documents import texts

    return texts.read(content, content_type, charset, document)


def _is_mail(content: bytes, content_type: str) -> bool:
    headers = _HEADERS.match(content[:100_000].removeprefix(b"\xef\xbb\xbf"))
    if not headers:
        return False
    # Read as one mail, a whole mailbox would show only its first.
    if content.startswith(b"From ") and re.search(rb"\n\r?\nFrom \S+ +\w{3} \w{3} ", content):
        return False
    return content_type == "message/rfc822" or bool(_MAIL_HEADER.search(headers[0]))


def _zipped(content: bytes, document: Document) -> Pieces:
    archive = ZipFile(BytesIO(content))
    names = {name.replace("\\", "/") for name in archive.namelist()}
    folders = {name.partition("/")[0] for name in names}
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise locked()
    if not names & {"[Content_Types].xml", "META-INF/manifest.xml"}:
        raise NoText(Fault.UNSUPPORTED, "is a ZIP archive. Its files can be read once unpacked.")
    xml = [it for it in archive.infolist() if it.filename.endswith((".xml", ".rels"))]
    if (unpacked := sum(member.file_size for member in xml)) > MAX_UNPACKED:
        raise NoText(
            Fault.TOO_COMPLEX,
            f"is hugely compressed: it unpacks to {unpacked // 2**20:,} MB, and the limit is "
            f"{MAX_UNPACKED // 2**20} MB.",
        )
    if "word" in folders:
        from assistant.documents import word

        return word.read(archive, document)
    kind = archive.open("mimetype").read(100) if "mimetype" in names else b""
    if kind and b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise locked()
    if "xl" in folders or kind.startswith(_OPEN_DOCUMENT + b"spreadsheet"):
        from assistant.documents import spreadsheets

        if any(re.match("xl/(media|charts)/", name) for name in names):
            document.notes.append("It has pictures or charts, which cannot be read.")
        if "xl/workbook.xml" in names:
            return spreadsheets.read_xlsx(content, document)
        return spreadsheets.read_other(content, document)
    if "ppt" in folders or kind.startswith(_OPEN_DOCUMENT + b"presentation"):
        raise unsupported("a presentation")
    raise unsupported("an OpenDocument file" if kind else "a kind of Office file")


def _compound(content: bytes, document: Document) -> Pieces:
    """The container of Office files from before 2007, and of all that have a password."""
    from olefile import OleFileIO

    container = OleFileIO(BytesIO(content))
    if container.exists("EncryptedPackage"):
        raise locked()
    if book := next(filter(container.exists, ("Workbook", "Book")), None):
        if _LOCKED_WORKBOOK.match(container.openstream(book).read(30)):
            raise locked()
        from assistant.documents import spreadsheets

        return spreadsheets.read_other(content, document)
    if container.exists("WordDocument"):
        raise unsupported("a Word document in the old format, .doc")
    if container.exists("__properties_version1.0"):
        raise unsupported("a mail in Outlook's own format, .msg")
    raise unsupported("an Office file in an old format")
