"""Showing an error inside the usual page, with its cause and the way on."""

import logging

from flask import Response, make_response, render_template, request, session
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError

from approvals_ui.pages import sign_in
from approvals_ui.returning import SentForm
from approvals_ui.schemas.requests import Problem
from assistant.errors import Refusal, Unavailable

log = logging.getLogger(__name__)

_HEADINGS = {
    403: "This is not open to you",
    404: "This is not here",
    405: "There is no page at this address",
    409: "Things have changed meanwhile",
    413: "That is too long",
    429: "Wait a moment",
    500: "Something went wrong",
    502: "An account cannot be used",
    503: "This cannot be done just now",
}
_NO_PAGE = "This address only answers a form, or takes none. Nothing was changed."
_STALE = "The form was out of date, so nothing was changed. Look at it and send it again."


def show(problem: Problem, error: Exception) -> Response:
    if isinstance(error, Refusal) and error.code == "database_unavailable":
        return make_response(_without_ledger(problem, error))
    try:
        return make_response(_in_place(problem, error))
    except Unavailable:
        pass
    except Exception:
        log.exception("http.crashed", extra={"route": request.endpoint})
    return make_response(_without_ledger(problem, error))


def _in_place(problem: Problem, error: Exception) -> ResponseReturnValue:
    """A form comes back on the page that it was on. All else gets a page of its own."""
    if isinstance(error, CSRFError) and (way_on := sign_in.on_stale_form()):
        return way_on
    signed_in, sent = sign_in.signed_in(), SentForm.of_request()
    if sent and signed_in and (page := sent.back_on_its_page(_cause(problem, error), _part(error))):
        return page, problem.status
    return _page(problem, error, framed=signed_in)


def _without_ledger(problem: Problem, error: Exception) -> ResponseReturnValue:
    """There is no count then, and only the cookie says who this is."""
    return _page(problem, error, framed="id" in session, without_ledger=True)


def _page(problem: Problem, error: Exception, **frame: bool) -> ResponseReturnValue:
    page = render_template(
        "error.html",
        heading=_HEADINGS.get(problem.status, "That did not work"),
        cause=_cause(problem, error),
        part=_part(error),
        sent=SentForm.of_request(),
        passing=problem.status == 429 or problem.status >= 500,
        **frame,
    )
    return page, problem.status


def _cause(problem: Problem, error: Exception) -> str:
    if isinstance(error, CSRFError):
        return _STALE
    if problem.status == 405:
        return _NO_PAGE
    return " ".join(problem.errors.values()) or problem.detail


def _part(error: Exception) -> str | None:
    return error.part if isinstance(error, Refusal) else None
