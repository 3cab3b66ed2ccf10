"""Making, listing and revoking named tokens."""

from flask import render_template, request
from flask.typing import ResponseReturnValue

from approvals_ui.pages.presenting import done
from approvals_ui.pages.sign_in import OWNER, private_blueprint
from approvals_ui.site import service
from assistant.access.tokens import Scope
from assistant.errors import Invalid
from assistant.service import named_tokens

blueprint = private_blueprint("tokens")


@blueprint.get("/settings/tokens")
def show() -> str:
    return _page()


@blueprint.post("/settings/tokens")
def add() -> ResponseReturnValue:
    name, scopes = request.form.get("name", "").strip(), request.form.getlist("scopes")
    try:
        token, secret = named_tokens.add(service(), name, scopes)
    except Invalid as invalid:
        return _page(name=name, scopes=scopes, errors=invalid.fields), 422
    # Not by a redirect, which would have to carry the secret in the cookie or the address.
    return _page(made=token, secret=secret)


@blueprint.post("/settings/tokens/revoke")
def revoke() -> ResponseReturnValue:
    token = named_tokens.revoke(service(), request.form.get("name", ""), OWNER)
    return done(f"Revoked {token.name}, and any rule that names it.")


def _page(**shown: object) -> str:
    blank: dict[str, object] = {"name": "", "scopes": [Scope.SUBMIT], "errors": {}, "made": None}
    return render_template("tokens.html", tokens=named_tokens.every(service()), **blank | shown)
