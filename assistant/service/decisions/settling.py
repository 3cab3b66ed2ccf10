"""A person's word on the steps whose outcome is unknown."""

from dataclasses import replace
from datetime import timedelta

from assistant.actions import load
from assistant.actions.kind import Outward
from assistant.actions.steps import Attempt
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Actor, Outcome
from assistant.service import Service
from assistant.service.decisions import review
from assistant.service.execution import outcomes


def try_again(tx: Transaction, action: Action, by: Actor, wait: timedelta) -> Action:
    known, doubtful = _sorted(tx, action)
    tx.actions.set_outcomes(action, known)
    doubt = "An earlier try may have worked. Its outcome is not known."
    effect = review.with_doubt(action.effect, doubt)
    # A step that never got as far as an outcome is looked for first, since it may have worked.
    return tx.actions.move(
        action, ActionStatus.APPROVED, by, effect=effect, wait=wait, committed=not doubtful
    )


def confirm(service: Service, tx: Transaction, action: Action, by: Actor) -> Action:
    """Count the steps in doubt as done. If mail to others was to follow them, it now does."""
    known, doubtful = _sorted(tx, action)
    doubtful += action.cut_off
    kind, now = load(action, service.now()), service.now()
    assert isinstance(kind, Outward), "Only an outward action can be in doubt."
    summary = f"You confirmed that this arrived: {kind.headline()}."
    word, assumed, rest = Outcome(ActionStatus.DONE, summary, dated=now.isoformat()), {**known}, []
    attempt = Attempt(action.key, service.accounts, now, assumed, lambda: None, service.write)
    for step in kind.steps(attempt):
        if step.name not in assumed:
            assumed[step.name] = word
            doubtful = doubtful or [step.name]  # the first without an outcome was cut off
            rest += [] if step.name in doubtful else [step]
    settled = tx.actions.set_outcomes(action, known | dict.fromkeys(doubtful, word))
    action = replace(action, outcomes=settled.outcomes)
    if not all(step.minor for step in rest):
        return tx.actions.move(action, ActionStatus.APPROVED, by)
    missing = Outcome(ActionStatus.DONE, "", ("No copy was filed in Sent.",) if rest else ())
    return outcomes.conclude(tx, action, missing, by=by)


def leave(service: Service, tx: Transaction, action: Action, by: Actor) -> Action:
    headline = load(action, service.now()).headline()
    summary = f"You left this as it is; it may or may not have gone: {headline}."
    steps = [*_sorted(tx, action)[0].values(), Outcome(ActionStatus.UNKNOWN, summary)]
    return tx.actions.move(action, ActionStatus.ABANDONED, by, receipt=outcomes.receipt(steps))


def _sorted(tx: Transaction, action: Action) -> tuple[dict[str, Outcome], list[str]]:
    """The outcomes that are known, and the names of the steps whose outcome is not."""
    every = tx.actions.get(action.id).outcomes
    doubtful = [name for name, each in every.items() if each.status is ActionStatus.UNKNOWN]
    return {name: each for name, each in every.items() if name not in doubtful}, doubtful
