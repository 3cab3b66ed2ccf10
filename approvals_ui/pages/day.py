"""The picture of an event's day. It has its own address, so no page waits for the calendar."""

import logging
import threading
from datetime import date, timedelta
from queue import Empty, SimpleQueue

from flask import Response, abort, render_template, request

from approvals_ui.day_picture import lay_out
from approvals_ui.pages.sign_in import private_blueprint
from approvals_ui.site import service
from assistant.accounts.calendars import Listing
from assistant.errors import Refusal
from assistant.service import Service
from assistant.service.reading import agenda, queries

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 3
_READERS = threading.BoundedSemaphore(6)  # as many pictures as a browser asks for at once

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
