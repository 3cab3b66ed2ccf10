"""A request as a task. All that it holds beyond its state comes from what the API would show."""

from collections.abc import Collection
from datetime import UTC
from typing import Any

from approvals_ui.a2a.states import TaskState, task_state
from approvals_ui.api import redaction
from approvals_ui.sealing import digest
from assistant.ledger.records import Request
from assistant.service.reading.activity import Activity
from assistant.service.requests.cancelling import can_be_stopped
from assistant.service.requests.state import State, state_of

TEXT, JSON = "text/plain", "application/json"
OUTPUT_MODES = (TEXT, JSON)
KEY_PREFIX = "a2a:"  # which keeps the ids of messages apart from the token's Idempotency-Keys

_WITH_THE_OWNER = (
    "This waits for the owner. Only the owner, or someone they have named, decides, and no "
    "message or credential from you can. Ask again with GetTask."
)
_CAN_BE_WITHDRAWN = "CancelTask withdraws it."
_IN_DOUBT = "Do not send it again, or it may happen twice."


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
        words += [_WITH_THE_OWNER, _CAN_BE_WITHDRAWN if can_be_stopped(request) else None]
    # The number of a line of the history would tell the token how busy the owner has been.
    status_id = digest("a2a status", request.id, found.seq).hex()[:32]
    told = _message(request, status_id, "ROLE_AGENT", " ".join(filter(None, words)))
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
