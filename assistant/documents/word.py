"""A Word document's text, with its tables, headers, footers and notes.

docx2python leaves out some of what a reader sees: tracked changes, comments, and the numbers that
clauses really have. They are written into a copy of the document as plain words first.
"""

import re
from collections.abc import Iterable
from io import BytesIO
from zipfile import ZipFile

from docx2python import docx2python
from docx2python.iterators import iter_paragraphs
from lxml import etree

from assistant.documents import Document, Fault, NoText, Pieces
from assistant.documents.word_numbering import Element, Numbering, setting

_WITH_TEXT = re.compile(r"word/(document|header|footer|footnotes|endnotes)\d*\.xml")
_TRACKED = {"ins": "inserted", "del": "deleted", "moveTo": "moved here", "moveFrom": "moved away"}
_LOOKS = {"strike": "struck out", "dstrike": "struck out", "vanish": "hidden"}
_OFF = ("0", "false", "off")
# From the library's own marks to those of the other readers.
_MARKS = {
    r"----(footnote|endnote)(\d+)----": r"[\1 \2]",
    r"^(footnote|endnote)(\d+)\)\s*": r"[\1 \2] ",
    r'<a href="(.*?)">(.*?)</a>': r"\2 (\1)",
}
_PICTURE = re.compile(r"----[\w./]*media/[^\s]*?----")
_DESCRIPTION = re.compile(r"----Image alt text---->(.*?)<", re.DOTALL)


def read(archive: ZipFile, document: Document) -> Pieces:
    document.kind = "a Word document"
    if any(
        re.match(r"word/(embeddings|charts|diagrams)/|word/afchunk", it)
        for it in archive.namelist()
    ):
        document.notes.append("It holds charts or other documents, which cannot be read.")
    with docx2python(_spelt_out(archive), duplicate_merged_cells=False) as content:
        body = list(_lines(content.body))
        header, footer = (dict.fromkeys(_lines(it)) for it in (content.header, content.footer))
        notes = [*filter(None, map(_marked, iter_paragraphs(content.footnotes + content.endnotes)))]
    if any(map(_PICTURE.search, body)):
        if not _DESCRIPTION.sub("", _PICTURE.sub("", "".join(body))).strip():
            raise NoText(
                Fault.SCAN, "is a scan: it holds only pictures, whose text cannot be read."
            )
        document.notes.append("It has pictures, whose text cannot be read.")
    lines = [f"[header: {it}]" for it in header] + body + notes
    lines += [f"[footer: {it}]" for it in footer]
    for line in lines:
        line = _DESCRIPTION.sub(lambda found: f"[picture: {' '.join(found[1].split())}]", line)
        yield _PICTURE.sub("[picture]", line)


def _lines(tables: Iterable[list[list[list[str]]]]) -> Pieces:
    """The library gives text outside a table as a table of one cell."""
    for row in (row for table in tables for row in table):
        cells = [[text for each in cell if (text := _marked(each))] for cell in row]
        if len(cells) == 1:
            yield from cells[0]
        elif any(cells):
            yield " | ".join(" / ".join(cell).replace("\n", " / ") for cell in cells)


def _marked(paragraph: str) -> str:
    for theirs, ours in _MARKS.items():
        paragraph = re.sub(theirs, ours, paragraph)
    return paragraph.strip()


def _spelt_out(archive: ZipFile) -> BytesIO:
    def part(name: str) -> Element:
        return etree.fromstring(archive.read(name) if name in archive.namelist() else b"<none/>")

    comments = {setting(it, "id"): it for it in part("word/comments.xml").iter("{*}comment")}
    numbers, styles = part("word/numbering.xml"), part("word/styles.xml")
    with ZipFile(copy := BytesIO(), "w") as target:
        for name in dict.fromkeys(archive.namelist()):
            if _WITH_TEXT.fullmatch(name):
                root = part(name)
                _spell_out(root, comments, Numbering(numbers, styles))
                target.writestr(name, etree.tostring(root))
            elif name.endswith((".xml", ".rels")):
                target.writestr(name, archive.read(name))
    return copy


def _spell_out(root: Element, comments: dict[str, Element], numbering: Numbering) -> None:
    namespace = etree.QName(root).namespace

    def words(text: str) -> Element:
        run = etree.Element(f"{{{namespace}}}r")
        etree.SubElement(run, f"{{{namespace}}}t").text = text
        return run

    def each(*names: str) -> list[Element]:
        return list(root.iter(*(f"{{{namespace}}}{name}" for name in names)))

    # A text box is there twice, for old programs. So are the settings from before a change.
    etree.strip_elements(root, "{*}Fallback", "{*}pPrChange", "{*}rPrChange", with_tail=False)
    for paragraph in each("p"):
        if label := numbering.label_of(paragraph):
            paragraph.insert(1, words(f"{label} "))
    etree.strip_elements(root, "{*}numPr", with_tail=False)
    for text in each("delText"):
        text.tag = f"{{{namespace}}}t"
    for hyphen in each("noBreakHyphen"):
        hyphen.tag, hyphen.text = f"{{{namespace}}}t", "-"
    for run in each("r"):
        if look := _look(run):
            run.addprevious(words(look[0]))
            run.addnext(words(look[1]))
    for change in each(*_TRACKED):
        if change.find(".//{*}t") is not None:
            change.insert(0, words(f"[{_TRACKED[etree.QName(change).localname]}: "))
            change.append(words("]"))
    for reference in each("commentReference"):
        if (comment := comments.get(setting(reference, "id"))) is not None:
            said = " ".join(map(_text, comment.iter("{*}p")))
            author = setting(comment, "author") or "someone"
            reference.getparent().addnext(words(f" [comment by {author}: {said}]"))
    for table in reversed(each("tbl")):  # the library would take the outer table apart
        if next(table.iterancestors("{*}tc"), None) is not None:
            for row in table.iter("{*}tr"):
                table.addprevious(line := etree.Element(f"{{{namespace}}}p"))
                line.append(words("; ".join(map(_text, row.iter("{*}tc")))))
            table.getparent().remove(table)
    etree.strip_elements(root, "{*}sdtPr", "{*}commentRangeStart", "{*}commentRangeEnd")
    etree.strip_tags(root, *(f"{{{namespace}}}{it}" for it in (*_TRACKED, "sdt", "sdtContent")))


def _look(run: Element) -> tuple[str, str] | None:
    """What goes before and after words whose look has a meaning."""
    if run.find("{*}t") is None:
        return None
    for name, meaning in _LOOKS.items():
        if (found := run.find(f"{{*}}rPr/{{*}}{name}")) is not None and setting(found) not in _OFF:
            return f"[{meaning}: ", "]"
    raised = setting(run.find("{*}rPr/{*}vertAlign")) == "superscript"
    return ("^", "") if raised and _text(run).lstrip("-−").isdigit() else None


def _text(element: Element) -> str:
    ends = {"p": " "}
    found = element.iter("{*}t", "{*}p")
    return "".join(ends.get(etree.QName(it).localname, it.text or "") for it in found).strip()
