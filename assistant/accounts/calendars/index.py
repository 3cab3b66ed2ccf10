"""Which objects an account holds, and when their events take place."""

import json
import logging
import re
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from math import ceil, floor

from assistant.accounts.calendars import Event, Listing
from assistant.accounts.calendars.ical.blocks import Block, Fault, outline, split
from assistant.accounts.calendars.ical.occurrences import EARLIEST, LATEST, Occurrences
from assistant.accounts.calendars.ids import EventId, copy_of, key_of, original_of
from assistant.accounts.calendars.store import Collection, Store, collections_of
from assistant.accounts.connecting import AccountError, Unreachable, Unreadable
from assistant.owner import Owner

log = logging.getLogger(__name__)

LARGE = 200  # objects. A smaller account is checked at every read.
_DAY = 24 * 3600
_ZONE_SPREAD = 26 * 3600  # the most that two zones' clocks differ by
_SEASON = 90 * _DAY  # a series is expanded in steps of this
_WIDEST = 20 * _SEASON
_ALWAYS = (EARLIEST.timestamp(), LATEST.timestamp())

# A change of this text makes every index be rebuilt. Raise the number when reading changes.
SCHEMA = f"""
-- 9
CREATE TABLE checked (stamp, at);
CREATE TABLE calendars (address PRIMARY KEY, name, busy, token DEFAULT '');
CREATE TABLE objects (
    name PRIMARY KEY, calendar REFERENCES calendars ON DELETE CASCADE, version, label);
CREATE TABLE series (
    id INTEGER PRIMARY KEY, object REFERENCES objects ON DELETE CASCADE, key, copy, doubt,
    since, until, content);
CREATE TABLE events (
    series REFERENCES series ON DELETE CASCADE, start, end, original, fields, unanswered);
CREATE TABLE faults (object REFERENCES objects ON DELETE CASCADE, text, UNIQUE (object, text));
CREATE TABLE meetings (key PRIMARY KEY, sequence, stamp);
CREATE INDEX series_by_object ON series (object);
CREATE INDEX series_by_key ON series (key);
CREATE INDEX series_by_since ON series (since);
CREATE INDEX series_by_until ON series (until);
CREATE INDEX events_by_series ON events (series);
CREATE INDEX unanswered_events ON events (end) WHERE unanswered;
CREATE INDEX short_events ON events (start) WHERE end - start <= {_DAY};
CREATE INDEX long_events ON events (end, start) WHERE end - start > {_DAY}
"""

_ALL = f"""
SELECT * FROM events WHERE end - start <= {_DAY} AND start BETWEEN :start - {_DAY} AND :end
UNION ALL
SELECT * FROM events WHERE end - start > {_DAY} AND end > :start AND start < :end
"""
_UNANSWERED = "SELECT * FROM events WHERE unanswered AND end >= :start AND start <= :end"
_EVENTS = """
SELECT start, end, original, fields, key, doubt, calendars.name, calendars.busy,
    CASE WHEN (SELECT count(*) FROM series AS twin WHERE twin.key = series.key) > 1
    THEN copy ELSE '' END
FROM ({}) AS found
CROSS JOIN series ON series.id = found.series
CROSS JOIN objects ON objects.name = series.object
CROSS JOIN calendars ON calendars.address = objects.calendar
"""


