"""The list of verdicts, each with what has become of its draft by now."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import sqlalchemy as sa

from assistant.actions.mail.reply_to_email import ReplyToEmail
from assistant.dates import describe_time
from assistant.features.triage import drafts, entries, outages
from assistant.features.triage.entries import Entry, Stage
from assistant.features.triage.stale_drafts import STALE_CODES
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Page, Request, RequestStatus
from assistant.ledger.tables import requests
from assistant.service import Service


class Draft(StrEnum):
    """Until there is a reply. From then on, the draft has that action's status."""

    QUEUED = "queued"
    WRITING = "writing"
    NOT_MADE = "not_made"


@dataclass(frozen=True)
class Listed:
    entry: Entry
    thread_id: str | None  # of its draft, for as long as the history keeps that
    draft: Draft | ActionStatus | None
    note: str  # why, where the status does not say
    reply: Action | None = None

    @property
    def can_retry(self) -> bool:
        entry = self.entry
        if self.draft is Draft.NOT_MADE:
            return (entry.correction or entry.verdict) is entries.Verdict.RESPOND
        return entry.given_up and not (entry.correction or self.draft)


def page(service: Service, cursor: int | None = None, limit: int = 50) -> Page[Listed]:
    """Newest first."""
    conditions: list[entries.Condition] = [entries.table.c.verdict.is_not(None)]
    if cursor is not None:
        conditions.append(entries.table.c.seq < cursor)
    with service.ledger.read() as tx:
        found = entries.newest(tx, *conditions, limit=limit + 1)
        more = found[limit - 1].seq if len(found) > limit else None
        return Page(of(service, tx, found[:limit]), more)


def of(service: Service, tx: Transaction, found: Sequence[Entry]) -> list[Listed]:
    """The whole conversation counts, since the owner may have had the reply written anew there."""
    begun = requests.c.id.in_([entry.request_id for entry in found if entry.request_id])
    threads = sa.select(requests.c.thread_id).where(begun)
    ids = tx.connection.scalars(sa.select(requests.c.id).where(requests.c.thread_id.in_(threads)))
    asked = {request.id: request for request in tx.requests.named(ids.all())}
    replies: dict[tuple[str, str], Action] = {}
    for action in tx.actions.of_requests(*asked):
        if action.tool == ReplyToEmail.tool:
            key = (action.thread_id, action.effect.args["message_id"])
            went = key in replies and replies[key].begun
            if not (went and action.status.ended and not action.begun):
                replies[key] = action
    model_is_down = outages.Work.DRAFTS in outages.current(tx)
    listed = []
    for entry in found:
        request = asked.get(entry.request_id or "")
        reply = replies.get((request.thread_id, entry.message_id)) if request else None
        draft, note = _standing(service, entry, request, reply, model_is_down=model_is_down)
        shown = reply if isinstance(draft, ActionStatus) else None
        listed.append(Listed(entry, request.thread_id if request else None, draft, note, shown))
    return listed


def _standing(
    service: Service,
    entry: Entry,
    request: Request | None,
    reply: Action | None,
    *,
    model_is_down: bool,
) -> tuple[Draft | ActionStatus | None, str]:
    if reply and not reply.changes_wanted:
        return reply.status, _about(service, reply)
    if request and not request.status.ended:
        return Draft.WRITING, "The draft is being written."
    if entry.stage is Stage.TO_DRAFT:
        return Draft.QUEUED, f"The draft waits for {'the model' if model_is_down else 'its turn'}."
    if request and request.status is RequestStatus.FAILED:
        return Draft.NOT_MADE, drafts.why_none(request)
    if reply:
        return reply.status, _about(service, reply)
    if request and request.status is RequestStatus.DONE:
        return Draft.NOT_MADE, drafts.why_none(request)
    note = entry.note or ("The request was cancelled." if request else "")
    return (Draft.NOT_MADE if note else None), note


def _about(service: Service, reply: Action) -> str:
    if reply.later and reply.due_at:
        return f"It goes on {describe_time(service.local(reply.due_at))}."
    if reply.status is ActionStatus.PENDING:
        warnings = (each.message for each in reply.effect.warnings if each.code in STALE_CODES)
        return " ".join(["It was proposed again."] * bool(reply.follows) + [*warnings])
    if reply.status is ActionStatus.DONE:
        return ""
    return reply.receipt.summary if reply.receipt else reply.message or ""
