"""Assembling the Flask app, with the guards that apply to every route."""

import ipaddress
from functools import partial
from importlib.metadata import version
from typing import NoReturn
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request
from flask.sessions import SecureCookieSessionInterface
from flask_openapi import Info, OpenAPI
from flask_wtf import CSRFProtect
from pydantic import ValidationError

from approvals_ui import api, error_page, missing, once, operations, pages, returning, uploading
from approvals_ui.a2a import routes as a2a
from approvals_ui.errors import respond_to
from approvals_ui.pages import sign_in
from approvals_ui.site import Site, site
from assistant.access.sign_in import SESSION_LIFE
from assistant.errors import Invalid

# Room for the longest text, even if JSON or a form spends twelve bytes on each character.
MAX_BODY_BYTES = 2_000_000

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'; manifest-src 'self'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Sessions(SecureCookieSessionInterface):
    def get_cookie_path(self, app: Flask) -> str:
        """Under a path prefix, the host's other applications must not be sent the cookie."""
        return request.script_root or "/"


def create_app(site: Site) -> Flask:
    app = OpenAPI(
        "approvals_ui",
        info=Info(title="Countersign", version=version("countersign")),
        security_schemes={"token": {"type": "http", "scheme": "bearer"}},
        validation_error_callback=_refuse_invalid,
        doc_ui=False,
    )
    app.extensions["countersign"] = site
    app.session_interface = _Sessions()
    app.config.update(
        SECRET_KEY=site.access.cookie_key,
        MAX_CONTENT_LENGTH=MAX_BODY_BYTES,
        MAX_FORM_MEMORY_SIZE=MAX_BODY_BYTES,
        PERMANENT_SESSION_LIFETIME=SESSION_LIFE,
        SESSION_COOKIE_NAME="countersign",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=site.https,
        SESSION_REFRESH_EACH_REQUEST=False,
        WTF_CSRF_TIME_LIMIT=None,  # a card may sit open for days
    )
    app.before_request(_check_host)
    uploading.install(app, sign_in.signed_in)
    app.after_request(_add_headers)
    app.register_error_handler(Exception, partial(respond_to, page=error_page.show))
    app.register_blueprint(operations.blueprint)
    # The API and A2A take no cookie, so another site has nothing to borrow.
    csrf = CSRFProtect(app)
    csrf.exempt(api.blueprint)
    csrf.exempt(a2a.blueprint)
    app.register_blueprint(a2a.blueprint)
    api.register(app)
    pages.register(app)
    returning.install(app)
    once.install(app)
    missing.install(app)
    return app


def _refuse_invalid(error: ValidationError) -> NoReturn:
    raise Invalid.from_validation(error)


def _check_host() -> None:
    """Refuse a host name that another site may have pointed at this machine (DNS rebinding)."""
    if request.blueprint == operations.blueprint.name:
        return  # monitors come by any name, and these routes take no cookie
    try:
        name = urlsplit(f"//{request.host}").hostname or ""
        if name not in site().host_names:
            ipaddress.ip_address(name)  # an IP address cannot be pointed anywhere, so it passes
    except ValueError:
        abort(400, "Countersign does not answer to this host name. Set COUNTERSIGN_PUBLIC_URL.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
