"""The JSON API."""

import json

from flask import abort, request
from flask_openapi import OpenAPI

from approvals_ui.api import actions, files, mail, routines
from approvals_ui.api.permissions import require_token
from approvals_ui.api.routes import blueprint
from approvals_ui.site import API_PREFIX
from approvals_ui.uploading import files_expected

__all__ = ["actions", "blueprint", "files", "mail", "register", "routines"]

MAX_NESTING = 32
_TOO_DEEP = f"The JSON is nested more than {MAX_NESTING} levels deep. No route takes that."


def register(app: OpenAPI) -> None:
    app.register_api(blueprint)
    app.add_url_rule(f"{API_PREFIX}/openapi.json", "openapi", lambda: app.api_doc)


blueprint.before_request(require_token)


@blueprint.before_request
def require_json() -> None:
    """Refuse a body that is not JSON, which flask-openapi would treat as an empty one."""
    if files_expected() or not request.get_data():
        return
    if not request.is_json:
        abort(415, "Send the body as JSON, with Content-Type: application/json.")
    try:
        body = json.loads(request.get_data())
    except RecursionError:
        abort(400, _TOO_DEEP)
    except ValueError as error:
        abort(400, f"The body is not valid JSON ({error}).")
    if not isinstance(body, dict):
        abort(422, "The body must be a JSON object.")
    if _deeper_than(MAX_NESTING, body):
        abort(400, _TOO_DEEP)


def _deeper_than(levels: int, value: object) -> bool:
    if not isinstance(value, dict | list):
        return False
    inside = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_deeper_than(levels - 1, each) for each in inside)
