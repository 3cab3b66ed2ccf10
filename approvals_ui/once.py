"""Every form is carried out once. A repeat gets the first answer, however soon it comes.

A repeat is the same form, as it was shown, sent by the same person with the same content. Only a
success is remembered, so a form that was refused can be sent again.
"""

import hashlib
import secrets
from collections.abc import Callable
from copy import deepcopy
from functools import wraps
from typing import IO, Any

from flask import Flask, Response, flash, get_flashed_messages, make_response, request, session
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from approvals_ui import returning
from approvals_ui.errors import status_of
from approvals_ui.pages import sign_in
from approvals_ui.sealing import digest, seal, unseal
from approvals_ui.site import API_PREFIX, client_gone, site
from assistant.access import submissions
from assistant.access.submissions import Attempt, Earlier, Submission
from assistant.errors import Conflict, Refusal

_SENT_BEFORE = "This form had been sent before, so nothing was done again."
_CUT_OFF = (
    "This form had been sent before, and Countersign was interrupted before it could answer. "
    "Look whether it has taken effect, and send it again only if it has not."
)


def install(app: Flask) -> None:
    """Call it when all routes are there. The API has its own way, the Idempotency-Key."""
    app.jinja_env.globals["form_key"] = lambda: secrets.token_urlsafe(16)
    for endpoint in {
        rule.endpoint
        for rule in app.url_map.iter_rules()
        if "POST" in (rule.methods or ()) and not rule.rule.startswith(API_PREFIX)
    }:
        app.view_functions[endpoint] = _once(app.view_functions[endpoint])


def _once(view: Callable[..., Any]) -> Callable[..., ResponseReturnValue]:
    @wraps(view)
    def guarded(**arguments: object) -> ResponseReturnValue:
        def carry_out() -> Response:
            return make_response(view(**arguments))

        # Without a key, nothing tells a repeat from a second form that is meant.
        if request.method != "POST" or not request.form.get("form_key"):
            return carry_out()
        content = _content()
        form = digest("form", request.form["form_key"])
        submission = Submission(form.hex(), digest("name", content).hex())
        key = digest("answer", content)
        ledger, admitted = site().access.ledger, sign_in.is_admitted()
        match submissions.begin(ledger, submission, may_write=admitted, given_up=client_gone()):
            case Attempt() as attempt:
                return _first(attempt, carry_out, key)
            case Earlier() as earlier:
                return _repeat(earlier, carry_out, key)
        return carry_out()  # which refuses a stranger

    return guarded


def _content() -> object:
    files = []
    for name, upload in request.files.items(multi=True):
        files.append((name, upload.filename, _hash(upload.stream)))
        upload.seek(0)
    # Signing in or out changes who this is, and has to be known again all the same.
    person = None if request.blueprint == sign_in.blueprint.name else sign_in.as_delegate()
    return person, request.full_path, list(request.form.items(multi=True)), files


def _hash(stream: IO[bytes]) -> bytes:
    found = hashlib.sha256()
    while piece := stream.read(2**20):
        found.update(piece)
    return found.digest()


def _first(attempt: Attempt, carry_out: Callable[[], Response], key: bytes) -> Response:
    before = deepcopy(dict(session))
    try:
        with attempt.running():
            response = carry_out()
    except Exception as error:
        attempt.failed(refused=_is_refusal(error))
        raise
    if response.status_code >= 400:
        attempt.failed(refused=response.status_code < 500)
        return response
    answer = {
        "had_effect": attempt.wrote or dict(session) != before,
        "status": response.status_code,
        "headers": list(response.headers),
        "body": response.get_data(as_text=True),
        "set": {name: value for name, value in session.items() if before.get(name) != value},
        "unset": [name for name in before if name not in session],
    }
    attempt.answered(seal(answer, key))
    return response


def _is_refusal(error: Exception) -> bool:
    if isinstance(error, Refusal):
        return status_of(error) != 503
    return isinstance(error, HTTPException)


def _repeat(earlier: Earlier, carry_out: Callable[[], Response], key: bytes) -> Response:
    answer = unseal(earlier.answer, key) if earlier.answer else None
    if answer is None:
        raise Conflict(_CUT_OFF)
    if not (earlier.fresh or answer["had_effect"]):
        return carry_out()  # whoever reloads the test of an account wants to know how it is now
    # The browser may never have seen the first answer's cookie: its sign-in, or its message.
    session.update(answer["set"])
    for name in answer["unset"]:
        session.pop(name, None)
    response = Response(answer["body"], answer["status"], answer["headers"])
    if earlier.fresh:
        return response
    # "The routine is paused" may no longer be so.
    if not response.location:
        response.set_data(returning.with_notice(answer["body"], f"{_SENT_BEFORE} It showed this."))
    elif said := " ".join(map(str, get_flashed_messages())):
        flash(f"{_SENT_BEFORE} The answer then was: {said}")
    else:
        flash(_SENT_BEFORE)
    return response
