"""Turning a mail's HTML into text that means the same."""

import re
from dataclasses import dataclass, field, replace
from itertools import count

from lxml import etree
from lxml.html import HtmlElement

from assistant.accounts.mail.decoding import clean
from assistant.accounts.mail.html_page import Page, content_id, read_page

# A page holds no control characters, so these can stand for the edge of a block, the edge of a
# paragraph, and a space that must stay.
_BLOCK, _PARAGRAPH, _SPACE = "\x01", "\x02", "\x03"
_EDGES = f" \n{_BLOCK}{_PARAGRAPH}"
_BREAKS = re.compile(f"[{_BLOCK}{_PARAGRAPH}][{_EDGES}]*")
_WHITE = re.compile(r"[ \t\r\n]+")
# Senders pad the line that mail programs preview with these. Inside a word, a joiner is spelling.
_FILLER = re.compile(r"[\xad\u034f\u200b\ufeff]|(?<!\S)[\u200c\u200d]+")
_PARAGRAPHS = {"p", "pre", "h1", "h2", "h3", "h4", "h5", "h6", "figure"}
BLOCKS = {"address", "article", "aside", "caption", "center", "dd", "details", "div", "dl", "dt"}
BLOCKS |= {"fieldset", "figcaption", "footer", "form", "header", "legend", "main", "nav", "ol"}
BLOCKS |= {"section", "summary", "ul", "menu", "textarea"}
_MARKS = {"del": "struck out", "ins": "inserted"}
_ORDINAL = re.compile(r"st|nd|rd|th|e|er|re|[ºª®™©*†]+")
_TARGET = re.compile(r"(?:https?://|mailto:|tel:)(\S+)", re.IGNORECASE)
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
# Indents add up, so deep nesting would make a small mail into a huge text.
_MAX_INDENTS = 3
_MAX_CELL_LINES = 4
_MAX_TITLE = 40
_MAX_REPEATED = 60
_AS_LEFT, _AS_ABOVE = "←", "↑"  # for the places that a cell spans


@dataclass(frozen=True)
class _Place:
    verbatim: bool = False
    indents: int = 0
    labels: dict[HtmlElement, str] = field(default_factory=dict)  # of numbered items
    cells: dict[HtmlElement, str] = field(default_factory=dict)  # the text of each so far


def html_to_text(source: str) -> str:
    return page_text(read_page(source))


