"""Starting, cancelling and retrying a request."""

from collections.abc import Sequence
from dataclasses import replace

from assistant.access.tokens import OWNER_NAME
from assistant.actions.fields import check_text
from assistant.errors import Conflict, Invalid, NotFound, TooMany, checking
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Actor, Request, RequestStatus, Role
from assistant.service import Service, uploads
from assistant.service.decisions import setbacks
from assistant.service.delegates import authority
from assistant.service.reading import queries

MAX_QUEUED = 1000
_REPLACED = "A newer message replaced it."
_CANCELLED = "The request was cancelled."


def submit(
    service: Service,
    text: str,
    by: Actor,
    thread_id: str | None = None,
    idempotency_key: str | None = None,
    file_ids: Sequence[str] = (),
    task: str | None = None,
) -> Request:
    """A `task` is what the agents are told instead of the text. It may tell of private data."""
    service = authority.service_for(service, by)
    text, files = checked(text), uploads.named(service, file_ids, by)
    with service.write() as tx:
        if idempotency_key and (earlier := tx.requests.with_key(by.name, idempotency_key)):
            if (earlier.text, earlier.files) != (text, files) or thread_id not in (
                None,
                earlier.thread_id,
            ):
                raise Conflict(
                    "This Idempotency-Key belongs to another request. Use a new key.",
                    code="key_reused",
                )
            return queries.with_actions(service, tx, [earlier])[0]
        if tx.requests.queued(by.name) >= MAX_QUEUED:
            raise TooMany(
                f"{MAX_QUEUED:,} requests are waiting for a worker, which is the limit. Check that "
                "a worker is running, and send this again when it has caught up.",
                wait_seconds=30,
                code="queue_full",
            )
        uploads.check_still_there(tx, files)
        if thread_id is None:
            thread_id = tx.threads.add(by.name)
        elif not _may_continue(service, by, tx.threads.origin(thread_id)):
            raise NotFound(f"There is no thread {thread_id!r}. Leave it out to start a new one.")
        request = tx.requests.add(thread_id, text, by, idempotency_key or None, files)
        if task:
            tx.requests.update(request.id, task=task)
        if files or task:
            tx.threads.make_private(thread_id)
        supersede(service, tx, request, by)
        tx.threads.make_due(thread_id)
        return replace(request, task=task)


def in_background(
    tx: Transaction, text: str, by: Actor, *, private: bool = False, task: str | None = None
) -> Request:
    """A feature's request. In a thread of its own, it neither waits for cards nor replaces them."""
    request = tx.requests.add(tx.threads.add(by.name, private=private), text, by, None)
    tx.requests.update(request.id, task=task)
    tx.threads.make_due(request.thread_id)
    return replace(request, task=task)


def supersede(service: Service, tx: Transaction, request: Request, by: Actor) -> None:
    """Set aside what earlier requests of the thread still ask of the person."""
    for earlier in tx.requests.that_may_ask(request.thread_id):
        if earlier.seq >= request.seq:
            break
        for action in tx.actions.of_requests(earlier.id):
            if goes_with_a_new_message(action):
                tx.actions.move(action, ActionStatus.WITHDRAWN, by, message=_REPLACED)
        if earlier.needs_person:
            tx.requests.update(earlier.id, setback_at=None)
        if earlier.status is RequestStatus.WAITING:
            tx.requests.end(earlier.id, RequestStatus.CANCELLED, by)


def goes_with_a_new_message(action: Action) -> bool:
    """A card that waits is withdrawn, unless it can be decided without its request."""
    lasting = action.role is Role.SUGGESTION or action.outlasts_its_turn
    return action.status is ActionStatus.PENDING and not lasting


def cancel(service: Service, request_id: str, by: Actor) -> Request:
    service = authority.service_for(service, by)
    with service.write() as tx:
        request = authority.request(service, tx, request_id, by)
        cancellable = (each.can_be_cancelled for each in tx.actions.of_requests(request.id))
        if request.status is RequestStatus.DONE and not any(cancellable):
            raise Conflict("This request is already done, so there is nothing to cancel.")
        cancel_in(service, tx, request, by)
    return queries.request(service, request_id)


def cancel_in(
    service: Service, tx: Transaction, request: Request, by: Actor, why: str = _CANCELLED
) -> list[Action]:
    """End the request, and stop its actions as far as can be. Returns those that are withdrawn."""
    actions, withdrawn = tx.actions.of_requests(request.id), []
    # With the events last, no mail is left for their withdrawal to send back.
    for each in sorted(actions, key=lambda it: it.role is Role.EVENT):
        action = setbacks.stop_in(service, tx, tx.actions.get(each.id), by)
        if action.status is ActionStatus.PENDING or action.can_be_undone:
            withdrawn.append(tx.actions.move(action, ActionStatus.WITHDRAWN, by, message=why))
    if request.status not in (RequestStatus.DONE, RequestStatus.CANCELLED):
        tx.requests.end(request.id, RequestStatus.CANCELLED, by)
        tx.threads.make_due(request.thread_id)
    elif any(each.can_be_cancelled for each in actions):
        tx.history.append(request.id, None, "request.stopped", by)
    return withdrawn


def retry(service: Service, request_id: str, by: Actor) -> Request:
    service = authority.service_for(service, by)
    with service.write() as tx:
        request = authority.request(service, tx, request_id, by)
        if request.status is not RequestStatus.FAILED:
            raise Conflict(f"This request is {request.status}. Only a failed one can be retried.")
        if authority.asker_is_gone(service, tx, request.id):
            raise Conflict("Whoever asked for this is no delegate any more. Ask for it yourself.")
        if not tx.requests.is_last(request):
            raise Conflict(
                "The conversation has moved on. Send this as a new message instead.",
                code="superseded",
            )
        tx.requests.requeue(request.id, by)
        tx.threads.make_due(request.thread_id)
    return queries.request(service, request_id)


def checked(text: str) -> str:
    if not text.strip():
        raise Invalid({"text": "The request is empty. Write what you would like done."})
    with checking("text"):
        return check_text(text)


def _may_continue(service: Service, by: Actor, origin: str | None) -> bool:
    """The thread keeps its origin, so the owner's rules do not come to apply in it."""
    return origin == by.name or (by.name == OWNER_NAME and bool(service.feature_behind(origin)))
