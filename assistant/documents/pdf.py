"""A PDF's pages, each set out as it looks.

A PDF knows no tables, and may draw a form's labels long before their values. Only the places of
the words say which amount belongs to which row and column, so they are kept.
"""

import ctypes
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median

import pypdfium2 as pdfium
from pypdfium2 import raw

from assistant.documents import Document, Fault, NoText, Pieces, locked

# A page that is mostly a picture and has less text than this has only a stamp or a page number.
STAMP_CHARACTERS = 200
PICTURE_SHARE = 0.4
MAX_COLUMN = 200

_MARKS = {raw.FPDF_ANNOT_STRIKEOUT: "struck out", raw.FPDF_ANNOT_HIGHLIGHT: "highlighted"}
_TICKS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_LOCKS = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)


@dataclass(frozen=True)
class _Run:
    """Words that stand together, with their box as it is once they are turned upright."""

    text: str
    turns: int  # quarters
    left: float
    right: float
    middle: float
    height: float


def read(content: bytes, document: Document) -> Pieces:
    try:
        pdf = pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        raise (locked() if error.err_code in _LOCKS else error) from None
    pdf.init_forms()
    count, notes = len(pdf), document.notes
    document.kind = f"a PDF of {count:,} page{'s' * (count != 1)}"
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
        notes.append("It is a form that only Adobe's programs show. What was filled in is missing.")
    if pdf.count_attachments():
        notes.append("It holds files of its own, which cannot be read.")
    lacking: dict[str, list[int]] = defaultdict(list)
    first_note, has_text = len(notes), False
    for number in range(1, count + 1):
        try:
            text, lack = _page(pdf, number)
        except pdfium.PdfiumError:
            text, lack = "", "Damaged, and so left out"
        if lack:
            lacking[lack].append(number)
            notes[first_note:] = [f"{what}: {_pages(it)}." for what, it in lacking.items()]
        has_text = has_text or bool(text)
        yield f"\n[Page {number}]\n{text}"
    if _SCAN in lacking and not has_text:
        raise NoText(Fault.SCAN, "is a scan: its pages are pictures, whose text cannot be read.")


_SCAN = "A scan or a picture, whose text cannot be read"


def _page(pdf: pdfium.PdfDocument, number: int) -> tuple[str, str]:
    """Its text, and what that lacks."""
    page = pdf[number - 1]
    try:
        characters = page.get_textpage()
        runs = list(_joined(_words(characters)))
        lack = _lack(page, characters, sum(len(run.text) for run in runs))
        fields, remarks = _annotations(pdf, page, characters)
        by_turns: dict[int, list[_Run]] = defaultdict(list)
        for run in runs + fields:
            by_turns[run.turns].append(run)
        blocks = sorted(by_turns.values(), key=len, reverse=True)
        return "\n".join([*map(_set_out, blocks), *remarks]), lack
    finally:
        page.close()


def _lack(page: pdfium.PdfPage, characters: pdfium.PdfTextPage, length: int) -> str:
    sample = range(0, characters.count_chars(), 7)
    unnamed = sum(raw.FPDFText_HasUnicodeMapError(characters, index) == 1 for index in sample)
    if unnamed > len(sample) / 2:
        return "In a font that does not say which letters it draws, so the text may be nonsense"
    if not length:
        return _SCAN if raw.FPDFPage_CountObjects(page) else ""
    pictures = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
    covered = sum((x2 - x1) * (y2 - y1) for x1, y1, x2, y2 in (it.get_bounds() for it in pictures))
    if covered < PICTURE_SHARE * math.prod(page.get_size()):
        return ""
    modes = map(raw.FPDFTextObj_GetTextRenderMode, page.get_objects([raw.FPDF_PAGEOBJ_TEXT]))
    if raw.FPDF_TEXTRENDERMODE_INVISIBLE in modes:
        return "A scan whose text a machine has recognised, perhaps wrongly"
    return _SCAN if length < STAMP_CHARACTERS else ""


def _words(characters: pdfium.PdfTextPage) -> Iterator[_Run]:
    count = characters.count_chars()
    letters = [chr(raw.FPDFText_GetUnicode(characters, index)) for index in range(count)]
    start = 0
    for end, letter in enumerate([*letters, " "]):
        # PDFium puts U+0002 for a hyphen that ends a line, and no line break after it.
        if letter.isspace() or letter == "\x02":
            stop = end + (letter == "\x02")
            if start < stop:
                yield _word(characters, letters[start:stop], start)
            start = end + 1


