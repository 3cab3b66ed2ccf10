"""A request as a task. All that it holds beyond its state comes from what the API would show."""

from collections.abc import Collection
from datetime import UTC
from enum import StrEnum
from typing import Any

from approvals_ui.api import redaction
from assistant.ledger.records import ActionStatus, Request, RequestStatus
from assistant.service.reading.activity import Activity
from assistant.service.requests.state import State, state_of

TEXT, JSON = "text/plain", "application/json"
OUTPUT_MODES = (TEXT, JSON)
KEY_PREFIX = "a2a:"  # so that a message's id cannot meet one of the token's Idempotency-Keys

_WITH_THE_OWNER = (
    "This waits for the owner. Only the owner, or someone they have named, decides, and no "
    "message or credential from you can. Ask again with GetTask, or withdraw it with CancelTask."
)
_IN_DOUBT = "Do not send it again, or it may happen twice."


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
    actions = request.actions
    if request.status.ended and all(each.status.ended for each in actions):
        state = state_of(request)
        withdrawn = any(each.status is ActionStatus.WITHDRAWN for each in actions)
        if state is State.PARTIAL and (withdrawn or request.status is RequestStatus.CANCELLED):
            return TaskState.CANCELED
        return _ENDS.get(state, TaskState.FAILED)
    held_up = not request.under_way and any(
        each.holds_plan and each.needs_person for each in actions
    )
    if held_up or any(each.status.awaits_decision for each in actions):
        return TaskState.AUTH_REQUIRED
    return TaskState.SUBMITTED if request.status is RequestStatus.QUEUED else TaskState.WORKING


def is_at_rest(request: Request) -> bool:
    """Whether waiting is of no more use. While the agents run, more cards or a rule may follow."""
    running = request.status in (RequestStatus.QUEUED, RequestStatus.RUNNING)
    return not request.under_way or (not running and task_state(request) is TaskState.AUTH_REQUIRED)


def task(
    found: Activity, history_length: int | None = None, modes: Collection[str] = OUTPUT_MODES
) -> dict[str, Any]:
    """It has artifacts of the media types in `modes`."""
    request, state = found.request, task_state(found.request)
    shown = redaction.request(request).model_dump(mode="json")
    words = [shown["outcome"], shown["error"]]
    if state_of(request) is State.UNKNOWN:
        words.append(_IN_DOUBT)
    if state is TaskState.AUTH_REQUIRED:
        words.append(_WITH_THE_OWNER)
    told = _message(
        request, f"{request.id}.{found.seq}", "ROLE_AGENT", " ".join(filter(None, words))
    )
    at = found.at.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    made: dict[str, Any] = {
        "id": request.id,
        "contextId": request.thread_id,
        "status": {"state": state, "message": told, "timestamp": at},
    }
    if modes:
        made["artifacts"] = [it for it in _artifacts(shown) if it["parts"][0]["mediaType"] in modes]
    if history_length != 0:
        message_id = (found.idempotency_key or request.id).removeprefix(KEY_PREFIX) or request.id
        made["history"] = [_message(request, message_id, "ROLE_USER", request.text)]
    return made


def _artifacts(shown: dict[str, Any]) -> list[dict[str, Any]]:
    about = "What was done and what was not. Code writes it from the ledger."
    artifacts = [_artifact("outcome", about, text=shown["outcome"], mediaType=TEXT)]
    if shown["answer"] and not shown["answer_outdated"]:
        about = "The assistant's own words. Where they differ from the outcome, that is right."
        artifacts.append(_artifact("answer", about, text=shown["answer"], mediaType=TEXT))
    about = "The request and its actions, as Countersign's API gives them."
    return [*artifacts, _artifact("request", about, data=shown, mediaType=JSON)]


def _artifact(name: str, description: str, **part: object) -> dict[str, Any]:
    return {"artifactId": name, "name": name, "description": description, "parts": [part]}


def _message(request: Request, message_id: str, role: str, text: str) -> dict[str, Any]:
    ids = {"messageId": message_id, "contextId": request.thread_id, "taskId": request.id}
    return {**ids, "role": role, "parts": [{"text": text}]}
