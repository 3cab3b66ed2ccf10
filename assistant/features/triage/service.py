"""What the owner does with triage: turning it on, instructing it, and correcting its verdicts."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

from assistant.accounts.missing import from_each, passing_over
from assistant.actions.fields import check_text
from assistant.errors import Conflict, Invalid
from assistant.features.triage import (
    drafts,
    entries,
    intake,
    listing,
    mailboxes,
    outages,
    sorting,
    store,
    telling,
)
from assistant.features.triage.entries import Entry, Stage, Verdict
from assistant.features.triage.listing import Listed
from assistant.features.triage.mailboxes import Watched
from assistant.features.triage.outages import Outage
from assistant.ledger.database import Transaction
from assistant.ledger.records import Actor
from assistant.service import Service
from assistant.service.delegates import authority

log = logging.getLogger(__name__)


NEEDS_MODEL = (
    "Triage needs a model, and this is basic mode. Connect one under Model in Settings, or with "
    "the command countersign setup."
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
    accounts: list[Watched]  # those that have a mailbox
    problem: str  # with any of them
    outage: Outage | None


def status(service: Service) -> Status:
    authority.owner_only(service)
    with service.ledger.read() as tx:
        state, room = store.state(tx), store.allowance(tx)
        watched = [mailboxes.get(tx, name) for name in mailboxes.of(service.accounts)]
        down = [it for it in outages.current(tx).values() if outages.holds_up_mail(tx, it.work)]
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
        accounts=watched,
        problem=" ".join(
            mailboxes.in_words(service.accounts, each.account, each.problem)
            for each in watched
            if each.problem
        ),
        outage=down[0] if down else None,
    )


def change(
    service: Service,
    instructions: str | None,
    hourly_cap: str | None,
    by_account: Mapping[str, str] | None = None,
) -> None:
    """All are as typed. None leaves one as it is. `by_account` has each one's instructions."""
    authority.owner_only(service)
    own = {service.accounts.named(name).name: text for name, text in (by_account or {}).items()}
    values: dict[str, object] = {}
    faults = {}
    for name, typed, read in (
        ("instructions", instructions, _instructions),
        ("hourly_cap", hourly_cap, _cap),
        *((field_of(account), text, _instructions) for account, text in own.items()),
    ):
        try:
            values |= {} if typed is None else {name: read(typed.strip())}
        except ValueError as error:
            faults[name] = str(error)
    if faults:
        raise Invalid(faults)
    with service.write() as tx:
        for account in own:
            mailboxes.update(tx, account, instructions=values.pop(field_of(account)))
        if values:
            store.update(tx, **values)


def field_of(account: str) -> str:
    """The name of the field for an account's own instructions."""
    return f"instructions.{account}"


def turn_on(service: Service, model: str | None) -> None:
    """The watch begins now, even if no worker is running."""
    authority.owner_only(service)
    _need(model)
    if status(service).enabled:
        return
    with passing_over() as missing:
        there = from_each(
            "mailbox",
            mailboxes.of(service.accounts),
            lambda mailbox: (mailbox.news("sent", None), mailbox.news("inbox", None)),
        )
    with service.write() as tx:
        if not store.state(tx).enabled:
            store.update(tx, enabled=True)
            for account, (sent, inbox) in there.items():
                intake.take_in(service, tx, account, inbox, sent)
            for absent in missing:  # its watch begins when it is back
                mailboxes.begin_anew(tx, absent.account)
                mailboxes.update(tx, absent.account, problem=str(absent.error))
    log.info("triage.on")


def turn_off(service: Service) -> None:
    """Drafts that are begun stay. The owner is told of the mail that waited, and can retry it."""
    authority.owner_only(service)
    with service.write() as tx:
        store.update(tx, enabled=False)
        for account in mailboxes.of(service.accounts):
            intake.end_trouble(tx, account)
        for entry in entries.oldest(tx, entries.at(Stage.UNSORTED)):
            sorting.record(tx, entry, sorting.given_up("Triage was turned off before its turn."))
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


