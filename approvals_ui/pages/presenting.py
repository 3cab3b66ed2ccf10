"""What the templates may call."""

import secrets
from datetime import datetime

from flask import Flask, request
from jinja2 import StrictUndefined

from approvals_ui.site import service, site
from assistant import dates
from assistant.actions import KINDS, forms, load
from assistant.actions.fields import MAX_LINE, printable_line
from assistant.ledger.records import Entry
from assistant.service import agenda, health, outcomes, queries

_EVENTS = {
    "pending": "sent back for a decision",
    "running": "started",
    "partial": "partly done",
    "unknown": "left with an unknown outcome",
    "late_receipt": "confirmed by a late receipt",
}
_VIA = {
    "page": "on this page",
    "api": "through the API",
    "command": "in the terminal",
    "restore": "with a restore",
}


def install(app: Flask) -> None:
    app.jinja_env.undefined = StrictUndefined
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(
        site=site,
        zone=lambda: service().accounts.owner.zone.key,
        waiting_count=lambda: queries.waiting_count(service()),
        worker_is_alive=lambda: health.worker_is_alive(service()),
        kind_of=lambda action: load(action, service().now()),
        form_fields=lambda action: forms.fields(action, service().accounts.owner.zone),
        preview=lambda kind: kind.preview(service().now()),
        receipt_so_far=lambda action: outcomes.receipt(action.outcomes.values()),
        hours=agenda.hours,
        describe=_describe,
        new_key=lambda: secrets.token_hex(16),
    )
    app.jinja_env.filters.update(
        day=dates.describe_day, when=_when, clock=_clock, plain=_plain, line=_line
    )


def page_position() -> int | None:
    cursor = request.args.get("cursor", type=int)
    return cursor if cursor and 0 < cursor < 10**15 else None


def _when(moment: datetime) -> str:
    local = service().local(moment)
    return f"{local.day} {local:%b %Y, %H:%M}"


def _clock(moment: datetime) -> str:
    return f"{service().local(moment):%H:%M:%S}"


def _line(value: object) -> str:
    return printable_line(str(value), MAX_LINE)


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (", ".join(value) if isinstance(value, list) else str(value or "")) or "(empty)"


def _describe(entry: Entry, conversation: queries.Conversation) -> str:
    """A line of the history, such as "Mail approved by you on this page"."""
    tools = {a.id: a.tool for asked in conversation.requests for a in asked.actions}
    subject = KINDS[tools[entry.action_id]].noun if entry.action_id else "Request"
    event = entry.event.partition(".")[2]
    by = f" by you {_VIA[entry.by.via]}" if entry.by.via in _VIA else ""
    return f"{subject} {_EVENTS.get(event, event)}{by}"
