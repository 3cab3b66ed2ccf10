"""Every address book of an account on a CardDAV server (RFC 6352)."""

import operator
import threading
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from assistant.accounts.connecting import Login, SetIn
from assistant.accounts.contacts import Book, vcard
from assistant.accounts.contacts.book import assemble
from assistant.accounts.contacts.names import shown
from assistant.accounts.contacts.vcard import Card
from assistant.accounts.dav import Dav, Withheld
from assistant.accounts.dav.discovery import ADDRESS_BOOKS, Collection, Discovery
from assistant.accounts.dav.xml import CARDDAV, DAV, Resource, element, prop

_ETAG = f"{DAV}getetag"
_TYPE = f"{DAV}resourcetype"
_TOKEN = f"{DAV}sync-token"
_DATA = f"{CARDDAV}address-data"
_BATCH = 100


class CardDav:
    def __init__(self, url: str, login: Login | None, set_in: SetIn | None = None) -> None:
        self._dav = Dav(url, login, set_in or SetIn.settings("contacts"))
        self._discovery = Discovery(self._dav, ADDRESS_BOOKS)
        self._lock = threading.Lock()
        self._copies: dict[tuple[str, str], _Copy] = {}  # by address and name
        self._cards: list[Card] = []
        self._book = Book(())

    def read(self) -> Book:
        # Asked for tokens here, Radicale would also read every calendar beside the address books.
        collections = self._discovery.collections(sync_tokens=False)
        with self._lock:
            found = {(it.url, it.name): _Copy(self._dav, it) for it in collections}
            self._copies = {key: self._copies.get(key, new) for key, new in found.items()}
            cards = [card for copy in self._copies.values() for card in copy.refresh()]
            if len(cards) != len(self._cards) or any(map(operator.is_not, cards, self._cards)):
                self._cards, self._book = cards, assemble(cards)
            return self._book

    def check(self) -> str:
        summary = self.read().summary
        names = ", ".join(shown(name) for _, name in self._copies)
        return f"Address books: {names or 'none'}. {summary}"


class _Copy:
    """One address book in memory. Only the cards whose ETag has changed are fetched."""

    def __init__(self, dav: Dav, collection: Collection) -> None:
        self._dav, self._collection = dav, collection
        self._token = ""
        self._items: dict[str, tuple[str, list[Card]]] = {}

    def refresh(self) -> list[Card]:
        url = self._collection.url
        token = "".join(found.text(_TOKEN) for found in self._dav.propfind(url, [_TOKEN]))
        if not token or token != self._token:
            self._catch_up()
            self._token = token if all(etag for etag, _ in self._items.values()) else ""
        return [card for _, cards in self._items.values() for card in cards]

    def _catch_up(self) -> None:
        listed = {
            _name(found): found
            for found in self._dav.propfind(self._collection.url, [_ETAG, _TYPE], depth=1)
            if not found.within(_TYPE) and not found.url.endswith("/")
        }
        items = {
            name: item
            for name, item in self._items.items()
            if name in listed and item[0] and item[0] == listed[name].text(_ETAG)
        }
        stale = [found for name, found in listed.items() if name not in items]
        for start in range(0, len(stale), _BATCH):
            items.update(self._fetch(stale[start : start + _BATCH]))
        self._items = dict(sorted(items.items()))

    def _fetch(self, batch: list[Resource]) -> Iterator[tuple[str, tuple[str, list[Card]]]]:
        hrefs = (element(f"{DAV}href", text=urlsplit(found.url).path) for found in batch)
        query = element(f"{CARDDAV}addressbook-multiget", prop([_ETAG, _DATA]), *hrefs)
        try:
            answers = self._dav.report(self._collection.url, query).resources
        except Withheld:  # one card with a control character can spoil the XML of them all
            answers = []
        contents = {_name(answer): answer.text(_DATA).encode() for answer in answers}
        for found in batch:
            name = _name(found)
            source = f"{shown(name)} in {shown(self._collection.name)}"
            try:
                content = contents.get(name) or self._get(found.url)
                yield name, (found.text(_ETAG), vcard.read_all(content, source))
            except Withheld as refusal:
                cause = f"the server will not give it: HTTP {refusal.status}"
                yield name, ("", [vcard.unreadable(source, cause)])

    def _get(self, url: str) -> bytes:
        reply = self._dav.request("GET", url, accept=(404,))
        return b"" if reply.status == 404 else reply.content


def _name(resource: Resource) -> str:
    """Servers do not always percent-encode one address in the same way twice."""
    return unquote(urlsplit(resource.url).path.rpartition("/")[2])
