"""Seeing follow-ups through, and listing and cancelling them."""

import logging
from dataclasses import replace
from datetime import datetime, timedelta

from assistant.accounts.connecting import AccountError, Unreachable
from assistant.actions.mail.reply_to_email import ReplyToEmail
from assistant.errors import Conflict, Refusal, Unavailable
from assistant.features.follow_ups import nudges, standing, store, watching
from assistant.features.follow_ups.standing import Standing
from assistant.features.follow_ups.store import FOLLOW_UP, Status, Watch
from assistant.ledger import bulletins
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Actor
from assistant.service import Service
from assistant.service.awaiting import cards
from assistant.service.awaiting.nudges import warnings
from assistant.service.delegates import authority

log = logging.getLogger(__name__)

# An answer ends a follow-up silently, so there is no hurry until a nudge waits.
SELDOM, SOON = timedelta(minutes=15), timedelta(minutes=1)
PATIENCE = timedelta(hours=1)  # after the deadline, before the person hears of an outage
ENDED_LISTED = 50
PAGE = "/follow-ups"
TOO_LATE = "The nudge may have gone, so it is too late to cancel. See its card."


def every(service: Service) -> list[Standing]:
    authority.owner_only(service)
    with service.ledger.read() as tx:
        found = [standing.of(service, tx, watch) for watch in store.every(tx, ENDED_LISTED)]
    return sorted(found, key=lambda each: each.watch.status.ended)


def cancel(service: Service, watch_id: str, by: Actor) -> Standing:
    authority.owner_only(service, by)
    with service.write() as tx:
        now = _read(service, tx, watch_id)
        if (status := now.watch.status).ended:
            raise Conflict(f"This follow-up has ended as {status}, so nothing was changed.")
        cancel_in(tx, now.watch, now.nudge, by)
        return _read(service, tx, watch_id)


def cancel_in(tx: Transaction, watch: Watch, nudge: Action | None, by: Actor) -> None:
    if not cards.withdraw(tx, nudge, by, "The follow-up was cancelled."):
        raise Conflict(TOO_LATE, code="begun")
    _end(tx, watch.ended(Status.CANCELLED, "", tx.now))


def check_due(service: Service) -> None:
    """Safe to call at any time, from any number of workers."""
    with service.ledger.read() as tx:
        due = store.due(tx)
    outages: dict[str, str] = {}  # after one timeout, that account's others do not wait for theirs
    for watch in due:
        account = ""
        try:
            if not (claimed := _claim(service, watch.id)):
                continue
            if outage := outages.get(account := claimed.account_tag):
                raise Unreachable(outage)
            _check(service, claimed)
        except Unavailable:
            raise
        except AccountError as error:
            log.warning("follow_up.mailbox_failed", extra={"action_id": watch.action_id})
            outages[account] = str(error) if isinstance(error, Unreachable) else ""
            _hold(service, watch.id, f"Your mail could not be checked. {error}")
        except Exception:
            log.exception("follow_up.crashed", extra={"action_id": watch.action_id})
            _hold(service, watch.id, "Countersign met an unexpected error; see the worker's log.")


def check_before_nudge(service: Service, action: Action) -> None:
    """Withdraw a nudge that is about to go if the answer has come, or send it back if it may have.

    Whatever keeps the mailbox from being asked is raised, so that the nudge does not go unchecked.
    """
    if action.tool != ReplyToEmail.tool:
        return
    with service.ledger.read() as tx:
        if not (watch := store.with_nudge(tx, action.request_id)):
            return
        before = standing.of(service, tx, watch)
    _record(service, before, watching.look(service, before, overdue=False))


def _read(service: Service, tx: Transaction, watch_id: str) -> Standing:
    return standing.of(service, tx, store.get(tx, watch_id))


def _claim(service: Service, watch_id: str) -> Standing | None:
    """The follow-up, if the mailbox is to be asked.

    Putting the next look off keeps other workers away, and outlasts a crash in this one.
    """
    with service.write() as tx:
        stored = store.get(tx, watch_id)
        if stored.due_at and stored.due_at > tx.now:
            return None
        now = standing.of(service, tx, stored)
        if now.watch.status.ended:
            _end(tx, now.watch, tell=now.lost and not stored.status.ended)
            return None
        now = replace(now, watch=replace(now.watch, due_at=tx.now + SOON))
        store.save(tx, now.watch)
        if not now.trail or now.trail.gone:
            return now
        if now.watch.deadline <= tx.now and now.waits_for and not now.waits_for.later:
            text = "The deadline has passed, and the mail has not gone."
            _tell(tx, now.watch, f"held:{watch_id}:mail", "A follow-up waits for its mail", text)
        return None


