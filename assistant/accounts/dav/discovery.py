"""From the address of a server, a principal or one collection to the collections (RFC 6764)."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote, urljoin, urlsplit

from assistant.accounts.connecting import AccountError
from assistant.accounts.dav import Dav, Declined
from assistant.accounts.dav.xml import CALDAV, CARDDAV, DAV, Resource

_TYPE = f"{DAV}resourcetype"
_NAME = f"{DAV}displayname"
_PRINCIPAL = f"{DAV}current-user-principal"
_PRIVILEGES = f"{DAV}current-user-privilege-set"
_COMPONENTS = f"{CALDAV}supported-calendar-component-set"
_MODIFIED = f"{DAV}getlastmodified"
_RADICALE = "{http://radicale.org/ns/}displayname"
_DESCRIPTION = (_TYPE, _NAME, _PRIVILEGES, _COMPONENTS, _MODIFIED, _RADICALE)
_WRITING = {f"{DAV}{name}" for name in ("all", "write", "write-content", "bind")}


@dataclass(frozen=True)
class Kind:
    noun: str
    type: str
    home: str
    well_known: str


CALENDARS = Kind("calendar", f"{CALDAV}calendar", f"{CALDAV}calendar-home-set", "caldav")
ADDRESS_BOOKS = Kind(
    "address book", f"{CARDDAV}addressbook", f"{CARDDAV}addressbook-home-set", "carddav"
)


@dataclass(frozen=True)
class Collection:
    url: str  # it ends with a slash
    name: str
    writable: bool
    components: frozenset[str]  # what a calendar may hold; empty means anything
    modified: str  # an HTTP date, only from Radicale: elsewhere it need not cover the members


@dataclass(frozen=True)
class Discovered:
    principal: str | None
    collections: list[Collection]  # sorted by address


def discover(dav: Dav, kind: Kind) -> Discovered:
    for found in _entrances(dav, kind):
        principal = next(iter(found.links(_PRINCIPAL)), None)
        if _is(found, kind):
            return Discovered(principal, [_collection(found)])
        homes = found.links(kind.home)
        if principal and not homes:
            homes = [
                home for it in dav.propfind(principal, [kind.home]) for home in it.links(kind.home)
            ]
        if homes:
            members = [it for home in homes for it in dav.propfind(home, _DESCRIPTION, depth=1)]
            collections = {_collection(member) for member in members if _is(member, kind)}
            return Discovered(principal, sorted(collections, key=lambda each: each.url))
    raise AccountError(
        f"No {kind.noun} was found at that address. Set {dav.setting} to the address that your "
        "provider gives for the server or for one collection."
    )


def _entrances(dav: Dav, kind: Kind) -> Iterator[Resource]:
    for url in (dav.url, urljoin(dav.url, f"/.well-known/{kind.well_known}")):
        try:
            yield from dav.propfind(url, (*_DESCRIPTION, _PRINCIPAL, kind.home))[:1]
        except Declined as refusal:
            # A mistyped or deleted collection must not quietly become the whole account.
            if refusal.status in (403, 404, 410) and urlsplit(dav.url).path.strip("/"):
                return


def _is(resource: Resource, kind: Kind) -> bool:
    return any(each.tag == kind.type for each in resource.within(_TYPE))


def _collection(resource: Resource) -> Collection:
    url = resource.url.rstrip("/")
    privileges = {each.tag for each in resource.within(_PRIVILEGES)}
    return Collection(
        url=f"{url}/",
        name=resource.text(_NAME) or unquote(url.rpartition("/")[2]),
        writable=not privileges or bool(privileges & _WRITING),
        components=frozenset(each.get("name", "") for each in resource.within(_COMPONENTS)),
        modified=resource.text(_MODIFIED) if _RADICALE in resource.properties else "",
    )
