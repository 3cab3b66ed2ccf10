"""Signing in and out, and keeping everyone else away from the other pages."""

import re
from dataclasses import replace

from flask import Blueprint, flash, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from approvals_ui.returning import SentForm
from approvals_ui.site import service, site
from assistant.access.callers import Caller
from assistant.errors import TooMany
from assistant.features.routines import service as routines
from assistant.ledger.records import Actor
from assistant.service.reading import queries

OWNER = Actor("owner", "page")

# No part of the path is empty or begins with a dot, so it can leave neither host nor prefix.
_OWN_PAGE = re.compile(r"(/|(/[\w-][\w.~=:@-]*)+)(\?[!-~]*)?", re.ASCII)

_LINK_IS_VOID = "That link has been used or has expired. Signing out also voids it."
_SIGNED_IN_AGAIN = "You are signed in again, which has carried nothing out. Send the form again."

blueprint = Blueprint("sign_in", __name__)


def private_blueprint(name: str) -> Blueprint:
    """A blueprint whose pages are only for the signed-in owner."""
    private = Blueprint(name, __name__)
    private.before_request(_require_session)
    return private


@blueprint.get("/sign-in")
def form() -> ResponseReturnValue:
    """Opening the link uses nothing up, because chat apps and browsers open links unasked."""
    if signed_in():
        return redirect(_destination())
    if (code := request.args.get("code")) and not site().access.whose_code(code):
        return _page(error=_LINK_IS_VOID)
    stale = "That page was out of date, or this browser keeps no cookies. Try again."
    return _page(code=code, error=stale if "stale" in request.args else None)


@blueprint.post("/sign-in")
def sign_in() -> ResponseReturnValue:
    if signed_in():
        return _go_on()
    try:
        started = site().access.sign_in(_secret(), str(request.remote_addr))
    except TooMany as limit:
        page = _page(error=str(limit), kept=request.form.get("kept"))
        return page, 429, {"Retry-After": str(limit.wait_seconds)}
    if started is None:
        error = _LINK_IS_VOID if "code" in request.form else "That is not the token."
        return _page(error=error, kept=request.form.get("kept")), 401
    session.clear()
    session.permanent = True
    session["id"] = started
    g.signed_in = True
    in_use = bool(queries.requests(service(), limit=1).items or routines.every(service()))
    if note := site().setup.adopt_zone(request.form.get("zone", ""), in_use=in_use):
        flash(note)
    return _go_on()


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    site().access.sign_out(session.get("id", ""))
    session.clear()
    return redirect(url_for(".form"), 303)


def signed_in() -> bool:
    if "signed_in" not in g:
        g.signed_in = "id" in session and site().access.whose_session(session["id"]) == Caller()
    return bool(g.signed_in)


def is_owner() -> bool:
    """Signed in, or signing in with what it takes."""
    signing_in = request.endpoint == "sign_in.sign_in"
    client = str(request.remote_addr)
    return signed_in() or bool(signing_in and site().access.would_admit(_secret(), client))


def on_stale_form() -> ResponseReturnValue | None:
    """The way on from a form of an earlier session, where that is a matter of signing in."""
    if signed_in():
        return _go_on() if request.endpoint == "sign_in.sign_in" else None
    if request.endpoint == "sign_in.sign_out":
        return redirect(url_for("sign_in.form"), 303)
    if request.endpoint != "sign_in.sign_in":
        return _keeping_the_form()
    if SentForm.unsealed(request.form.get("kept", "")):
        return _page(kept=request.form["kept"]), 401
    # A form from another site brings no cookie, so a page that set one would end the session.
    again = url_for("sign_in.form", code=request.form.get("code"), next=_next(), stale="")
    return redirect(again, 303)


def _keeping_the_form() -> ResponseReturnValue | None:
    sent = SentForm.of_request()
    return (_page(kept=sent.sealed()), 401) if sent else None


def _go_on() -> ResponseReturnValue:
    if not (sent := SentForm.unsealed(request.form.get("kept", ""))):
        return redirect(_destination(), 303)
    page = sent.back_on_its_page(_SIGNED_IN_AGAIN)
    page = page or replace(sent, page="/").back_on_its_page(_SIGNED_IN_AGAIN)
    return page or redirect(_destination(), 303)


def _page(code: str | None = None, error: str | None = None, kept: str | None = None) -> str:
    return render_template("sign_in.html", code=code, error=error, kept=kept, next=_next())


def _secret() -> str:
    return (request.form.get("code") or request.form.get("token", "")).strip()


def _require_session() -> ResponseReturnValue | None:
    if signed_in():
        return None
    if page := _keeping_the_form():
        return page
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
