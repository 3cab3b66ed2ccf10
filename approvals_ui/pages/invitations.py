"""The buttons of an invitation, wherever it is shown. Each makes a card, and decides nothing."""

from flask import g, redirect, request, url_for
from flask.typing import ResponseReturnValue

from approvals_ui.pages.sign_in import OWNER, private_blueprint
from approvals_ui.site import service
from assistant.actions.calendar import mailed_words
from assistant.actions.calendar.answer_invitation import AnswerInvitation
from assistant.actions.calendar.apply_calendar_mail import ApplyCalendarMail
from assistant.actions.kind import Kind
from assistant.errors import Conflict, Invalid
from assistant.ledger.records import Action
from assistant.service import invitations

blueprint = private_blueprint("invitations")
blueprint.add_app_template_global(mailed_words, "mailed_words")  # type: ignore[arg-type]


@blueprint.app_template_global()
def card_about(subject: str) -> Action | None:
    """The unfinished card about a mail or an event. One page asks about many."""
    if "invitation_cards" not in g:
        g.invitation_cards = invitations.cards_by_subject(service())
    found: Action | None = g.invitation_cards.get(subject)
    return found


@blueprint.post("/invitations/answer")
def answer() -> ResponseReturnValue:
    return _card(AnswerInvitation, "event_id", "message_id", "whole_series", "answer")


@blueprint.post("/invitations/apply")
def apply() -> ResponseReturnValue:
    return _card(ApplyCalendarMail, "message_id", "decline")


def _card(kind: type[Kind], *fields: str) -> ResponseReturnValue:
    args = {name: request.form[name] for name in fields if name in request.form}
    try:
        action = invitations.propose(service(), kind, args, OWNER)
    except Invalid as invalid:  # it names fields that the person has not seen
        raise Conflict(" ".join(invalid.fields.values())) from None
    return redirect(url_for("cards.show", action_id=action.id), 303)