@dataclass(frozen=True)
class Index:
    database: sqlite3.Connection
    store: Store
    owner: Owner

    def distrust(self) -> None:
        self.database.execute("DELETE FROM checked WHERE true")

    def refresh(self, *, fresh: bool) -> list[str]:
        """Bring the index up to date, and name the calendars for which that failed."""
        ask, stamp = self.database.execute, self.store.stamp()
        row = ask("SELECT at FROM checked WHERE stamp = ?", [stamp]).fetchone()
        if row and not fresh and 0 <= time.time() - row[0] < self.store.trust_seconds:
            return []
        self.distrust()
        self.database.commit()  # so that no later read trusts a check once this one has failed
        collections = collections_of(self.store)
        self._keep_only(collections)
        failed = []
        for collection in collections:
            try:
                self.follow(collection)
            except AccountError as error:
                if fresh and isinstance(error, Unreachable):
                    raise
                log.warning("calendar.collection_failed", extra={"cause": type(error).__name__})
                failed.append(f"the calendar “{collection.name}” ({error})")
        if not failed and ask("SELECT count(*) FROM objects").fetchone()[0] >= LARGE:
            ask("INSERT INTO checked VALUES (?, ?)", [stamp, time.time()])
        return failed

    def follow(self, collection: Collection) -> None:
        """Read those objects of one calendar whose versions have changed."""
        ask, address = self.database.execute, collection.address
        [token] = ask("SELECT token FROM calendars WHERE address = ?", [address]).fetchone()
        known = dict(ask("SELECT name, version FROM objects WHERE calendar = ?", [address]))
        versions, token = self.store.versions(collection, known, token)
        changed = [name for name, it in versions.items() if not it or it != known.get(name)]
        gone = {*changed, *(known.keys() - versions.keys())}
        for name, content in self.store.contents(collection, changed):
            # Without a version, one that could not be fetched is tried again next time.
            version = versions[name] if isinstance(content, bytes) else ""
            self._put(collection, name, version, content)
            gone.remove(name)
        self.database.executemany("DELETE FROM objects WHERE name = ?", [[name] for name in gone])
        ask("UPDATE calendars SET token = ?1 WHERE address = ?2 AND token != ?1", [token, address])

    def _keep_only(self, collections: list[Collection]) -> None:
        names = {each.address: each.name for each in collections}
        known = dict(self.database.execute("SELECT address, name FROM calendars"))
        # One that was renamed is read again, as its name is in what people are told.
        gone = [[address] for address, name in known.items() if names.get(address) != name]
        self.database.executemany("DELETE FROM calendars WHERE address = ?", gone)
        self.database.executemany(
            "INSERT INTO calendars (address, name, busy) VALUES (?1, ?2, ?3) "
            "ON CONFLICT (address) DO UPDATE SET busy = ?3 WHERE busy != ?3",
            [[each.address, each.name, each.busy] for each in collections],
        )

    def _put(self, where: Collection, name: str, version: str, content: bytes | Unreadable) -> None:
        label = self.store.label(where, name)
        self.database.execute("DELETE FROM objects WHERE name = ?", [name])
        row = [name, where.address, version, label]
        self.database.execute("INSERT INTO objects VALUES (?, ?, ?, ?)", row)
        try:
            if isinstance(content, Unreadable):
                raise content
            pieces, faults = split(content)
        except Unreadable as error:
            pieces, faults = [], [Fault(str(error))]
        self._add_faults(name, label, faults)
        for piece in pieces:
            text = "\n".join(piece.calendar.unfolded()).encode()
            self.database.execute(
                "INSERT INTO series (object, key, copy, since, until, content) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                [name, key_of(piece.uid), copy_of(name, piece.position), *_ALWAYS[::-1], text],
            )
            if where.writable and (rank := _rank_of_meeting(piece.calendar)):
                # The row outlasts the event, and so tells a removed one from one that is new.
                sql = "REPLACE INTO meetings VALUES (?, ?, ?)"
                self.database.execute(sql, [key_of(piece.uid), *rank])

    def once_held(self, uids: Sequence[str]) -> dict[str, tuple[int, str]]:
        ask, sql = self.database.execute, "SELECT sequence, stamp FROM meetings WHERE key = ?"
        return {uid: (row[0], row[1]) for uid in uids for row in ask(sql, [key_of(uid)])}

    def count_events(self) -> int:
        return int(self.database.execute("SELECT count(*) FROM series").fetchone()[0])

    def places(self, event_id: EventId, *, fresh: bool = False) -> list[tuple[Collection, str]]:
        """The objects that held this event when they were last read."""
        if fresh:
            self.refresh(fresh=True)
        rows = self.database.execute(
            "SELECT address, calendars.name, objects.name FROM series "
            "JOIN objects ON objects.name = object JOIN calendars ON address = calendar "
            "WHERE key = ? AND ? IN ('', copy) ORDER BY address, objects.name",
            [event_id.key, event_id.copy],
        )
        return [(Collection(address, calendar, True), name) for address, calendar, name in rows]

    def versions(self, uid: str) -> dict[str, str]:
        """By calendar, the event as it was last read."""
        rows = self.database.execute(
            "SELECT calendars.name, content FROM series JOIN objects ON objects.name = object "
            "JOIN calendars ON address = calendar WHERE key = ?",
            [key_of(uid)],
        )
        return {calendar: _as_version(content) for calendar, content in rows}

    def uids_by(self, name: str) -> dict[str, str]:
        """The UIDs of the events that have this property, by its value."""
        sql, line = "SELECT content FROM series WHERE instr(content, ?)", f"\n{name}:".encode()
        contents = (content for [content] in self.database.execute(sql, [line]))
        pattern = re.compile(rb"^(UID|%b):(.*)" % name.encode(), re.MULTILINE)
        found = (dict(pattern.findall(content)) for content in contents)
        return {it[name.encode()].decode(): it[b"UID"].decode() for it in found if b"UID" in it}

    def between(
        self, start: datetime, end: datetime, *, fresh: bool = False, unanswered: bool = False
    ) -> Listing:
        failed = self.refresh(fresh=fresh)
        first, last = start.timestamp(), max(start.timestamp(), end.timestamp())
        # An event in an unknown zone may belong to the period though it seems to lie outside.
        around = {"start": first - _ZONE_SPREAD, "end": last + _ZONE_SPREAD}
        self._expand(*(min(max(edge, _ALWAYS[0]), _ALWAYS[1]) for edge in around.values()))
        events, doubts = [], set()
        for row in self.database.execute(
            _EVENTS.format(_UNANSWERED if unanswered else _ALL), around
        ):
            begins, ends, original, fields, key, doubt, calendar, busy, copy = row
            if doubt and ends >= around["start"]:
                doubts.add(doubt)
            if begins < last and (ends > first or begins == first):
                event_id = str(EventId(key, copy, original))
                event = self._event(event_id, calendar, begins, ends, fields)
                events.append(_counted(event, self.owner, by_account=busy))
        events.sort(key=lambda event: (event.start.timestamp(), event.title, event.id))
        faults = {text for [text] in self.database.execute("SELECT text FROM faults")}
        return Listing(tuple(events), (*failed, *sorted(faults | doubts)))

    def _expand(self, first: float, last: float) -> None:
        """See to it that every series has its occurrences in this period written down."""
        pending = self.database.execute(
            "SELECT id FROM series WHERE since > ? UNION ALL SELECT id FROM series WHERE until < ?",
            [first, last],
        )
        since, until = floor(first / _SEASON) * _SEASON, ceil(last / _SEASON) * _SEASON
        for [number] in set(pending):
            self._expand_one(number, max(since, _ALWAYS[0]), min(until, _ALWAYS[1]))

    def _expand_one(self, number: int, since: float, until: float) -> None:
        name, label, had_since, had_until, content = self.database.execute(
            "SELECT name, label, since, until, content FROM series JOIN objects ON name = object "
            "WHERE id = ?",
            [number],
        ).fetchone()
        series = Occurrences(outline(content)[0], self.owner)
        if not series.recurring:
            since, until = _ALWAYS
        elif max(until, had_until) - min(since, had_since) <= _WIDEST:
            since, until = min(since, had_since), max(until, had_until)
        found = series.between(*(datetime.fromtimestamp(edge, UTC) for edge in (since, until)))
        self.database.execute("DELETE FROM events WHERE series = ?", [number])
        self.database.executemany(
            "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)",
            [[number, *_row(each.event, original_of(each.original))] for each in found],
        )
        self.database.execute(
            "UPDATE series SET since = ?, until = ?, doubt = ? WHERE id = ?",
            [since, until, series.doubt and series.doubt.describe(label), number],
        )
        self._add_faults(name, label, series.faults)

    def _add_faults(self, name: str, label: str, faults: list[Fault]) -> None:
        for fault in faults:
            # A file is often named for its UID, and that may hold an address.
            log.warning("calendar.unreadable", extra={"cause": fault.cause})
            row = [name, fault.describe(label)]
            self.database.execute("INSERT OR IGNORE INTO faults VALUES (?, ?)", row)

    def _event(self, event_id: str, calendar: str, start: float, end: float, text: str) -> Event:
        fields = json.loads(text)
        return Event(
            id=event_id,
            calendar=calendar,
            start=datetime.fromtimestamp(start, self.owner.zone),
            end=datetime.fromtimestamp(end, self.owner.zone),
            attendees=tuple(fields.pop("attendees")),
            reminders=tuple(fields.pop("reminders")),
            **fields,
        )


