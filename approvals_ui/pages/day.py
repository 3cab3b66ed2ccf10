"""The picture of an event's day. It has its own address, so no page waits for the calendar."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from math import ceil
from queue import Empty, SimpleQueue
from typing import Literal

from flask import Response, abort, render_template, request

from approvals_ui.pages.sign_in import private_blueprint
from approvals_ui.site import service
from assistant.accounts.calendars import Event, Listing
from assistant.actions.cards import Slot
from assistant.actions.fields import printable_line
from assistant.errors import Refusal
from assistant.service import Service
from assistant.service.reading import agenda, queries

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 3
_READERS = threading.BoundedSemaphore(6)  # as many pictures as a browser asks for at once
FEWEST_HOURS = 8
SHORTEST_HOURS = 0.5  # a block needs room for its title

Role = Literal["proposed", "vacated", "clash", "other"]

blueprint = private_blueprint("day")


@blueprint.get("/actions/<action_id>/day.svg")
def picture(action_id: str) -> Response:
    slot = queries.card(service(), queries.action(service(), action_id)).preview.slot
    if slot is None:
        abort(404)
    listing = _events_in_time(service(), slot.day)
    drawing = render_template(
        "day.svg",
        date=slot.day,
        layout=lay_out(slot, listing.events if listing else ()),
        listing=listing,
        dark=request.args.get("theme") == "dark",
    )
    return Response(drawing, mimetype="image/svg+xml")


def _events_in_time(service: Service, day: date) -> Listing | None:
    """A calendar that hangs holds a few readers at most, and not the threads that serve pages."""
    answer: SimpleQueue[Listing | None] = SimpleQueue()

    def read() -> None:
        try:
            answer.put(agenda.events(service, day, day + timedelta(days=1)))
        except Refusal:
            log.warning("day.calendar_unreadable")
            answer.put(None)
        finally:
            _READERS.release()

    if not _READERS.acquire(timeout=PATIENCE_SECONDS / 3):
        return None
    threading.Thread(target=read, name="day picture", daemon=True).start()
    try:
        return answer.get(timeout=PATIENCE_SECONDS)
    except Empty:
        return None


@dataclass(frozen=True)
class Block:
    title: str
    role: Role
    start: float  # in hours by the clock on the wall
    end: float
    column: int = 0
    columns: int = 1


@dataclass(frozen=True)
class Day:
    first: int
    last: int
    blocks: Sequence[Block]
    left_out: int


def lay_out(slot: Slot, events: Sequence[Event]) -> Day:
    changes: list[tuple[Event | None, Role]] = [(slot.taken, "proposed"), (slot.vacated, "vacated")]
    own = [_block(event, role, slot.day) for event, role in changes if event]
    own = own[:1] + [block for block in own[1:] if block.start < block.end]
    others = [event for event in events if not _is_same(event, slot.stored)]
    # A birthday would take a whole column, though it is in nobody's way.
    drawn = [_block(e, _role(e, slot.taken), slot.day) for e in others if e.busy or not e.all_day]

    start, end = min(block.start for block in own), max(block.end for block in own)
    hours = min(24, max(FEWEST_HOURS, ceil(end) - int(start) + 2))
    first = max(0, min(24 - hours, round((start + end - hours) / 2)))
    last = first + hours
    seen = [block for block in drawn if block.start < last and block.end > first]
    least = SHORTEST_HOURS * hours / FEWEST_HOURS
    fitted = []
    for block in (*own, *seen):
        top = min(max(block.start, first), last - least)
        fitted.append(replace(block, start=top, end=min(last, max(block.end, top + least))))
    return Day(first, last, _side_by_side(fitted), len(others) - len(seen))


def _is_same(event: Event, stored: Event | None) -> bool:
    """The id of a series is not that of its occurrences."""
    return stored is not None and (
        event.id == stored.id or (event.title, event.start) == (stored.title, stored.start)
    )


def _role(event: Event, taken: Event | None) -> Role:
    clashes = taken and event.busy and event.start < taken.end and taken.start < event.end
    return "clash" if clashes else "other"


def _block(event: Event, role: Role, day: date) -> Block:
    def hour(moment: datetime) -> float:
        return max(0, min(24, (moment.date() - day).days * 24 + moment.hour + moment.minute / 60))

    title = printable_line(event.title, 80) or "(no title)"
    return Block(title, role, hour(event.start), hour(event.end))


def _side_by_side(blocks: Sequence[Block]) -> list[Block]:
    """Blocks that overlap, even by way of another, share the width."""
    groups: list[list[Block]] = []
    for block in sorted(blocks, key=lambda block: block.start):
        if not groups or all(other.end <= block.start for other in groups[-1]):
            groups.append([])
        used = {other.column for other in groups[-1] if other.end > block.start}
        groups[-1].append(replace(block, column=min(set(range(len(used) + 1)) - used)))
    return [
        replace(block, columns=max(other.column for other in group) + 1)
        for group in groups
        for block in group
    ]
