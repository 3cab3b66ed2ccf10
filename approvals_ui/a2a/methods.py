"""The four methods. Each gets its parameters as they were sent, and gives its result."""

import json
import mimetypes
import threading
import time
from collections.abc import Sequence
from typing import Any

from werkzeug.datastructures import MIMEAccept

from approvals_ui.a2a import inputs
from approvals_ui.a2a.errors import Code, RpcError
from approvals_ui.a2a.states import TaskState, is_at_rest, task_state
from approvals_ui.a2a.tasks import KEY_PREFIX, OUTPUT_MODES, task
from approvals_ui.api.permissions import caller, identify
from approvals_ui.sealing import digest, seal, unseal
from approvals_ui.site import client_gone, service
from assistant.errors import Conflict, Invalid, NotFound
from assistant.ledger.records import Request
from assistant.service import uploads
from assistant.service.reading import activity
from assistant.service.reading.activity import Activity, States, Wanted
from assistant.service.reading.change_feed import POLL_SECONDS
from assistant.service.requests import submit
from assistant.service.requests.cancelling import can_be_stopped

# Each call that waits takes one of the server's threads.
MAX_WAITS = 16
MAX_WAIT_SECONDS = 300
NO_PUSH = "Countersign sends no push notifications. Ask with GetTask."

_places = threading.Semaphore(MAX_WAITS)
_states = States(task_state)


def send_message(params: object) -> dict[str, Any]:
    given = inputs.SendMessage.read(params)
    message, configuration = given.message, given.configuration
    if configuration.task_push_notification_config is not None:
        raise RpcError(Code.PUSH_NOTIFICATION_NOT_SUPPORTED, NO_PUSH)
    modes = _output_modes(configuration.accepted_output_modes)
    if message.task_id:
        raise _takes_no_message(_find(message.task_id).request, message)
    request = _submit(message)
    if not configuration.return_immediately:
        _wait_for(request)
    return {"task": task(_find(request.id), configuration.history_length, modes)}


def get_task(params: object) -> dict[str, Any]:
    given = inputs.GetTask.read(params)
    return task(_find(given.id), given.history_length)


def list_tasks(params: object) -> dict[str, Any]:
    given = inputs.ListTasks.read(params)
    by_state = given.status is not TaskState.UNSPECIFIED
    wanted = Wanted(
        caller().name,
        given.context_id,
        given.status_timestamp_after,
        unfinished=by_state and not given.status.terminal,
        state=given.status if by_state else None,
    )
    cursor = _cursor(given.page_token) if given.page_token else None
    page, total = activity.latest(service(), wanted, _states, cursor, given.page_size)
    modes = OUTPUT_MODES if given.include_artifacts else ()
    return {
        "tasks": [task(each, given.history_length, modes) for each in page.items],
        "nextPageToken": seal({"before": page.next}, _page_key()) if page.next else "",
        "pageSize": given.page_size,
        "totalSize": total,
    }


def cancel_task(params: object) -> dict[str, Any]:
    request = _find(inputs.CancelTask.read(params).id).request
    too_late = RpcError(
        Code.TASK_NOT_CANCELABLE,
        "Nothing of this task is left to stop. GetTask tells what came of it.",
        taskId=request.id,
    )
    if not can_be_stopped(request):
        raise too_late
    try:
        submit.cancel(service(), request.id, caller().actor)
    except Conflict:
        raise too_late from None
    return task(_find(request.id))


def _find(task_id: str) -> Activity:
    try:
        return activity.of_request(service(), task_id, caller().name)
    except NotFound:
        words = "This token has no task with that id. Check the id."
        raise RpcError(Code.TASK_NOT_FOUND, words, taskId=task_id) from None


def _page_key() -> bytes:
    """A cursor is sealed, since it counts the lines of the whole history and not the token's."""
    return digest("a2a page", caller().name)


def _cursor(page_token: str) -> int:
    if opened := unseal(page_token, _page_key()):
        return int(opened["before"])
    words = "Give the nextPageToken of an earlier answer, or leave it out."
    raise RpcError.invalid({"pageToken": words})


def _takes_no_message(request: Request, message: inputs.Message) -> RpcError:
    if message.context_id not in ("", request.thread_id):
        return RpcError.invalid({"message.contextId": "This is not the context of that task."})
    words = (
        "A task takes no further message, and no caller can decide or answer what it waits for. "
        "To begin a new task in its context, send the contextId without the taskId."
    )
    return RpcError(Code.UNSUPPORTED_OPERATION, words, taskId=request.id)


def _output_modes(accepted: Sequence[str]) -> list[str]:
    accept = MIMEAccept([(each.partition(";")[0].strip(), 1) for each in accepted or ["*/*"]])
    if modes := [each for each in OUTPUT_MODES if accept.quality(each)]:
        return modes
    words = f"Results come as {' or '.join(OUTPUT_MODES)}. Accept one of them."
    raise RpcError(Code.CONTENT_TYPE_NOT_SUPPORTED, words)


def _submit(message: inputs.Message) -> Request:
    by, key = caller().actor, KEY_PREFIX + message.message_id
    words = [part for part in message.parts if part.raw is None and not part.filename]
    files = [_file(part) for part in message.parts if part.raw is not None or part.filename]
    try:
        text = submit.checked("\n\n".join(map(_words, words)))
        uploads.check_count(len(files))
        ids = [uploads.add(service(), name, content, by).id for name, content in files]
        return submit.submit(service(), text, by, message.context_id or None, key, ids)
    except Invalid as error:
        fault = {"message.parts": " ".join(error.fields.values())}
    except NotFound:
        fault = {"message.contextId": "This token has no such context. Leave it out to begin one."}
    except Conflict:
        fault = {"message.messageId": "This belongs to another message. Use a new id."}
    raise RpcError.invalid(fault)


def _words(part: inputs.Part) -> str:
    if part.text is not None and (part.media_type or "text/").lower().startswith("text/"):
        return part.text
    if part.text is not None:
        words = "A text part must be of a text type. Send a file as raw, and JSON as data."
        raise RpcError(Code.CONTENT_TYPE_NOT_SUPPORTED, words, mediaType=part.media_type)
    return _content(part).decode()


def _file(part: inputs.Part) -> tuple[str, bytes]:
    name = part.filename or f"attachment{mimetypes.guess_extension(part.media_type) or ''}"
    return name, _content(part)


def _content(part: inputs.Part) -> bytes:
    if part.url is not None:
        words = "Countersign fetches no file from a URL. Send its bytes as raw."
        raise RpcError(Code.CONTENT_TYPE_NOT_SUPPORTED, words)
    if part.raw is not None:
        return part.raw
    # Sorted, since a client's map may come in another order when it sends a message again.
    data = json.dumps(part.data, ensure_ascii=False, sort_keys=True)
    return (data if part.text is None else part.text).encode()


def _wait_for(request: Request) -> None:
    """Without a place, or once the time is up, the caller gets the task as it is."""
    if not _places.acquire(blocking=False):
        return
    gone, deadline = client_gone(), time.monotonic() + MAX_WAIT_SECONDS
    try:
        while not (is_at_rest(request) or gone() or time.monotonic() > deadline):
            time.sleep(POLL_SECONDS)
            identify()  # a token that has been revoked loses its place, and gets no result
            request = _find(request.id).request
    finally:
        _places.release()