def _word(characters: pdfium.PdfTextPage, letters: list[str], start: int) -> _Run:
    turns = round(raw.FPDFText_GetCharAngle(characters, start) / (math.pi / 2)) % 4

    def box(*places: int) -> _Run:
        boxes = (characters.get_charbox(start + place, loose=True) for place in places)
        return _placed("", turns, [each for box in boxes for each in box])

    # Or the mark of a footnote would turn 900 into 9001.
    for place in range(len(letters) - 1, 0, -1):
        if letters[place].isdigit():
            before, digit = box(place - 1), box(place)
            if digit.height < before.height * 0.9 and digit.middle > before.middle:
                letters[place] = f"^{letters[place]}"
    text = "".join(letters).replace("\x02", "-")
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return replace(box(0, len(letters) - 1), text=text)


def _placed(text: str, turns: int, corners: Sequence[float]) -> _Run:
    xs, ys = corners[::2], corners[1::2]
    for _ in range(turns):
        xs, ys = [-y for y in ys], xs
    return _Run(text, turns, min(xs), max(xs), (min(ys) + max(ys)) / 2, max(ys) - min(ys))


def _joined(words: Iterator[_Run]) -> Iterator[_Run]:
    """In the order of reading, which in Arabic or Hebrew is not that of their places."""
    run = next(words, None)
    for word in words:
        assert run
        gap = max(word.left - run.right, run.left - word.right)
        if word.turns == run.turns and _same_line(run, word) and gap < run.height * 0.6:
            left, right = min(run.left, word.left), max(run.right, word.right)
            run = replace(run, text=f"{run.text} {word.text}", left=left, right=right)
        else:
            yield run
            run = word
    if run:
        yield run


def _same_line(one: _Run, other: _Run) -> bool:
    return abs(one.middle - other.middle) <= min(one.height, other.height) / 2


def _set_out(runs: list[_Run]) -> str:
    margin = min(run.left for run in runs)
    letter_width = max(median((run.right - run.left) / len(run.text) for run in runs), 1)
    rows: list[list[_Run]] = []
    for run in sorted(runs, key=lambda each: -each.middle):
        if rows and _same_line(rows[-1][0], run):
            rows[-1].append(run)
        else:
            rows.append([run])
    lines = []
    for row in rows:
        line = ""
        for run in sorted(row, key=lambda each: each.left):
            column = min(round((run.left - margin) / letter_width), MAX_COLUMN)
            line = (line and f"{line}  ").ljust(column) + run.text
        lines.append(line)
    return "\n".join(lines)


def _annotations(
    pdf: pdfium.PdfDocument, page: pdfium.PdfPage, characters: pdfium.PdfTextPage
) -> tuple[list[_Run], list[str]]:
    """What was filled in or typed on the page, in its place, and what was remarked on it."""
    fields, remarks = [], []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, box = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(annotation, box)
        corners = box.left, box.bottom, box.right, box.top
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        said = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        if kind == raw.FPDF_ANNOT_WIDGET:
            if pdf.formenv and (value := _value(pdf.formenv, annotation)):
                name = _string(raw.FPDFAnnot_GetFormFieldName, pdf.formenv, annotation)
                fields.append(_placed(f"[{name.rpartition('.')[2]}: {value}]", 0, corners))
        elif kind == raw.FPDF_ANNOT_FREETEXT and said:
            fields.append(_placed(said, 0, corners))
        elif kind in _MARKS:
            boxes = list(_marked_lines(annotation)) or [corners]
            marked = " ".join(" ".join(characters.get_text_bounded(*it) for it in boxes).split())
            remarks.append(f"[{_MARKS[kind]}: {marked}]" + f" [comment: {said}]" * bool(said))
        elif said and kind not in (raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_LINK):
            remarks.append(f"[comment: {said}]")
        raw.FPDFPage_CloseAnnot(annotation)
    return fields, remarks


def _marked_lines(annotation: object) -> Iterator[tuple[float, float, float, float]]:
    """The box around a passage of several lines also holds words that are not marked."""
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, it := raw.FS_QUADPOINTSF())
        xs, ys = (it.x1, it.x2, it.x3, it.x4), (it.y1, it.y2, it.y3, it.y4)
        yield min(xs), min(ys), max(xs), max(ys)


def _value(form: object, widget: object) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in _TICKS:
        return "ticked" if raw.FPDFAnnot_IsChecked(form, widget) else "not ticked"
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _string(function: Callable[..., int], *arguments: object) -> str:
    size = function(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw[: size - 2].decode("utf-16-le", "replace").split())


def _pages(numbers: Sequence[int]) -> str:
    """As in "pages 2–4, 7"."""
    spans: list[list[int]] = []
    for number in numbers:
        if spans and spans[-1][-1] == number - 1:
            spans[-1][1:] = [number]
        else:
            spans.append([number])
    listed = ", ".join("–".join(map(str, span)) for span in spans[:50])
    return f"page{'s' * (len(numbers) > 1)} {listed}{' and more' * (len(spans) > 50)}"
