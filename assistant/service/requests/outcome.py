"""A request's `outcome`: what was done, what was not, or that nothing was.

It is made of counts, the nouns of the kinds and the names of accounts that were away. No title,
subject or reason goes into it, so a model cannot put words there, and it can be told to those who
may see no content.
"""

from collections import Counter
from collections.abc import Callable
from enum import Enum

from assistant.accounts.missing import summed_up
from assistant.actions import is_known, kind_of, load, noun_of
from assistant.actions.kind import plural
from assistant.actions.sending import KEPT_LOCALLY, NOT_DELIVERED
from assistant.ledger import model_calls
from assistant.ledger.history import LATE_RECEIPT
from assistant.ledger.journal import StepState
from assistant.ledger.records import Action, ActionStatus, Request, RequestStatus, Reversal, Role
from assistant.service import Service
from assistant.service.requests import absences, refusals

NOTHING = "Nothing was changed and no mail was sent."
NOTHING_YET = "So far, nothing has been changed and no mail has been sent."
RESTORED = "This comes from a backup, and more may have been done since it was made."
AN_ACCOUNT_MISSING = "An account could not be read, so what it holds is missing here."
NOT_RECALLED = "A sent mail cannot be recalled."
# The answer of a request that a button has made. People are shown only its cards and its outcome.
NO_MODEL = "Countersign made this itself, with no model."
FORGOTTEN = "What was done is no longer on record."


class Result(Enum):
    """What has come of an action, in the order in which the outcome tells it."""

    DONE = "Done"
    UNDELIVERED = "Saved here, but sent to nobody, since no mail server is set"
    PARTIAL = "Partly done"
    UNKNOWN = "May or may not have happened"
    RUNNING = "Being carried out"
    PENDING = "Waiting for a decision"
    APPROVED = "Approved, not yet carried out"
    LATER = "Set for later"
    FAILED = "Failed"
    REJECTED = "Rejected"
    WITHDRAWN = "Withdrawn"
    EXPIRED = "Expired with no decision"
    REFUSED = refusals.NOT_PROPOSED
    FINAL = refusals.CANNOT_BE_TAKEN_BACK
    ANSWERED = "Answered"  # of a question, which the outcome leaves out


WENT = (Result.DONE, Result.UNDELIVERED, Result.PARTIAL)
_HAPPENED = (*WENT, Result.UNKNOWN, Result.RUNNING)
_STILL_TO_COME = (Result.PENDING, Result.APPROVED, Result.LATER)


def outcome(request: Request, *, kinds: bool = True) -> str:
    """For a request that has its actions. Without `kinds`, each is just an "action"."""
    done = _what_was_done(request, kinds=kinds)
    if not (absent := absences.among(request.remarks)):
        return done
    return f"{done} {summed_up(absent) if kinds else AN_ACCOUNT_MISSING}"


def _what_was_done(request: Request, *, kinds: bool) -> str:
    noun: Callable[[Action | str], str] = noun_of if kinds else lambda what: "action"
    groups: dict[Result, Counter[str]] = {result: Counter() for result in Result}
    for action, result in results(request):
        groups[result][noun(action).lower()] += 1
    for refusal in refusals.of(request):
        groups[Result(refusal.verdict)][noun(refusal.tool).lower()] += 1
    told = [f"{result.value}: {_counted(nouns)}." for result, nouns in groups.items() if nouns]
    for reversal in (Reversal.DONE, Reversal.PARTLY, Reversal.MAYBE):
        if nouns := Counter(noun(it).lower() for it in request.actions if it.reversal is reversal):
            told.append(f"{reversal.label} since: {_counted(nouns)}.")
    if kinds and any(each.sent for each in refusals.of(request)):
        told.append(NOT_RECALLED)
    if may_have_gone_on(request):
        return " ".join([*told, RESTORED])
    if any(groups[each] for each in _HAPPENED) or any(map(_reached_a_server, request.actions)):
        return " ".join(told)
    final = request.status.ended and not any(groups[each] for each in _STILL_TO_COME)
    return " ".join([NOTHING if final else NOTHING_YET, *told])


