"""What a person can do about an action that is stuck, has failed or is only partly done."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from assistant.accounts.connecting import AccountError
from assistant.actions import load
from assistant.actions.steps import any_untried, open_steps
from assistant.errors import Conflict, Forbidden, Invalid, NotFound
from assistant.ledger.database import Transaction
from assistant.ledger.journal import Journal
from assistant.ledger.records import Action, ActionStatus, Actor, Reason
from assistant.service import Service
from assistant.service.decisions import decide, edits, needed_accounts, plans, review
from assistant.service.delegates import authority, viewing
from assistant.service.delegates.coverage import covers
from assistant.service.execution import chores, outcomes
from assistant.service.reading import queries

_WENT_WRONG = (ActionStatus.FAILED, ActionStatus.PARTIAL)
_UNDER_WAY = (ActionStatus.APPROVED, ActionStatus.RUNNING)


def draft(service: Service, action: Action) -> Action:
    """The card that proposing it again would make. Nothing is saved."""
    if not (service.delegate and action.can_be_proposed_again):
        return _draft(service, action)
    by = Actor(service.delegate.name, "page")
    with service.ledger.read() as tx:
        stored = authority.action(service, tx, action.id, by)
    whole = _whole_draft(service, stored)
    with service.ledger.read() as tx:
        return viewing.in_form(service, tx, [whole], ())[0]


def _whole_draft(service: Service, action: Action) -> Action:
    """For a delegate, what is left to do must be within the grant too."""
    if not service.delegate:
        return _draft(service, action)
    with suppress(NotFound, Invalid, Conflict, AccountError):  # their words may tell of anything
        made = _draft(service.whole, action)
        if covers(service, service.delegate.grant, made.tool, made.effect):
            return made
    raise Forbidden("Only the owner can propose the rest of this again.")


def _draft(service: Service, action: Action) -> Action:
    if action.send_at and action.send_at <= service.now():
        action = replace(action, send_at=None)  # its time came, so the new card has none
    if action.status is not ActionStatus.PARTIAL or not action.can_be_proposed_again:
        return action
    whole = load(action, service.now())
    rest = whole.remainder(action, service.now(), service.accounts)
    if needed_accounts.lacks_sender(service.accounts, action.effect):
        # No look can succeed before the person has chosen another sender.
        kind = rest.under(whole.terms)
        effect = replace(action.effect, args=kind.arguments(), headline=kind.headline())
    else:
        kind, current = review.look(service, rest)
        effect = review.carry_over(action.effect, current, kind)
    return replace(
        action, tool=kind.tool, effect=effect, proposed_args=effect.args, journal=Journal()
    )


def propose_again(
    service: Service, action_id: str, revision: int, changes: Mapping[str, Any], by: Actor
) -> Action:
    """Make a card of what was not done. It needs no graph, so the model may be down."""
    service = authority.service_for(service, by)
    with service.ledger.read() as tx:
        seen = _open_to_another_try(authority.action(service, tx, action_id, by), revision)
    edit = edits.apply(service, _whole_draft(service, seen), changes)
    effect = edit.effect
    with service.write() as tx:
        latest = _open_to_another_try(tx.actions.get(action_id), revision)
        if latest.effect != seen.effect:  # a late receipt has come, which raises no revision
            raise Conflict("This action has just changed. Look at it again.", code="stale_revision")
        request = tx.requests.get(seen.request_id)
        if request.backed_up_at:
            effect = effect.with_doubt(review.restored(service, request.backed_up_at))
        effect = plans.with_news_of_events(seen, effect, tx.actions.of_requests(request.id))
        proposed = tx.actions.add(
            request, edit.kind.tool, effect, by, latest, seen.role, edit.send_at
        )
    return queries.as_of_now(service, proposed)


def dismiss(service: Service, action_id: str, revision: int, by: Actor) -> Action:
    """Leave it as it is, and take it out of the queue. It can still be proposed again."""
    service = authority.service_for(service, by)
    with service.write() as tx:
        action = authority.action(service, tx, action_id, by)
        if not (action.status.ended and action.needs_person):
            raise Conflict(
                "Only a failure that is still in the queue can be dismissed. "
                + _summary(service, tx, action)
            )
        dismissed = tx.actions.dismiss(decide.checked(action, revision, action.status), by)
    return queries.as_of_now(service, dismissed)


def try_now(service: Service, action_id: str, revision: int, by: Actor) -> Action:
    """Cut short the wait for the next try, or have a chore that failed done again."""
    service = authority.service_for(service, by)
    with service.write() as tx:
        action = authority.action(service, tx, action_id, by)
        decide.checked(action, revision, action.status)
        if action.status.ended and action.journal.failed_chores:
            action = chores.postpone_again(tx, action)
        elif action.status is ActionStatus.APPROVED and action.attempts:
            action = tx.actions.update(action, due_at=tx.now)
        elif action.status is not ActionStatus.RUNNING:
            raise Conflict(f"This waits for no further try. {_summary(service, tx, action)}")
        tx.actions.log(action, "hurried", by)
        tx.work.actions = True
    return queries.as_of_now(service, action)


def stop(service: Service, action_id: str, revision: int, by: Actor) -> Action:
    """Have no more of an approved action carried out. If none of it was, it is a card again."""
    service = authority.service_for(service, by)
    with service.write() as tx:
        action = decide.checked(authority.action(service, tx, action_id, by), revision, *_UNDER_WAY)
        if (action := stop_in(service, tx, action, by)).can_be_undone:
            action = tx.actions.move(action, ActionStatus.PENDING, by)
    return queries.as_of_now(service, action)


def stop_in(service: Service, tx: Transaction, action: Action, by: Actor) -> Action:
    """Stop what can be stopped. One that has not begun is left approved, for the caller to move."""
    action = tx.actions.stop(action)
    unknown = action.status is ActionStatus.UNKNOWN and action.reason is not Reason.STOPPED
    if not (action.begun and (action.can_be_stopped or unknown)):
        return action
    steps = load(action, service.now()).steps()
    untried = any_untried(steps, action.journal)
    if not (untried if unknown else any(open_steps(steps, action.journal))):
        return action  # nothing more would happen anyway
    action = tx.actions.update(action, reason=Reason.STOPPED)
    if action.status is not ActionStatus.APPROVED and action.journal.started:
        # The server may have that step already, so its worker has to tell what came of it.
        tx.actions.log(action, "stopping", by)
        return action
    return outcomes.conclude(tx, action, outcomes.STOPPED, by, untried=untried)


def _summary(service: Service, tx: Transaction, action: Action) -> str:
    shown = viewing.in_form(service, tx, [action], ())[0] if service.delegate else action
    return queries.summary(service, shown)


def _open_to_another_try(action: Action, revision: int) -> Action:
    decide.checked(action, revision, *_WENT_WRONG)
    if action.followed_by:
        raise Conflict(
            f"This has been proposed again already, as {action.followed_by}.",
            code="already_proposed",
        )
    if action.reversal:
        raise Conflict(f"This is {action.reversal.label.lower()}, so it cannot be finished.")
    if action.status is ActionStatus.FAILED and action.begun:
        raise Conflict("An earlier try has turned out to have worked.", code="begun")
    if not action.can_be_proposed_again:
        raise Conflict("Every step of this was done, so there is nothing to propose again.")
    return action
