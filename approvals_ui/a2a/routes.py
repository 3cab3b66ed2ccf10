"""The two routes: the agent card, and JSON-RPC."""

from collections.abc import Callable
from typing import Any

from flask import Blueprint, Response, abort, g, jsonify, request, url_for
from pydantic_core import from_json
from werkzeug.exceptions import RequestEntityTooLarge

from approvals_ui.a2a import card, methods
from approvals_ui.a2a.errors import Code, RpcError
from approvals_ui.api.permissions import caller, identify
from approvals_ui.errors import problem_of, with_advice
from approvals_ui.site import API_PREFIX, site
from assistant.access.tokens import Scope

MAX_BODY_BYTES = 10_000_000
CARD_SECONDS = 300

_FOLLOW = (Scope.SUBMIT, Scope.READ)
_METHODS: dict[str, tuple[Callable[[object], dict[str, Any]], tuple[Scope, ...]]] = {
    "SendMessage": (methods.send_message, (Scope.SUBMIT,)),
    "GetTask": (methods.get_task, _FOLLOW),
    "ListTasks": (methods.list_tasks, _FOLLOW),
    "CancelTask": (methods.cancel_task, (Scope.SUBMIT,)),
}
_NO_STREAM = Code.UNSUPPORTED_OPERATION, "Countersign does not stream. Use SendMessage and GetTask."
_NO_PUSH = Code.PUSH_NOTIFICATION_NOT_SUPPORTED, methods.NO_PUSH
_UNSUPPORTED = {
    "SendStreamingMessage": _NO_STREAM,
    "SubscribeToTask": _NO_STREAM,
    "CreateTaskPushNotificationConfig": _NO_PUSH,
    "GetTaskPushNotificationConfig": _NO_PUSH,
    "ListTaskPushNotificationConfigs": _NO_PUSH,
    "DeleteTaskPushNotificationConfig": _NO_PUSH,
    "GetExtendedAgentCard": (Code.UNSUPPORTED_OPERATION, "There is only the public agent card."),
}
_UNKNOWN = Code.METHOD_NOT_FOUND, f"There is no such method. Use one of {', '.join(_METHODS)}."
_PATH = f"{API_PREFIX}/a2a"

blueprint = Blueprint("a2a", __name__)


@blueprint.get("/.well-known/agent-card.json")
def agent_card() -> Response:
    # A proxy may send a Host of its own, so the public address counts where there is one.
    public = site().public_url
    url = public.rstrip("/") + _PATH if public else url_for(".call", _external=True)
    response = jsonify(card.agent_card(url))
    response.cache_control.max_age = CARD_SECONDS
    response.add_etag()
    response.make_conditional(request)
    return response


@blueprint.post(_PATH, strict_slashes=False)  # some clients add a slash, and follow no redirect
def call() -> Response:
    identify()
    if not caller().token:
        # The owner's token and a delegate's can approve, so no other agent should hold one.
        abort(403, "A2A takes a named token. The owner makes one with `countersign tokens add`.")
    _require(_FOLLOW)
    name, params = _read_call()
    _check_version()
    if name not in _METHODS:
        raise RpcError(*_UNSUPPORTED.get(name, _UNKNOWN))
    method, scopes = _METHODS[name]
    _require(scopes)
    return _answer(result=method(params))


@blueprint.errorhandler(Exception)
def _refuse(error: Exception) -> Response:
    """The protocol's errors come with status 200, and those of HTTP keep their own."""
    if isinstance(error, RpcError):
        return _answer(error=error.as_json())
    problem = problem_of(error)
    if isinstance(error, RequestEntityTooLarge):
        problem.detail = (
            f"A call may have {MAX_BODY_BYTES:,} bytes. Send less, or add large files "
            f"with POST {API_PREFIX}/files and submit the request through the API."
        )
    response = _answer(error=RpcError.of(problem).as_json())
    response.status_code = problem.status
    if problem.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return with_advice(response, error)


def _require(scopes: tuple[Scope, ...]) -> None:
    if not caller().may(*scopes):
        abort(403, f"This takes a token with the scope {' or '.join(scopes)}.")


def _read_call() -> tuple[str, object]:
    """Its method and parameters. Its id is kept for the answer."""
    if not request.is_json:
        abort(415, "Send the body as JSON, with Content-Type: application/json.")
    request.max_content_length = MAX_BODY_BYTES
    try:
        body = from_json(request.get_data(), allow_inf_nan=False)
    except ValueError as error:
        raise RpcError(Code.JSON_PARSE, f"The body is not valid JSON ({error}).") from None
    if not isinstance(body, dict):
        raise RpcError(Code.INVALID_REQUEST, "Send one JSON-RPC request, as an object.")
    if type(body.get("id")) not in (str, int):
        raise RpcError(Code.INVALID_REQUEST, "Give the call an id: a string or a whole number.")
    g.call_id = body["id"]
    if body.get("jsonrpc") != "2.0" or not isinstance(body.get("method"), str):
        raise RpcError(Code.INVALID_REQUEST, 'Give "jsonrpc": "2.0" and the name of a method.')
    return body["method"], {} if body.get("params") is None else body["params"]


def _check_version() -> None:
    """No version means 0.3, and a patch number does not count."""
    asked = request.headers.get("A2A-Version") or request.args.get("A2A-Version", "")
    if asked.split(".")[:2] != card.PROTOCOL.split("."):
        words = f"Countersign speaks only A2A {card.PROTOCOL}. Send A2A-Version: {card.PROTOCOL}."
        raise RpcError(Code.VERSION_NOT_SUPPORTED, words, supportedVersions=card.PROTOCOL)


def _answer(**content: object) -> Response:
    return jsonify({"jsonrpc": "2.0", "id": g.get("call_id"), **content})
