"""Finding requests by their words and by what has come of them."""

from itertools import islice

from assistant.ledger import searching
from assistant.ledger.records import ActionStatus, Page, Request, RequestStatus
from assistant.service import Service
from assistant.service.reading import queries
from assistant.service.requests.outcome import results
from assistant.service.requests.state import State, state_of

# For each outcome that can be asked for, SQL leaves out the requests that cannot have it. `_has`
# judges the rest by the rules of the badge and the outcome, so that the two never disagree.
OUTCOMES = {
    State.NEEDS_YOU: searching.NEEDS_PERSON,
    State.LATER: searching.with_action(ActionStatus.APPROVED),
    State.DONE: searching.with_action(ActionStatus.DONE) | searching.TOUCHED,
    State.PARTIAL: searching.NOT_PLAINLY_DONE,
    State.FAILED: (
        searching.with_action(ActionStatus.FAILED)
        | searching.ended(RequestStatus.FAILED)
        | searching.REFUSED_PROPOSAL
    ),
    State.UNKNOWN: (
        searching.with_action(ActionStatus.UNKNOWN, ActionStatus.ABANDONED)
        | searching.TOUCHED
        | searching.RESTORED
    ),
    State.UNDELIVERED: searching.UNDELIVERED,
    State.REJECTED: searching.with_action(ActionStatus.REJECTED),
    State.WITHDRAWN: searching.with_action(ActionStatus.WITHDRAWN),
    State.EXPIRED: searching.with_action(ActionStatus.EXPIRED),
    State.CANCELLED: searching.ended(RequestStatus.CANCELLED),
    State.ANSWERED: searching.ended(RequestStatus.DONE) & ~searching.with_action(ActionStatus.DONE),
}


def find(
    service: Service,
    words: str = "",
    outcome: State | None = None,
    cursor: int | None = None,
    limit: int = 50,
) -> Page[Request]:
    """Newest first. There is a next page only if a request is on it."""
    found: list[Request] = []
    with service.ledger.read() as tx:
        narrowing = [OUTCOMES[outcome]] if outcome else []
        # A delegate's words must not find what is stored with a request and hidden from them.
        narrowing += [searching.asked_by(service.delegate.name)] if service.delegate else []
        ids = searching.search(tx.connection, "" if service.delegate else words, cursor, *narrowing)
        while len(found) <= limit and (batch := list(islice(ids, limit + 1))):
            read = queries.with_actions(service, tx, tx.requests.named(batch)[::-1])
            read = [it for it in read if not service.delegate or searching.matches(it, words)]
            found += [each for each in read if not outcome or _has(each, outcome)]
    return Page(found[:limit], found[limit - 1].seq if len(found) > limit else None)


def _has(request: Request, outcome: State) -> bool:
    """As a whole or in one action: a failed mail is found although its event was booked."""
    if outcome is State.NEEDS_YOU:
        return request.needs_person or any(action.needs_person for action in request.actions)
    parts = {request.status.name} - {RequestStatus.DONE.name}
    parts |= {result.name for _, result in results(request)}
    return outcome.name in parts or state_of(request) is outcome
