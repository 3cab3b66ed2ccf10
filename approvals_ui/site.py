"""What the views work with."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, current_app, g, has_request_context, request

from approvals_ui.connecting import Setup
from assistant.access.callers import Caller
from assistant.access.delegates import Delegate
from assistant.access.sign_in import Access
from assistant.service import Service
from assistant.service.delegates.narrowing import narrowed

API_PREFIX = "/api/v1"

_OF_REQUEST = "countersign.site"


@dataclass(frozen=True)
class Site:
    service: Service
    access: Access
    model: str | None  # None in basic mode
    host_names: frozenset[str]
    setup: Setup
    https: bool = False
    public_url: str | None = None
    fault: str | None = None  # why the saved settings cannot be used. This has the last that could.
    awaiting_start: Sequence[str] = ()  # changed settings that are read only at a start


def following(app: Flask, latest: Callable[[], Site]) -> WSGIApplication:
    """The app, giving each request the site as it is when the request begins."""

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ[_OF_REQUEST] = latest()
        return app(environ, start_response)

    return serve


def site() -> Site:
    own = request.environ.get(_OF_REQUEST) if has_request_context() else None
    current: Site = own or current_app.extensions["countersign"]
    return current


def for_delegate() -> Delegate | None:
    """The delegate whose token or session this request has shown."""
    person: Caller | None = g.get("caller") or g.get("visitor")
    return person.delegate if person else None


def service() -> Service:
    """For a delegate, it is narrowed to the grant."""
    if not (delegate := for_delegate()):
        return site().service
    if "narrowed" not in g or g.narrowed.delegate != delegate:
        g.narrowed = narrowed(site().service, delegate)
    found: Service = g.narrowed
    return found


def client_gone() -> Callable[[], bool]:
    """What tells whether this request's client has hung up. It outlasts the request's context."""
    gone: Callable[[], bool] = request.environ.get("waitress.client_disconnected", lambda: False)
    return gone
