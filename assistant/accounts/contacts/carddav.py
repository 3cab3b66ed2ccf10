"""Every address book of an account on a CardDAV server (RFC 6352)."""

import operator
import threading
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from assistant.accounts.connecting import Login, SetIn, Start
from assistant.accounts.contacts import Book, Change, Changed, Create, vcard
from assistant.accounts.contacts.book import assemble
from assistant.accounts.contacts.names import shown
from assistant.accounts.contacts.vcard import Card
from assistant.accounts.contacts.vcard_book import File, VCardBook
from assistant.accounts.dav import Dav, Withheld, conditional
from assistant.accounts.dav.discovery import ADDRESS_BOOKS, Collection, Discovery
from assistant.accounts.dav.xml import CARDDAV, DAV, Resource, element, prop

_ETAG = f"{DAV}getetag"
_TYPE = f"{DAV}resourcetype"
_TOKEN = f"{DAV}sync-token"
_DATA = f"{CARDDAV}address-data"
_BATCH = 100
_VCARD = {"Content-Type": "text/vcard; charset=utf-8"}
# CardDAV has no word for the default book. These are what servers call the one that they make.
_USUAL = ("contacts", "default", "personal", "card", "addressbook")


class CardDav(VCardBook):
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

    def books(self) -> list[str]:
        return [name for name, book in self._collections().items() if book.writable]

    def vet(self, change: Change) -> bool:
        # Google gives a new card a name of its own, so a second PUT would make a second contact.
        return not (isinstance(change, Create) and self._dav.is_google)

    def _collections(self) -> dict[str, Collection]:
        """By a name that is each one's own, with the usual one first."""
        named: dict[str, Collection] = {}
        for book in sorted(self._discovery.collections(sync_tokens=False), key=_is_unusual):
            name = shown(book.name)
            named[f"{name} ({len(named) + 1})" if name in named else name] = book
        return named

    def _all_cards(self) -> list[Card]:
        self.read()
        return self._cards

    def _open(self, place: str) -> File | None:
        for name, book in self._collections().items():
            if place.startswith(book.url) and (reply := conditional.get(self._dav, place)):
                etag = reply.headers.get("etag", "")
                return File(place, reply.content, name, book.writable, etag)
        return None

    def _create(self, book: str, name: str, content: bytes, start: Start) -> None:
        url = self._collections()[book].url + name
        start()
        conditional.create(self._dav, url, content, _VCARD)

    def _replace(self, file: File, content: bytes, start: Start) -> None:
        start()
        if not conditional.change(self._dav, "PUT", file.place, file.etag, content, _VCARD):
            raise Changed

    def _delete(self, file: File, start: Start) -> None:
        start()
        if not conditional.change(self._dav, "DELETE", file.place, file.etag, b"", {}):
            raise Changed


def _is_unusual(book: Collection) -> bool:
    return {book.name.lower(), book.url.lower().split("/")[-2]}.isdisjoint(_USUAL)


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
            if not found.within(_TYPE)
            and not found.url.endswith("/")
            and unquote(f"{found.url}/") != unquote(self._collection.url)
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
                place = self._collection.url + found.url.rpartition("/")[2]
                yield name, (found.text(_ETAG), vcard.read_all(content, source, place))
            except Withheld as refusal:
                cause = f"the server will not give it: HTTP {refusal.status}"
                yield name, ("", [vcard.unreadable(source, cause)])

    def _get(self, url: str) -> bytes:
        reply = conditional.get(self._dav, url)
        return reply.content if reply else b""


def _name(resource: Resource) -> str:
    """Servers do not always percent-encode one address in the same way twice."""
    return unquote(urlsplit(resource.url).path.rpartition("/")[2])
