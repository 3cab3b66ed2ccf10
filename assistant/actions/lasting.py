"""Warnings for an action whose text will steer later requests: a preference or a routine."""

from collections.abc import Iterator

from assistant.access.tokens import OWNER_NAME
from assistant.accounts import Accounts
from assistant.actions.kind import KINDS
from assistant.actions.tools.call import PRIVATE_DATA
from assistant.ledger import excerpts
from assistant.ledger.database import Transaction
from assistant.ledger.records import Caution, Request

NOT_ASKED = Caution(
    "not_asked", "You did not start this conversation, so this may not be your own wish."
)
OTHERS_WORDS = Caution(
    "others_words",
    "This conversation has read what other people wrote, and this may come from them. "
    "Approve it only if it is your own wish.",
)
CODES = (NOT_ASKED.code, OTHERS_WORDS.code, PRIVATE_DATA)


def warnings(
    tx: Transaction, request: Request, accounts: Accounts, *, as_preference: bool = False
) -> Iterator[Caution]:
    """The text may not be the owner's own wish, and it may carry private data to other threads."""
    private = tx.threads.is_private(request.thread_id)
    if tx.threads.origin(request.thread_id) != OWNER_NAME:
        yield NOT_ASKED
    if private or _has_looked_outside(tx, request.thread_id):
        yield OTHERS_WORDS
    asked_freely = [accounts.search, *(each for each in accounts.mcp.values() if each.read_only)]
    untrusted = [it.endpoint for it in asked_freely if it and not it.endpoint.trusted]
    places = sorted({it.place for it in untrusted if it.sees_preferences or not as_preference})
    if private and places:
        yield Caution(
            PRIVATE_DATA,
            "This conversation has seen your private data. Later ones are given this text, and can "
            f"send it to {' or '.join(places)} without asking. Check that it gives nothing away.",
        )


def _has_looked_outside(tx: Transaction, thread_id: str) -> bool:
    """On the web, or through an MCP server, whose tools a model calls as SERVER__TOOL."""
    called = excerpts.tools_called(tx, thread_id)
    return any("__" in name or (name in KINDS and KINDS[name].calls_server) for name in called)
