"""Adding, listing and revoking delegates."""

from urllib.parse import urlsplit

from flask import render_template, request
from flask.typing import ResponseReturnValue

from approvals_ui.pages import decided
from approvals_ui.pages.presenting import done
from approvals_ui.pages.sign_in import OWNER, private_blueprint
from approvals_ui.site import service, site
from assistant.access.sign_in import DELEGATE_CODE_LIFE
from assistant.errors import Invalid
from assistant.service.delegates import managing
from assistant.service.delegates.managing import NewDelegate

blueprint = private_blueprint("delegates")


@blueprint.get("/settings/delegates")
def show() -> str:
    return _page()


@blueprint.post("/settings/delegates")
def add() -> ResponseReturnValue:
    form = request.form
    new = NewDelegate(
        name=form.get("name", ""),
        decide=form.getlist("decide"),
        account=form.get("account", ""),
        until=form.get("until", "").strip(),
        notify=form.get("notify", ""),
        notify_content=form.get("notify_content") == "yes",
    )
    try:
        delegate, token = managing.add(service(), new, OWNER)
    except Invalid as invalid:
        return _page(new=new, errors=invalid.fields), 422
    return _with_link(delegate.name, token)


@blueprint.post("/settings/delegates/link")
def link() -> str:
    return _with_link(managing.get(service(), request.form.get("name", "")).name)


@blueprint.post("/settings/delegates/revoke")
def revoke() -> ResponseReturnValue:
    revoked = managing.revoke(service(), request.form.get("name", ""), OWNER)
    told = f"Revoked {revoked.delegate.name}."
    if revoked.returned:
        told += f" Approvals that had not begun are back in your queue: {revoked.returned}."
    if revoked.stopped:
        told += f" Requests of theirs that were stopped: {revoked.stopped}."
    return done(told)


@blueprint.get("/settings/delegates/decided")
def decisions() -> str:
    return decided.page(managing.get(service(), request.args.get("name", "")))


def _with_link(name: str, token: str | None = None) -> str:
    """Not by a redirect, which would have to carry the secrets in the cookie or the address."""
    link = managing.new_link(service(), site().access, name, OWNER)
    is_local = urlsplit(link).hostname in ("127.0.0.1", "::1", "localhost")
    return _page(made={"name": name, "link": link, "token": token, "is_local": is_local})


def _page(**shown: object) -> str:
    blank = {"new": NewDelegate("", ["calendar"]), "errors": {}, "made": None}
    return render_template(
        "delegates.html",
        delegates=managing.every(service()),
        accounts=service().accounts.each,
        now=service().now(),
        link_days=DELEGATE_CODE_LIFE.days,
        **blank | shown,
    )
