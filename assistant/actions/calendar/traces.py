"""What a finished action has left of each event that it wrote, and whether that is still so."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import Self

from pydantic import BaseModel, ConfigDict

from assistant.accounts.calendars import Calendar, StoredEvent, history, ids
from assistant.accounts.calendars.changes import Author, Create, Move, Restore, Target
from assistant.accounts.calendars.drafts import Draft
from assistant.actions.calendar.event_kind import moment_in
from assistant.actions.calendar.writes import CalendarWrite
from assistant.actions.fields import printable_line
from assistant.actions.kind import Irreversible
from assistant.errors import NotFound

_ANEW = "Take that change back first, or ask for the change that you want."
_REMOVED_BY_EXCHANGE = (
    "Exchange has removed what you declined, and lets no other program bring it back. "
    "Look for it in Outlook, under Deleted Items."
)


class Trace(BaseModel):
    """The first fields name the event as it was before the action, or else the one that it made."""

    model_config = ConfigDict(frozen=True)

    event_id: str
    calendar: str
    uid: str
    recurrence_id: str | None = None  # in ISO 8601
    whole_series: bool = False
    and_following: bool = False

    earlier: str  # its version before the action; empty if the action made it
    written: str  # and after it; empty if nothing of it was left
    content: str = ""  # and now
    foreseen: bool = False  # `content` is what the reverses of later actions will make of it

    left_in: str  # the calendar in which the action left it
    left_as: str  # and the id
    left_at: str | None = None  # where the named occurrence went with its whole series
    tells: bool = False  # whether anybody was to hear of the action
    guest: str = ""  # whose answer the action recorded
    declined_at_exchange: bool = False  # which may have removed it, or that occurrence

    @property
    def target(self) -> Target:
        named = moment_in(self.recurrence_id)
        scope = (self.whole_series, self.and_following)
        return Target(self.event_id, self.calendar, self.uid, named, *scope)

    @property
    def was_made(self) -> bool:
        return not self.earlier

    @property
    def was_moved(self) -> bool:
        return self.left_in != self.calendar

    @property
    def was_altered(self) -> bool:
        return not self.was_made and self.earlier != self.written

    def restore(self, author: Author, note: str = "") -> Restore:
        words = (self.earlier, self.written, self.tells, self.guest, note)
        return Restore(author, self.target, *words)

    def naming(self, target: Target) -> Self:
        named = target.recurrence_id and target.recurrence_id.isoformat()
        scope = {"whole_series": target.whole_series, "and_following": target.and_following}
        return self.model_copy(update={"recurrence_id": named, **scope})

    def as_it_is(self, calendar: Calendar, author: Author) -> Self:
        """With the present version. Raises Irreversible if the event has changed since."""
        return self if self.foreseen else self._at(self._stored(calendar), author)

    def rests_on(self, later: "Trace") -> bool:
        """Whether that has to be taken back first. Two occurrences of a series are independent."""
        one, other = self._only_occurrence, later._only_occurrence
        return self.uid == later.uid and not (one and other and one != other)

    def behind(self, later: Sequence["Trace"], author: Author) -> Self:
        """As `as_it_is`, for the time when these have been taken back, in their order."""
        versions: dict[str, str] = {}  # by calendar, since a meeting can be in two of them
        for each in later:
            if each.uid == self.uid:
                version = versions.pop(each.left_in, each.content)
                versions[each.calendar] = each._put_back(version, author)
        if self.left_in not in versions:
            return self
        version = versions[self.left_in]
        stored = StoredEvent(self.left_in, version) if version else None
        return self._at(stored, author).model_copy(update={"foreseen": True})

    @property
    def _only_occurrence(self) -> str:
        several = self.whole_series or self.and_following
        named = None if several else moment_in(self.recurrence_id)
        return ids.original_of(named) if named else ""

    def _put_back(self, version: str, author: Author) -> str:
        """What its reverse makes of that version."""
        if self.was_altered:
            return history.written_by(Draft.of(self.restore(author), version), self.uid)
        return "" if self.was_made else version

    def _at(self, stored: StoredEvent | None, author: Author) -> Self:
        if stored and stored.not_editable:
            raise Irreversible(stored.not_editable)
        version = stored.version if stored else ""
        if stored and stored.calendar != self.left_in:
            there = printable_line(stored.calendar, 200)
            raise Irreversible(f"The event is in the calendar “{there}” now. {_ANEW}")
        is_there = history.takes_place(version, author)
        changed = self._changes(version, author) if self.written and is_there else []
        if self.declined_at_exchange and (not is_there or changed == ["dates"]):
            raise Irreversible(_REMOVED_BY_EXCHANGE)
        if is_there != bool(self.written):
            where = "in the calendar again" if is_there else "no longer in the calendar"
            raise Irreversible(f"The event is {where}.")
        if changed:
            raise Irreversible(f"The event has changed since: its {_listed(changed)}. {_ANEW}")
        return self.model_copy(update={"content": version})

    def _changes(self, version: str, author: Author) -> list[str]:
        if self.was_altered:
            return history.changed_since(self.restore(author), version)
        return history.differences(self.written, version, author, is_new=self.was_made)

    def _stored(self, calendar: Calendar) -> StoredEvent | None:
        """Of a meeting that is in two calendars, only its id leads to the second copy."""
        stored = calendar.with_uids([self.uid], fresh=True).get(self.uid)
        if stored and stored.calendar != self.left_in:
            with suppress(NotFound):
                found = calendar.find(self.left_as)
                return StoredEvent(found.event.calendar, found.version, found.not_editable)
        return stored


def left_by(
    writes: Sequence[CalendarWrite], made: Sequence[str], key: str, tag: str
) -> list[Trace]:
    """`made` names the writes that have worked, under `key` in the account that has `tag`.

    An event that a write did not get to has a trace too, since it must still be as it was.
    """
    traces: dict[str, Trace] = {}
    for write in writes:
        change, draft, worked = write.draft.change, write.draft, write.name in made
        if isinstance(change, Create):
            target = Target(draft.event_id(key, tag), change.calendar, key, None)
            trace = _untouched(target, "")
        else:
            trace = traces.get(change.target.uid) or _untouched(change.target, draft.version)
        if worked and isinstance(change, Move):
            trace = _moved(trace, change.calendar)
        elif worked:
            left_as = draft.event_id(key, tag)
            shifted = ids.original_in(left_as) != ids.original_in(trace.event_id)
            start: date | None = getattr(getattr(change, "details", None), "start", None)
            news = {
                "written": history.written_by(draft, key),
                "left_as": left_as,
                "left_at": start.isoformat() if start and shifted else None,
                "tells": bool(draft.messages),
            }
            trace = trace.model_copy(update=news)
        traces[trace.uid] = trace
    return list(traces.values())


def scoped(trace: Trace, author: Author) -> Trace:
    """The trace, with a target that names as much of its series as is to be put back."""
    if trace.was_altered:
        return trace.naming(history.target_of(trace.restore(author)))
    if trace.was_made or trace.recurrence_id:
        return trace.naming(history.whole_of(trace.written, trace.target, author))
    return trace


def _untouched(target: Target, version: str) -> Trace:
    where = {"event_id": target.event_id, "calendar": target.calendar, "uid": target.uid}
    left = {"left_in": target.calendar, "left_as": target.event_id, "written": version}
    return Trace.model_validate(where | left | {"earlier": version}).naming(target)


def _moved(trace: Trace, calendar: str) -> Trace:
    """A part of an id tells where the event is stored, and holds no longer."""
    parts = ids.EventId.read(trace.event_id)
    event_id = str(replace(parts, copy="")) if parts else trace.event_id
    return trace.model_copy(update={"left_in": calendar, "event_id": event_id, "left_as": event_id})


def _listed(names: Sequence[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
