"""The verdicts, as the owner sees and corrects them."""

from dataclasses import dataclass

from assistant.actions.mail.reply_to_email import ReplyToEmail
from assistant.errors import Conflict, Invalid
from assistant.features.triage import NEEDS_MODEL, entries, withdrawing
from assistant.features.triage.entries import Entry, Stage, Verdict
from assistant.ledger.database import Transaction
from assistant.ledger.records import Actor, Page
from assistant.service import Service

KEPT_CORRECTIONS = 200

_IN_HAND = (Stage.TO_DRAFT, Stage.DRAFTING, Stage.DRAFTED)


@dataclass(frozen=True)
class Listed:
    entry: Entry
    thread_id: str | None  # of its draft, for as long as the history keeps that


def page(service: Service, cursor: int | None = None, limit: int = 50) -> Page[Listed]:
    """Newest first."""
    conditions: list[entries.Condition] = [entries.table.c.verdict.is_not(None)]
    if cursor is not None:
        conditions.append(entries.table.c.seq < cursor)
    with service.ledger.read() as tx:
        found = entries.newest(tx, *conditions, limit=limit + 1)
        more = found[limit - 1].seq if len(found) > limit else None
        return Page(_listed(tx, found[:limit]), more)


def correct(
    service: Service, message_id: str, verdict: str, by: Actor, model: str | None
) -> Listed:
    """Asking for "respond" again makes a new draft, once the last one has come to nothing."""
    if verdict not in set(Verdict):
        raise Invalid({"verdict": "Choose ignore, notify or respond."})
    with service.write() as tx:
        entry = entries.get(tx, message_id)
        if entry.verdict is None:
            raise Conflict("This mail has no verdict yet. Correct it once it is listed.")
        if verdict == Verdict.RESPOND:
            _ask_for_draft(tx, entry, by, model)
        else:
            withdrawing.withdraw(tx, entry, f"You corrected the verdict to {verdict}.", by)
        changed = verdict != entry.verdict
        correction, at = (verdict, tx.now) if changed else (None, None)
        entries.update(tx, entry, correction=correction, corrected_at=at)
        return _listed(tx, [entries.get(tx, message_id)])[0]


def tidy(service: Service) -> None:
    """Verdicts last as long as the history. The latest corrections stay, to go on teaching."""
    if service.retention:
        with service.write() as tx:
            kept = [entry.seq for entry in entries.last_corrected(tx, limit=KEPT_CORRECTIONS)]
            old = entries.table.c.arrived_at < tx.now - service.retention
            entries.delete(tx, old, entries.at(Stage.DONE), entries.table.c.seq.not_in(kept))


def _ask_for_draft(tx: Transaction, entry: Entry, by: Actor, model: str | None) -> None:
    if not model:
        raise Conflict(NEEDS_MODEL)
    if entry.no_draft:
        raise Conflict(f"This is {entry.no_draft}, so triage drafts no reply. Write one yourself.")
    if entry.stage is Stage.TO_WITHDRAW:
        entries.update(tx, entry, stage=Stage.DRAFTED, note="")
    elif entry.stage not in _IN_HAND and not _has_reply(tx, entry):
        withdrawing.withdraw(tx, entry, "You asked for a new one.", by)  # so that it is not retried
        entries.update(tx, entry, stage=Stage.TO_DRAFT, request_id=None, note="")


def _has_reply(tx: Transaction, entry: Entry) -> bool:
    """One that has gone, is set for later, or outlasts a failed request."""
    actions = tx.actions.of_requests(entry.request_id or "")
    return any(
        action.begun or not action.status.ended
        for action in actions
        if action.tool == ReplyToEmail.tool
    )


def _listed(tx: Transaction, found: list[Entry]) -> list[Listed]:
    asked = tx.requests.named([entry.request_id for entry in found if entry.request_id])
    threads = {request.id: request.thread_id for request in asked}
    return [Listed(entry, threads.get(entry.request_id or "")) for entry in found]
