"""The cards that would change the calendar, as the agenda draws them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from assistant.accounts.calendars import Event, NotEditable, Span
from assistant.accounts.calendars.changes import Create, Target
from assistant.accounts.calendars.drafts import Draft
from assistant.accounts.calendars.ids import original_in, series_of
from assistant.actions import load
from assistant.actions.calendar.calendar_kind import CalendarKind
from assistant.actions.cards import Slot
from assistant.actions.kind import Kind
from assistant.ledger.records import Action, ActionStatus
from assistant.owner import Owner
from assistant.service import Service
from assistant.service.awaiting import reservations
from assistant.service.delegates import viewing
from assistant.service.reading import queries
from assistant.service.reading.agenda import is_same


@dataclass(frozen=True)
class Proposal:
    """A card that would change the calendar, and has not yet."""

    action: Action
    slot: Slot
    offered: bool = False  # the time is one of several that it would offer to someone
    series: Draft | None = None  # its change, if that reaches beyond one occurrence

    def new_times(self, owner: Owner, days: Span, events: Iterable[Event]) -> list[Event]:
        """What it would put at times where that is not yet. `events` are those of the `days`."""
        if not (taken := self.slot.taken):
            return []
        if self.series and self.series.rule:
            with suppress(NotEditable):
                kept = {(it.start, it.end) for it in events if self.is_about(it)}
                spans = self.series.occurrences(owner, *days)
                return [replace(taken, start=it[0], end=it[1]) for it in spans if it not in kept]
        return [taken] if self.slot.vacated or not self.slot.stored else []

    def is_about(self, event: Event) -> bool:
        if not (self.series and self.slot.stored and (target := _target_of(self.series))):
            return is_same(event, self.slot.stored)
        if series_of(target.event_id) not in (series_of(each.id) for each in event.with_copies):
            return False
        return not target.and_following or original_in(event.id) >= original_in(target.event_id)


def _target_of(draft: Draft) -> Target | None:
    return draft.change.continues if isinstance(draft.change, Create) else draft.change.target


def _series_of(kind: Kind) -> Draft | None:
    if not isinstance(kind, CalendarKind):
        return None
    if not (target := _target_of(kind.draft)) or not target.recurrence_id:
        return kind.draft if kind.draft.rule else None
    return kind.draft if target.whole_series or target.and_following else None


def every(service: Service) -> list[Proposal]:
    with service.ledger.read() as tx:
        found = tx.actions.events_having(ActionStatus.PENDING, ActionStatus.APPROVED)
        reserved = [
            (it, tx.actions.get(it.action_id)) for it in reservations.every(tx) if it.action_id
        ]
        if service.delegate:
            found = [*filter(None, (viewing.form(service, tx, each) for each in found))]
            forms = ((it, viewing.form(service, tx, action)) for it, action in reserved)
            reserved = [(it, action) for it, action in forms if action]
    slots = ((action, queries.card(service, action).preview.slot) for action in found)
    drawn = [
        Proposal(action, slot, series=_series_of(load(action, service.now())))
        for action, slot in slots
        if slot
    ]
    taken = {(it.action.id, it.slot.taken.start.timestamp()) for it in drawn if it.slot.taken}
    for each, action in reserved:
        if (action.id, each.start.timestamp()) not in taken:
            event = Event("", each.title, service.local(each.start), service.local(each.end))
            drawn.append(Proposal(action, Slot(event.start.date(), event, None), offered=True))
    return drawn
