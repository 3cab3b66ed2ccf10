"""The names of rules and tokens. The history shows them, so none may pass for another actor."""

import re

from assistant.access import tokens
from assistant.access.callers import OWNER_NAME
from assistant.access.origins import Origins
from assistant.errors import Invalid
from assistant.features.rules import store as book
from assistant.ledger.database import Transaction
from assistant.ledger.records import ASSISTANT

_RESERVED = (OWNER_NAME, ASSISTANT.name, "countersign", "you", "rule", "token", "expiry")
_OF_TOKEN = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_OF_RULE = re.compile(r"\w[\w .'-]{0,59}")


def check_for_token(tx: Transaction, name: str) -> None:
    if not _OF_TOKEN.fullmatch(name):
        raise Invalid({"name": "Use up to 40 small letters, digits, hyphens and underscores."})
    if _is_taken(tx, name) or any(rule.name.casefold() == name for rule in book.every(tx)):
        raise Invalid({"name": f"“{name}” is taken, and is never given again. Choose another."})


def check_for_rule(tx: Transaction, name: str) -> None:
    if not _OF_RULE.fullmatch(name):
        raise Invalid({"name": "Give it a name of up to 60 letters, digits, spaces and hyphens."})
    if _is_taken(tx, name.casefold()):
        raise Invalid({"name": f"“{name}” is taken. Choose another name."})


def _is_taken(tx: Transaction, name: str) -> bool:
    # A restore can bring in the threads of a token that this installation never had.
    return name in _RESERVED or bool(tokens.named(tx, name)) or Origins.of(tx).has_asked(name)
