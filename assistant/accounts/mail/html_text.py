"""The text of a mail that has only HTML."""

import re
from copy import copy

from inscriptis import Inscriptis
from inscriptis.css_profiles import CSS_PROFILES
from inscriptis.model.config import ParserConfig
from lxml import etree, html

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
