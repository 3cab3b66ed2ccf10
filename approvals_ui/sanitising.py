"""Making a sender's HTML and a model's Markdown safe to put on a page."""

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

# No tag here can load anything or take input, and no attribute can restyle or script the page.
_TAGS = {"a", "b", "blockquote", "br", "code", "dd", "div", "dl", "dt", "em", "hr", "i", "li"}
_TAGS |= {"h1", "h2", "h3", "h4", "h5", "h6", "ol", "p", "pre", "s", "strong", "sub", "sup", "u"}
_TAGS |= {"table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul"}
_CLEANER = nh3.Cleaner(
    tags=_TAGS,
    clean_content_tags={"script", "style", "title"},
    attributes={
        "*": {"dir"},
        "a": {"href"},
        "ol": {"start"},
        "td": {"colspan", "rowspan"},
        "th": {"colspan"},
    },
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",  # such a link would lead into Countersign
    link_rel="noopener noreferrer nofollow",
    set_tag_attribute_values={"a": {"target": "_blank"}},
)
# An image becomes a link. A reference's definition would vanish from the text.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable(["image", "reference"])


def sanitised(html: str) -> Markup:
    return Markup(_CLEANER.clean(html))


def from_markdown(text: str) -> Markup:
    """Raw HTML stays text, and each link is followed by where it leads."""
    blocks = _MARKDOWN.parse(text)
    for block in blocks:
        block.children = block.children and _with_targets(block.children)
    return sanitised(_MARKDOWN.renderer.render(blocks, _MARKDOWN.options, {}))


def _with_targets(tokens: list[Token]) -> list[Token]:
    shown, target = [], None
    for token in tokens:
        shown.append(token)
        if token.type == "link_open":
            target = token.attrGet("href")
        elif token.type == "link_close" and token.markup != "autolink":
            shown.append(Token("text", "", 0, content=f" ({target})"))
    return shown
