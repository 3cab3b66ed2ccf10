"""A sender's HTML as a reader sees it.

The model's text, the Mail page and a forward are all made from this one reading, so none of them
says what another does not.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import unquote, urljoin, urlsplit

from lxml import etree, html
from lxml.html import HtmlElement

from assistant.accounts.mail.html_styles import Cascade, Style, hides, is_nothing

_GONE = "script"  # what an element is renamed to, so that all such can be removed in one pass
_NEVER_SHOWN = {_GONE, "style", "title", "template", "xml", "iframe", "noembed", "noframes", "rp"}
_NEVER_SHOWN |= {"datalist", "desc", "metadata"}
# Nothing may stand between these and their rows, cells or items.
_FRAMES = {"html", "table", "thead", "tbody", "tfoot", "tr", "ol", "ul", "dl"}
_INLINE = {"a", "b", "em", "font", "i", "label", "small", "span", "strong", "u"}
_BLOCK_DISPLAYS = {"block", "flex", "grid", "list-item", "table", "table-row"}
_NUMBERINGS = {"decimal": "1", "lower-alpha": "a", "upper-alpha": "A", "lower-latin": "a"}
_NUMBERINGS |= {"upper-latin": "A", "lower-roman": "i", "upper-roman": "I"}
# In these fonts, which Word and Outlook use, a letter stands for another sign.
_FONTS = {
    "wingdings": str.maketrans("JKLüûþý¨oq§Øàèßç", "☺😐☹✓✗☑☒☐☐☐▪➢→→←←"),
    "symbol": str.maketrans("abgdelmpsDSW£³¹»´·®", "αβγδελμπσΔΣΩ≤≥≠≈×•→"),
}
_SYMBOL_AREA = {0xF000 + code: code for code in range(0x20, 0x100)}  # Word also writes them there
_MAX_CONDITIONALS = 200
_MAX_BASE = _MAX_FONT = 200
_CONDITIONAL = re.compile(r"\[if [^\]!]{0,40}mso[^\]]{0,40}\]>(.*)<!\[endif\]", re.DOTALL | re.I)
_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
# Characters that a tree cannot hold, as they are or by their number.
_CONTROL = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#x0*(?:[1-8bcef]|1[\da-f]|7f|fff[ef])(?![\da-f]);?"
    r"|&#0*(?:[1-8]|1[124-9]|2\d|3[01]|127|6553[45])(?!\d);?",
    re.IGNORECASE,
)
_STRIKE = re.compile(r"(</?)s(?:trike)?(?=[\s>])", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")
_LINE_TAG = re.compile(r"<(?:div|h\d|li|p|tr)\b[^<>]*>", re.IGNORECASE)
_CELL_TAG = re.compile(r"<t[dh]\b[^<>]*>", re.IGNORECASE)
_MUTE_TAG = re.compile(
    r"</?(?!(?:a|br|del|img|script|style|su[bp]|title)\b)[a-z][^<>]*>", re.IGNORECASE
)
_NESTING_TAG = re.compile(r"</?(?:a|del|su[bp])\b[^<>]*>", re.IGNORECASE)
_CID = re.compile(r"url\(\s*[\"']?(cid:[^\s\"')]+)", re.IGNORECASE)


@dataclass(frozen=True)
class _Inherited:
    above: frozenset[str] = frozenset()
    invisible: bool = False
    tiny: bool = False
    spacing: str = "normal"
    font: str = ""
    struck: bool = False  # by a frame, which cannot be wrapped
    side_by_side: bool = False


@dataclass(frozen=True)
class Page:
    root: HtmlElement
    sheet: str  # all of its style sheets

    def content_ids(self) -> set[str]:
        """Those of the mail's parts that it shows, as pictures or as backgrounds."""
        styles = " ".join([self.sheet, *self.root.xpath("//@style")])
        sources = [*self.root.xpath("//img/@src | //@background"), *_CID.findall(styles)]
        return set(map(content_id, sources)) - {""}


