"""The picture of an event's day. It has its own address, so no page waits for the calendar."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from math import ceil
from typing import Literal

from flask import Response, abort, render_template, request

from approvals_ui.pages.blocks import Block, block_of, fitted, side_by_side
from approvals_ui.pages.sign_in import private_blueprint
from approvals_ui.site import service
from assistant.accounts.calendars import Event
from assistant.accounts.patience import Reading
from assistant.actions.cards import Slot
from assistant.actions.fields import printable_line
from assistant.ledger.records import Clash
from assistant.service.reading import agenda, queries

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 3
FEWEST_HOURS = 8
SHORTEST_HOURS = 0.5  # a block needs room for its title

Role = Literal["proposed", "vacated", "clash", "other"]

blueprint = private_blueprint("day")


@blueprint.get("/actions/<action_id>/day.svg")
def picture(action_id: str) -> Response:
    action = queries.action(service(), action_id)
    slot = queries.card(service(), action).preview.slot
    if slot is None:
        abort(404)
    read = partial(agenda.events, service(), slot.day, slot.day + timedelta(days=1))
    listing, error = Reading("calendar", read, PATIENCE_SECONDS).outcome()
    if error:
        log.warning("day.calendar_unreadable")
    drawing = render_template(
        "day.svg",
        date=slot.day,
        layout=lay_out(slot, listing.events if listing else (), action.effect.clashes),
        listing=listing,
        dark=request.args.get("theme") == "dark",
    )
    return Response(drawing, mimetype="image/svg+xml")


@dataclass(frozen=True)
class Day:
    first: int
    last: int
    blocks: Sequence[Block[tuple[str, Role]]]  # each with its title
    left_out: int


def lay_out(slot: Slot, events: Sequence[Event], clashes: Sequence[Clash]) -> Day:
    changes: list[tuple[Event | None, Role]] = [(slot.taken, "proposed"), (slot.vacated, "vacated")]
    own = [_block(event, role, slot.day) for event, role in changes if event]
    own = own[:1] + [block for block in own[1:] if block.start < block.end]
    others = [event for event in events if not agenda.is_same(event, slot.stored)]
    # A birthday would take a whole column, though it is in nobody's way.
    in_way = [event for event in others if event.busy or not event.all_day]
    drawn = [_block(event, _role(event, slot.taken, clashes), slot.day) for event in in_way]

    start, end = min(block.start for block in own), max(block.end for block in own)
    hours = min(24, max(FEWEST_HOURS, ceil(end) - int(start) + 2))
    first = max(0, min(24 - hours, round((start + end - hours) / 2)))
    last = first + hours
    seen = [block for block in drawn if block.start < last and block.end > first]
    least = SHORTEST_HOURS * hours / FEWEST_HOURS
    blocks = side_by_side(fitted(block, first, last, least) for block in (*own, *seen))
    return Day(first, last, blocks, len(others) - len(seen))


def _role(event: Event, taken: Event | None, clashes: Sequence[Clash]) -> Role:
    """The card knows which events its plan frees, and which holds are not its own."""
    known = [clash for clash in clashes if clash.event_id == event.id]
    if any(clash.freed_by for clash in known) or (event.hold and not known):
        return "other"
    overlaps = taken and event.busy and event.start < taken.end and taken.start < event.end
    return "clash" if overlaps else "other"


def _block(event: Event, role: Role, day: date) -> Block[tuple[str, Role]]:
    return block_of((printable_line(event.title, 80) or "(no title)", role), event, day)
