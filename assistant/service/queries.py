"""Reading requests and actions as a person should see them now."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from assistant.actions import load
from assistant.errors import NotFound
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Entry, Page, Request, RequestStatus
from assistant.service import Service

HISTORY_AT_ONCE = 200
NEEDING_PERSON = frozenset(status for status in ActionStatus if status.needs_person)
_STANDING = {
    ActionStatus.PENDING: "Waiting for a decision",
    ActionStatus.APPROVED: "Approved, not yet carried out",
    ActionStatus.RUNNING: "Being carried out",
    ActionStatus.REJECTED: "Rejected, so not done",
    ActionStatus.WITHDRAWN: "Withdrawn, so not done",
    ActionStatus.EXPIRED: "Expired with no decision, so not done",
    ActionStatus.ANSWERED: "Answered",
}


@dataclass(frozen=True)
class Conversation:
    id: str
    requests: Sequence[Request]
    history: Sequence[Entry]


def request(service: Service, request_id: str) -> Request:
    with service.ledger.read() as tx:
        return with_actions(service, tx, [tx.requests.get(request_id)])[0]


def requests(
    service: Service,
    thread_id: str | None = None,
    status: RequestStatus | None = None,
    cursor: int | None = None,
    limit: int = 50,
) -> Page[Request]:
    with service.ledger.read() as tx:
        page = tx.requests.page(thread_id, status, cursor, limit)
        return Page(with_actions(service, tx, page.items), page.next)


def conversation(service: Service, thread_id: str) -> Conversation:
    with service.ledger.read() as tx:
        found = tx.requests.of_thread(thread_id)
        if not found:
            raise NotFound(f"There is no conversation {thread_id!r}. Check the address.")
        history = tx.history.of_thread(thread_id)
        return Conversation(thread_id, with_actions(service, tx, found), history)


def action(service: Service, action_id: str) -> Action:
    with service.ledger.read() as tx:
        return as_of_now(service, tx.actions.get(action_id))


def actions(
    service: Service,
    statuses: Collection[ActionStatus] = (),
    cursor: int | None = None,
    limit: int = 50,
) -> Page[Action]:
    with service.ledger.read() as tx:
        page = tx.actions.page(statuses, cursor, limit)
    return Page([as_of_now(service, action) for action in page.items], page.next)


def waiting_count(service: Service) -> int:
    with service.ledger.read() as tx:
        return tx.actions.count(NEEDING_PERSON)


def summary(service: Service, action: Action) -> str:
    """Where an action stands, in one line that no model had a hand in."""
    if action.receipt:
        line = action.receipt.summary
    else:
        headline = " ".join(load(action, service.now()).headline().split())
        standing = _STANDING[action.status]
        line = (
            f"{standing.removesuffix(', so not done') if action.doubt else standing}: {headline}."
        )
    return f"{line} {action.doubt.message}" if action.doubt else line


def history(service: Service, after: int = 0) -> Iterator[Entry]:
    """Oldest first, read in parts so that a slow reader holds no transaction open."""
    while True:
        with service.ledger.read() as tx:
            entries = tx.history.after(after, HISTORY_AT_ONCE)
        if not entries:
            return
        yield from entries
        after = entries[-1].seq


def with_actions(service: Service, tx: Transaction, found: Sequence[Request]) -> list[Request]:
    grouped: dict[str, list[Action]] = {request.id: [] for request in found}
    for action in tx.actions.of_requests(*grouped):
        grouped[action.request_id].append(as_of_now(service, action))
    return [replace(request, actions=tuple(grouped[request.id])) for request in found]


def as_of_now(service: Service, action: Action) -> Action:
    """Add the warnings that time has brought since the action was proposed."""
    if action.status is not ActionStatus.PENDING:
        return action
    now = service.now()
    warnings = dict.fromkeys([*action.effect.warnings, *load(action, now).notices(now)])
    return replace(action, effect=replace(action.effect, warnings=tuple(warnings)))
