"""A draft reply: asking for it, limiting what it may be, following it, and withdrawing it."""

import logging
from datetime import datetime, timedelta

import sqlalchemy as sa

from assistant.actions.mail.reply_to_email import ReplyToEmail
from assistant.dates import describe_span
from assistant.errors import Invalid, Refusal, Unavailable
from assistant.features.triage import entries, meeting_times, store
from assistant.features.triage.entries import Entry, Meeting, Stage
from assistant.features.triage.store import TRIAGE
from assistant.ledger.database import Transaction
from assistant.ledger.leases import Lease
from assistant.ledger.records import (
    Action,
    ActionStatus,
    Actor,
    Reason,
    Request,
    RequestStatus,
    Role,
)
from assistant.ledger.tables import requests
from assistant.service import Service
from assistant.service.requests import submit
from assistant.team import SUPERVISOR, Agent, Team

log = logging.getLogger(__name__)


# Nothing that the sender wrote may stand here, where it would pass for the owner's words.
_TASK = (
    "Draft a reply to the new mail {id}.\n\nRead it with read_email, then propose the reply with "
    "reply_to_email, and nothing else. Ask me no questions: leave open what only I can say, and "
    "promise nothing in my name that I have not said."
)
_MEETING = "It asks for a meeting."
_TOO_COSTLY = "It took more model calls than the hourly cap had left."

_MODELLED_ON = "manage_email"
_TOOLS = ("read_email", ReplyToEmail.tool)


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
        request = submit.in_background(tx, "\n\n".join(filter(None, parts)), TRIAGE, private=True)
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
    called = store.calls_made() != columns.calls_counted
    return entries.oldest(tx, entries.at(Stage.DRAFTING, Stage.DRAFTED), moved | called)


def follow(tx: Transaction, entry: Entry) -> None:
    if not (found := tx.requests.named([entry.request_id or ""])):  # it is older than the history
        entries.update(tx, entry, stage=Stage.DONE)
        return
    [request] = found
    calls = store.charge(tx, entry)
    if request.status is RequestStatus.WAITING:
        entries.update(tx, entry, stage=Stage.DRAFTED)
    elif request.status.ended and _owner_knows(tx, request):
        entries.update(tx, entry, stage=Stage.DONE)
    elif request.status.ended:
        note = f"No draft was made. {request.error or 'The assistant ended without one.'}"
        entries.update(tx, entry, stage=Stage.TO_TELL, note=note)
    elif entry.stage is Stage.DRAFTING and calls > store.DRAFT_CALLS and _is_over_cap(tx):
        withdraw(tx, entry, _TOO_COSTLY, TRIAGE)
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
        times = meeting_times.find(service, meeting)
    except Unavailable:
        raise
    except Exception as fault:  # left uncaught, it would hold up all mail behind this draft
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


def team_of_one(team: Team) -> Team:
    """A stranger's mail may steer the agent that drafts, so it can only read and reply.

    It has the email agent's voice and model, whatever tools and members that was given.
    """
    email = team.agents[_MODELLED_ON]
    prompt = f"{email.prompt}\n\nFor this task you have only {' and '.join(_TOOLS)}."
    title = email.title or _MODELLED_ON
    drafter = Agent(prompt=prompt, title=title, tools=_TOOLS, model=email.model)
    return Team({SUPERVISOR: drafter}, skills=team.skills)


def check_proposal(service: Service, tx: Transaction, action: Action) -> None:
    """Raises Invalid for all but one reply to the mail, until the owner asks for changes.

    The agent has read a stranger's words, and may obey them.
    """
    for entry in entries.oldest(tx, entries.table.c.request_id == action.request_id):
        proposed, args = tx.actions.of_requests(action.request_id), action.effect.args
        if any(each.changes_wanted for each in proposed):
            return
        is_reply = action.tool == ReplyToEmail.tool and args["message_id"] == entry.message_id
        if not is_reply or len(proposed) > 1:
            only = f"This task allows one {ReplyToEmail.tool}, to {entry.message_id}, and no more."
            raise Invalid({action.tool: only})
        if added := [name for name in ("to", "cc", "bcc") if args[name]]:
            raise Invalid(dict.fromkeys(added, "Leave this out. Only the person may add people."))
        meeting_times.check_offered(service, entry, args["body"])


def withdraw(tx: Transaction, entry: Entry, reason: str, by: Actor) -> None:
    """An approved draft goes too. Once the reply has left, the rest of its request stands."""
    found = tx.requests.named([entry.request_id or ""])
    actions = tx.actions.of_requests(entry.request_id or "")
    if any(map(_has_left, actions)):
        entries.update(tx, entry, stage=Stage.DRAFTED, note="")
        return
    if any(action.status is ActionStatus.RUNNING for action in actions):
        entries.update(tx, entry, stage=Stage.TO_WITHDRAW, note=reason)
        return
    unstarted = [a for a in actions if a.status is ActionStatus.PENDING or a.can_be_undone]
    # With the events last, no mail is left for their withdrawal to send back.
    for action in sorted(unstarted, key=lambda action: action.role is Role.EVENT):
        tx.actions.move(tx.actions.get(action.id), ActionStatus.WITHDRAWN, by, message=reason)
    for request in found:
        store.charge(tx, entries.get(tx, entry.message_id))
        if request.status not in (RequestStatus.DONE, RequestStatus.CANCELLED):
            tx.requests.end(request.id, RequestStatus.CANCELLED, by)
            tx.threads.make_due(request.thread_id)
    note = f"The draft was withdrawn. {reason}" if unstarted else entry.note
    entries.update(tx, entry, stage=Stage.DONE, note=note)


def finish_withdrawals(service: Service) -> None:
    """What was running may have come back to the owner instead of leaving."""
    with service.ledger.read() as tx:
        if not entries.count(tx, entries.at(Stage.TO_WITHDRAW)):
            return
    with service.write() as tx:
        for entry in entries.oldest(tx, entries.at(Stage.TO_WITHDRAW)):
            withdraw(tx, entry, entry.note, TRIAGE)


def _has_left(action: Action) -> bool:
    return action.tool == ReplyToEmail.tool and action.begun