def _check(service: Service, before: Standing) -> None:
    watch = before.watch
    # This is decided first, so that a nudge rests on a look that began after the deadline.
    overdue = watch.status is Status.WATCHING and watch.deadline <= service.ledger.clock()
    try:
        found = watching.look(service, before, overdue=overdue)
    except (AccountError, Unavailable):
        raise
    except Refusal as refusal:
        # Until the deadline, the mail may yet be filed or put back.
        if not overdue or isinstance(refusal, watching.NotFiledYet):
            _hold(service, watch.id, str(refusal), SELDOM if watch.message_id else SOON)
            return
        with service.write() as tx:
            if _read(service, tx, watch.id).watch.status is watch.status:
                _end(tx, watch.ended(Status.DROPPED, str(refusal), tx.now), tell=True)
    else:
        _record(service, before, found)


def _record(service: Service, before: Standing, found: watching.Findings) -> None:
    watch = found.watch
    with service.write() as tx:
        now = _read(service, tx, watch.id)
        # The person or another worker may have moved it on during the look.
        if now.watch.status.ended or now.watch.status is not before.watch.status:
            return
        bulletins.withdraw(tx, f"follow-up:held:{watch.id}")
        if found.bounce:
            key = f"bounce:{watch.message_id}:{service.local(tx.now).date()}"
            _tell(tx, watch, key, "A mail may not have arrived", found.bounce)
        if found.answer:
            watch = _answered(tx, watch, now.nudge, found.answer)
        elif found.nudge:
            watch = nudges.propose(service, tx, watch, found.nudge)
        elif now.nudge:
            cards.warn(tx, now.nudge, warnings(service, found.doubts, now.account_tag))
        else:
            watch = replace(watch, due_at=_next_look(tx, watch, SELDOM))
        store.save(tx, watch)


def _answered(tx: Transaction, watch: Watch, nudge: Action | None, answer: str) -> Watch:
    # A nudge that is being sent may yet come back, and is withdrawn at the next look.
    if not cards.withdraw(tx, nudge, FOLLOW_UP, "The answer has come."):
        return watch
    # The person expects it to go, or to find their words in the queue.
    if nudge and (nudge.status in (ActionStatus.APPROVED, ActionStatus.RUNNING) or nudge.edited):
        title = "A nudge was held back, as the answer has come"
        _tell(tx, watch, f"answered:{nudge.id}", title, answer)
    return watch.ended(Status.ANSWERED, answer, tx.now)


def _end(tx: Transaction, watch: Watch, *, tell: bool = False) -> None:
    store.save(tx, watch)
    bulletins.withdraw(tx, f"follow-up:held:{watch.id}")
    if tell:
        _tell(tx, watch, f"dropped:{watch.id}", "A follow-up ended with no nudge", watch.note)


def _hold(service: Service, watch_id: str, cause: str, pause: timedelta = SOON) -> None:
    """A look that failed says nothing of an answer, so the nudge waits for one that works."""
    with service.write() as tx:
        if (watch := store.get(tx, watch_id)).status.ended:
            return
        store.save(tx, replace(watch, note=cause, due_at=_next_look(tx, watch, pause)))
        if watch.status is Status.WATCHING and watch.deadline + PATIENCE <= tx.now:
            _tell(tx, watch, f"held:{watch.id}", "A follow-up is held up", cause)


def _next_look(tx: Transaction, watch: Watch, pause: timedelta) -> datetime:
    return min(tx.now + pause, watch.deadline) if tx.now < watch.deadline else tx.now + SOON


def _tell(tx: Transaction, watch: Watch, key: str, title: str, text: str) -> None:
    about = f"“{watch.subject}” to {', '.join(watch.awaiting)}"
    bulletins.post(tx, f"follow-up:{key}", title, f"{about}. {text}", PAGE)
