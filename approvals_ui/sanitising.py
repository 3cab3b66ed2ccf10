"""Making a sender's HTML and a model's Markdown safe to put on a page."""

import re
from collections.abc import Callable, Container, Mapping

import nh3
from lxml import html
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from assistant.accounts.mail import Attachment, Message
from assistant.accounts.mail.bodies import PICTURES
from assistant.accounts.mail.html_page import content_id, read_page
from assistant.accounts.mail.html_text import BLOCKS, picture_text

# No tag here can load anything or take input, and no attribute can restyle or script the page.
_TAGS = {"a", "b", "blockquote", "br", "code", "dd", "div", "dl", "dt", "em", "hr", "i", "li"}
_TAGS |= {"h1", "h2", "h3", "h4", "h5", "h6", "ol", "p", "pre", "s", "strong", "sub", "sup", "u"}
_TAGS |= {"table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul"}
_TAGS |= {"caption", "del", "ins", "mark"}
_ATTRIBUTES = {
    "*": {"dir"},
    "a": {"href"},
    "img": {"alt", "src"},
    "li": {"type", "value"},
    "ol": {"reversed", "start", "type"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
_LINK = re.compile(r"(https?|mailto|tel):", re.IGNORECASE)  # a relative one would lead in here
_EMBEDDED = re.compile(rf"data:({'|'.join(PICTURES)});base64,[A-Za-z0-9+/=\s]+")
# An image becomes a link. A reference's definition would vanish from the text.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable(["image", "reference"])


def letter(message: Message, picture_url: Callable[[Attachment], str]) -> Markup:
    """All that the message's text says, with its own pictures. Nothing if it has no HTML."""
    if not message.html:
        return Markup()
    return sanitised(
        message.html, {each.content_id: picture_url(each) for each in message.pictures}
    )


def sanitised(source: str, pictures: Mapping[str, str] | None = None) -> Markup:
    """`pictures` has an address for each content id. Any other picture is only named."""
    root, sources = read_page(source).root, set()
    for element in list(root.iter("img", "button", *(BLOCKS - _TAGS))):
        if element.tag != "img":
            element.tag = "div"
            continue
        given, name = element.get("src", "").strip(), picture_text(element)
        address = given if _EMBEDDED.fullmatch(given) else (pictures or {}).get(content_id(given))
        if address:
            element.attrib.update({"src": address, "alt": name})
            sources.add(address)
        else:
            element.tag, element.text = "span", name
    return _clean(html.tostring(root, encoding="unicode"), sources)


def _clean(source: str, pictures: Container[str] = ()) -> Markup:
    def allowed(tag: str, name: str, value: str) -> str | None:
        foreign = name == "src" and value not in pictures
        return None if foreign or (name == "href" and not _LINK.match(value.strip())) else value

    cleaner = nh3.Cleaner(
        tags=_TAGS | {"img"},
        clean_content_tags={"script", "style", "title"},
        attributes=_ATTRIBUTES,
        attribute_filter=allowed,
        url_schemes={"data", "http", "https", "mailto", "tel"},
        link_rel="noopener noreferrer nofollow",
        set_tag_attribute_values={"a": {"target": "_blank"}},
    )
    return Markup(cleaner.clean(source))


def from_markdown(text: str) -> Markup:
    """Raw HTML stays text, and each link is followed by where it leads."""
    blocks = _MARKDOWN.parse(text)
    for block in blocks:
        block.children = block.children and _with_targets(block.children)
    return _clean(_MARKDOWN.renderer.render(blocks, _MARKDOWN.options, {}))


def _with_targets(tokens: list[Token]) -> list[Token]:
    shown, target = [], None
    for token in tokens:
        shown.append(token)
        if token.type == "link_open":
            target = token.attrGet("href")
        elif token.type == "link_close" and token.markup != "autolink":
            shown.append(Token("text", "", 0, content=f" ({target})"))
    return shown