def page_text(page: Page) -> str:
    text = _settled(_render(page.root, _Place())).replace(_SPACE, " ").replace("\xa0", " ")
    lines = (line.rstrip() for line in clean(text).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def picture_text(picture: HtmlElement) -> str:
    """What stands for a picture where it is not drawn. Most without a name are only spacing."""
    if name := " ".join(picture.get("alt", "").split()):
        return f"[picture: {name}]" if any(map(str.isalnum, name)) else name
    source = picture.get("src", "")
    link = picture.getparent()
    alone = picture.getprevious() is None and picture.getnext() is None
    linked = link.tag == "a" and alone and not link.text_content().strip()
    return "[picture]" if linked or content_id(source) or source.startswith("data:") else ""


def _render(element: HtmlElement, place: _Place) -> str:
    tag, inside = element.tag, place
    if tag == "pre":
        inside = replace(place, verbatim=True)
    elif tag in ("li", "blockquote") or _is_sublist(element):
        inside = replace(place, indents=place.indents + 1)
    if tag == "ol":
        place.labels.update(_labels(element))
    pieces = [_words(element.text, inside)]
    for child in element:
        pieces += (_render(child, inside), _words(child.tail, inside))
    return _row(pieces) if tag == "tr" else _shaped(element, "".join(pieces), place)


def _words(text: str | None, place: _Place) -> str:
    if not text:
        return ""
    text = _FILLER.sub("", text)
    return text.expandtabs().replace(" ", _SPACE) if place.verbatim else _WHITE.sub(" ", text)


def _shaped(element: HtmlElement, text: str, place: _Place) -> str:
    match tag := element.tag:
        case "br":
            return f"\n{text}"
        case "hr":
            return f"{_BLOCK}---{_BLOCK}"
        case "img":
            return picture_text(element)
        case "a":
            return _link(text, element.get("href", "").strip())
        case "sup" | "sub":
            return _raised(text, "^" if tag == "sup" else "_")
        case "button":
            return f" {text} "
        case "li":
            label = place.labels.get(element, "-")
            return _BLOCK + _indented(text, f"{label} ", _SPACE * 2, place) + _BLOCK
        case "ol" | "ul" if _is_sublist(element):
            return _BLOCK + _indented(text, _SPACE * 2, _SPACE * 2, place) + _BLOCK
        case "blockquote":
            return _BLOCK + _indented(text, "> ", "> ", place) + _BLOCK
        case "td" | "th":
            place.cells[element] = _settled(text).strip(f"\xa0{_EDGES}")
            return f" {place.cells[element]} "
        case "caption":
            place.cells[element] = text
        case "table":
            return _BLOCK + (_grid(element, place) or text) + _BLOCK
    if tag in _MARKS:
        return _around(text, f"[{_MARKS[tag]}: ", "]")
    edge = _PARAGRAPH if tag in _PARAGRAPHS else _BLOCK if tag in BLOCKS else ""
    return f"{edge}{text}{edge}"


def _settled(text: str) -> str:
    """With the edges of blocks made into line ends, as a browser draws them."""

    def ends(run: re.Match[str]) -> str:
        begun = run.string[run.start() - 1] != "\n"
        return "\n" * (2 if _PARAGRAPH in run[0] else run[0].count("\n") + begun)

    text = re.sub("  +", " ", text)
    for edge in ("\n", _BLOCK, _PARAGRAPH):
        text = text.replace(f" {edge}", edge).replace(f"{edge} ", edge)
    return re.sub("\n\n\n+", "\n\n", _BREAKS.sub(ends, text.strip(_EDGES)))


def _around(text: str, before: str, after: str) -> str:
    core = text.strip(f"\xa0{_EDGES}")
    return text.replace(core, f"{before}{core}{after}", 1) if core else text


def _link(text: str, target: str) -> str:
    address = _TARGET.fullmatch(target)
    if not address or text.strip(f"<>{_EDGES}").rstrip("/") in (
        target.rstrip("/"),
        address[1].rstrip("/"),
    ):
        return text
    return _around(text, "[", f"]({target})")


def _raised(text: str, sign: str) -> str:
    if _ORDINAL.fullmatch(text.strip()) and sign == "^":
        return text
    return _around(text, sign, "") if len(text.strip()) == 1 else _around(text, f"{sign}(", ")")


def _indented(text: str, first: str, others: str, place: _Place) -> str:
    if not (text := _settled(text)):
        return ""
    return first + (text.replace("\n", f"\n{others}") if place.indents < _MAX_INDENTS else text)


def _is_sublist(element: HtmlElement) -> bool:
    """Outlook and Gmail put it between the items of the outer list, rather than inside one."""
    return element.tag in ("ol", "ul") and element.getparent().tag in ("ol", "ul")


def _labels(listing: HtmlElement) -> dict[HtmlElement, str]:
    items, walk = [], etree.iterwalk(listing, events=("start",))
    for _, each in walk:
        if each.tag == "li":
            items.append(each)
        elif each.tag in ("ol", "ul") and each is not listing:
            walk.skip_subtree()
    step = 1 if listing.get("reversed") is None else -1
    number = _number(listing.get("start"), 1 if step > 0 else len(items))
    labels = {}
    for item in items:
        number = _number(item.get("value"), number)
        labels[item] = f"{_numeral(number, item.get('type') or listing.get('type', '1'))}."
        number += step
    return labels


def _number(text: str | None, default: int) -> int:
    match = re.match(r"\s*(-?[0-9]{1,9})", text or "")
    return int(match[1]) if match else default


def _numeral(number: int, kind: str) -> str:
    if kind not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return str(number)
    letters = ""
    if kind in "aA":
        while number:
            number, last = divmod(number - 1, 26)
            letters = chr(ord("a") + last) + letters
    else:
        for sign, worth in _ROMAN.items():
            times, number = divmod(number, worth)
            letters += sign * times
    return letters.upper() if kind.isupper() else letters


def _row(pieces: list[str]) -> str:
    """A row of a table that only lays a mail out. Its empty cells are spacing."""
    cells = [cell for piece in pieces if (cell := _settled(piece)).strip()]
    between = _BLOCK if any("\n" in cell for cell in cells) else " | "
    return _BLOCK + between.join(cells) + _BLOCK


def _grid(table: HtmlElement, place: _Place) -> str:
    """A table of data, with every cell in its column. Nothing for any other table."""
    frames = [table, *table.xpath("thead | tbody | tfoot")]
    rows = table.xpath("thead/tr") + table.xpath("tr | tbody/tr") + table.xpath("tfoot/tr")
    cells = [row.xpath("td | th") for row in rows]
    if sum(len(row) > 1 for row in cells) < 2 or any(map(_has_strays, frames + rows)):
        return ""
    titled = _are_titles(cells[0], place) or any(it.tag == "th" for row in cells for it in row)
    if not all(_fits_a_line(cell, titled, place) for row in cells for cell in row):
        return ""
    grid = [row for row in _spread(cells, place) if any(row.values())]
    columns = sorted({n for row in grid for n, text in row.items() if text not in ("", _AS_LEFT)})
    if len(grid) < 2 or len(columns) < 2 or len(grid) * len(columns) > _room(cells):
        return ""
    captions = [place.cells[caption] for caption in table.findall("caption")]
    drawn = (f"| {' | '.join(row.get(column, '') for column in columns)} |" for row in grid)
    return _BLOCK.join([*captions, *drawn])


def _are_titles(row: list[HtmlElement], place: _Place) -> bool:
    """Word and Excel write the titles of columns as ordinary cells."""
    texts = [text for cell in row if (text := place.cells[cell])]
    brief = all(len(text) <= _MAX_TITLE and "\n" not in text for text in texts)
    return len(texts) > 1 and brief


def _fits_a_line(cell: HtmlElement, titled: bool, place: _Place) -> bool:
    """A tall cell is more likely a column of the layout, unless it stands under a title."""
    text = place.cells[cell]
    if "\n" not in text:
        return True
    titled = titled and _number(cell.get("colspan"), 1) == 1
    if cell.find(".//table") is None:
        return titled or text.count("\n") < _MAX_CELL_LINES
    return titled and "|" not in text and text.count("\n") < _MAX_CELL_LINES


def _has_strays(frame: HtmlElement) -> bool:
    known = ("td", "th") if frame.tag == "tr" else ("tr", "thead", "tbody", "tfoot", "caption")
    loose = [frame.text, *(child.tail for child in frame)]
    others = [child for child in frame if child.tag not in (*known, "colgroup", "col")]
    return bool(others) or any(text and text.strip() for text in loose)


def _room(cells: list[list[HtmlElement]]) -> int:
    """How many places a table may fill. Spans could make a few cells into millions."""
    return 100 + 4 * sum(map(len, cells))


def _spread(cells: list[list[HtmlElement]], place: _Place) -> list[dict[int, str]]:
    """Each row by column. A cell that spans several rows or columns holds for each of them."""
    grid: list[dict[int, str]] = [{} for _ in cells]
    room = _room(cells)
    for top, row in enumerate(cells):
        free = (column for column in count() if column not in grid[top])
        for cell in row:
            text = re.sub(r"\n+", " / ", place.cells[cell]).replace("|", "¦")
            left, wide = next(free), max(_number(cell.get("colspan"), 1), 1)
            covered = grid[top : top + max(_number(cell.get("rowspan"), 1), 1)]
            if (room := room - wide * len(covered)) < 0:
                return []
            for each in covered:
                each.update(dict.fromkeys(range(left, left + wide), text and _AS_LEFT))
                each[left] = text if each is covered[0] or len(text) <= _MAX_REPEATED else _AS_ABOVE
    return grid
