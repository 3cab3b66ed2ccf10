"""Signing in and out, and keeping everyone else away from the other pages."""

import re
from dataclasses import replace

from flask import Blueprint, abort, flash, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from approvals_ui import delegate_routes
from approvals_ui.returning import SentForm
from approvals_ui.site import service, site
from assistant.access.callers import Caller
from assistant.access.tokens import OWNER_NAME
from assistant.errors import TooMany
from assistant.features.routines import service as routines
from assistant.ledger.records import Actor
from assistant.service.reading import queries

OWNER = Actor(OWNER_NAME, "page")

# No part of the path is empty or begins with a dot, so it can leave neither host nor prefix.
_OWN_PAGE = re.compile(r"(/|(/[\w-][\w.~=:@-]*)+)(\?[!-~]*)?", re.ASCII)
# An installed app has no address bar, and on iOS a link opens in the browser instead.
_PASTED_LINK = re.compile(r"/sign-in\?code=([\w.-]+)", re.ASCII)

_LINK_IS_VOID = "That link has been used or has expired, so it signs nobody in."
_WRONG_TOKEN = "That token is wrong, or no longer valid."
_NOT_YOURS = "Only the owner can use this page."
_SIGNED_IN_AGAIN = "You are signed in again, which has carried nothing out. Send the form again."

blueprint = Blueprint("sign_in", __name__)


def private_blueprint(name: str) -> Blueprint:
    """A blueprint whose pages are for the signed-in owner, and some of them for delegates."""
    private = Blueprint(name, __name__)
    private.before_request(_require_session)
    return private


@blueprint.get("/sign-in")
def form() -> ResponseReturnValue:
    """Opening the link uses nothing up, because chat apps and browsers open links unasked."""
    code = request.args.get("code")
    if signed_in() and (not code or _is_visitors_link(code)):
        return redirect(_destination())
    if code and not site().access.whose_code(code):
        return _page(error=_LINK_IS_VOID)
    stale = "That page was out of date, or this browser keeps no cookies. Try again."
    return _page(code=code, error=stale if "stale" in request.args else None)


@blueprint.post("/sign-in")
def sign_in() -> ResponseReturnValue:
    access = site().access
    if _is_visitors_link(_sent_code()):
        return _go_on()
    try:
        started = access.sign_in(_secret(), str(request.remote_addr))
    except TooMany as limit:
        page = _page(error=str(limit), kept=request.form.get("kept"))
        return page, 429, {"Retry-After": str(limit.wait_seconds)}
    if not (person := access.whose_session(started) if started else None):
        error = _LINK_IS_VOID if _sent_code() else _WRONG_TOKEN
        return _page(error=error, kept=request.form.get("kept")), 401
    if signed_in():
        access.end_session(session["id"])
    session.clear()
    session.permanent = True
    session["id"], g.visitor = started, person
    if person.delegate:
        session["delegate"] = person.name
    else:
        _adopt_zone()
    return _go_on()


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    site().access.sign_out(session.get("id", ""))
    session.clear()
    return redirect(url_for(".form"), 303)


def visitor() -> Caller | None:
    """Who is signed in."""
    if "visitor" not in g:
        g.visitor = site().access.whose_session(session["id"]) if "id" in session else None
    found: Caller | None = g.visitor
    return found


def signed_in() -> bool:
    return visitor() is not None


def actor() -> Actor:
    """For a page that is open to delegates too."""
    return Actor((visitor() or abort(401)).name, "page")


@blueprint.app_template_global()
def as_delegate() -> str | None:
    """Their name. It goes by the cookie, so that an error page needs no database."""
    name: str | None = session.get("delegate")
    return name


@blueprint.app_template_global()
def may_open(endpoint: str) -> bool:
    return not as_delegate() or endpoint in delegate_routes.OPEN


def is_admitted() -> bool:
    """Signed in, or signing in with what it takes."""
    signing_in = request.endpoint == "sign_in.sign_in"
    client = str(request.remote_addr)
    return signed_in() or bool(signing_in and site().access.would_admit(_secret(), client))


def on_stale_form() -> ResponseReturnValue | None:
    """The way on from a form of an earlier session, where that is a matter of signing in."""
    if signed_in():
        return _signed_in_meanwhile() if request.endpoint == "sign_in.sign_in" else None
    if request.endpoint == "sign_in.sign_out":
        return redirect(url_for("sign_in.form"), 303)
    if request.endpoint != "sign_in.sign_in":
        return _keeping_the_form()
    if SentForm.unsealed(request.form.get("kept", "")):
        return _page(kept=request.form["kept"]), 401
    # A form from another site brings no cookie, so a page that set one would end the session.
    again = url_for("sign_in.form", code=request.form.get("code"), next=_next(), stale="")
    return redirect(again, 303)


def _signed_in_meanwhile() -> ResponseReturnValue:
    """Nobody who has tried to sign in as one person is led on as another."""
    access, code = site().access, _sent_code()
    if code and not _is_visitors_link(code):
        return redirect(url_for("sign_in.form", code=code, next=_next()), 303)
    if code or access.identify(_secret(), str(request.remote_addr)) == visitor():
        return _go_on()
    return _page(), 401


def _is_visitors_link(code: str) -> bool:
    person = visitor()
    return bool(code and person and site().access.was_made_for(code, person))


def _adopt_zone() -> None:
    in_use = bool(queries.requests(service(), limit=1).items or routines.every(service()))
    if note := site().setup.adopt_zone(request.form.get("zone", ""), in_use=in_use):
        flash(note)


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
    return render_template(
        "sign_in.html",
        code=code,
        error=error,
        kept=kept,
        next=_next(),
        present=visitor(),
        coming=site().access.whose_code(code) if code else None,
    )


def _sent_code() -> str:
    """That of the link that was opened, or of one that was pasted in place of a token."""
    pasted = _PASTED_LINK.search(request.form.get("token", ""))
    return request.form.get("code") or (pasted[1] if pasted else "")


def _secret() -> str:
    return (_sent_code() or request.form.get("token", "")).strip()


def _require_session() -> ResponseReturnValue | None:
    if person := visitor():
        if person.delegate and request.endpoint not in delegate_routes.OPEN:
            abort(403, _NOT_YOURS)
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
