"""A card, a request and a line of the history in the form for a delegate.

That form is only for showing. It must never be decided on, stored or carried out.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from assistant.access.delegates import Delegate, Grant
from assistant.access.tokens import OWNER_NAME
from assistant.actions.sending import KEPT_LOCALLY
from assistant.ledger.history import ACCOUNT_MISSING, REFUSED, REPLACED
from assistant.ledger.journal import Journal, Outcome, StepState
from assistant.ledger.records import (
    ASSISTANT,
    MAYBE_DONE,
    Action,
    ActionStatus,
    Actor,
    Caution,
    Effect,
    Entry,
    Reason,
    Request,
)
from assistant.service import Service
from assistant.service.delegates import warnings

WITHHELD = Caution("outside_grant", "This is outside your grant, so only the owner can see it.")
ASK_OWNER = "The owner can see why."
FAILURE = f"This request could not be finished. {ASK_OWNER}"
# Without these, a status could claim what did not happen, or deny what may have.
_OF_STATUS = (Caution(MAYBE_DONE, warnings.NEUTRAL[MAYBE_DONE]), KEPT_LOCALLY)
# In place of what a worker has noted, which may quote any account.
_NOTES = {
    ActionStatus.PENDING: "Something has changed, so this needs another look.",
    ActionStatus.APPROVED: f"It could not be done yet, and is tried again. {ASK_OWNER}",
}
_PLAIN_DETAILS = ("revision", "was", "tool", "send_at", "follows", "reverses", "reversal")


def card(
    grant: Grant, action: Action, siblings: Sequence[Action], own_words: Collection[str]
) -> Action:
    """A covered card. `siblings` are the covered ones of its plan.

    Its earlier arguments may have been outside the grant, so it seems never to have been edited.
    """
    effect = warnings.redacted(grant, action.effect, siblings)
    journal = Journal({name: _step(action.journal, name) for name in action.journal})
    return replace(
        action,
        proposed_args=effect.args,
        effect=replace(effect, terms=_terms(grant, effect.terms)),
        message=_message(action, own_words),
        aside=None,
        editor=None,
        journal=journal,
        receipt=action.receipt and journal.receipt(),
    )


def status_only(action: Action) -> Action:
    """A card of their own request that has left the grant. It cannot be loaded as its kind."""
    codes = {each.code for each in action.effect.warnings}
    steps = (Outcome(it.state, repeatable=it.repeatable) for it in action.journal.values())
    return replace(
        action,
        proposed_args={},
        effect=Effect({}, {}, (WITHHELD, *(it for it in _OF_STATUS if it.code in codes))),
        message=None,
        aside=None,
        editor=None,
        journal=Journal({f"step {number}": step for number, step in enumerate(steps, 1)}),
        receipt=None,
        send_at=None,
    )


def is_withheld(action: Action) -> bool:
    return WITHHELD in action.effect.warnings


def own_request(request: Request) -> Request:
    """Its error may be that of any account."""
    return replace(request, error=request.error and FAILURE)


def anothers_request(request: Request) -> Request:
    """It only holds its cards together."""
    blank: dict[str, Any] = dict.fromkeys(("answer", "error", "task", "setback_at", "backed_up_at"))
    return replace(request, text="", files=(), model_calls=0, starts=0, **blank)


def actor(service: Service, delegate: Delegate, by: Actor) -> Actor:
    """The names of rules, tokens and other delegates are the owner's words."""
    known = by.name in (delegate.name, OWNER_NAME, ASSISTANT.name)
    if known or service.feature_behind(by.name):
        return by
    return replace(by, name="a standing rule" if by.via == "rule" else "someone else")


def line(service: Service, delegate: Delegate, entry: Entry, *, withheld: bool) -> Entry | None:
    """Of one of their own requests. `withheld` is about the card that the line tells of."""
    detail = {name: entry.detail[name] for name in _PLAIN_DETAILS if name in entry.detail}
    if entry.event == ACCOUNT_MISSING:
        granted = delegate.grant.account in (None, entry.detail["account"])
        if not granted:
            return None
        detail = {**entry.detail, "cause": ASK_OWNER}
    elif entry.event in (REFUSED, REPLACED):  # by their own agents, on the narrowed accounts
        detail = dict(entry.detail)
    elif entry.by.name == delegate.name and not withheld:
        typed = ("text", "files", "message", "changes")
        detail |= {name: entry.detail[name] for name in typed if name in entry.detail}
    elif "error" in entry.detail:
        detail["error"] = FAILURE
    if withheld:
        detail.pop("send_at", None)
    return replace(entry, by=actor(service, delegate, entry.by), detail=detail)


def _message(action: Action, own_words: Collection[str]) -> str | None:
    if not action.message or action.message in own_words:
        return action.message
    if action.reason is Reason.BLOCKED:
        return "A standing rule of the owner's blocks this."
    return _NOTES.get(action.status)


def _step(journal: Journal, name: str) -> Outcome:
    """What has worked is told in the card's own words. A cause may come from any account."""
    if (entry := journal[name]).worked:
        return entry
    if entry.state is StepState.STARTED:
        told = "The outcome is not known."
    else:
        told = (
            "A part was not done." if journal.any_worked or journal.started else "Nothing was done."
        )
    summary = entry.summary and f"{told} {ASK_OWNER}"
    return Outcome(entry.state, summary, repeatable=entry.repeatable)


def _terms(grant: Grant, terms: Mapping[str, Any]) -> dict[str, Any]:
    """Without the choices and the gaps that tell of more than the card is about."""
    shown = dict(terms)
    if (selection := terms.get("selection")) and selection.get("gaps"):
        shown["selection"] = {**selection, "gaps": ["Some mail could not be read."]}
    if grant.account is None:
        return shown
    if "elsewhere" in terms:
        shown["elsewhere"] = []
    if (choices := terms.get("choices")) and choices.get("accounts"):
        offered = zip(choices["senders"], choices["accounts"], strict=True)
        own = [sender for sender, account in offered if account == grant.account]
        usual = choices["usual_sender"] if choices["usual_sender"] in own else terms["sender"]
        narrow = {"senders": own, "accounts": [grant.account] * len(own), "usual_sender": usual}
        shown["choices"] = {**choices, **narrow}
    return shown
