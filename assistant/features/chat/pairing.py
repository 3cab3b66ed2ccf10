"""Pairing the owner's private chat, by a code that works once."""

import hashlib
import re
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta

from assistant.errors import Conflict
from assistant.features.chat import store, text
from assistant.features.chat.messenger import Identity, Messenger, Said
from assistant.features.chat.store import Pairing
from assistant.ledger import bulletins
from assistant.ledger.database import Transaction
from assistant.ledger.records import new_id
from assistant.service import Service

CODE_MINUTES = 10
BULLETINS = "chat "  # begins the key of each bulletin that says that the chat does not work
MAX_GUESSES_EACH = 5
MAX_GUESSES = 50  # by all together. One stranger alone cannot use a code up.

COMMANDS = {
    "waiting": "List the cards that need you",
    "new": "Begin a new conversation",
    "cancel": "Leave a request for changes unwritten",
    "help": "What can be done here",
    "unpair": "Stop using this chat",
}
HELP = (
    "Write what you would like done. Nothing happens until you approve its card. Each message "
    "continues the conversation.\n"
    + "\n".join(f"/{name} – {meaning}" for name, meaning in COMMANDS.items())
)

UNPAIRED = "No chat is paired now. What was sent to one stays there, but decides nothing."

_ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
_LENGTH = 10
_GUESS = re.compile(rf"(?:/start(?:@\w+)?\s+)?([A-Za-z0-9]{{{_LENGTH}}})")


@dataclass(frozen=True)
class Invitation:
    code: str
    bot: Identity
    until: datetime

    @property
    def link(self) -> str:
        return self.bot.link + self.code


def warning(title: str) -> str:
    """For the owner to read before they get a code."""
    return (
        f"The contents of your cards will pass through {title}, and so will what you ask there "
        "and the answers: recipients, subjects, whole mails and events. A chat with a bot is not "
        f"end-to-end encrypted, so {title} can read and keep them. Whoever can open that chat can "
        "approve in your name."
    )


def invite(service: Service, messenger: Messenger) -> Invitation:
    """An earlier code stops working."""
    bot = messenger.identify()
    code = "".join(secrets.choice(_ALPHABET) for _ in range(_LENGTH))
    with service.write() as tx:
        if (present := store.pairing(tx, messenger.key)) and present.chat:
            raise Conflict("A chat is paired already. Unpair it first.")
        store.start_anew(tx, Pairing(new_id("chat"), messenger.key, tx.now, _digest(code), {}))
        return Invitation(code, bot, tx.now + timedelta(minutes=CODE_MINUTES))


def paired(service: Service, messenger: Messenger) -> Pairing | None:
    with service.ledger.read() as tx:
        found = store.pairing(tx, messenger.key)
    return found if found and found.chat else None


def unpair(service: Service) -> None:
    """It voids a code, too."""
    with service.write() as tx:
        store.start_anew(tx)
        bulletins.withdraw(tx, BULLETINS)


def guess_in(pairing: Pairing, said: Said) -> str | None:
    """The code that was tried, if it is to be looked at."""
    found = _GUESS.fullmatch(said.text.strip())
    spent = pairing.guesses.get(said.sender.person, 0) >= MAX_GUESSES_EACH
    return found[1].upper() if found and pairing.code and not spent else None


def try_code(
    tx: Transaction, messenger: Messenger, pairing: Pairing, said: Said, guess: str
) -> str | None:
    """Returns what to tell a sender who is not paired by it, if anything."""
    sender, anew = said.sender, "Make a new one in Countersign's settings."
    has_expired = tx.now >= pairing.since + timedelta(minutes=CODE_MINUTES)
    if not secrets.compare_digest(_digest(guess), pairing.code or ""):
        guesses = {**pairing.guesses, sender.person: pairing.guesses.get(sender.person, 0) + 1}
        spent = sum(guesses.values()) >= MAX_GUESSES
        store.update_pairing(tx, guesses=guesses, code=None if spent else pairing.code)
        last = spent or guesses[sender.person] >= MAX_GUESSES_EACH
        fix = f"That was the last try. {anew}" if last else "Check it, and send it again."
        return f"That is not the code. {fix}" if sender.private and not has_expired else None
    store.update_pairing(tx, code=None)
    if has_expired:
        return f"That code has expired. {anew}"
    if not sender.private:
        return f"Only a private chat can be paired, and others have now seen this code. {anew}"
    store.update_pairing(tx, chat=sender.chat, person=sender.person, name=sender.name, since=tx.now)
    store.post(tx, text.message([text.strong("This chat is paired with Countersign.")], [HELP]))
    # Whoever has seen the code could have been quicker than the owner.
    told = f"It is the chat of {sender.name}. If that is not you, unpair it."
    title = f"A {messenger.title} chat can now decide your cards"
    bulletins.post(tx, pairing.id, title, told, f"/settings/{messenger.name}")
    return None


def _digest(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()