def correct(
    service: Service, message_id: str, verdict: str, by: Actor, model: str | None
) -> Listed:
    """Asking for "respond" again makes a new draft, once the last one has come to nothing."""
    authority.owner_only(service, by)
    if verdict not in set(Verdict):
        raise Invalid({"verdict": "Choose ignore, notify or respond."})
    with service.write() as tx:
        entry = entries.get(tx, message_id)
        if entry.verdict is None:
            raise Conflict("This mail has no verdict yet. Correct it once it is listed.")
        if verdict == Verdict.RESPOND:
            _ask_for_draft(service, tx, entry, by, model)
        else:
            drafts.withdraw(service, tx, entry, f"You corrected the verdict to {verdict}.", by)
        if verdict != Verdict.NOTIFY:
            telling.take_back(tx, entry)
        changed = verdict != entry.verdict
        correction, at = (verdict, tx.now) if changed else (None, None)
        entries.update(tx, entry, correction=correction, corrected_at=at)
        return _listed(service, tx, message_id)


def retry(service: Service, message_id: str, by: Actor, model: str | None) -> None:
    """Sort a mail that was given up, or write a draft that was not made."""
    authority.owner_only(service, by)
    _need(model)
    with service.write() as tx:
        listed = _listed(service, tx, message_id)
        _need_mailbox(service, listed.entry)
        telling.take_back(tx, listed.entry)
        if listed.entry.stage in (Stage.UNSORTED, Stage.TO_DRAFT):
            outages.retry_now(tx)
        elif not listed.can_retry:
            raise Conflict("Nothing has failed for this mail, so there is nothing to retry.")
        elif _can_go_on(tx, listed.entry):
            # It goes on where it failed, with any changes that the owner had asked for.
            entries.update(tx, listed.entry, stage=Stage.TO_DRAFT, tries=0, note="")
        elif listed.draft:
            _ask_for_draft(service, tx, listed.entry, by, model)
        else:
            entries.update(tx, listed.entry, stage=Stage.UNSORTED, verdict=None, reason="")


def _can_go_on(tx: Transaction, entry: Entry) -> bool:
    request = drafts.request_of(tx, entry)
    return bool(request and drafts.can_go_on(tx, request))


def retry_now(service: Service) -> None:
    """End the wait for a model that was down."""
    authority.owner_only(service)
    with service.write() as tx:
        outages.retry_now(tx)


def _need(model: str | None) -> None:
    if not model:
        raise Conflict(NEEDS_MODEL, code="needs_model", part="model")


def _need_mailbox(service: Service, entry: Entry) -> None:
    if entry.account not in mailboxes.of(service.accounts):
        raise Conflict(f"{sorting.REMOVED.reason} Add it again to have this mail read.")


def _ask_for_draft(
    service: Service, tx: Transaction, entry: Entry, by: Actor, model: str | None
) -> None:
    _need(model)
    _need_mailbox(service, entry)
    if entry.no_draft:
        cause = f"This is {entry.no_draft}, so triage drafts no reply."
        raise Conflict(f"{cause} Write one yourself.", code="no_draft")
    reply = _listed(service, tx, entry.message_id).reply
    # One that has gone, is set for later, or outlasts a failed request.
    has_reply = reply and (reply.begun or not reply.status.ended)
    if entry.stage not in _IN_HAND and not has_reply:
        drafts.withdraw(service, tx, entry, "You asked for a new one.", by)  # or it may be retried
        afresh = {
            "request_id": None,
            "slots": None,
            "offer": None,
            "note": "",
            "tries": 0,
            "failed_at": None,
        }
        entries.update(tx, entry, stage=Stage.TO_DRAFT, **afresh)


def _listed(service: Service, tx: Transaction, message_id: str) -> Listed:
    return listing.of(service, tx, [entries.get(tx, message_id)])[0]