def content_id(source: str) -> str:
    """The part that a cid: address names (RFC 2392), or nothing."""
    source = source.strip()
    return unquote(source[4:]) if source[:4].lower() == "cid:" else ""


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def read_page(source: str, *, keep_styles: bool = False) -> Page:
    """Without what is hidden. Unless the styles are to be kept, tags take over their meaning."""
    root = _parse(source)
    _mend_links(root)
    conditionals = list(_conditionals(root))[:_MAX_CONDITIONALS]
    sheet = "\n".join(map(_sheet, root.iter("style")))
    cascade = Cascade(sheet)
    pending = [(root, _Inherited())]
    while pending:
        element, outer = pending.pop()
        style, at_best = cascade.styles(element, outer.above)
        unseen = hides(style) and hides(at_best)
        if unseen or element.tag in _NEVER_SHOWN or _is_marked_hidden(element, at_best):
            element.clear(keep_tail=True)
            element.tag = _GONE
            continue
        state = _inherit(outer, element, at_best if hides(style) else style, cascade)
        if state.invisible or state.tiny:
            _blank(element, pictures=state.invisible)
        _spell_out_control(element)
        pending += [(child, state) for child in element.iterchildren(etree.Element)]
        if not keep_styles:
            _spell_out_style(element, style, state, outer)
    _add_conditionals(root, conditionals)
    etree.strip_elements(root, _GONE, etree.Comment, with_tail=False)
    root.tag = "html"
    return Page(root, sheet)


def _parse(source: str) -> HtmlElement:
    # A list's footer often follows the end of the page, where browsers go on reading.
    source = _CONTROL.sub("\u200b", _END.sub("", source))
    # Unlike a browser, the parser ends <s> at a paragraph.
    source = _STRIKE.sub(r"\1del", source)
    for flatten in (str, _without_layout, _without_nesting):
        source = flatten(source)
        parser = html.HTMLParser(encoding="utf-8", remove_pis=True)
        try:
            root = html.document_fromstring(f"<html>{source}".encode(), parser)
        except etree.ParserError:
            return html.Element("html")
        if not parser.error_log.filter_from_fatals():  # it stops where tags nest too deeply
            break
    return root


def _mend_links(root: HtmlElement) -> None:
    """Each gets the target that a browser would go to, and the table that the parser put out."""
    base = "".join(root.xpath("(//base/@href)[1]")).strip()[:_MAX_BASE]
    for link in root.xpath("//a[@href]"):
        target = re.sub(r"[\t\r\n]", "", link.get("href").strip()).replace(" ", "%20")
        with suppress(ValueError):  # a host that cannot be one
            link.set("href", target if urlsplit(target).scheme else urljoin(base, target))
    for link in root.xpath("//a[@href][not(node()[normalize-space() or self::*])]"):
        if not link.tail and (table := link.getnext()) is not None and table.tag == "table":
            link.append(table)
            link.tail, table.tail = table.tail, None


def _without_layout(source: str) -> str:
    return _MUTE_TAG.sub("", _CELL_TAG.sub(" ", _LINE_TAG.sub("<br>", source)))


def _without_nesting(source: str) -> str:
    return _NESTING_TAG.sub(" ", source)


def _sheet(style: HtmlElement) -> str:
    text, media = style.text or "", style.get("media", "")
    return f"@media {media} {{{text}}}" if media else text


def _is_marked_hidden(element: HtmlElement, style: Style) -> bool:
    return element.get("hidden") is not None and "display" not in style


def _inherit(outer: _Inherited, element: HtmlElement, style: Style, cascade: Cascade) -> _Inherited:
    size, visibility = style.get("font-size", ""), style.get("visibility", "")
    # Layouts set the size to nothing around their columns, and back again inside them.
    relative = not size or size == "inherit" or bool(re.search(r"[\d.](em|%)", size))
    resized = "font" in style or (element.tag == "font" and element.get("size") is not None)
    resized = resized or element.tag == "table"  # in a page without a doctype, as most mail is
    font = style.get("font-family") or element.get("face", "")[:_MAX_FONT].lower() or outer.font
    struck = outer.struck or any(
        "line-through" in style.get(name, "")
        for name in ("text-decoration", "text-decoration-line")
    )
    state = _Inherited(
        above=outer.above | cascade.names(element),
        invisible=visibility in ("hidden", "collapse") if visibility else outer.invisible,
        tiny=is_nothing(size) or (outer.tiny and relative and not resized),
        spacing=style.get("white-space", outer.spacing),
        font=font.partition(",")[0].strip("\"' "),
        side_by_side=style.get("display", "").endswith(("flex", "grid")),
    )
    return replace(state, struck=True) if struck and element.tag in _FRAMES else state


def _blank(element: HtmlElement, *, pictures: bool) -> None:
    element.text = element.text and " "
    for child in element:
        child.tail = child.tail and " "
    if element.tag == "input" or (pictures and element.tag == "img"):
        element.tag = _GONE


