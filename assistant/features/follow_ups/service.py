"""Seeing follow-ups through, and listing and cancelling them."""

import logging
from dataclasses import dataclass, replace
from datetime import timedelta

from assistant.accounts.connecting import AccountError, Unreachable
from assistant.errors import Conflict, Refusal, Unavailable
from assistant.features.follow_ups import nudges, store, watching
from assistant.features.follow_ups.store import FOLLOW_UP, Status, Watch
from assistant.ledger import bulletins
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, Actor
from assistant.service import Service

log = logging.getLogger(__name__)

# An answer ends a follow-up silently, so there is no hurry until a nudge waits.
SELDOM, SOON = timedelta(minutes=15), timedelta(minutes=1)
PATIENCE = timedelta(hours=1)  # after the deadline, before the person hears of an outage
ENDED_LISTED = 50
PAGE = "/follow-ups"


@dataclass(frozen=True)
class Listed:
    watch: Watch
    nudge: Action | None


def every(service: Service) -> list[Listed]:
    with service.ledger.read() as tx:
        found = [nudges.with_outcome(service, tx, w) for w in store.every(tx, ENDED_LISTED)]
        found.sort(key=lambda watch: watch.status.ended)
        return [Listed(watch, nudges.of(tx, watch)) for watch in found]


def cancel(service: Service, watch_id: str, by: Actor) -> Listed:
    with service.write() as tx:
        watch = nudges.with_outcome(service, tx, store.get(tx, watch_id))
        if watch.status.ended:
            raise Conflict(f"This follow-up has ended as {watch.status}, so nothing was changed.")
        if not nudges.withdraw(tx, watch, by, "The follow-up was cancelled."):
            raise Conflict(
                "The nudge may have gone, so it is too late to cancel. See its card.", code="begun"
            )
        watch = watch.ended(Status.CANCELLED, "", tx.now)
        store.save(tx, watch)
        return Listed(watch, nudges.of(tx, watch))


def check_due(service: Service) -> None:
    """Safe to call at any time, from any number of workers."""
    with service.ledger.read() as tx:
        due = store.due(tx)
    outage = ""  # after one timeout, the other follow-ups do not wait for theirs
    for each in due:
        if not (watch := _claim(service, each.id)):
            continue
        try:
            if outage:
                raise Unreachable(outage)
            _check(service, watch)
        except Unavailable:
            raise
        except AccountError as error:
            log.warning("follow_up.mailbox_failed", extra={"action_id": watch.action_id})
            outage = str(error) if isinstance(error, Unreachable) else ""
            _hold(service, watch, f"Your mail could not be checked. {error}")
        except Exception:
            log.exception("follow_up.crashed", extra={"action_id": watch.action_id})
            _hold(service, watch, "Countersign met an unexpected error; see the worker's log.")


def _claim(service: Service, watch_id: str) -> Watch | None:
    """Putting the next look off keeps other workers away, and outlasts a crash in this one."""
    with service.write() as tx:
        watch = store.get(tx, watch_id)
        if not watch.due_at or watch.due_at > tx.now:
            return None
        watch = nudges.with_outcome(service, tx, replace(watch, due_at=tx.now + SOON))
        store.save(tx, watch)
    return None if watch.status.ended else watch


def _check(service: Service, watch: Watch) -> None:
    # This is decided first, so that a nudge rests on a look that began after the deadline.
    overdue = watch.status is Status.WATCHING and watch.deadline <= service.ledger.clock()
    try:
        found = watching.look(service, watch, overdue=overdue)
    except (AccountError, Unavailable):
        raise
    except Refusal as refusal:
        with service.write() as tx:
            if _unchanged(service, tx, watch):
                store.save(tx, _without_mail(tx, watch, refusal, overdue=overdue))
        return
    with service.write() as tx:
        if _unchanged(service, tx, watch):
            store.save(tx, _after(service, tx, found))


def _unchanged(service: Service, tx: Transaction, watch: Watch) -> bool:
    """The person or another worker may have moved it on during the look."""
    return nudges.with_outcome(service, tx, store.get(tx, watch.id)).status is watch.status


def _after(service: Service, tx: Transaction, found: watching.Findings) -> Watch:
    watch = found.watch
    for report_id, text in found.bounces.items():
        _tell(tx, watch, f"bounce:{report_id}", "A mail may not have arrived", text)
    if found.answer:
        # A nudge that is being sent may yet come back, and is withdrawn at the next look.
        free = nudges.withdraw(tx, watch, FOLLOW_UP, found.answer)
        return watch.ended(Status.ANSWERED, found.answer, tx.now) if free else watch
    if found.nudge:
        return nudges.propose(service, tx, watch, found.nudge)
    return _resting(tx, watch)


def _without_mail(tx: Transaction, watch: Watch, cause: Refusal, *, overdue: bool) -> Watch:
    """Until the deadline, the mail may yet be sent, filed or put back."""
    if isinstance(cause, watching.Unsent):
        return watch.ended(Status.DROPPED, str(cause), tx.now)
    if overdue:
        _tell(tx, watch, f"dropped:{watch.id}", "A follow-up ended with no nudge", str(cause))
        return watch.ended(Status.DROPPED, str(cause), tx.now)
    return _resting(tx, replace(watch, note=str(cause)))


def _resting(tx: Transaction, watch: Watch) -> Watch:
    if watch.status is Status.NUDGING:
        return watch
    pause = SELDOM if watch.message_id else SOON
    return replace(watch, due_at=min(tx.now + pause, watch.deadline))


def _hold(service: Service, watch: Watch, cause: str) -> None:
    """A look that failed says nothing of an answer, so the nudge waits for one that works."""
    with service.write() as tx:
        if not _unchanged(service, tx, watch):
            return
        store.save(tx, replace(watch, note=cause))
        if watch.status is Status.WATCHING and watch.deadline + PATIENCE <= tx.now:
            _tell(tx, watch, f"held:{watch.id}", "A follow-up is held up", cause)


def _tell(tx: Transaction, watch: Watch, key: str, title: str, text: str) -> None:
    about = f"“{watch.subject}” to {', '.join(watch.awaiting)}"
    bulletins.post(tx, f"follow-up:{key}", title, f"{about}. {text}", PAGE)
