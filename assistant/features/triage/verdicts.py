"""Giving one mail its verdict."""

import logging
from dataclasses import asdict, dataclass, replace

from assistant.accounts.connecting import AccountError
from assistant.accounts.mail import Message, automatic
from assistant.accounts.mail.mime import Unreadable
from assistant.actions.fields import printable_line
from assistant.errors import NotFound, Refusal, Unavailable
from assistant.features.preferences import service as preferences
from assistant.features.triage import Guidance, Judgement, Sorter, entries, store
from assistant.features.triage.entries import Entry, Stage, Verdict
from assistant.ledger.database import Transaction
from assistant.ledger.leases import Lease, LeaseLost
from assistant.service import Service

log = logging.getLogger(__name__)

MAX_TRIES = 3
CORRECTIONS = 10  # of the same sender's mail, and as many of anyone's

_NEXT = {
    Verdict.IGNORE: Stage.DONE,
    Verdict.NOTIFY: Stage.TO_TELL,
    Verdict.RESPOND: Stage.TO_DRAFT,
}
_AUTOMATIC = {
    automatic.BOUNCE: "a bounce",
    automatic.AUTO_REPLY: "an automatic reply",
    automatic.LIST: "list or bulk mail",
    automatic.NOTICE: "a program's notice",
}
_GONE = Judgement(Verdict.IGNORE, "It was deleted, or marked as junk, before its turn.")
_STUCK = Judgement(
    Verdict.NOTIFY, f"It was not sorted: the worker or the mailbox failed on it {MAX_TRIES} times."
)


@dataclass(frozen=True)
class _Later:
    """A program sent it, so it goes behind the mail that people wrote."""

    kind: str


def give(service: Service, sorter: Sorter, lease: Lease, entry: Entry) -> None:
    """If the mailbox is away, the mail goes on waiting."""
    # Counted beforehand, in case it is this mail that brings the worker down.
    with service.write(lease) as tx:
        entries.update(tx, entry, tries=entry.tries + 1)
    try:
        judgement = _STUCK if entry.tries >= MAX_TRIES else _judge(service, sorter, lease, entry)
    except AccountError:
        _blame(service, lease, entry)
        return
    except (LeaseLost, Unavailable):
        raise
    except Exception as fault:
        log.exception("triage.crashed", extra={"message_id": entry.message_id})
        cause = f"an unexpected error ({type(fault).__name__}); see the worker's log"
        judgement = Judgement(Verdict.NOTIFY, f"It was not sorted. Countersign met {cause}.")
    with service.write(lease) as tx:
        # The owner may have answered it meanwhile, or turned triage off.
        if not entries.count(tx, entries.table.c.seq == entry.seq, entries.at(Stage.UNSORTED)):
            return
        if isinstance(judgement, _Later):
            entries.update(tx, entry, no_draft=judgement.kind, tries=entry.tries)
        else:
            record(tx, entry, judgement)


def record(tx: Transaction, entry: Entry, judgement: Judgement) -> None:
    entries.update(
        tx,
        entry,
        stage=_NEXT[judgement.verdict],
        verdict=judgement.verdict,
        reason=printable_line(judgement.reason, 600),
        no_draft=judgement.no_draft or entry.no_draft,
        meeting=judgement.meeting and asdict(judgement.meeting),
        sorted_at=tx.now,
    )
    fields: dict[str, object] = {"message_id": entry.message_id, "verdict": judgement.verdict}
    tx.work.events.append(("triage.sorted", fields))


def unreadable(cause: str) -> Judgement:
    return Judgement(Verdict.NOTIFY, cause, no_draft="unreadable")


def _judge(service: Service, sorter: Sorter, lease: Lease, entry: Entry) -> Judgement | _Later:
    try:
        message = service.accounts.mailbox.read(entry.message_id)
    except NotFound:
        return _GONE
    except Unreadable as error:
        return unreadable(str(error))
    if message.summary.folder.role in ("trash", "junk"):
        return _GONE
    guidance, kind = _guidance(service, entry), _AUTOMATIC.get(message.automatic, "")
    if kind and (judgement := _by_code(message, entry, guidance)):
        return replace(judgement, no_draft=kind)
    if kind and not entry.no_draft:
        return _Later(kind)
    with service.write(lease) as tx:
        store.count_calls(tx, 1)
    try:
        judgement = sorter.sort(message, guidance)
    except Refusal as refusal:
        judgement = Judgement(Verdict.NOTIFY, f"It was not sorted. {refusal}")
    if kind and judgement.verdict is Verdict.RESPOND:
        judgement = Judgement(
            Verdict.NOTIFY, f"It is {kind}, so it gets no draft. {judgement.reason}"
        )
    return judgement


def _by_code(message: Message, entry: Entry, guidance: Guidance) -> Judgement | None:
    """Only a model can tell whether a newsletter or an invoice is what the instructions mean."""
    if guidance.instructions and message.automatic in (automatic.LIST, automatic.NOTICE):
        return None
    reason = f"It is {_AUTOMATIC[message.automatic]}."
    for earlier in guidance.corrections:
        if earlier.address == entry.address and earlier.no_draft and earlier.correction:
            return Judgement(earlier.correction, f"{reason} You corrected one from this sender.")
    bounce = message.automatic == automatic.BOUNCE
    return Judgement(Verdict.NOTIFY if bounce else Verdict.IGNORE, reason)


def _guidance(service: Service, entry: Entry) -> Guidance:
    with service.ledger.read() as tx:
        same = entries.table.c.address == entry.address
        corrections = entries.last_corrected(tx, same, limit=CORRECTIONS)
        corrections += entries.last_corrected(tx, ~same, limit=CORRECTIONS)
        instructions = store.state(tx).instructions
    owner, wishes = service.accounts.owner.email, preferences.for_prompt(service)
    return Guidance(service.now(), owner, instructions, wishes, corrections)


def _blame(service: Service, lease: Lease, entry: Entry) -> None:
    """A failed reading counts against the mail only if the mailbox works otherwise."""
    try:
        service.accounts.mailbox.check()
    except AccountError as error:
        with service.write(lease) as tx:
            entries.update(tx, entry, tries=entry.tries)
            store.update(tx, problem=str(error))