def _spell_out_control(element: HtmlElement) -> None:
    """A form's controls are never passed on, so their state becomes text."""
    if element.tag == "input":
        kind = element.get("type", "").lower()
        if kind in ("checkbox", "radio"):
            said = "[x]" if element.get("checked") is not None else "[ ]"
        else:
            value = element.get("value", "") or element.get("alt", "")
            said = f"[{value}]" if value and kind not in ("hidden", "password") else ""
    elif element.tag == "select":
        chosen = element.xpath(".//option[@selected]") or element.xpath(".//option")[:1]
        said = f"[{', '.join(option.text_content().strip() for option in chosen)}]"
    else:
        return
    element.clear(keep_tail=True)
    element.tag, element.text = "span", said and f" {said} "


def _spell_out_style(
    element: HtmlElement, style: Style, state: _Inherited, outer: _Inherited
) -> None:
    if signs := _FONTS.get(state.font):
        element.text = element.text and element.text.translate(_SYMBOL_AREA).translate(signs)
        for child in element:
            child.tail = child.tail and child.tail.translate(_SYMBOL_AREA).translate(signs)
    if element.tag in _FRAMES:
        named = f"{style.get('list-style-type', '')} {style.get('list-style', '')}".split()
        if element.tag in ("ol", "ul") and (kinds := [n for n in named if n in _NUMBERINGS]):
            element.tag = "ol"
            element.set("type", _NUMBERINGS[kinds[0]])
        return
    if element.tag == "textarea" or state.spacing.startswith(("pre", "break-spaces")):
        _keep_spacing(element)
    if element.tag == "q":
        _pad(element, "“", "”")
    elif element.tag == "rt":
        _pad(element, "(", ")")
    if not (element.text or len(element)):
        return
    decoration = style.get("text-decoration", "") + style.get("text-decoration-line", "")
    if (outer.struck or "line-through" in decoration) and element.tag != "del":
        _wrap(element, "del")
    if element.tag in _INLINE:
        if raised := {"super": "sup", "sub": "sub"}.get(style.get("vertical-align", "")):
            _wrap(element, raised)
        if style.get("display") in _BLOCK_DISPLAYS:
            _wrap(element, "div")
        elif outer.side_by_side or _stands_apart(style):
            _pad(element, " ", " ")


def _stands_apart(style: Style) -> bool:
    gaps = (f"{gap}{side}" for gap in ("margin", "padding") for side in ("", "-left", "-right"))
    lengths = " ".join(style.get(name, "") for name in gaps)
    boxed = style.get("display") in ("inline-block", "table-cell")
    return boxed or style.get("float") in ("left", "right") or bool(re.search("[1-9]", lengths))


def _wrap(element: HtmlElement, tag: str) -> None:
    inner = html.Element(tag)
    inner.text, element.text = element.text, None
    inner.extend(list(element))
    element.append(inner)


def _pad(element: HtmlElement, before: str, after: str) -> None:
    element.text = before + (element.text or "")
    if len(element):
        element[-1].tail = (element[-1].tail or "") + after
    else:
        element.text += after


def _keep_spacing(element: HtmlElement) -> None:
    def broken(text: str | None) -> tuple[str, list[HtmlElement]]:
        first, *lines = re.sub(r"(?<![^\n ]) ", "\xa0", text or "").split("\n")
        breaks = [html.Element("br") for _ in lines]
        for each, line in zip(breaks, lines, strict=True):
            each.tail = line
        return first, breaks

    element.text, children = broken(element.text)
    for child in element:
        child.tail, breaks = broken(child.tail)
        children += [child, *breaks]
    element[:] = children


def _conditionals(root: HtmlElement) -> Iterator[tuple[HtmlElement, str]]:
    """The comments whose content Outlook shows. Most hold only layout."""
    for comment in root.iter(etree.Comment):
        match = _CONDITIONAL.match(comment.text or "")
        if match and _TAG.sub("", match[1]).strip():
            yield comment, match[1]


def _add_conditionals(root: HtmlElement, conditionals: list[tuple[HtmlElement, str]]) -> None:
    """Most of them repeat a button that other programs get in another form."""
    known = set(words(" ".join(root.itertext(etree.Element)))) if conditionals else set()
    for comment, source in conditionals:
        page = read_page(source.replace("<!--", "")).root
        text = " ".join(" ".join(page.itertext()).split())
        if comment.getparent() is not None and not known.issuperset(words(text)):
            note = html.Element("span")
            note.text = f" [only in Outlook: {text}] "
            comment.addprevious(note)
