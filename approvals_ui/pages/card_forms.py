"""What the forms of cards share: reading what was sent, and where the person is led next."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from flask import abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from approvals_ui.errors import status_of, words_of
from approvals_ui.pages import fields
from approvals_ui.pages.card_view import is_own, view_of
from approvals_ui.pages.presenting import page_position
from approvals_ui.pages.sign_in import as_delegate
from approvals_ui.site import service
from assistant.actions import forms
from assistant.actions.fields import FormField
from assistant.actions.forms import SEND_AT
from assistant.errors import Conflict, Invalid, NotFound, Refusal
from assistant.ledger.records import Action
from assistant.service.decisions import setbacks, timing
from assistant.service.reading import inbox, people, queries

_TIME_PASSED = "The time that a mail was set for has passed since you saw it. Look at it again."
_NOT_THEIRS = "Someone else has dealt with this card, or it is not yours to decide."
_CHANGED = "This card has changed since you saw it, so that did nothing. This is how it stands now."


def find(action_id: str) -> Action:
    try:
        return queries.action(service(), action_id)
    except NotFound:
        if as_delegate():
            raise NotFound(_NOT_THEIRS) from None
        raise


def send_time(action: Action) -> FormField:
    return forms.send_time(action, service().accounts.owner.zone)


def is_editing() -> bool:
    return request.form.get("type") in ("edit", "save")


def _form(action: Action) -> list[FormField]:
    return forms.to_fill_in(action, service().accounts)


def changes(action: Action) -> dict[str, Any]:
    typed = fields.changes(_form(action), request.form)
    return typed | {SEND_AT: timing.NOW} if request.form.get("send_now") == "yes" else typed


def typed_time(action: Action) -> str | None:
    return fields.changes([send_time(action)], request.form).get(SEND_AT)


def check_times_seen(actions: Iterable[Action]) -> None:
    """A page that still showed a mail as going later cannot send it at once."""
    seen, now = request.form.getlist("seen"), service().now()
    # Another revision is refused as such.
    if any(timing.has_passed(it, now) and f"{it.id}:{it.revision}" in seen for it in actions):
        raise Invalid({SEND_AT: _TIME_PASSED})


def tell(message: str) -> None:
    flash(message, "decided" if queue_position() else "message")


def apply(action_id: str, act: Callable[[Action], Action]) -> ResponseReturnValue:
    """On a refusal, show the card as it is now, with whatever was typed."""
    try:
        return redirect(way_back(act(find(action_id))), 303)
    except Refusal as refusal:
        shown = page(find(action_id), refusal, editing=is_editing())
        return shown, status_of(refusal)


def page(action: Action, refusal: Refusal | None = None, *, editing: bool) -> str:
    editing = editing and "edit" in view_of(action).decisions
    draft = setbacks.draft(service(), action) if editing else action
    form = _form(draft) if editing else []
    if request.method == "GET":
        typed = fields.touched([send_time(draft)], request.args)
    elif editing:
        typed = fields.touched(form, request.form)
    else:
        typed = request.form.to_dict()
    return render_template(
        "action.html",
        action=action,
        draft=draft,
        fields=form,
        plan=inbox.plans(service(), [action.request_id])[0],
        editing=editing,
        typed=typed,
        typed_time=fields.moment(typed, SEND_AT),
        errors=refusal.fields if isinstance(refusal, Invalid) else {},
        conflict=None if isinstance(refusal, Invalid) else _in_plain_words(refusal, action),
        back=queue_position(),
        leave=way_back(action),
    )


def _in_plain_words(refusal: Refusal | None, action: Action) -> str | None:
    """Pages show no revisions, so they do not speak of them."""
    if isinstance(refusal, Conflict) and action.revision != revision():
        return _CHANGED
    return words_of(refusal) if refusal else None


def revision() -> int:
    seen = request.form.get("revision", type=int)
    if seen is None:
        abort(400, "The form names no revision. Reload the page and try again.")
    return seen


Choice = TypeVar("Choice", bound=str)


def choice(name: str, choices: tuple[Choice, ...]) -> Choice:
    chosen = next((choice for choice in choices if choice == request.form.get(name)), None)
    if chosen is None:
        abort(400, f"The form's {name} must be one of: {', '.join(choices)}.")
    return chosen


def queue_position() -> dict[str, object]:
    """The query arguments that a form from the queue carries. `next` names the next card."""
    if "next" not in request.args:
        return {}
    return {"next": request.args["next"], "cursor": page_position()}


def way_back(action: Action) -> str:
    if not queue_position():
        return place_of(action)
    card = action.id if action.needs_person else request.args["next"]
    return url_for("conversations.queue", cursor=page_position(), _anchor=card or None)


def place_of(action: Action) -> str:
    """Its conversation, or for a delegate who may not read that, a page of its own."""
    if as_delegate() and not is_own(people.of_request(service(), action.request_id).asker):
        return url_for("cards.show", action_id=action.id, _anchor=action.id)
    return url_for("conversations.thread", thread_id=action.thread_id, _anchor=action.id)
