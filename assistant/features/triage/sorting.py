"""Giving one mail its verdict."""

import logging
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from importlib.resources import files
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from assistant import untrusted
from assistant.accounts.connecting import AccountError, Unreadable
from assistant.accounts.mail import Message, automatic
from assistant.actions.fields import printable, printable_line
from assistant.actions.mail import originals
from assistant.dates import describe_time
from assistant.errors import NotFound, Refusal, Unavailable
from assistant.features.triage import entries, store
from assistant.features.triage.entries import Entry, Meeting, Stage, Verdict
from assistant.ledger.database import Transaction
from assistant.ledger.leases import Lease, LeaseLost
from assistant.service import AskModel, Service
from assistant.team import tables

log = logging.getLogger(__name__)

MAX_TRIES = 3
CORRECTIONS = 10  # of the same sender's mail, and as many of anyone's
MAX_MAIL, MAX_CORRECTION = 6000, 400  # characters
USUAL_MINUTES, MAX_MINUTES = 30, 480
MAX_WISHES = 10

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


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str
    meeting: Meeting | None = None
    no_draft: str = ""


_GONE = Judgement(Verdict.IGNORE, "It was deleted, or marked as junk, before its turn.")
_STUCK = Judgement(
    Verdict.NOTIFY, f"It was not sorted: the worker or the mailbox failed on it {MAX_TRIES} times."
)


class _Answer(BaseModel):
    """Say what is to be done with the mail."""

    model_config = ConfigDict(title="give_verdict")

    reason: str
    verdict: Literal["ignore", "notify", "respond"]
    meeting: bool | None = Field(False, description="Whether the sender wants to agree on a time.")
    meeting_minutes: int | None = Field(None, description="Its length, if the mail says.")
    meeting_times: list[str] | None = Field(
        None, description="The days, or days with a time, that the sender suggests, in ISO 8601."
    )


@dataclass(frozen=True)
class _Later:
    """A program sent it, so it goes behind the mail that people wrote."""

    kind: str


def give_verdict(service: Service, ask: AskModel, lease: Lease, entry: Entry) -> None:
    """If the mailbox is away, the mail goes on waiting."""
    # Counted beforehand, in case it is this mail that brings the worker down.
    with service.write(lease) as tx:
        entries.update(tx, entry, tries=entry.tries + 1)
    try:
        judgement = _STUCK if entry.tries >= MAX_TRIES else _judge(service, ask, lease, entry)
    except AccountError:
        _note_failed_reading(service, lease, entry)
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


def _judge(service: Service, ask: AskModel, lease: Lease, entry: Entry) -> Judgement | _Later:
    try:
        message = service.accounts.mailbox.read(entry.message_id)
    except NotFound:
        return _GONE
    except Unreadable as error:
        return unreadable(str(error))
    if message.summary.folder.role in ("trash", "junk"):
        return _GONE
    with service.ledger.read() as tx:
        instructions, same = store.state(tx).instructions, entries.table.c.address == entry.address
        corrections = entries.last_corrected(tx, same, limit=CORRECTIONS)
        corrections += entries.last_corrected(tx, ~same, limit=CORRECTIONS)
    kind = _AUTOMATIC.get(message.automatic, "")
    if kind and (judgement := _by_code(message, entry, instructions, corrections)):
        return replace(judgement, no_draft=kind)
    if kind and not entry.no_draft:
        return _Later(kind)
    with service.write(lease) as tx:
        store.count_calls(tx, 1)
    prompt = _prompt(service, instructions, corrections)
    try:
        judgement = _by_model(ask, prompt, message, service.now())
    except Refusal as refusal:
        judgement = Judgement(Verdict.NOTIFY, f"It was not sorted. {refusal}")
    if kind and judgement.verdict is Verdict.RESPOND:
        judgement = Judgement(
            Verdict.NOTIFY, f"It is {kind}, so it gets no draft. {judgement.reason}"
        )
    return judgement


def _by_code(
    message: Message, entry: Entry, instructions: str, corrections: list[Entry]
) -> Judgement | None:
    """Only a model can tell whether a newsletter or an invoice is what the instructions mean."""
    if instructions and message.automatic in (automatic.LIST, automatic.NOTICE):
        return None
    reason = f"It is {_AUTOMATIC[message.automatic]}."
    for earlier in corrections:
        if earlier.address == entry.address and earlier.no_draft and earlier.correction:
            return Judgement(earlier.correction, f"{reason} You corrected one from this sender.")
    bounce = message.automatic == automatic.BOUNCE
    return Judgement(Verdict.NOTIFY if bounce else Verdict.IGNORE, reason)


def _by_model(ask: AskModel, prompt: str, message: Message, now: datetime) -> Judgement:
    text = f"{_mail(message, now)}\n\nCurrent time: {describe_time(now)} ({now.tzinfo})"
    answer = ask(tables.TRIAGE, prompt, text, _Answer, "verdict")
    minutes = answer.meeting_minutes or 0
    meeting = Meeting(
        minutes if 0 < minutes <= MAX_MINUTES else USUAL_MINUTES,
        [printable_line(each, 40) for each in (answer.meeting_times or [])[:MAX_WISHES]],
    )
    reason = answer.reason.strip() or "The model gave no reason."
    return Judgement(Verdict(answer.verdict), reason, meeting if answer.meeting else None)


def _prompt(service: Service, instructions: str, corrections: list[Entry]) -> str:
    """What changes least comes first, so that a provider's cache holds it."""
    parts = [
        files(__package__).joinpath("sorting.txt").read_text("utf-8"),
        f"The person's own address: {service.accounts.owner.email}",
        service.instructions(),
    ]
    if instructions:
        parts.append(f"The person's instructions:\n{instructions}")
    if corrections:
        parts.append("Their corrections, the most relevant first:")
    for each in corrections:
        mail = untrusted.wrapped(f"From: {each.sender}\nSubject: {each.subject}", MAX_CORRECTION)
        parts.append(f"Not {each.verdict} but {each.correction}:\n{mail}")
    return "\n\n".join(part.strip() for part in parts if part)


def _mail(message: Message, now: datetime) -> str:
    mail = message.summary
    headers = {
        "From": originals.author(mail),
        "To": ", ".join(map(str, mail.to)),
        "Cc": ", ".join(map(str, mail.cc)),
        "Date": originals.sent_at(mail, now.tzinfo or UTC),
        "Subject": originals.subject(mail),
        "Attached": ", ".join(each.name for each in message.attachments),
    }
    lines = [f"{name}: {printable_line(value, 400)}" for name, value in headers.items() if value]
    return untrusted.wrapped("\n".join([*lines, "", printable(message.text).strip()]), MAX_MAIL)


def _note_failed_reading(service: Service, lease: Lease, entry: Entry) -> None:
    """A failed reading counts against the mail only if the mailbox works otherwise."""
    try:
        service.accounts.mailbox.check()
    except AccountError as error:
        with service.write(lease) as tx:
            entries.update(tx, entry, tries=entry.tries)
            store.update(tx, problem=str(error))
