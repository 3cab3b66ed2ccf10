"""The requests and actions that a caller can see: for a named token, only its own."""

from assistant.access.origins import Origins
from assistant.access.tokens import Caller
from assistant.errors import NotFound
from assistant.ledger.records import Action, ActionStatus, Page, Request, RequestStatus
from assistant.service import Service
from assistant.service.reading import queries


def request(service: Service, caller: Caller, request_id: str) -> Request:
    with service.ledger.read() as tx:
        if caller.token and not Origins.of(tx).has_request(caller.token.name, request_id):
            raise NotFound(f"There is no request {request_id!r}. Check the id.")
    return queries.request(service, request_id)


def action(service: Service, caller: Caller, action_id: str) -> Action:
    with service.ledger.read() as tx:
        if caller.token and not Origins.of(tx).has_action(caller.token.name, action_id):
            raise NotFound(f"There is no action {action_id!r}. Check the id.")
    return queries.action(service, action_id)


def requests(
    service: Service,
    caller: Caller,
    thread_id: str | None,
    status: RequestStatus | None,
    cursor: int | None,
    limit: int,
) -> Page[Request]:
    if caller.token is None:
        return queries.requests(service, thread_id, status, cursor, limit)
    with service.ledger.read() as tx:
        ids = Origins.of(tx).request_ids(caller.token.name, thread_id, status, cursor, limit)
        found = [tx.requests.get(each) for each in ids.items]
        return Page(queries.with_actions(service, tx, found), ids.next)


def actions(
    service: Service, caller: Caller, status: ActionStatus | None, cursor: int | None, limit: int
) -> Page[Action]:
    if caller.token is None:
        return queries.actions(service, [status] if status else [], cursor, limit)
    with service.ledger.read() as tx:
        ids = Origins.of(tx).action_ids(caller.token.name, status, cursor, limit)
    return Page([queries.action(service, each) for each in ids.items], ids.next)
