"""Asking for a draft, and seeing what comes of it."""

import logging
from datetime import datetime, timedelta

import sqlalchemy as sa

from assistant.dates import describe_span
from assistant.errors import Refusal, Unavailable
from assistant.features.triage import allowance, entries, slots, store, withdrawing
from assistant.features.triage.entries import Entry, Meeting, Stage
from assistant.ledger.database import Transaction
from assistant.ledger.leases import Lease
from assistant.ledger.origins import TRIAGE
from assistant.ledger.records import Reason, Request, RequestStatus
from assistant.ledger.tables import requests
from assistant.service import Service
from assistant.service.requests import submit

log = logging.getLogger(__name__)

# Nothing that the sender wrote may stand here, where it would pass for the owner's words.
_TASK = (
    "Draft a reply to the new mail {id}.\n\nRead it with read_email, then propose the reply with "
    "reply_to_email, and nothing else. Ask me no questions: leave open what only I can say, and "
    "promise nothing in my name that I have not said."
)
_MEETING = "It asks for a meeting."
_TOO_COSTLY = "It took more model calls than the hourly cap had left."


def start(service: Service, lease: Lease, entry: Entry) -> None:
    times, about_times = _times(service, entry.meeting) if entry.meeting else ([], "")
    with service.write(lease) as tx:
        if entries.get(tx, entry.message_id).stage is not Stage.TO_DRAFT:
            return
        instructions = store.state(tx).instructions
        parts = (
            _TASK.format(id=entry.message_id),
            about_times,
            instructions and f"My instructions for new mail:\n{instructions}",
        )
        thread_id = tx.threads.add(TRIAGE.name, private=True)
        request = submit.add(tx, thread_id, "\n\n".join(filter(None, parts)), TRIAGE)
        starts = [each.isoformat() for each in times]
        values = {"request_id": request.id, "slots": starts, "calls_counted": 0, "note": ""}
        entries.update(tx, entry, stage=Stage.DRAFTING, **values)


def moved_on(tx: Transaction) -> list[Entry]:
    """The entries whose requests have news."""
    columns = entries.table.c
    resting = sa.or_(
        requests.c.status.in_([RequestStatus.QUEUED, RequestStatus.RUNNING]),
        (requests.c.status == RequestStatus.WAITING) & entries.at(Stage.DRAFTED),
    )
    moved = ~sa.exists().where(requests.c.id == columns.request_id, resting)
    called = allowance.calls_made() != columns.calls_counted
    return entries.oldest(tx, entries.at(Stage.DRAFTING, Stage.DRAFTED), moved | called)


def follow(tx: Transaction, entry: Entry) -> None:
    if not (found := tx.requests.named([entry.request_id or ""])):  # it is older than the history
        entries.update(tx, entry, stage=Stage.DONE)
        return
    [request] = found
    calls = allowance.charge(tx, entry)
    if request.status is RequestStatus.WAITING:
        entries.update(tx, entry, stage=Stage.DRAFTED)
    elif request.status.ended and _owner_knows(tx, request):
        entries.update(tx, entry, stage=Stage.DONE)
    elif request.status.ended:
        note = f"No draft was made. {request.error or 'The assistant ended without one.'}"
        entries.update(tx, entry, stage=Stage.TO_TELL, note=note)
    elif entry.stage is Stage.DRAFTING and calls > allowance.DRAFT_CALLS and _is_over_cap(tx):
        withdrawing.withdraw(tx, entry, _TOO_COSTLY, TRIAGE)
        entries.update(tx, entry, stage=Stage.TO_TELL, note=f"No draft was made. {_TOO_COSTLY}")


def _is_over_cap(tx: Transaction) -> bool:
    return store.calls_this_hour(tx) > store.state(tx).hourly_cap


def _owner_knows(tx: Transaction, request: Request) -> bool:
    """They have cancelled it, or have had a card that no standing rule took away."""
    return request.status is RequestStatus.CANCELLED or any(
        action.reason is not Reason.BLOCKED for action in tx.actions.of_requests(request.id)
    )


def _times(service: Service, meeting: Meeting) -> tuple[list[datetime], str]:
    try:
        times = slots.find(service, meeting)
    except Unavailable:
        raise
    except Exception as fault:  # or this draft would hold up all mail behind it
        if not isinstance(fault, Refusal):
            log.exception("triage.slots_crashed")
        return [], f"{_MEETING} My calendar cannot be read just now, so agree to no time."
    if not times:
        return [], f"{_MEETING} I have no free time for it in the next weeks, so agree to none."
    length, zone = timedelta(minutes=meeting.minutes), service.accounts.owner.zone.key
    listed = "\n".join(f"- {describe_span(each, each + length)}" for each in times)
    return times, (
        f"{_MEETING} I am free at these times ({zone}). Offer each of them and no other, with "
        f"the day and the hour in these digits:\n{listed}"
    )
