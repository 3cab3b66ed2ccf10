"""Calendar objects on a CalDAV server (RFC 4791), followed by sync token (RFC 6578) or ETag."""

import secrets
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import quote, unquote, urlsplit

from assistant.accounts.calendars import Changed
from assistant.accounts.calendars.store import Collection, Stored
from assistant.accounts.connecting import AccountError, Unreadable
from assistant.accounts.dav import Dav, Withheld, conditional, discovery
from assistant.accounts.dav.xml import CALDAV, DAV, Resource, element, prop

ICALENDAR = {"Content-Type": "text/calendar; charset=utf-8"}
# RFC 6638 has the first, but only for an attendee's DELETE. The others are Cyrus's and Nextcloud's.
_QUIET = {"Schedule-Reply": "F", "Scheduling-Enabled": "F", "X-NC-Scheduling": "false"}
_ETAG = f"{DAV}getetag"
_DATA = f"{CALDAV}calendar-data"
_BATCH = 200
_SETTLE_SECONDS = 3


@dataclass
class _Look:
    """What is known within `one_look`, also to threads that were handed its context."""

    sync_tokens: bool
    calendars: list[discovery.Collection] | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class CalDavStore:
    trust_seconds: float = 3600

    def __init__(self, dav: Dav) -> None:
        self.dav, self.discovery = dav, discovery.Discovery(dav, discovery.CALENDARS)
        self._look: ContextVar[_Look | None] = ContextVar("look", default=None)

    @contextmanager
    def one_look(self, *, sync_tokens: bool) -> Iterator[None]:
        """Within it, the calendars are listed once. Nothing may be written within it.

        With `sync_tokens`, that listing also tells which calendars need not be asked for changes.
        """
        token = self._look.set(self._look.get() or _Look(sync_tokens))
        try:
            yield
        finally:
            self._look.reset(token)

    def schedules(self) -> bool:
        def address() -> str:
            return next((it.address for it in self.collections() if it.writable), self.dav.url)

        return "calendar-auto-schedule" in self.discovery.features(address)

    def stamp(self) -> str:
        """Radicale reads every object to answer a sync token, but dates a calendar at once.

        Other servers are asked for their changes at every read.
        """
        found = self._calendars()
        if all(_settled(each.modified) for each in found):
            return repr([(each.url, each.name, each.busy, each.modified) for each in found])
        return secrets.token_hex()

    def collections(self) -> list[Collection]:
        return [
            Collection(it.url, it.name, it.writable, it.colour, it.busy, it.default, it.foreign)
            for it in self._calendars()
            if not it.components or "VEVENT" in it.components
        ]

    def versions(
        self, collection: Collection, known: Mapping[str, str], token: str
    ) -> tuple[dict[str, str], str]:
        listed = (look.calendars or ()) if (look := self._look.get()) else ()
        if token:
            if (collection.address, token) in ((it.url, it.sync_token) for it in listed):
                return dict(known), token
            with suppress(AccountError):  # servers turn down an old token with all kinds of status
                return self._sync(collection, dict(known), token)
        with suppress(Withheld):
            return self._sync(collection, {}, "")
        members = _members(collection, self.dav.propfind(collection.address, [_ETAG], depth=1))
        return {name: member.text(_ETAG) for name, member in members.items()}, ""

    def contents(
        self, collection: Collection, names: Sequence[str]
    ) -> Iterator[tuple[str, bytes | Unreadable]]:
        for start in range(0, len(names), _BATCH):
            batch = names[start : start + _BATCH]
            found = self._multiget(collection, batch)
            for name in batch:
                try:
                    if name in found and (text := found[name].text(_DATA)):
                        yield name, text.encode()
                    elif stored := self.get(collection, name):
                        yield name, stored.content
                except Withheld as refusal:
                    yield name, Unreadable(f"the server withholds it: HTTP {refusal.status}")

    def label(self, collection: Collection, name: str) -> str:
        return f"{collection.name}/{unquote(name.removeprefix(collection.address))}"

    def get(self, collection: Collection, name: str) -> Stored | None:
        if (reply := conditional.get(self.dav, name)) is None:
            return None
        return Stored(collection.name, name, reply.headers.get("etag", ""), reply.content)

    def create(self, name: str, content: bytes) -> bool:
        return conditional.create(self.dav, name, content, ICALENDAR)

    def replace(self, stored: Stored, content: bytes, *, quiet: bool = False) -> None:
        self._if_unchanged("PUT", stored, content, ICALENDAR | _QUIET if quiet else ICALENDAR)

    def delete(self, stored: Stored, *, quiet: bool = False) -> None:
        self._if_unchanged("DELETE", stored, b"", _QUIET if quiet else {})

    def move(self, stored: Stored, name: str) -> None:
        """A server that schedules would take a deletion for a cancellation, and mail it."""
        if not conditional.move(self.dav, stored.name, stored.version, name):
            raise Changed

    def _if_unchanged(
        self, method: str, stored: Stored, content: bytes, headers: Mapping[str, str]
    ) -> None:
        if not conditional.change(self.dav, method, stored.name, stored.version, content, headers):
            raise Changed

    def _calendars(self) -> list[discovery.Collection]:
        look = self._look.get() or _Look(sync_tokens=False)
        with look.lock:
            if look.calendars is None:
                look.calendars = self.discovery.collections(sync_tokens=look.sync_tokens)
            return look.calendars

    def _sync(
        self, collection: Collection, versions: dict[str, str], token: str
    ) -> tuple[dict[str, str], str]:
        while True:
            query = element(
                f"{DAV}sync-collection",
                element(f"{DAV}sync-token", text=token),
                element(f"{DAV}sync-level", text="1"),
                prop([_ETAG]),
            )
            answer = self.dav.report(collection.address, query)
            for name, member in _members(collection, answer.resources).items():
                if member.status in conditional.GONE:
                    versions.pop(name, None)
                else:
                    versions[name] = member.text(_ETAG)
            more = any(each.status == 507 for each in answer.resources)
            if not answer.sync_token or (more and answer.sync_token == token):
                raise self.dav.refusal("REPORT", 207)
            token = answer.sync_token
            if not more:
                return versions, token

    def _multiget(self, collection: Collection, names: Sequence[str]) -> dict[str, Resource]:
        hrefs = [element(f"{DAV}href", text=urlsplit(name).path) for name in names]
        query = element(f"{CALDAV}calendar-multiget", prop([_ETAG, _DATA]), *hrefs)
        try:
            return _members(collection, self.dav.report(collection.address, query, 1).resources)
        except Withheld:  # one control character in one event spoils the XML of them all
            return {}


def _settled(modified: str) -> bool:
    """The date counts whole seconds, so a recent one can hide a second change."""
    parsed = parsedate_tz(modified)
    return parsed is not None and mktime_tz(parsed) < time.time() - _SETTLE_SECONDS


def _members(collection: Collection, resources: list[Resource]) -> dict[str, Resource]:
    """By address, spelled in one way: a server may escape the same name in several."""
    own = unquote(urlsplit(collection.address).path).rstrip("/")
    paths = ((urlsplit(each.url).path, each) for each in resources)
    return {
        collection.address + quote(unquote(path.rpartition("/")[2]), safe="@"): each
        for path, each in paths
        if not path.endswith("/") and unquote(path) != own
    }
