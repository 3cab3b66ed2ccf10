"""Which of a sender's styles hold for an element, as far as that changes what a mail says."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter

import tinycss2
from lxml.html import HtmlElement
from tinycss2.ast import Node

Style = Mapping[str, str]  # values by property, both in lower case

MAX_SHEET = 300_000
_MAX_RULES = 300
_MAX_MEDIA_DEPTH = 3
_MAX_MERGED = 20  # of the rules for one element, those of most weight
_MAX_VALUE = 200
# Only the properties that are asked for, so that a style stays small whatever a sender writes.
_DECLARATION = re.compile(
    r"(?:^|;)\s*(display|float|font(?:-family|-size)?|(?:max-)?height|list-style(?:-type)?"
    r"|(?:margin|padding)(?:-left|-right)?|opacity|overflow|text-decoration(?:-line)?"
    r"|vertical-align|visibility|white-space)\s*:([^;]*)"
)
_COMMENT = re.compile(r"/\*.*?(?:\*/|$)", re.DOTALL)
# A sheet's other rules are passed over, so that they do not use up _MAX_RULES.
_TELLING = re.compile(
    r"display|visibility|opacity|font-size|max-height|overflow|text-decoration|vertical-align"
    r"|white-space|list-style|wingdings"
)
_SIMPLE_SELECTOR = re.compile(r"[\w.#\s>-]{1,200}")
_NAME = re.compile(r"[.#]?[\w-]+")
_EVERY_SCREEN = re.compile(r"(only\s+)?(all|screen)")
_NOTHING = re.compile(r"(0+(\.0*)?|\.0+)([a-z]*|%)")


@dataclass(frozen=True)
class _Rule:
    own: frozenset[str]  # the tag, classes and id that the element must have
    above: frozenset[str]  # and those that must be found among its ancestors
    weight: tuple[int, int, int, int]
    style: Style
    always: bool  # or only on some screens


class Cascade:
    """Follows selectors made of tags, classes and ids, which is what mail programs agree on.

    A general matcher takes exponential time on selectors that are made for that.
    """

    def __init__(self, sheet: str) -> None:
        self._rules: dict[str, list[_Rule]] = defaultdict(list)
        rules = [
            (selector, style, always)
            for selectors, style, always in _rules(tinycss2.parse_stylesheet(sheet[:MAX_SHEET]))
            for selector in selectors.split(",")
            if _SIMPLE_SELECTOR.fullmatch(selector) and _NAME.search(selector)
        ]
        for order, (selector, style, always) in enumerate(rules[:_MAX_RULES]):
            *above, last = selector.lower().replace(">", " ").split()
            own, outer = _NAME.findall(last), _NAME.findall(" ".join(above))
            weight = (selector.count("#"), selector.count("."), len(own + outer), order)
            if own:
                rule = _Rule(frozenset(own), frozenset(outer), weight, style, always)
                self._rules[own[-1]].append(rule)
        self._asked_for = {
            name for rules in self._rules.values() for r in rules for name in r.own | r.above
        }

    def names(self, element: HtmlElement) -> frozenset[str]:
        """Those of the element's tag, classes and id that any rule asks for."""
        classes = (f".{name}" for name in element.get("class", "").lower().split())
        names = (element.tag, f"#{element.get('id', '').lower()}", *classes)
        return frozenset(self._asked_for.intersection(names))

    def styles(self, element: HtmlElement, above: frozenset[str]) -> tuple[Style, Style]:
        """Its style on every screen, and with the rules for some screens too."""
        inline, names = declarations(element.get("style", "")), self.names(element)
        rules = [
            rule
            for name in names
            for rule in self._rules.get(name, ())
            if rule.own <= names and rule.above <= above
        ]
        rules = sorted(rules, key=attrgetter("weight"))[-_MAX_MERGED:]
        usual = _merged([*(rule.style for rule in rules if rule.always), inline])
        if all(rule.always for rule in rules):
            return usual, usual
        return usual, _merged([*(rule.style for rule in rules), inline])


def declarations(text: str) -> Style:
    found = _DECLARATION.findall(_COMMENT.sub("", text).lower())
    return {name: value.strip()[:_MAX_VALUE] for name, value in found}


def hides(style: Style) -> bool:
    """Whether nothing inside the element is seen, whatever the styles there."""
    squashed = any(is_nothing(style.get(name, "")) for name in ("max-height", "height"))
    return (
        style.get("display") == "none"
        or is_nothing(style.get("opacity", ""))
        or (squashed and style.get("overflow") == "hidden")
    )


def is_nothing(length: str) -> bool:
    return bool(_NOTHING.fullmatch(length))


def serialised(nodes: list[Node]) -> str:
    try:
        return str(tinycss2.serialize(node for node in nodes if node.type != "comment")).strip()
    except (RecursionError, TypeError):  # brackets nested absurdly, or a fault in the syntax
        return ""


def _merged(styles: list[Style]) -> Style:
    usual, important = {}, {}
    for style in styles:
        for name, value in style.items():
            if "!" in value:
                important[name] = value.partition("!")[0].strip()
            else:
                usual[name] = value
    return usual | important


def media_rules(rule: Node, depth: int) -> list[Node]:
    """The rules inside an @media rule. Other nodes have none."""
    if rule.type != "at-rule" or rule.lower_at_keyword != "media" or depth >= _MAX_MEDIA_DEPTH:
        return []
    return list(tinycss2.parse_rule_list(rule.content or []))


def _rules(
    nodes: list[Node], always: bool = True, depth: int = 0
) -> Iterator[tuple[str, Style, bool]]:
    for node in nodes:
        if node.type == "qualified-rule":
            if _TELLING.search(text := serialised(node.content).lower()):
                yield serialised(node.prelude), declarations(text), always
        elif inner := media_rules(node, depth):
            everywhere = bool(_EVERY_SCREEN.fullmatch(serialised(node.prelude).lower()))
            yield from _rules(inner, always and everywhere, depth + 1)
