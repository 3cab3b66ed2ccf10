"""Turning triage on and off, and telling it what the owner wants."""

import logging
from dataclasses import dataclass

from assistant.actions.fields import check_text
from assistant.errors import Conflict, Invalid
from assistant.features.triage import NEEDS_MODEL, allowance, entries, intake, store
from assistant.features.triage.entries import Stage
from assistant.service import Service

log = logging.getLogger(__name__)

MAX_INSTRUCTIONS = 4000
CAPS = range(allowance.DRAFT_CALLS + 1, 1_000_001)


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
        state, room = store.state(tx), allowance.now(tx)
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
        raise Conflict(NEEDS_MODEL)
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
