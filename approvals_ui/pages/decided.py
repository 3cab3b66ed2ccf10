"""What a delegate has decided, for them and for the owner."""

from flask import redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from approvals_ui.pages.sign_in import private_blueprint
from approvals_ui.site import service
from assistant.access.delegates import Delegate
from assistant.service.delegates import managing
from assistant.service.reading import inbox

MOST = 100

blueprint = private_blueprint("decided")


@blueprint.get("/decided")
def show() -> ResponseReturnValue:
    delegate = service().delegate
    return page(delegate) if delegate else redirect(url_for("delegates.show"), 303)


def page(delegate: Delegate) -> str:
    found = managing.decided(service().whole, delegate.name, MOST)
    plans = inbox.plans(service(), {action.request_id for action in found})
    # The plans have the cards as the reader may see them, and lack those that have left the grant.
    shown = {action.id: action for plan in plans for action in plan.actions}
    return render_template(
        "decided.html",
        decider=delegate,
        actions=[shown[each.id] for each in found if each.id in shown],
        plans={plan.request.id: plan for plan in plans},
        cut=len(found) == MOST,
    )
