"""A person's word on an action whose outcome is unknown."""

from typing import Literal

from assistant.actions import load
from assistant.actions.steps import open_steps
from assistant.ledger.database import Transaction
from assistant.ledger.journal import REST, Outcome, StepState
from assistant.ledger.records import ASSISTANT, Action, ActionStatus, Actor
from assistant.service import Service
from assistant.service.decisions import decide, plans, timing
from assistant.service.delegates import authority
from assistant.service.execution import outcomes
from assistant.service.reading import queries

Settlement = Literal["done", "abandoned", "retry"]


def settle(
    service: Service, action_id: str, outcome: Settlement, revision: int, by: Actor
) -> Action:
    service = authority.service_for(service, by)
    with service.write() as tx:
        action = authority.action(service, tx, action_id, by)
        decide.checked(action, revision, ActionStatus.UNKNOWN)
        settled = _SETTLEMENTS[outcome](service.whole, tx, action, by)
    return queries.as_of_now(service, settled)


def retry(service: Service, tx: Transaction, action: Action, by: Actor) -> Action:
    again = tx.actions.move(
        action, ActionStatus.APPROVED, by, wait=timing.undo_delay(service, action)
    )
    plan = tx.actions.of_requests(action.request_id)
    effect = plans.with_news_of_events(again, again.effect, plan)
    if effect == again.effect or again.journal.any_worked:
        return again
    return tx.actions.move(again, ActionStatus.PENDING, ASSISTANT, effect=effect)


def confirm(service: Service, tx: Transaction, action: Action, by: Actor) -> Action:
    """Count the started steps as done. Mail that was to follow them now does, unless stopped."""
    tx.actions.log(action, "confirmed", by)
    kind = load(action, service.now())
    steps, summary = kind.steps(), f"{_who(by)} confirmed that this arrived: {kind.headline()}."
    for step in steps:
        if step.name in action.journal.started:
            dated = action.journal[step.name].dated or service.now().isoformat()
            action = outcomes.store(tx, action, step, Outcome(StepState.DONE, summary, dated=dated))
    if any(open_steps(steps, action.journal)):
        return outcomes.go_on(tx, action, by)
    return outcomes.conclude(tx, action, by=by)


def abandon(service: Service, tx: Transaction, action: Action, by: Actor) -> Action:
    headline = load(action, service.now()).headline()
    summary = f"{_who(by)} left this as it is; it may or may not have gone: {headline}."
    left = dict.fromkeys(action.journal.started or [REST], Outcome(StepState.STARTED, summary))
    action = tx.actions.set_journal(action, action.journal.with_entries(left))
    return tx.actions.move(action, ActionStatus.ABANDONED, by, receipt=action.journal.receipt())


def _who(by: Actor) -> str:
    return by.name if by.is_delegate else "You"


_SETTLEMENTS = {"retry": retry, "done": confirm, "abandoned": abandon}
