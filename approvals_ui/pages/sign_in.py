"""Signing in and out, and keeping everyone else away from the other pages."""

import re

from flask import Blueprint, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from approvals_ui.site import site
from assistant.ledger.records import Actor

OWNER = Actor("owner", "page")

# No part of the path is empty or begins with a dot, so it can leave neither host nor prefix.
_OWN_PAGE = re.compile(r"(/|(/[\w-][\w.~=:@-]*)+)(\?[!-~]*)?", re.ASCII)

blueprint = Blueprint("sign_in", __name__)


def private_blueprint(name: str) -> Blueprint:
    """A blueprint whose pages are only for the signed-in owner."""
    private = Blueprint(name, __name__)
    private.before_request(_require_session)
    return private


@blueprint.get("/sign-in")
def form() -> ResponseReturnValue:
    """Opening the link uses nothing up, because chat apps and browsers open links unasked."""
    if _signed_in():
        return redirect(_destination())
    return render_template("sign_in.html", code=request.args.get("code"), next=_next())


@blueprint.post("/sign-in")
def sign_in() -> ResponseReturnValue:
    secret = request.form.get("code") or request.form.get("token", "")
    started = site().access.sign_in(secret.strip(), str(request.remote_addr))
    if started is None:
        error = "That link has been used or has expired." if "code" in request.form else None
        error = error or "That is not the token."
        return render_template("sign_in.html", error=error, next=_next()), 401
    session.clear()
    session.permanent = True
    session["id"] = started
    return redirect(_destination(), 303)


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    site().access.sign_out(session.get("id", ""))
    session.clear()
    return redirect(url_for(".form"), 303)


def _signed_in() -> bool:
    return "id" in session and site().access.is_session(session["id"])


def _require_session() -> ResponseReturnValue | None:
    if _signed_in():
        return None
    # A form that was posted is never repeated: signing in decides nothing.
    returns = request.method == "GET" and request.full_path != "/?"
    asked = request.full_path.removesuffix("?") if returns else None
    return redirect(url_for("sign_in.form", next=asked), 303)


def _next() -> str | None:
    """The page that was asked for. Anyone can write the link, so it must lead to one of ours."""
    asked = request.values.get("next", "")
    return asked if _OWN_PAGE.fullmatch(asked) else None


def _destination() -> str:
    asked = _next()
    return request.script_root + asked if asked else url_for("conversations.queue")
