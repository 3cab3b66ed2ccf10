"""Who is calling, and which routes are open to a named token or a delegate."""

from flask import abort, g, request

from approvals_ui import delegate_routes
from approvals_ui.site import site
from assistant.access.callers import Caller
from assistant.access.tokens import Scope

_FOLLOW = (Scope.SUBMIT, Scope.READ)
# A route that is not listed is the owner's alone.
_OPENED_BY: dict[str | None, tuple[Scope, ...]] = {
    "api.create_request": (Scope.SUBMIT,),
    "api.cancel_request": (Scope.SUBMIT,),
    "api.retry_request": (Scope.SUBMIT,),
    "api.add_file": (Scope.SUBMIT,),
    "api.get_file": (Scope.READ,),
    "api.list_requests": _FOLLOW,
    "api.get_request": _FOLLOW,
    "api.list_actions": _FOLLOW,
    "api.get_action": _FOLLOW,
    "api.list_events": (Scope.READ,),
    "api.list_messages": (Scope.READ,),
    "api.get_message": (Scope.READ,),
    "api.list_invitations": (Scope.READ,),
    "api.list_contacts": (Scope.READ,),
    "operations.metrics": (Scope.METRICS,),
}


def identify() -> Caller:
    credentials = request.authorization
    secret = credentials.token if credentials and credentials.type == "bearer" else None
    found = site().access.identify(secret, str(request.remote_addr)) if secret else None
    if found is None:
        abort(401, "Send the header Authorization: Bearer TOKEN, with a token that is valid.")
    g.caller = found
    return found


def require_token() -> None:
    found = identify()
    scopes = _OPENED_BY.get(request.endpoint, ())
    if found.delegate:
        if request.endpoint not in delegate_routes.OPEN:
            abort(403, "This is not open to a delegate.")
    elif not found.may(*scopes):
        needed = f"a token with the scope {' or '.join(scopes)}" if scopes else "the owner's token"
        abort(403, f"This takes {needed}.")


def caller() -> Caller:
    found: Caller = g.caller
    return found
