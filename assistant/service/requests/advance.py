"""Moving a thread on: running the agents until they finish or wait for a person."""

import logging
import threading
from contextlib import nullcontext, suppress
from typing import Protocol

from assistant.access import delegates
from assistant.errors import Unavailable
from assistant.ledger.leases import Lease, LeaseLost
from assistant.ledger.records import ASSISTANT, Request, RequestStatus
from assistant.service import Service
from assistant.service.delegates.narrowing import narrowed
from assistant.service.requests import failures
from assistant.service.requests.submit import supersede
from assistant.service.requests.turn import Turn, TurnCancelled, TurnFailed

log = logging.getLogger(__name__)

_UNFINISHED = [status for status in RequestStatus if not status.ended]

# A crash takes down all the requests of a worker, not only the one that caused it. After two,
# the suspects run one at a time, so that further crashes count against the guilty one alone.
SUSPECT_AFTER_CRASHES = 2
MAX_CRASHES = 4
_one_suspect = threading.Lock()


class Runner(Protocol):
    def run(self, turn: Turn) -> str | None:
        """Start or continue the turn. Returns the answer, or None while an action is open."""

    def forget(self, thread_id: str, lease: Lease) -> None:
        """Drop the thread's checkpoint."""


def advance(service: Service, runner: Runner, thread_id: str) -> None:
    """Do all of the thread's work. Safe to call at any time, from any number of workers."""
    with service.ledger.read() as tx:
        # Work that comes in while another worker holds the lease is not lost: that worker lets go
        # only in a transaction in which the thread has not been made due again.
        if tx.threads.times_due(thread_id) is None or tx.leases.is_held(thread_id):
            return
    with service.ledger.hold(thread_id) as lease, suppress(LeaseLost):
        while lease and not _work_through(service, runner, thread_id, lease):
            pass


def _work_through(service: Service, runner: Runner, thread_id: str, lease: Lease) -> bool:
    """Returns whether that was all."""
    with service.ledger.read() as tx:
        if (times_due := tx.threads.times_due(thread_id)) is None:
            return True
        unfinished = tx.requests.having(thread_id, *_UNFINISHED)
    for request in unfinished:
        _take_up(service, runner, request, lease)
    with service.ledger.read() as tx:
        latest = tx.requests.last_status(thread_id)
    # A failed request keeps its checkpoint, for a retry to go on from.
    if latest in (None, RequestStatus.DONE, RequestStatus.CANCELLED):
        runner.forget(thread_id, lease)
    with service.ledger.write(lease, durable=False) as tx:
        if cleared := tx.threads.clear(thread_id, times_due):
            service.ledger.let_go(tx, lease)
    return cleared


def _take_up(service: Service, runner: Runner, request: Request, lease: Lease) -> None:
    crashes = request.starts if lease.inherited else 0
    with _one_suspect if SUSPECT_AFTER_CRASHES <= crashes < MAX_CRASHES else nullcontext():
        if turn := _begin(service, request.id, lease, crashes):
            _run(runner, turn)


def _begin(service: Service, request_id: str, lease: Lease, crashes: int) -> Turn | None:
    with service.write(lease) as tx:
        request = tx.requests.get(request_id)
        if request.status.ended:
            return None
        if crashes >= MAX_CRASHES:
            error = (
                f"The worker died {crashes} times in a row while it worked on this request, so "
                "the request was stopped. Check the worker's log and its memory, then retry."
            )
            failures.fail(tx, request_id, error)
            return None
        # An earlier request may have paused only after this one was submitted.
        supersede(service, tx, request, ASSISTANT)
        tx.requests.update(request_id, status=RequestStatus.RUNNING, starts=crashes + 1)
        delegate = delegates.named(tx, tx.requests.origin(request_id))
    # The runner adds as much of the thread as its model has room for.
    return Turn(narrowed(service, delegate) if delegate else service, lease, request, earlier=())


def _run(runner: Runner, turn: Turn) -> None:
    request_id = turn.request.id
    answer = error = None
    # A card that may have been before the person stays theirs to decide.
    shown = {action.id for action in turn.actions().values()}
    try:
        answer = runner.run(turn)
    except TurnCancelled:
        return
    except TurnFailed as failure:
        error = str(failure)
    except (LeaseLost, Unavailable):
        raise  # the thread stays due, so the request is taken up again
    except Exception as fault:
        log.exception("request.crashed", extra={"request_id": request_id})
        error = (
            f"Countersign met an unexpected error ({type(fault).__name__}); the worker's log "
            "has the details. Retry, or send the request as a new message."
        )

    features = turn.service.whole.features if answer is None and error is None else ()
    at_pause = [each.on_pause(turn.service.whole, turn.request, shown) for each in features]
    with turn.service.write(turn.lease) as tx:
        if tx.requests.get(request_id).status is not RequestStatus.RUNNING:
            return
        if error is not None:
            failures.fail(tx, request_id, error)
        elif answer is not None:
            tx.requests.end(request_id, RequestStatus.DONE, ASSISTANT, answer=answer)
        else:
            tx.requests.update(request_id, status=RequestStatus.WAITING, starts=0)
            for hook in at_pause:
                hook(tx)
