"""What the owner does with triage: turning it on, instructing it, and correcting its verdicts."""

import logging
from dataclasses import dataclass

from assistant.actions.fields import check_text
from assistant.actions.mail.reply_to_email import ReplyToEmail
from assistant.errors import Conflict, Invalid
from assistant.features.triage import drafts, entries, intake, store
from assistant.features.triage.entries import Entry, Stage, Verdict
from assistant.ledger.database import Transaction
from assistant.ledger.records import Actor, Page
from assistant.service import Service

log = logging.getLogger(__name__)


NEEDS_MODEL = (
    "Triage needs a model, and this is basic mode. Run `countersign setup` to connect one."
)
MAX_INSTRUCTIONS = 4000
CAPS = range(store.DRAFT_CALLS + 1, 1_000_001)


_IN_HAND = (Stage.TO_DRAFT, Stage.DRAFTING, Stage.DRAFTED)


@dataclass(frozen=True)
class Status:
    enabled: bool
    instructions: str
    hourly_cap: int
    calls_this_hour: int
    waiting: int  # for a verdict or for a draft
    capped: bool
    problem: str


def status(service: Service) -> Status:
    with service.ledger.read() as tx:
        state, room = store.state(tx), store.allowance(tx)
        queues = [
            (entries.count(tx, entries.UNSORTED_PERSONAL), room.for_verdict),
            (entries.count(tx, entries.UNSORTED_BULK), room.for_bulk),
            (entries.count(tx, entries.at(Stage.TO_DRAFT)), room.for_draft),
        ]
    return Status(
        enabled=state.enabled,
        instructions=state.instructions,
        hourly_cap=state.hourly_cap,
        calls_this_hour=room.used,
        waiting=sum(mails for mails, _ in queues),
        capped=any(mails and not has_room for mails, has_room in queues),
        problem=state.problem,
    )


def change(service: Service, instructions: str | None, hourly_cap: str | None) -> None:
    """Both are as typed. None leaves one as it is."""
    values: dict[str, object] = {}
    faults = {}
    for name, typed, read in (
        ("instructions", instructions, _instructions),
        ("hourly_cap", hourly_cap, _cap),
    ):
        try:
            values |= {} if typed is None else {name: read(typed.strip())}
        except ValueError as error:
            faults[name] = str(error)
    if faults:
        raise Invalid(faults)
    if values:
        with service.write() as tx:
            store.update(tx, **values)


def turn_on(service: Service, model: str | None) -> None:
    """The watch begins now, even if no worker is running."""
    if not model:
        raise Conflict(NEEDS_MODEL, code="needs_model")
    if status(service).enabled:
        return
    mailbox = service.accounts.mailbox
    sent, inbox = mailbox.news("sent", None), mailbox.news("inbox", None)
    with service.write() as tx:
        if not store.state(tx).enabled:
            store.update(tx, enabled=True)
            intake.take_in(service, tx, inbox, sent)
    log.info("triage.on")


def turn_off(service: Service) -> None:
    """Drafts that are begun stay. Mail that waits for a verdict or a draft gets none."""
    with service.write() as tx:
        store.update(tx, enabled=False, problem="")
        entries.delete(tx, entries.at(Stage.UNSORTED))
        for entry in entries.oldest(tx, entries.at(Stage.TO_DRAFT)):
            note = "No draft was made, because triage was turned off."
            entries.update(tx, entry, stage=Stage.TO_TELL, note=note)
    log.info("triage.off")


def _instructions(typed: str) -> object:
    if len(typed := check_text(typed)) > MAX_INSTRUCTIONS:
        raise ValueError(f"This has {len(typed):,} characters. Shorten it to {MAX_INSTRUCTIONS:,}.")
    return typed


def _cap(typed: str) -> object:
    if not (typed.isdecimal() and len(typed) < 10 and int(typed) in CAPS):
        raise ValueError(f"Give a whole number from {CAPS[0]} to {CAPS[-1]}, such as 60.")
    return int(typed)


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
            drafts.withdraw(tx, entry, f"You corrected the verdict to {verdict}.", by)
        changed = verdict != entry.verdict
        correction, at = (verdict, tx.now) if changed else (None, None)
        entries.update(tx, entry, correction=correction, corrected_at=at)
        return _listed(tx, [entries.get(tx, message_id)])[0]


def _ask_for_draft(tx: Transaction, entry: Entry, by: Actor, model: str | None) -> None:
    if not model:
        raise Conflict(NEEDS_MODEL, code="needs_model")
    if entry.no_draft:
        cause = f"This is {entry.no_draft}, so triage drafts no reply."
        raise Conflict(f"{cause} Write one yourself.", code="no_draft")
    if entry.stage is Stage.TO_WITHDRAW:
        entries.update(tx, entry, stage=Stage.DRAFTED, note="")
    elif entry.stage not in _IN_HAND and not _has_reply(tx, entry):
        drafts.withdraw(tx, entry, "You asked for a new one.", by)  # so that it is not retried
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
