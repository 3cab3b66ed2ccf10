"""The XML of WebDAV (RFC 4918). Names are written as ElementTree does: `{namespace}name`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from urllib.parse import urljoin
from xml.etree.ElementTree import Element

DAV = "{DAV:}"
CALDAV = "{urn:ietf:params:xml:ns:caldav}"
CARDDAV = "{urn:ietf:params:xml:ns:carddav}"


@dataclass(frozen=True)
class Resource:
    """One response of a multistatus, with the properties that the server found."""

    url: str
    status: int
    properties: Mapping[str, Element]

    def text(self, name: str) -> str:
        found = self.properties.get(name)
        return "" if found is None else (found.text or "").strip()

    def within(self, name: str) -> list[Element]:
        """The elements at any depth inside a property."""
        found = self.properties.get(name)
        return [] if found is None else found.findall(".//*")

    def links(self, name: str) -> list[str]:
        hrefs = (each.text for each in self.within(name) if each.tag == f"{DAV}href")
        return [urljoin(self.url, href.strip()) for href in hrefs if href]


@dataclass(frozen=True)
class Multistatus:
    resources: list[Resource]
    sync_token: str


def element(name: str, *children: Element, text: str | None = None) -> Element:
    made = Element(name)
    made.text = text
    made.extend(children)
    return made


def prop(names: Iterable[str]) -> Element:
    return element(f"{DAV}prop", *map(element, names))


def multistatus(root: Element, url: str) -> Multistatus:
    resources = [
        Resource(
            urljoin(url, response.findtext(f"{DAV}href", "").strip()),
            _status(response),
            {
                found.tag: found
                for group in response.iterfind(f"{DAV}propstat")
                if _status(group) == 200
                for found in group.iterfind(f"{DAV}prop/*")
            },
        )
        for response in root.iterfind(f"{DAV}response")
    ]
    return Multistatus(resources, root.findtext(f"{DAV}sync-token", "").strip())


def _status(parent: Element) -> int:
    words = parent.findtext(f"{DAV}status", "").split()
    return next((int(word) for word in words if word.isdecimal()), 200)
