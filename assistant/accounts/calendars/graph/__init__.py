"""The calendars of a Microsoft 365 or Outlook.com account, through Microsoft Graph."""

from assistant.accounts.calendars import Changed, HalfMade, NotEditable
from assistant.accounts.calendars.changes import (
    Cancel,
    Change,
    Create,
    Move,
    OfEvent,
    Receive,
    Restore,
)
from assistant.accounts.calendars.editing import writing
from assistant.accounts.calendars.editing.applying import edit_for
from assistant.accounts.calendars.graph import plans
from assistant.accounts.calendars.graph.account import GraphAccount, as_held
from assistant.accounts.calendars.graph.plans import Call, Put, Remove, Respond
from assistant.accounts.calendars.graph.resuming import is_half_made, resume
from assistant.accounts.calendars.graph.store import Held
from assistant.accounts.calendars.graph.writer import Writer, series_of
from assistant.accounts.calendars.ical.blocks import split
from assistant.accounts.calendars.store import Stored
from assistant.accounts.connecting import Start

_HALF_MADE = "Exchange has made only a part of the change. Look at the event in Outlook."


class GraphCalendar(GraphAccount):
    """Graph may need several calls for one change, so each is made to go on where it broke off."""

    def check_change(self, change: Change, version: str) -> None:
        self._calls(change, "", version)
        if isinstance(change, Move):
            self._route(change, version)

    def apply(self, change: Change, key: str, version: str, start: Start) -> None:
        calls, writer = self._calls(change, key, version), self._writer(change, key, start)
        if isinstance(change, Move):
            self._copy_and_remove(change, version, calls, writer)
        elif isinstance(change, Create) or not version:
            self._add_event(change, calls, writer)
        else:
            self._change_event(change, version, calls, writer)

    def applied(self, change: Change, key: str, version: str) -> bool:
        calls, writer = self._calls(change, key, version), self._writer(change, key)
        if isinstance(change, Create):
            copies = self._copies_of(key, change.calendar)
            is_made = bool(copies)
        elif isinstance(change, Move):
            copies = self._copies_of(change.target.uid, change.target.calendar)
            places = {held.calendar for held in copies}
            if change.target.calendar in places and any(map(writer.is_marked, copies)):
                raise HalfMade(_HALF_MADE)
            return change.calendar in places and change.target.calendar not in places
        elif not version:
            copies = self._copies_of(change.target.uid, change.target.calendar)
            is_made = any(map(writer.is_marked, copies))
        elif held := self._target(change, writer):
            copies = [held]
            is_made = writer.is_marked(held) and all(writer.is_done(it, held) for it in calls)
        else:
            # Exchange also removes a meeting that is declined.
            return any(_removes_all(call) for call in calls)
        if any(is_half_made(writer, held, calls) for held in copies):
            raise HalfMade(_HALF_MADE)
        return is_made

    def _calls(self, change: Change, key: str, version: str) -> list[Call]:
        """Raises NotEditable."""
        edit = edit_for(change, key, version)
        if isinstance(change, Move):
            return plans.copying(edit.after)
        if isinstance(change, Restore):
            present = series_of(version, change.author) if version else None
            plans.check_restorable(present, edit.after, edit.messages)
        if isinstance(change, Create) or not version:
            if isinstance(change, Create) and version:
                plans.check_continuable(series_of(version, change.author), edit.after)
            return plans.adding(edit.after, edit.messages)
        left = writing.has_occurrences(edit.after, writing.as_lines(edit.after), self.owner)
        after = edit.after if left or not isinstance(change, Cancel | Receive) else None
        return plans.changing(series_of(version, change.author), after, edit.messages)

    def _writer(self, change: Change, key: str, start: Start = lambda: None) -> Writer:
        """One action may move an event and then change it, and the first must not pass for both."""
        return Writer(self._events, change.author, key + "/move" * isinstance(change, Move), start)

    def _copies_of(self, uid: str, calendar: str) -> list[Held]:
        return [as_held(each) for each in self.objects_with([uid], calendar)]

    def _target(self, change: OfEvent, writer: Writer) -> Held | None:
        """None only if the event is nowhere. One that has been moved is in another calendar."""
        target = change.target
        with self.one_look():
            self.objects_with([], target.calendar)  # raises if that calendar cannot be read
            copies = [as_held(each) for each in self.objects_of(target.event_id)]
        return max(
            copies,
            key=lambda it: (writer.is_marked(it), it.calendar == target.calendar),
            default=None,
        )

    def _change_event(
        self, change: OfEvent, version: str, calls: list[Call], writer: Writer
    ) -> None:
        if not (held := self._target(change, writer)):
            raise Changed
        is_as_seen = _is_at(held, change, version)
        # A card that went back and was approved anew has its old key, and so finds its old seals.
        is_unwritten = is_as_seen and any(isinstance(call, Put) for call in calls[:1])
        with self.writing():
            if not is_unwritten and is_half_made(writer, held, calls):
                resume(writer, held, calls, version)
            elif is_as_seen:
                writer.change(held, calls)
            else:
                raise Changed

    def _add_event(self, change: Change, calls: list[Call], writer: Writer) -> None:
        like = None
        if isinstance(change, Create):
            uid, calendar = writer.key, self._to_write_to(change.calendar)
            if old := change.continues:
                like = next(map(as_held, self.objects_of(old.event_id)), None)
        else:
            uid, calendar = change.target.uid, self._to_write_to(change.target.calendar)
        copies = self._copies_of(uid, calendar.name)
        begun = next((it for it in copies if is_half_made(writer, it, calls)), None)
        with self.writing():
            if begun:
                resume(writer, begun, calls, "")
            elif isinstance(change, Create):
                if not copies:  # only an earlier try can have made one
                    writer.add(calendar, uid, calls, like)
            elif self.with_uids([uid], fresh=True):
                raise Changed  # Exchange or another program was quicker
            else:
                writer.add(calendar, uid, calls)

    def _copy_and_remove(
        self, change: Move, version: str, calls: list[Call], writer: Writer
    ) -> None:
        """A break between the two leaves the event in both calendars, and never in neither."""
        uid, calendar = change.target.uid, self._to_write_to(change.calendar)
        copies = self._copies_of(uid, change.target.calendar)
        begun = next(
            (it for it in copies if it.calendar == calendar.name and writer.is_marked(it)), None
        )
        first = next((it for it in copies if it.calendar == change.target.calendar), None)
        with self.writing():
            if begun and first:
                name = begun.name
                resume(writer, begun, calls, "")
            else:
                first = as_held(self._route(change, version)[0])
                writer.check_unchanged(first)
                name = writer.add(calendar, uid, calls, first)
            try:
                if not _is_at(first, change, version):
                    raise Changed
                writer.remove_original(first)
            except Changed:
                writer.remove_copy(name)
                raise

    def _route(self, change: Move, version: str) -> tuple[Stored, str]:
        stored, calendar = (
            self._object_at(change.target, version),
            self._to_write_to(change.calendar),
        )
        if any(each.calendar == calendar.name for each in self.objects_with([change.target.uid])):
            raise NotEditable(f"“{calendar.name}” has this event already. Remove one of the two.")
        return stored, calendar.address


def _is_at(held: Held, change: OfEvent, version: str) -> bool:
    current = writing.version_of(held.told.uid, *split(held.content))
    return (held.calendar, current) == (change.target.calendar, version)


def _removes_all(call: Call) -> bool:
    is_removal = isinstance(call, Remove) or (
        isinstance(call, Respond) and call.status == "DECLINED"
    )
    return is_removal and call.which is None
