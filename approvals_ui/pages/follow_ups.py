"""Listing and cancelling follow-ups."""

from flask import render_template, request
from flask.typing import ResponseReturnValue

from approvals_ui.pages.presenting import done
from approvals_ui.pages.sign_in import OWNER, private_blueprint
from approvals_ui.schemas.features import FollowUp
from approvals_ui.site import service
from assistant.accounts import NO_MAILBOX
from assistant.features.follow_ups import service as follow_ups

blueprint = private_blueprint("follow_ups")


@blueprint.get(follow_ups.PAGE)
def show() -> str:
    found = [FollowUp.of(service(), each) for each in follow_ups.every(service())]
    problem = None if service().accounts.sees_mail else NO_MAILBOX
    return render_template("follow_ups.html", follow_ups=found, problem=problem)


@blueprint.post(f"{follow_ups.PAGE}/cancel")
def cancel() -> ResponseReturnValue:
    cancelled = follow_ups.cancel(service(), request.form.get("id", ""), OWNER)
    return done(f"Cancelled the follow-up on “{cancelled.watch.subject}”.")
