"""Reading WorkBench's CSV files, and the values in them."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from assistant.accounts.text import to_text
from assistant.actions.fields import check_address
from assistant.errors import Refusal

T = TypeVar("T")
Row = Mapping[str, str]

FIX = "Use the file as WorkBench publishes it; docs/workbench.md says where each one is."


def read(
    path: Path, columns: Sequence[str], convert: Callable[[Row], T], *, header: bool = True
) -> list[T]:
    """`convert` raises ValueError for a row that it cannot use."""
    reader = csv.reader(io.StringIO(_text(path), newline=None), strict=True)
    rows = ([cell.strip() for cell in row] for row in reader if any(map(str.strip, row)))
    try:
        names = [name.lower() for name in next(rows, [])] if header else columns
        if missing := [name for name in columns if name not in names]:
            raise ValueError(f"The comma-separated header has no column {missing[0]!r}.")
        found = [convert(row) for row in _named(names, rows)]
    except (ValueError, csv.Error) as error:
        cause = str(error).removesuffix(".")
        raise Refusal(f"{path}, line {reader.line_num or 1}: {cause}. {FIX}") from None
    if not found:
        raise Refusal(f"{path} has no rows. {FIX}")
    return found


def prose(cell: str) -> str:
    """WorkBench writes a line break as a backslash and an n."""
    return cell.replace("\\n", "\n")


def address(cell: str) -> str:
    return check_address(cell).lower()


def identifier(cell: str) -> str:
    if not re.fullmatch("[0-9]{8}", cell):
        raise ValueError(f"{cell!r} is not an id of eight digits, leading zeros included.")
    return cell


def moment(cell: str) -> datetime:
    try:
        return datetime.strptime(cell, "%Y-%m-%d %H:%M:%S").replace(tzinfo=UTC)
    except ValueError:
        raise ValueError(f"{cell!r} is not a time like 2023-11-30 09:00:00.") from None


def minutes(cell: str) -> int:
    if not re.fullmatch("[1-9][0-9]{0,4}", cell):
        raise ValueError(f"{cell!r} is not a whole number of minutes.")
    return int(cell)


def _text(path: Path) -> str:
    try:
        return to_text(path.read_bytes())
    except OSError as error:
        raise Refusal(f"{path} cannot be read ({error.strerror}). {FIX}") from None


def _named(names: Sequence[str], rows: Iterator[list[str]]) -> Iterator[Row]:
    for row in rows:
        if len(row) != len(names):
            raise ValueError(f"The row has {len(row)} cells instead of {len(names)}.")
        if found := re.search(r"[\x00-\x08\x0b-\x1f]", "".join(row)):
            raise ValueError(f"The row has the control character {found[0]!r}.")
        yield dict(zip(names, row, strict=True))
