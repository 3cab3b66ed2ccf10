"""What a delegate has decided, for them and for the owner."""

from contextlib import suppress

from flask import redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from approvals_ui.pages.sign_in import private_blueprint
from approvals_ui.site import service
from assistant.access.delegates import Delegate
from assistant.errors import NotFound
from assistant.service.delegates import managing
from assistant.service.reading import inbox, queries

MOST = 100

blueprint = private_blueprint("decided")


@blueprint.get("/decided")
def show() -> ResponseReturnValue:
    delegate = service().delegate
    return page(delegate) if delegate else redirect(url_for("delegates.show"), 303)


def page(delegate: Delegate) -> str:
    found, actions = managing.decided(service().whole, delegate.name, MOST), []
    for each in found:
        with suppress(NotFound):  # a later edit has taken it out of the grant
            actions.append(queries.action(service(), each.id))
    plans = inbox.plans(service(), {action.request_id for action in actions})
    return render_template(
        "decided.html",
        decider=delegate,
        actions=actions,
        plans={plan.request.id: plan for plan in plans},
        cut=len(found) == MOST,
    )
