"""Which of the protocol's states a request is in.

A client stops asking once it has seen a terminal state, and may then send the work again. So a
task stays open for as long as the owner's queue offers to carry it on.
"""

from dataclasses import replace
from enum import StrEnum

from assistant.ledger.records import Action, ActionStatus, Reason, Request, RequestStatus, Role
from assistant.service.requests.state import State, state_of


class TaskState(StrEnum):
    """In the order of their numbers."""

    UNSPECIFIED = "TASK_STATE_UNSPECIFIED"
    SUBMITTED = "TASK_STATE_SUBMITTED"
    WORKING = "TASK_STATE_WORKING"
    COMPLETED = "TASK_STATE_COMPLETED"
    FAILED = "TASK_STATE_FAILED"
    CANCELED = "TASK_STATE_CANCELED"
    INPUT_REQUIRED = "TASK_STATE_INPUT_REQUIRED"  # never, since a question goes to the owner
    REJECTED = "TASK_STATE_REJECTED"
    AUTH_REQUIRED = "TASK_STATE_AUTH_REQUIRED"

    @property
    def terminal(self) -> bool:
        return self in (self.COMPLETED, self.FAILED, self.CANCELED, self.REJECTED)


# Any other end is a failure: also what was done in part, went to nobody or is not known.
_ENDS = {
    State.DONE: TaskState.COMPLETED,
    State.ANSWERED: TaskState.COMPLETED,
    State.CANCELLED: TaskState.CANCELED,
    State.WITHDRAWN: TaskState.CANCELED,
    State.REJECTED: TaskState.REJECTED,
    State.EXPIRED: TaskState.REJECTED,
}


def task_state(request: Request) -> TaskState:
    if _waits_for_a_person(request):
        return TaskState.AUTH_REQUIRED
    if request.status.ended and all(each.status.ended for each in request.actions):
        return _end(request)
    return TaskState.SUBMITTED if request.status is RequestStatus.QUEUED else TaskState.WORKING


def is_at_rest(request: Request) -> bool:
    """Whether waiting is of no more use. While the agents run, more cards or a rule may follow."""
    running = request.status in (RequestStatus.QUEUED, RequestStatus.RUNNING)
    return not request.under_way or (not running and task_state(request) is TaskState.AUTH_REQUIRED)


def _waits_for_a_person(request: Request) -> bool:
    if any(each.status.awaits_decision for each in request.actions):
        return True
    setbacks = [each for each in request.actions if each.needs_person]
    if not setbacks or request.under_way:
        return False
    if any(not each.status.ended for each in request.actions):
        return any(each.holds_plan or each.can_be_proposed_again for each in setbacks)
    return not _is_called_off(request) and any(each.can_be_proposed_again for each in setbacks)


def _end(request: Request) -> TaskState:
    state = state_of(replace(request, actions=tuple(map(_as_it_ended, request.actions))))
    if state is State.PARTIAL and _is_called_off(request):
        return TaskState.CANCELED
    questions = [each for each in request.actions if each.role is Role.QUESTION]
    if state is State.ANSWERED and questions and questions[-1].status is not ActionStatus.ANSWERED:
        return TaskState.REJECTED  # the agents did nothing, for want of an answer
    return _ENDS.get(state, TaskState.FAILED)


def _as_it_ended(action: Action) -> Action:
    """Neither taking it back later nor a chore, such as the copy in Sent, changes a task's end."""
    status = ActionStatus.DONE if action.reason is Reason.CHORE_FAILED else action.status
    return replace(action, status=status, reversal=None)


def _is_called_off(request: Request) -> bool:
    withdrawn = any(each.status is ActionStatus.WITHDRAWN for each in request.actions)
    return withdrawn or request.status is RequestStatus.CANCELLED
