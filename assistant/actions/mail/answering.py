"""What ties a mail that leaves to the one that it answers or passes on."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from assistant.accounts import Accounts
from assistant.accounts.connecting import Start
from assistant.accounts.mail import Flag, Mailbox, Message
from assistant.actions.steps import Chore
from assistant.ledger.records import Action

MAX_REFERENCES = 20
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,900}>")


@dataclass(frozen=True)
class Marks:
    word: str
    flags: tuple[Flag, ...]


ANSWERED = Marks("answered", (Flag.ANSWERED, Flag.SEEN))
FORWARDED = Marks("forwarded", (Flag.FORWARDED,))


def references(answered: Message) -> list[str]:
    if not _MESSAGE_ID.fullmatch(answered.message_id):
        return []
    return chain([*answered.references, answered.message_id])


def chain(links: Iterable[str]) -> list[str]:
    """RFC 5537 asks that a shortened chain keep its first entry and its last ones."""
    valid = [*filter(_MESSAGE_ID.fullmatch, links)]
    return valid[:1] + valid[1:][1 - MAX_REFERENCES :]


def marking(marks: Marks, find: Callable[[Mailbox], Sequence[str]]) -> Chore:
    """`find` gives the original's id, or none."""

    def mark(accounts: Accounts, action: Action, start: Start) -> str:
        mailbox = accounts.mailbox
        if not (found := mailbox.locate(find(mailbox))):
            return "The original was not in your mailbox to be marked."
        # A nudge follows the owner's own mail, which must not look as if it had been answered.
        if marks is ANSWERED and all(each[0].folder.role == "sent" for each in found.values()):
            return "Left your earlier mail as it was."
        mailbox.mark(list(found), dict.fromkeys(marks.flags, True), start)
        return f"Marked the original as {marks.word}."

    return Chore("original", f"mark the original as {marks.word}", mark)