def _rank_of_meeting(calendar: Block) -> tuple[int, str] | None:
    """The highest SEQUENCE and the latest DTSTAMP of an event that has an organizer."""
    entries = [entry for entry in calendar.named("VEVENT") if entry.value("ORGANIZER")]
    numbers = (entry.value("SEQUENCE").strip()[:9] for entry in entries)
    sequence = max((int(each) for each in numbers if each.isdecimal()), default=0)
    return (sequence, max(entry.value("DTSTAMP") for entry in entries)) if entries else None


@lru_cache(maxsize=512)
def _as_version(content: bytes) -> str:
    """Each view of a page asks for those of all the events that recent mail is about."""
    return outline(content)[0].to_ical().decode()


def _counted(event: Event, owner: Owner, *, by_account: bool) -> Event:
    """A hold takes its time in any calendar, or two people could be offered it."""
    takes_time = event.hold or owner.counts_as_busy(event.calendar, by_account=by_account)
    return event if takes_time else replace(event, busy=False)


def _row(event: Event, original: str) -> tuple[float, float, str, str, bool]:
    apart = ("id", "calendar", "start", "end", "account", "copies")
    fields = {name: value for name, value in vars(event).items() if name not in apart}
    start, end = event.start.timestamp(), event.end.timestamp()
    return start, end, original, json.dumps(fields), event.answer == "needs-action"
