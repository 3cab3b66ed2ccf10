"""Signing in and out, and keeping everyone else away from the other pages."""

from flask import Blueprint, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from approvals_ui.site import site
from assistant.ledger.records import Actor

OWNER = Actor("owner", "page")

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
        return redirect(url_for("conversations.queue"))
    return render_template("sign_in.html", code=request.args.get("code"))


@blueprint.post("/sign-in")
def sign_in() -> ResponseReturnValue:
    secret = request.form.get("code") or request.form.get("token", "")
    started = site().access.sign_in(secret.strip(), str(request.remote_addr))
    if started is None:
        error = "That link has been used or has expired." if "code" in request.form else None
        return render_template("sign_in.html", error=error or "That is not the token."), 401
    session.clear()
    session.permanent = True
    session["id"] = started
    return redirect(url_for("conversations.queue"), 303)


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    site().access.sign_out(session.get("id", ""))
    session.clear()
    return redirect(url_for(".form"), 303)


def _signed_in() -> bool:
    return "id" in session and site().access.is_session(session["id"])


def _require_session() -> ResponseReturnValue | None:
    return None if _signed_in() else redirect(url_for("sign_in.form"), 303)
