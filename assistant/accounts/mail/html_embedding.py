"""Putting a sender's HTML beside other words, which it must not be able to restyle or cover."""

import hashlib
import re
from html import escape

import nh3
import tinycss2
from lxml import html
from tinycss2.ast import Node

from assistant.accounts.mail.html_page import read_page
from assistant.accounts.mail.html_styles import MAX_SHEET, media_rules, serialised

_BOX = "position:relative;overflow:auto;contain:paint;isolation:isolate"
_LAYOUT = {"align", "background", "bgcolor", "border", "cellpadding", "cellspacing", "class"}
_LAYOUT |= {"color", "colspan", "dir", "face", "height", "id", "lang", "nowrap", "role", "rowspan"}
_LAYOUT |= {"size", "span", "style", "title", "valign", "width"}
# Each can draw outside the box in a program that ignores the box's own style, or run code.
# Outlook's own content is in comments, which are dropped, so it must not hide the stand-in.
_ESCAPING = re.compile(
    r"(-\w+-)?(position|transform|translate|rotate|scale|offset.*|animation.*|filter|outline.*"
    r"|box-reflect|border-image.*|behavior|binding)|mso-(hide|element.*|position.*)"
)
_REACHING = re.compile(r"(-\w+-)?(margin.*|text-indent)")
_NEGATIVE = re.compile(r"(?<![\w-])-[\d.]|(calc|var|min|max|clamp|env|attr)\(|\\", re.I)
_PAGE_SELECTOR = re.compile(r"(?:(?:html|body|:root)(?![\w-])\s*>?\s*?)+", re.IGNORECASE)


def as_html(text: str) -> str:
    """Plain text, with its lines and indents."""
    lines = re.sub(r"(?<![^\n ]) ", "&nbsp;", escape(text.expandtabs(), quote=False))
    return '<div dir="auto">{}</div>'.format(lines.replace("\n", "<br>\n"))


def embedded(source: str) -> str:
    """The HTML in a box of its own, with its style sheet holding only there."""
    page = read_page(source, keep_styles=True)
    name = f"mail-{hashlib.sha256(source.encode()).hexdigest()[:8]}"
    for body in page.root.findall("body"):
        colours = {"background-color": body.get("bgcolor"), "color": body.get("text")}
        given = "".join(f"{key}:{value};" for key, value in colours.items() if value)
        body.tag = "div"
        body.set("style", given + body.get("style", ""))
        body.set("class", f"{name}-body {body.get('class', '')}".strip())
    content = _CLEANER.clean(html.tostring(page.root, encoding="unicode"))
    sheet = _confined(tinycss2.parse_stylesheet(page.sheet[:MAX_SHEET]), name)
    box = f'<div class="{name}" style="{_BOX}">{content}</div>'
    return f"<style>{sheet}</style>\n{box}" if sheet else box


def _confined(rules: list[Node], name: str, depth: int = 0) -> str:
    """Other at-rules are dropped: they load sheets, or define fonts for the whole mail."""
    kept = []
    for rule in rules:
        if rule.type == "qualified-rule":
            head, body = ", ".join(_selectors(rule.prelude, name)), _declarations(rule.content)
        elif inner := media_rules(rule, depth):
            head, body = f"@media {serialised(rule.prelude)}", _confined(inner, name, depth + 1)
        else:
            continue
        if head and body and not re.search(r"[<{};]", head):
            kept.append(f"{head} {{{body}}}")
    return "\n".join(kept)


def _selectors(prelude: list[Node], name: str) -> list[str]:
    groups: list[list[Node]] = [[]]
    for token in prelude:
        if token == ",":
            groups.append([])
        else:
            groups[-1].append(token)
    selectors = []
    for selector in map(serialised, groups):
        if page := _PAGE_SELECTOR.match(selector):
            rest = selector[page.end() :]
            selector = f".{name}-body{' ' if page[0][-1] in '> ' and rest else ''}{rest}"
        elif re.match(r"[\w*]", selector):  # the body has become a div, which is not meant
            selector = f".{name}-body {selector}"
        if re.match(r"[.#\[:]", selector):  # one that begins with + or ~ would leave the box
            selectors.append(f".{name} {selector}")
    return selectors


def _declarations(content: str | list[Node]) -> str:
    kept = []
    for each in tinycss2.parse_blocks_contents(content):
        if each.type != "declaration" or not re.fullmatch(r"[a-z-]+", name := each.lower_name):
            continue
        value = serialised(each.value)
        escapes = _ESCAPING.fullmatch(name) or (
            _REACHING.fullmatch(name) and _NEGATIVE.search(value)
        )
        if value and not escapes and not re.search(r"[<{}]|expression\(", value, re.IGNORECASE):
            kept.append(f"{name}:{value}{' !important' if each.important else ''}")
    return ";".join(kept)


def _attribute(tag: str, name: str, value: str) -> str | None:
    if name == "style":
        return _declarations(value) or None
    return None if name == "href" and value.strip().lower().startswith("data:") else value


_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | {"address", "big", "font", "label", "main", "section", "tfoot"},
    attributes={
        "*": _LAYOUT,
        "a": {"href", "name"},
        "blockquote": {"type"},
        "img": {"alt", "src"},
        "li": {"type", "value"},
        "ol": {"reversed", "start", "type"},
    },
    attribute_filter=_attribute,
    url_schemes={"cid", "data", "http", "https", "mailto", "tel"},
    link_rel=None,
)
