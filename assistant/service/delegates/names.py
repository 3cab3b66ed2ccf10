"""A delegate's name: which can be given, and how one is freed for a new grant.

What a delegate sees of the past goes by their name. So before a name is given again, the grant
that had it is renamed, with all that was done under it, and the new one begins with nothing.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import count

import sqlalchemy as sa

from assistant.access import delegates
from assistant.access.sign_in import passes
from assistant.ledger.database import Transaction
from assistant.ledger.tables import actions, history, requests, threads
from assistant.ledger.uploads import uploads
from assistant.service import Service, named_tokens

MAX_NAME = 40
# Where a name stands for whoever did something, apart from the origin of threads and requests.
DOERS = (history.c.actor, actions.c.editor, uploads.c.origin)

_OWNED = (threads.c.origin, requests.c.origin, passes.c.delegate)
_EARLIER = " (earlier grant"  # no name that is typed can have a bracket
_ALIKE_SCRIPTS = {"LATIN", "CYRILLIC", "GREEK"}
# Unicode counts these as letters or marks, but they show as nothing.
_UNSEEN = re.compile("FILLER|VARIATION SELECTOR|GRAPHEME JOINER|VOWEL INHERENT")


def plain(name: str) -> str:
    """One spelling for names that differ only in their encoding or their spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).split())


def faults(service: Service, tx: Transaction, name: str) -> Iterator[tuple[str, str]]:
    """A name stands in the history, in notifications and in prompts, so it has no markup."""
    if not (name[:1].isalnum() and len(name) <= MAX_NAME and all(map(_may_stand_in_name, name))):
        yield "name", f"Give a name of up to {MAX_NAME} letters, digits, spaces and hyphens."
    elif any(map(_mixes_scripts, re.split(r"[ -]", name))):
        yield "name", "Write each word in one alphabet, so that it cannot pass for another name."
    elif holder := delegates.called(tx, name):
        yield "name", f"“{holder.name}” is taken. To change their grant, revoke it, then add them."
    elif fault := named_tokens.why_taken(service, tx, name):
        yield "name", fault
    elif named_tokens.is_reserved("".join(filter(str.isalnum, name))):
        yield "name", f"“{name}” would pass for you or for Countersign. Choose another."


def free(service: Service, tx: Transaction, name: str) -> None:
    """Take the name from its grant, if that has ended."""
    holder = delegates.called(tx, name)
    if not holder or holder.is_live(service.local(tx.now)):
        return
    earlier = _unused(tx, holder.name)
    # Its token, links and sessions stay with it, and so stay void.
    ended = delegates.delegates.update().where(delegates.delegates.c.name == holder.name)
    tx.connection.execute(ended.values(name=earlier, notify_url=None))
    for column in (*DOERS, *_OWNED):
        rename(tx, column, holder.name, earlier)


def rename(tx: Transaction, column: sa.Column[str], old: str, new: str) -> None:
    tx.connection.execute(sa.update(column.table).where(column == old).values({column: new}))


def with_earlier_grants(tx: Transaction, name: str) -> set[str]:
    """This name, and those that the same person's earlier grants have now."""
    start = f"{name}{_EARLIER}".casefold()
    return {name} | {it.name for it in delegates.every(tx) if it.name.casefold().startswith(start)}


def _unused(tx: Transaction, name: str) -> str:
    numbered = (f"{name}{_EARLIER}{f' {number}' * (number > 1)})" for number in count(1))
    return next(each for each in numbered if not named_tokens.is_taken(tx, each))


def _may_stand_in_name(sign: str) -> bool:
    """Letters, digits, and the marks that many scripts need to write a name."""
    is_written = unicodedata.category(sign)[0] in "LNM"
    return sign in " .'’-_" or (is_written and not _UNSEEN.search(unicodedata.name(sign, "")))


def _mixes_scripts(word: str) -> bool:
    scripts = {unicodedata.name(sign, "").partition(" ")[0] for sign in word}
    return len(scripts & _ALIKE_SCRIPTS) > 1
