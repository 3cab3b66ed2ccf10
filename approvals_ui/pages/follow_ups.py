"""Follow-ups and offers of meeting times: listing them, and ending them."""

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from approvals_ui.pages.presenting import done
from approvals_ui.pages.sign_in import OWNER, private_blueprint
from approvals_ui.schemas.features import FollowUp
from approvals_ui.schemas.offers import Offer
from approvals_ui.site import service
from assistant.accounts import NO_MAILBOX
from assistant.features.follow_ups import service as follow_ups
from assistant.features.meetings import service as meetings

blueprint = private_blueprint("follow_ups")


@blueprint.get(follow_ups.PAGE)
def show() -> str:
    found = [FollowUp.of(service(), each) for each in follow_ups.every(service())]
    problem = None if service().accounts.sees_mail else NO_MAILBOX
    offers = [Offer.of(service(), each) for each in meetings.every(service())]
    return render_template("follow_ups.html", follow_ups=found, offers=offers, problem=problem)


@blueprint.post(f"{follow_ups.PAGE}/cancel")
def cancel() -> ResponseReturnValue:
    cancelled = follow_ups.cancel(service(), request.form.get("id", ""), OWNER)
    return done(f"Cancelled the follow-up on “{cancelled.watch.subject}”.")


@blueprint.post(f"{follow_ups.PAGE}/book")
def book() -> ResponseReturnValue:
    form = request.form
    card = meetings.choose(service(), form.get("id", ""), form.get("number", 0, type=int), OWNER)
    return redirect(url_for("cards.show", action_id=card.id), 303)


@blueprint.post(f"{follow_ups.PAGE}/call-off")
def call_off() -> ResponseReturnValue:
    offer = meetings.cancel(service(), request.form.get("id", ""), OWNER).offer
    return done(f"Called off the offer for “{offer.title}”. Nobody was mailed.")
