"""Making a sender's HTML safe to put on a page."""

import nh3
from markupsafe import Markup

# No tag here can load anything or take input, and no attribute can restyle or script the page.
_TAGS = {"a", "b", "blockquote", "br", "code", "dd", "div", "dl", "dt", "em", "hr", "i", "li"}
_TAGS |= {"h1", "h2", "h3", "h4", "h5", "h6", "ol", "p", "pre", "s", "strong", "sub", "sup", "u"}
_TAGS |= {"table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul"}
_CLEANER = nh3.Cleaner(
    tags=_TAGS,
    clean_content_tags={"script", "style", "title"},
    attributes={"*": {"dir"}, "a": {"href"}, "td": {"colspan", "rowspan"}, "th": {"colspan"}},
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",  # such a link would lead into Countersign
    link_rel="noopener noreferrer nofollow",
    set_tag_attribute_values={"a": {"target": "_blank"}},
)


def sanitised(html: str) -> Markup:
    return Markup(_CLEANER.clean(html))
