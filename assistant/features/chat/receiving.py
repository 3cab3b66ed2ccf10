"""Taking up an update. Only the paired person, in their private chat, reaches the ledger."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from assistant.errors import Invalid, Refusal, Unavailable
from assistant.features.chat import buttons, conversation, pairing, store, text
from assistant.features.chat.errands import Errands
from assistant.features.chat.handling import Handling, Unpaired
from assistant.features.chat.messenger import Declined, Messenger, Outage, Pressed, Said, Update
from assistant.ledger.leases import Lease, LeaseLost
from assistant.service import Service

log = logging.getLogger(__name__)

_FOREIGN = "This button decides nothing, since you are not paired with Countersign in this chat."
_CRASHED = (
    "Countersign met an unexpected error; its log has more. Look at /waiting before you retry."
)


def take_up(
    service: Service,
    messenger: Messenger,
    errands: Errands,
    lease: Lease,
    update: Update,
    *,
    has_model: bool,
) -> None:
    """If it raises, the update is to come again."""
    if not isinstance(update, Said | Pressed):
        return
    with service.ledger.read() as tx:
        present = store.pairing(tx, messenger.key)
        handling = present and Handling(
            service, messenger, errands, lease, has_model, present, update
        )
        if handling and store.was_handled(tx, handling.key):
            return
    with suppress(Unpaired):
        if handling and handling.pairing.is_with(update.sender):
            _from_owner(handling, update)
            return
        if handling and isinstance(update, Said):
            _from_stranger(handling, update)
    if isinstance(update, Pressed):
        errands.add(partial(messenger.acknowledge, update, _FOREIGN, alert=True), for_stranger=True)


def _from_owner(handling: Handling, update: Said | Pressed) -> None:
    if isinstance(update, Said):
        if refusal := _refusal_of(partial(conversation.hear, handling, update)):
            with handling.write() as tx:
                store.update_pairing(tx, prompt=None)
                store.post(tx, text.message([text.short(refusal, 1000)]))
        return
    act = conversation.choose if update.data in conversation.CHOICES else buttons.press
    told: list[str] = []
    if refusal := _refusal_of(lambda: told.append(act(handling, update))):
        with handling.write():
            pass  # which records it, so that it cannot act when it is delivered again
        handling.errands.add(partial(_explain, handling, update, refusal))
    else:
        handling.errands.add(partial(handling.messenger.acknowledge, update, *told, alert=False))


def _refusal_of(act: Callable[[], None]) -> str | None:
    try:
        act()
    except (Unavailable, LeaseLost, Unpaired):
        raise
    except Invalid as invalid:
        return " ".join(invalid.fields.values())
    except Refusal as refusal:
        return str(refusal)
    except Exception:  # or it would come again and again, and hold up all that follow it
        log.exception("chat.update_crashed")
        return _CRASHED
    return None


def _explain(handling: Handling, pressed: Pressed, refusal: str) -> None:
    try:
        handling.messenger.acknowledge(pressed, refusal, alert=True)
    except (Outage, Declined):  # a press can be answered only for some seconds
        with suppress(LeaseLost), handling.service.write(handling.lease) as tx:
            if (present := store.pairing(tx, handling.messenger.key)) and present.chat:
                store.post(tx, text.message(["About a button: ", text.short(refusal, 1000)]))


def _from_stranger(handling: Handling, said: Said) -> None:
    """It writes to the ledger only while a code is open, and then for a few guesses."""
    if not (guess := pairing.guess_in(handling.pairing, said)):
        return
    messenger, errands = handling.messenger, handling.errands
    with handling.write() as tx:
        told = pairing.try_code(tx, messenger, handling.pairing, said, guess)
    if told:
        errand = partial(messenger.send, said.sender.chat, text.message([told]))
        errands.add(errand, for_stranger=True)
    elif said.sender.private:
        log.info("chat.paired")
        errands.add(partial(messenger.offer_commands, pairing.COMMANDS))
