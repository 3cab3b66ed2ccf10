"""The contacts of a Microsoft account. Each contact folder is a book."""

import operator
import threading
from dataclasses import dataclass
from itertools import chain

from assistant.accounts.connecting import Start
from assistant.accounts.contacts import (
    Book,
    Change,
    Changed,
    Create,
    Delete,
    Details,
    Stored,
    Update,
)
from assistant.accounts.contacts import graph_fields as fields
from assistant.accounts.contacts.book import assemble
from assistant.accounts.contacts.names import shown
from assistant.accounts.contacts.vcard import Card
from assistant.accounts.contacts.vcard_book import GONE, read_only
from assistant.accounts.graph import Graph, Json, segment
from assistant.errors import NotFound

_USUAL = "Contacts"
_FOLDERS = "/me/contactFolders"
_FIRST = "/me/contacts?$select=parentFolderId&$top=1"
_PAGE = 500
_FEW = 40  # so many changed contacts are fetched singly, and more by listing their folder


@dataclass(frozen=True)
class _Held:
    path: str
    book: str
    item: Json
    card: Card


class GraphContacts:
    """Graph filters contacts poorly, so all are held in memory and matched here."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._lock = threading.Lock()
        self._usual_id = ""
        self._copies: dict[tuple[str, str], _Copy] = {}  # by name and id
        self._held: list[_Held] = []
        self._book = Book(())
        self._signs: dict[str, list[Json]] = {}  # what each address lists while nothing changes

    def read(self) -> Book:
        with self._lock:
            if not self._is_current():
                self._refresh()
            return self._book

    def check(self) -> str:
        summary = self.read().summary
        return f"Address books: {', '.join(name for name, _ in self._copies)}. {summary}"

    def books(self) -> list[str]:
        self.read()
        return [name for name, _ in self._copies]

    def find(self, contact_id: str) -> Stored:
        held = self._locate(contact_id)
        return Stored(held.card.contact, held.item["changeKey"], held.book, writable=True)

    def added(self, change: Create, key: str) -> str:
        self.read()
        own = (each for each in self._held if key in fields.texts(each.item, fields.KEY))
        return next((each.card.contact.id for each in own), "")

    def vet(self, change: Change) -> bool:
        if isinstance(change, Create):
            fields.written({}, Details(), change.after)
            return False  # Graph takes no key by which to tell a repeat from another contact
        if isinstance(change, Update):
            fields.written(self._locate(change.contact_id).item, change.before, change.after)
        return True

    def apply(self, change: Change, key: str, start: Start = lambda: None) -> None:
        if not isinstance(change, Create):
            self._change(change, start)
        elif not self.applied(change, key):
            if (folder := dict(self._copies.keys()).get(change.book)) is None:
                raise read_only(change.book)
            body = fields.written({}, Details(), change.after, key)
            self._graph.write("POST", _contacts(folder), body, start=start)

    def applied(self, change: Change, key: str) -> bool:
        if isinstance(change, Create):
            return bool(self.added(change, key))
        self.read()
        same = [it.card.contact for it in self._held if it.card.contact.id == change.contact_id]
        if isinstance(change, Delete):
            return not same
        return any(change.shows_in(contact.details) for contact in same)

    def _change(self, change: Update | Delete, start: Start) -> None:
        try:
            held = self._locate(change.contact_id)
        except NotFound:
            raise Changed from None
        if held.item["changeKey"] != change.version:
            raise Changed
        method, body = "DELETE", None
        if isinstance(change, Update):
            method, body = "PATCH", fields.written(held.item, change.before, change.after)
        unchanged = {"If-Match": f'W/"{change.version}"'}
        reply = self._graph.write(
            method, held.path, body, headers=unchanged, start=start, accept=(404, 409, 412)
        )
        if reply.status >= 300:
            raise Changed

    def _locate(self, contact_id: str) -> _Held:
        """It is fetched again, since the list of changes can lag."""
        self.read()
        known = next((each for each in self._held if each.card.contact.id == contact_id), None)
        if known and (item := self._graph.find(known.path, fields.QUERY)):
            held = _Held(known.path, known.book, item, fields.card(item, known.book))
            if not held.card.fault:
                return held
        raise NotFound(GONE)

    def _is_current(self) -> bool:
        """One round trip, however many folders there are."""
        replies = self._graph.batch(((path, None) for path in self._signs), accept=(400, 410))
        pages = dict(zip(self._signs, (it.json() if it else {} for it in replies), strict=True))
        for path, page in pages.items():
            if page.get("value") != self._signs[path] or "@odata.nextLink" in page:
                return False
        for copy in self._copies.values():  # Exchange forgets old links as it gives out new ones
            if link := pages.get(copy.link, {}).get("@odata.deltaLink"):
                self._signs[link], copy.link = self._signs.pop(copy.link), link
        return bool(pages)

    def _refresh(self) -> None:
        self._signs = {}
        if not self._usual_id:  # only a contact in it tells its id
            self._usual_id = next((it["parentFolderId"] for it in self._graph.each(_FIRST)), "")
        lists = self._folder_lists()
        named = {_USUAL: self._usual_id}  # by a name that is each one's own
        for folder in chain(*lists.values()):
            if folder["id"] not in named.values():
                name = shown(folder.get("displayName") or _USUAL)
                named[f"{name} ({len(named) + 1})" if name in named else name] = folder["id"]
        self._copies = {it: self._copies.get(it) or _Copy(self._graph, *it) for it in named.items()}
        held = [each for copy in self._copies.values() for each in copy.refresh()]
        if len(held) != len(self._held) or any(map(operator.is_not, held, self._held)):
            self._held, self._book = held, assemble(each.card for each in held)
        self._signs = lists | {copy.link or _FIRST: [] for copy in self._copies.values()}

    def _folder_lists(self) -> dict[str, list[Json]]:
        lists: dict[str, list[Json]] = {}
        paths = [f"{_FOLDERS}?$top={_PAGE}"]
        for path in paths:  # it grows by each folder that is found
            if path not in lists:
                lists[path] = list(self._graph.each(path))
                ids = (segment(folder["id"]) for folder in lists[path])
                paths += [f"{_FOLDERS}/{each}/childFolders?$top={_PAGE}" for each in ids]
        return lists


def _contacts(folder: str) -> str:
    return f"{_FOLDERS}/{segment(folder)}/contacts" if folder else "/me/contacts"


class _Copy:
    """One folder in memory. A delta has no extended properties, so it only says who changed."""

    def __init__(self, graph: Graph, name: str, folder: str) -> None:
        self._graph, self._name, self._folder, self._path = graph, name, folder, _contacts(folder)
        self.link = ""
        self._held: dict[str, _Held] = {}

    def refresh(self) -> list[_Held]:
        if not self._folder:  # the usual one, while it is empty
            return []
        prefer = [f"odata.maxpagesize={_PAGE}"]
        # Without `$select`, a change to any property counts.
        delta = self._graph.delta(f"{self._path}/delta", link=self.link, prefer=prefer)
        held = {} if delta.whole else dict(self._held)
        for each in delta.items:
            held.pop(each["id"], None)
        # A removal and a return may come in either order, so the removed are asked for too.
        for item in self._fetch({each["id"] for each in delta.items}):
            path = f"{self._path}/{segment(item['id'])}"
            held[item["id"]] = _Held(path, self._name, item, fields.card(item, self._name))
        self._held, self.link = held, delta.link
        return list(held.values())

    def _fetch(self, ids: set[str]) -> list[Json]:
        """Those that are in the folder now. A list can skip one while another is deleted."""
        items = []
        if len(ids) > _FEW:
            listed = self._graph.each(self._path, {**fields.QUERY, "$top": _PAGE})
            items = [each for each in listed if each["id"] in ids]
        left = sorted(ids - {each["id"] for each in items})
        replies = self._graph.batch((f"{self._path}/{segment(it)}", fields.QUERY) for it in left)
        items += [reply.json() for reply in replies if reply]
        return [each for each in items if each["parentFolderId"] == self._folder]
