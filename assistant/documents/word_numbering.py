"""The numbers that Word puts before paragraphs, by which a contract names its own clauses."""

import re
from collections import defaultdict
from typing import Any

from docx2python import numbering_formats
from lxml import etree

Element = Any  # lxml has no types

_FORMATS = {
    "lowerLetter": numbering_formats.lower_letter,
    "upperLetter": numbering_formats.upper_letter,
    "lowerRoman": numbering_formats.lower_roman,
    "upperRoman": numbering_formats.upper_roman,
    "decimalZero": "{:02}".format,
}


def setting(element: Element | None, name: str = "val") -> str:
    """An attribute, in whichever of Word's namespaces. Empty if it or the element is missing."""
    if element is None:
        return ""
    return str(element.get(f"{{{etree.QName(element).namespace}}}{name}", ""))


class Numbering:
    """Ask it about every paragraph, in order."""

    def __init__(self, numbering: Element, styles: Element) -> None:
        self._lists = {setting(it, "numId"): it for it in numbering.iter("{*}num")}
        self._kinds = {setting(it, "abstractNumId"): it for it in numbering.iter("{*}abstractNum")}
        self._styles = {setting(it, "styleId"): it for it in styles.iter("{*}style")}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)  # lists of a kind count on
        self._begun: set[tuple[str, int]] = set()

    def label_of(self, paragraph: Element) -> str:
        list_id, depth = self._inherited(paragraph, "numId"), self._inherited(paragraph, "ilvl")
        level = int(depth or 0)
        if list_id not in self._lists or (own := self._level(list_id, level)) is None:
            return ""
        if setting(own.find("{*}numFmt")) == "bullet":
            return "-"
        counts = self._counts[self._kind_of(list_id)]
        restart = setting(self._override(list_id, level, "startOverride"))
        if restart and (list_id, level) not in self._begun:
            counts[level] = int(restart)
        else:
            counts[level] = counts[level] + 1 if level in counts else self._start(list_id, level)
        self._begun.add((list_id, level))
        for deeper in [each for each in counts if each > level]:
            del counts[deeper]

        def number(found: re.Match[str]) -> str:
            at = int(found[1]) - 1
            count, defined = (
                counts.setdefault(at, self._start(list_id, at)),
                self._level(list_id, at),
            )
            plain = defined is None or own.find("{*}isLgl") is not None or count < 1
            shape = "" if plain else setting(defined.find("{*}numFmt"))
            return str(_FORMATS[shape](count) if shape in _FORMATS else count)

        return re.sub(r"%(\d)", number, setting(own.find("{*}lvlText")))

    def _inherited(self, paragraph: Element, name: str) -> str:
        """From the paragraph, its style, or a style that that is based on."""
        holder, parent = paragraph, "{*}pPr/{*}pStyle"
        for _ in range(20):
            if holder is None:
                break
            if found := setting(holder.find(f"{{*}}pPr/{{*}}numPr/{{*}}{name}")):
                return found
            holder, parent = self._styles.get(setting(holder.find(parent))), "{*}basedOn"
        return ""

    def _kind_of(self, list_id: str) -> str:
        kind = setting(self._lists[list_id].find("{*}abstractNumId"))
        own = self._kinds.get(kind)
        if link := own is not None and setting(own.find("{*}numStyleLink")):
            same = (k for k, it in self._kinds.items() if setting(it.find("{*}styleLink")) == link)
            return next(same, kind)
        return kind

    def _level(self, list_id: str, level: int) -> Element:
        if (overridden := self._override(list_id, level, "lvl")) is not None:
            return overridden
        return _at(self._kinds.get(self._kind_of(list_id)), "lvl", level)

    def _override(self, list_id: str, level: int, name: str) -> Element:
        found = _at(self._lists[list_id], "lvlOverride", level)
        return None if found is None else found.find(f"{{*}}{name}")

    def _start(self, list_id: str, level: int) -> int:
        defined = self._level(list_id, level)
        return 1 if defined is None else int(setting(defined.find("{*}start")) or 0)


def _at(parent: Element, name: str, level: int) -> Element:
    children = () if parent is None else parent.findall(f"{{*}}{name}")
    return next((it for it in children if setting(it, "ilvl") == str(level)), None)