def own_words(service: Service, request: Request) -> str:
    """The answer, but for what only reads out the cards, as basic mode does.

    A model's answer is given whole or not at all, since the rest of it may refer to such a line.
    """
    answer = (request.answer or "").strip()
    receipts = {each.receipt.summary for each in request.actions if each.receipt}
    receipts |= {each.message for each in refusals.of(request)}
    headlines = tuple(f": {each.effect.headline}." for each in request.actions)
    lines = set(filter(None, answer.split("\n")))
    if lines <= receipts or answer == NO_MODEL:
        return ""
    if not (repeated := {it for it in lines if it in receipts or it.endswith(headlines)}):
        return answer
    with service.ledger.read() as tx:
        calls = model_calls.of_requests(tx, [request.id])[request.id]
    if any(call.model for call in calls):
        return answer
    return "\n".join(line for line in answer.split("\n") if line not in repeated).strip()


def results(request: Request) -> list[tuple[Action, Result]]:
    """What has come of each thing that was proposed. One that took several cards counts once."""
    counted: dict[str, Result | None] = {a.id: result_of(request, a) for a in request.actions}
    # From the last to the first, so that each card has taken in those that follow it.
    rests: dict[str, str] = {}  # by action, the card that now stands for it
    for action in reversed(request.actions):
        rest = rests.get(action.followed_by or "")
        rests[action.id] = action.id
        if action.role is Role.QUESTION and action.status is not ActionStatus.PENDING:
            counted[action.id] = None
        elif rest and action.status is ActionStatus.PARTIAL:
            if counted[rest] in (Result.DONE, Result.PARTIAL):
                counted[action.id], counted[rest] = counted[rest], None
        elif rest and counted[action.id] not in WENT:  # its successor has taken over any doubt
            counted[action.id], rests[action.id] = None, rest
    return [(action, result) for action in request.actions if (result := counted[action.id])]


def result_of(request: Request, action: Action) -> Result:
    """Of this card alone. What has happened outranks its status."""
    status = action.status
    proven = any(e.event == LATE_RECEIPT and e.action_id == action.id for e in request.remarks)
    if status is ActionStatus.DONE or (proven and _has_wholly_worked(action)):
        kept = {NOT_DELIVERED, KEPT_LOCALLY} & {*action.effect.warnings}
        return Result.UNDELIVERED if kept else Result.DONE
    if status is ActionStatus.RUNNING:
        return Result.RUNNING
    if status in (ActionStatus.UNKNOWN, ActionStatus.ABANDONED):
        return Result.UNKNOWN
    if proven or action.journal.any_worked:
        return Result.PARTIAL
    if action.doubt or action.journal.started:
        return Result.UNKNOWN
    return Result.LATER if action.later else Result[status.name]


def _has_wholly_worked(action: Action) -> bool:
    """A late receipt can prove that of an action which was rejected or left meanwhile."""
    steps, journal = load(action, action.created_at).steps(), action.journal
    return all(it.name in journal and journal[it.name].state is StepState.DONE for it in steps)


def _reached_a_server(action: Action) -> bool:
    """A tool that reports an error may have changed something first."""
    failed = action.status is ActionStatus.FAILED
    return failed and (not is_known(action.tool) or kind_of(action.tool).calls_server)


def may_have_gone_on(request: Request) -> bool:
    """Whether it comes from a backup that was made before all of it was over."""
    if not (backed_up_at := request.backed_up_at):
        return False
    closings = (f"request.{RequestStatus.DONE}", f"request.{RequestStatus.CANCELLED}")
    closed = any(e.event in closings and e.at <= backed_up_at for e in request.remarks)
    return not closed or any(
        each.updated_at > backed_up_at or each.can_be_proposed_again or not each.status.ended
        for each in request.actions
    )


def _counted(nouns: Counter[str]) -> str:
    *others, last = (f"{n} {noun if n == 1 else plural(noun)}" for noun, n in nouns.items())
    return f"{', '.join(others)} and {last}" if others else last
