"""What a press on a card's button does. The button names the action and the revision shown."""

from dataclasses import replace

from assistant.errors import Conflict, NotFound
from assistant.features.chat import card_view, store, text
from assistant.features.chat.card_view import CardView, Verb
from assistant.features.chat.handling import Handling
from assistant.features.chat.messenger import Pressed
from assistant.features.chat.store import Mirror, Purpose, mirrors, notes
from assistant.features.chat.text import Line
from assistant.ledger.records import ActionStatus
from assistant.service.decisions.decide import Decision, decide, undo

UNKNOWN_BUTTON = "This button is not one of a card, so it decides nothing."
_CHANGED = "this card has changed. Look at its newest version."


def press(handling: Handling, pressed: Pressed) -> str:
    """Returns what came of it. Raises a Refusal that says why nothing did."""
    try:
        name, action_id, number, *seal = pressed.data.split(":")
        verb, revision = Verb(name), int(number)
    except ValueError:
        raise NotFound(UNKNOWN_BUTTON) from None
    view = current(handling, action_id)
    if verb is Verb.SHOW:
        _show_anew(handling, action_id)
        return ""
    _take_in_if_stray(handling, view, pressed.message_id, revision)
    if verb is Verb.EXPLAIN:
        raise Conflict(view.obstacle or view.standing)
    wanted = ActionStatus.APPROVED if verb is Verb.UNDO else ActionStatus.PENDING
    check(view, revision, wanted)
    if verb in (Verb.CHANGE, Verb.ANSWER):
        return _prompt(handling, view, verb)
    if verb is Verb.APPROVE and view.obstacle:
        raise Conflict(f"Nothing was approved. {view.obstacle} Open it on the page.")
    if verb is Verb.APPROVE and "".join(seal) not in view.seals:
        _show_anew(handling, action_id)
        raise Conflict(f"Nothing was approved, since {_CHANGED}", code="stale_revision")
    service, by = handling.service, handling.actor
    with handling.once(lambda tx: store.update_pairing(tx, prompt=None)):
        if verb is Verb.UNDO:
            undo(service, action_id, revision, by)
            return "Undone. The card waits for you again."
        decision = Decision("approve" if verb is Verb.APPROVE else "reject", revision)
        return f"{decide(service, action_id, decision, by).status.capitalize()}."


def current(handling: Handling, action_id: str) -> CardView:
    try:
        return card_view.view_of(handling.service, handling.messenger, action_id)
    except NotFound:
        raise NotFound("Nothing was changed, since this card is no longer on record.") from None


def check(view: CardView, revision: int, status: ActionStatus) -> None:
    """Only for the wording: the decision itself checks the same in its transaction."""
    if view.action.status is not status:
        code, cause = "wrong_status", f"this card has moved on: {view.standing}"
    elif view.action.revision != revision:
        code, cause = "stale_revision", _CHANGED
    else:
        return
    raise Conflict(f"Nothing was changed, since {cause}", code=code)


def _show_anew(handling: Handling, action_id: str) -> None:
    with handling.write() as tx:
        store.post(tx, None, Purpose.CARD, action_id=action_id)


def _prompt(handling: Handling, view: CardView, verb: Verb) -> str:
    if not view.takes_words:
        raise Conflict(
            "No agent would read your words on this card. Edit it on the page, or reject it."
        )
    lines: list[Line] = [[text.strong("What is your answer?")], card_view.title(view.action)]
    if verb is Verb.CHANGE:
        lines[0] = [text.strong("What should change?")]
        then = "the assistant is asked for a new one"
        then = then if handling.has_model else "basic mode cannot follow a note"
        lines.append([f"Your reply rejects this card, and {then}. To leave it as it is: /cancel"])
    asking = replace(text.message(*lines), wants_reply=True)
    about = {"action_id": view.action.id, "revision": view.action.revision}
    with handling.write() as tx:
        store.update_pairing(tx, prompt=store.post(tx, asking, Purpose.PROMPT, **about))
    return "Write your reply."


def _take_in_if_stray(handling: Handling, view: CardView, message_id: str, revision: int) -> None:
    """Look after a pressed message that is not on record, so that it does not stay as it is.

    Its sending seemed to fail, or it is of an earlier pairing. It becomes the card's message,
    or is marked as out of date if the card has one.
    """
    action, has_message = view.action, mirrors.c.message_id.is_not(None)
    with handling.service.ledger.read() as tx:
        mirror = store.mirror(tx, mirrors.c.message_id == message_id)
        if mirror or store.note(tx, notes.c.message_id == message_id):
            return
    with handling.service.write(handling.lease) as tx:
        if store.mirror(tx, mirrors.c.subject == action.id, has_message):
            store.post(tx, card_view.retired(action), message_id=message_id)
        else:
            store.save(tx, Mirror(action.id, True, action.request_id, message_id, revision))
