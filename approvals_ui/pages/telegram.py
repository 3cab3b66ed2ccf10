"""Connecting a Telegram bot, and pairing the owner's chat."""

from flask import render_template, request
from flask.typing import ResponseReturnValue

from approvals_ui.pages.presenting import done
from approvals_ui.pages.sign_in import private_blueprint
from approvals_ui.site import service, site
from assistant.errors import Conflict, Invalid
from assistant.features.chat import messenger_of, pairing

blueprint = private_blueprint("telegram")


@blueprint.get("/settings/telegram")
def show() -> str:
    return _page()


@blueprint.post("/settings/telegram")
def connect() -> ResponseReturnValue:
    try:
        result = site().setup.connect_telegram(request.form.get("password", ""))
    except Invalid as invalid:
        return _page(error=invalid.fields["token"]), 422
    [check] = result.checks
    if not result.saved:
        return _page(error=f"Nothing was saved. {check.detail}"), 422
    return done(" ".join([f"Saved. {check.detail}", *result.notes]))


@blueprint.post("/settings/telegram/pair")
def pair() -> str:
    if not (messenger := messenger_of(service())):
        raise Conflict("No bot is connected. Enter its token first.")
    # Not by a redirect, which would have to carry the code in the cookie or the address.
    return _page(invitation=pairing.invite(service(), messenger))


@blueprint.post("/settings/telegram/unpair")
def unpair() -> ResponseReturnValue:
    pairing.unpair(service())
    return done(pairing.UNPAIRED)


@blueprint.post("/settings/telegram/disconnect")
def disconnect() -> ResponseReturnValue:
    pairing.unpair(service())
    return done(" ".join([pairing.UNPAIRED, *site().setup.disconnect_telegram()]))


def _page(error: str | None = None, invitation: pairing.Invitation | None = None) -> str:
    messenger = messenger_of(service())
    return render_template(
        "telegram.html",
        connected=bool(messenger),
        paired=messenger and pairing.paired(service(), messenger),
        warning=pairing.warning("Telegram"),
        invitation=invitation,
        error=error,
    )
