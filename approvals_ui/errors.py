"""Turning every error into a problem document or a page that explains it."""

import logging
from collections.abc import Callable
from http import HTTPStatus

from flask import Response, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from approvals_ui.schemas.requests import Problem
from approvals_ui.site import for_delegate
from assistant.accounts.connecting import AccountError
from assistant.actions.fields import MAX_TEXT
from assistant.errors import Conflict, Forbidden, Invalid, NotFound, Refusal, TooMany, Unavailable
from assistant.service.uploads import TooLarge

log = logging.getLogger(__name__)

_STATUSES: dict[type[Refusal], int] = {
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    TooLarge: 413,
    Invalid: 422,
    TooMany: 429,
    AccountError: 502,
    Unavailable: 503,
}
# For what is refused before it gets to the service, whose errors have codes of their own.
HTTP_CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: Forbidden.code,
    404: NotFound.code,
    405: "wrong_method",
    413: "too_large",
    415: "not_json",
    422: Invalid.code,
    500: "internal_error",
}
_DETAILS = {
    404: "There is nothing at this address. Check it.",
    413: f"The request is too large. Text may have up to {MAX_TEXT:,} characters.",
}


def status_of(refusal: Refusal) -> int:
    return next((code for kind, code in _STATUSES.items() if isinstance(refusal, kind)), 400)


def words_of(refusal: Refusal) -> str:
    """Why an account or the database fails is the owner's business: it names servers and users."""
    if isinstance(refusal, AccountError | Unavailable) and for_delegate():
        return "This cannot be done just now. Try again later, or tell the owner."
    return str(refusal)


def respond_to(error: Exception, page: Callable[[Problem, Exception], Response]) -> Response:
    """Programs get a problem document, and people what `page` makes of it."""
    problem = problem_of(error)
    if request.path.startswith(("/api/", "/metrics")):
        document = problem.model_dump_json()
        response = Response(document, problem.status, mimetype="application/problem+json")
        if problem.status == HTTPStatus.UNAUTHORIZED:
            response.headers["WWW-Authenticate"] = "Bearer"
    else:
        response = page(problem, error)
    return with_advice(response, error)


def with_advice(response: Response, error: Exception) -> Response:
    """With the headers that tell a program what would work."""
    if isinstance(error, TooMany):
        response.headers["Retry-After"] = str(error.wait_seconds)
    if isinstance(error, MethodNotAllowed):
        response.allow.update(error.valid_methods or ())
    return response


def problem_of(error: Exception) -> Problem:
    if isinstance(error, Unavailable):
        log.error("http.unavailable", extra={"route": request.endpoint, "cause": str(error)})
    if isinstance(error, Refusal):
        fields = error.fields if isinstance(error, Invalid) else {}
        return _problem(status_of(error), words_of(error), error.code, fields)
    if isinstance(error, HTTPException) and error.code:
        return _problem(error.code, _DETAILS.get(error.code, error.description or ""))
    log.error("http.crashed", extra={"route": request.endpoint}, exc_info=error)
    return _problem(500, "Countersign met an unexpected error. Its log has the details.")


def _problem(
    status: int, detail: str, code: str = "", fields: dict[str, str] | None = None
) -> Problem:
    return Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        code=code or HTTP_CODES.get(status, HTTP_CODES[400]),
        detail=_encodable(detail),
        errors={_encodable(name): _encodable(text) for name, text in (fields or {}).items()},
    )


def _encodable(text: str) -> str:
    """A message may quote the input, and JSON input can hold half a surrogate pair."""
    return text.encode(errors="replace").decode()
