"""A workbook's sheets, a row on each line, with the values that were saved in it."""

import re
from collections.abc import Iterable
from datetime import datetime, time
from functools import partial
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from lxml import etree

from assistant.documents import Document, Pieces

_KIND = "a spreadsheet"
_LITERAL = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]')
# A currency or a unit: in brackets, in quotes, or a bare sign.
_UNIT = re.compile(r'\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|"([^"]*)"|([$£¥€₹₩])')


def read_xlsx(content: bytes, document: Document) -> Pieces:
    from openpyxl import load_workbook

    document.kind = _KIND
    load = partial(load_workbook, read_only=True, keep_links=False)
    try:
        values, formulas = (load(BytesIO(content), data_only=it).worksheets for it in (True, False))
    except (KeyError, TypeError, ValueError):  # exports have styles that only Excel puts up with
        values = formulas = []
    if not values:  # nor does openpyxl see the sheets of Excel's "Strict" format
        yield from read_other(content, document)
    for sheet, twin in zip(values, formulas, strict=True):
        yield _heading(sheet.title, hidden=sheet.sheet_state != "visible")
        for each in (sheet, twin):
            each.reset_dimensions()  # some programs write too small a range, which would cut it
        for number, rows in enumerate(zip(sheet.iter_rows(), twin.iter_rows(), strict=True), 1):
            yield from _row(number, map(_cell, *rows))
    yield from _comments(ZipFile(BytesIO(content)))


def read_other(content: bytes, document: Document) -> Pieces:
    """Values alone, of any format: xls, xlsb, ods and xlsx."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    document.kind = _KIND
    document.notes.append("Numbers lack their units, 15% reads 0.15, and errors are blank.")
    book = CalamineWorkbook.from_filelike(BytesIO(content))
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet:
            yield _heading(about.name, hidden=about.visible != SheetVisibleEnum.Visible)
            rows = book.get_sheet_by_name(about.name).to_python(skip_empty_area=False)
            for number, row in enumerate(rows, 1):
                yield from _row(number, map(_plain, row))


def _heading(name: str, *, hidden: bool) -> str:
    return f"\n[{'Hidden sheet' if hidden else 'Sheet'}: {name}]"


def _row(number: int, cells: Iterable[str]) -> Pieces:
    texts = [" ".join(each.split()).replace("|", "\\|") for each in cells]
    while texts and not texts[-1]:
        texts.pop()
    if texts:
        yield f"Row {number}: {' | '.join(texts)}"


def _cell(cell: Any, written: Any) -> str:
    value = cell.value
    if value is None:
        # A formula whose result is empty text has the type "str".
        unsolved = written.data_type == "f" and cell.data_type != "str"
        formula = getattr(written.value, "text", written.value)
        return f"[no saved result: {formula}]" if unsolved else ""
    if isinstance(value, str):
        return value.replace("_x000D_", "")  # half of a Windows line break
    if isinstance(value, bool) or not isinstance(value, int | float):
        return _plain(value)
    shape = cell.number_format.partition(";")[0]
    if "%" in _LITERAL.sub("", shape):
        return f"{_plain(value * 100.0)}%"
    if re.fullmatch("00+", shape) and value == int(value):  # as for a postcode
        return f"{int(value):0{len(shape)}}"
    if re.search(r"[0#],+(?![0#?,])", _LITERAL.sub("", shape)):
        return _plain(value)  # its unit is for the thousands that a spreadsheet would show
    units = (unit for found in _UNIT.findall(shape) if (unit := "".join(found).strip()))
    return f"{_plain(value)} {next(units, '')}"


def _plain(value: object) -> str:
    match value:
        case bool():
            return str(value).upper()
        case float():
            return f"{value:.15g}"  # as many digits as a spreadsheet shows
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case datetime():
            return value.isoformat(" ", "seconds").removesuffix(":00")
    return str(value)


def _comments(archive: ZipFile) -> Pieces:
    """Read as a stream, a sheet does not give them."""
    for name in archive.namelist():
        if re.fullmatch(r"xl/comments[^.]*\.xml", name):
            for comment in etree.fromstring(archive.read(name)).iter("{*}comment"):
                text = "".join(each.text or "" for each in comment.iter("{*}t"))
                yield f"[comment on a cell {comment.get('ref')}: {' '.join(text.split())}]"
