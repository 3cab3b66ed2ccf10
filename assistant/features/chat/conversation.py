"""What the owner's messages mean: a command, a reply to a card, or a request."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import partial

from assistant.access.tokens import OWNER_NAME
from assistant.errors import Conflict
from assistant.features.chat import buttons, store, text
from assistant.features.chat.handling import Handling
from assistant.features.chat.messenger import Button, Pressed, Said
from assistant.features.chat.pairing import HELP
from assistant.features.chat.store import Mirror, Purpose, mirrors, notes
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Role, new_id
from assistant.service.decisions.decide import Decision, decide
from assistant.service.requests.submit import checked, goes_with_a_new_message, submit

# For so long after a prompt, a message answers it even if it is not sent as a reply.
PROMPT_TIME = timedelta(minutes=10)
CHOICES = {"apart": "Ask separately", "replace": "Replace what waits"}

_NOTHING_TO_REPLY_TO = (
    "Nothing was asked or changed, since the message that you replied to is out of date, or is no "
    "card or answer. Send this as a message of its own."
)
_NOT_READ = {
    "edited": "An edit changes nothing here. Send it as a new message.",
    "forwarded": "Nothing was asked, since a forwarded message is not your own words. Type it.",
    "other": "Only typed text is read here, not photos, files, voice or their captions. Nothing "
    "was asked. Type it, or add the file on the page.",
}


def hear(handling: Handling, said: Said) -> None:
    """Raises a Refusal that says why nothing came of it."""
    if said.form != "typed":
        handling.tell([_NOT_READ[said.form]])
    elif said.text.startswith("/"):
        name, *rest = said.text[1:].split(maxsplit=1) or [""]
        _command(handling, name.partition("@")[0].lower(), "".join(rest))
    elif said.reply_to:
        _reply(handling, said.reply_to, said.text)
    else:
        _continue(handling, said.text)


def choose(handling: Handling, pressed: Pressed) -> str:
    """A press on one of the `CHOICES`."""
    with handling.service.ledger.read() as tx:
        held = store.note(tx, notes.c.message_id == pressed.message_id)
    if not (held and held.words):
        raise Conflict("This choice is no longer open, so nothing was asked.")
    apart = pressed.data == "apart"
    told = "Asked in a new conversation." if apart else "Asked in place of what waited."
    closed = text.message([told], [text.short(held.words)])

    def close(tx: Transaction) -> None:
        store.drop_note(tx, held)
        store.post(tx, closed, message_id=pressed.message_id)

    _submit(handling, held.words, None if apart else held.thread_id, close)
    return told


def _command(handling: Handling, name: str, rest: str) -> None:
    if name == "new" and rest:
        return _submit(handling, rest, None)
    with handling.write() as tx:
        store.update_pairing(tx, prompt=None)
        match name:
            case "waiting":
                store.post(tx, None, Purpose.LIST)
            case "new":
                store.update_pairing(tx, last_asked=None)
                told = "Your next message begins a new conversation. Cards that wait stay."
                store.post(tx, text.message([told]))
            case "cancel":
                store.post(tx, text.message(["Every card is as it was. To see them: /waiting"]))
            case "start" | "help":
                store.post(tx, text.message([HELP]))
            case "unpair":
                store.start_anew(tx)
            case _:
                store.post(tx, text.message(["There is no such command."], [HELP]))
    if name == "unpair":
        last = text.message(["This chat is unpaired. Its buttons no longer decide anything."])
        handling.errands.add(partial(handling.messenger.send, str(handling.pairing.chat), last))
    return None


def _reply(handling: Handling, message_id: str, words: str) -> None:
    """A reply is about the message that it quotes, and is never taken for anything else."""
    with handling.service.ledger.read() as tx:
        note = store.note(tx, notes.c.message_id == message_id)
        mirror = store.mirror(tx, mirrors.c.message_id == message_id)
    if note and note.purpose is Purpose.PROMPT:
        _give_words(handling, str(note.action_id), note.revision or 0, words)
    elif mirror and mirror.is_card:
        _reply_to_card(handling, mirror, words)
    elif (about := mirror or note) and about.request_id:
        _ask_about(handling, about.request_id, words)
    else:
        raise Conflict(_NOTHING_TO_REPLY_TO)


def _reply_to_card(handling: Handling, mirror: Mirror, words: str) -> None:
    action = buttons.current(handling, mirror.subject).action
    if action.role is Role.QUESTION:
        _give_words(handling, action.id, mirror.revision, words)
    elif action.status is ActionStatus.PENDING:
        raise Conflict(
            "Nothing was decided: only a card's buttons decide. To have it changed, press "
            "“Ask for changes” first."
        )
    else:
        _ask_about(handling, action.request_id, words)


def _ask_about(handling: Handling, request_id: str, words: str) -> None:
    """The agents are not told what was replied to, and take "that" for the latest cards."""
    with handling.service.ledger.read() as tx:
        if not (found := tx.requests.named([request_id])):
            raise Conflict(_NOTHING_TO_REPLY_TO)
        [request] = found
        later = [it.id for it in tx.requests.of_thread(request.thread_id) if it.seq > request.seq]
        if tx.actions.of_requests(*later):
            raise Conflict(
                "Nothing was asked, since that conversation has newer cards, for which this could "
                "be mistaken. Name what you mean in a message of its own, as in “undo the lunch”."
            )
    _ask(handling, words, request.thread_id)


def _continue(handling: Handling, words: str) -> None:
    """A plain message answers an open prompt, or else the one open question, or is a request."""
    pairing = handling.pairing
    with handling.service.ledger.read() as tx:
        prompt = store.note(tx, notes.c.seq == pairing.prompt, notes.c.at > tx.now - PROMPT_TIME)
        last = tx.requests.with_key(OWNER_NAME, pairing.last_asked or "")
        waiting = _waiting(tx, last.thread_id) if last else []
        asked = [each.id for each in waiting if each.role is Role.QUESTION]
        shown = store.mirror(tx, mirrors.c.subject.in_(asked), mirrors.c.message_id.is_not(None))
    if prompt:
        _give_words(handling, str(prompt.action_id), prompt.revision or 0, words)
    elif shown and len(asked) == 1:
        _give_words(handling, shown.subject, shown.revision, words)
    else:
        _ask(handling, words, last.thread_id if last else None)


def _give_words(handling: Handling, action_id: str, revision: int, words: str) -> None:
    view = buttons.current(handling, action_id)
    buttons.check(view, revision, ActionStatus.PENDING)
    if not view.takes_words:
        raise Conflict("Nothing was changed, since no agent would read your words on this card.")
    decision = Decision("reject", revision, message=words, wants_changes=True)
    if view.action.role is Role.QUESTION:
        decision = Decision("respond", revision, message=words)
    request_id = view.action.request_id

    def await_answer(tx: Transaction) -> None:
        store.update_pairing(tx, prompt=None)
        if not store.mirror(tx, mirrors.c.request_id == request_id, ~mirrors.c.is_card):
            store.save(tx, Mirror(request_id, is_card=False, request_id=request_id))

    with handling.once(await_answer):
        decide(handling.service, action_id, decision, handling.actor)
    _show_activity(handling)


def _ask(handling: Handling, words: str, thread_id: str | None) -> None:
    """A new message ends what its conversation still waits for, so the person chooses first."""
    with handling.service.ledger.read() as tx:
        origin = tx.threads.origin(thread_id) if thread_id else None
        earlier = tx.requests.of_thread(thread_id) if thread_id else []
        cards = len(_waiting(tx, thread_id)) if thread_id else 0
    if origin and origin != OWNER_NAME and not handling.service.feature_behind(origin):
        raise Conflict("That is someone else's conversation. Send this as a message of its own.")
    if not cards and all(each.status.ended for each in earlier):
        return _submit(handling, words, thread_id if earlier else None)
    waits = {0: "Your last request is not finished.", 1: "1 card of this conversation waits."}
    asking = text.message(
        [text.strong(waits.get(cards, f"{cards} cards of this conversation wait."))],
        ["This message is not asked yet: ", text.short(words)],
        [
            "Asked separately, it begins a new conversation and leaves the rest as it is. As a "
            "replacement, it continues this one and withdraws the cards that you have not decided."
        ],
    )
    choices = tuple(Button(label, data) for data, label in CHOICES.items())
    about = {"words": checked(words), "thread_id": thread_id}
    with handling.write() as tx:
        store.post(tx, replace(asking, buttons=(choices,)), Purpose.CHOICE, **about)
    return None


def _waiting(tx: Transaction, thread_id: str) -> list[Action]:
    """The cards that a new message would withdraw."""
    earlier = tx.actions.of_requests(*(each.id for each in tx.requests.that_may_ask(thread_id)))
    return list(filter(goes_with_a_new_message, earlier))


def _submit(
    handling: Handling,
    words: str,
    thread_id: str | None,
    also: Callable[[Transaction], None] = lambda tx: None,
) -> None:
    key = new_id("chat")  # the request has no id yet when its transaction begins

    def await_answer(tx: Transaction) -> None:
        store.update_pairing(tx, last_asked=key, prompt=None)
        store.save(tx, Mirror(key, is_card=False, request_id=None))
        also(tx)

    with handling.once(await_answer):
        submit(handling.service, words, handling.actor, thread_id, key)
    _show_activity(handling)


def _show_activity(handling: Handling) -> None:
    handling.errands.add(partial(handling.messenger.show_activity, str(handling.pairing.chat)))
