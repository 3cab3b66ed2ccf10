"""Making, listing and revoking named tokens. Only the owner does."""

import logging
import re
from collections.abc import Collection, Iterator

from assistant.access import delegates, tokens
from assistant.access.tokens import OWNER_NAME, Scope, Token
from assistant.errors import Conflict, Invalid, NotFound
from assistant.ledger.database import Transaction
from assistant.ledger.records import ASSISTANT, Actor
from assistant.service import Service
from assistant.service.delegates import authority

log = logging.getLogger(__name__)

_RESERVED = (OWNER_NAME, ASSISTANT.name, "countersign", "you", "rule", "token", "expiry")
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")


def add(service: Service, name: str, scopes: Collection[str]) -> tuple[Token, str]:
    """Returns the token and its secret, which cannot be had again."""
    authority.owner_only(service)
    with service.write() as tx:
        if faults := dict(_faults(service, tx, name, scopes)):
            raise Invalid(faults)
        secret = tokens.add(tx, name, scopes)
        token = _get(tx, name)
    log.info("token.added", extra={"token_name": name})
    return token, secret


def every(service: Service) -> list[Token]:
    authority.owner_only(service)
    with service.ledger.read() as tx:
        return sorted(tokens.every(tx), key=lambda token: token.revoked_at is not None)


def get(service: Service, name: str) -> Token:
    authority.owner_only(service)
    with service.ledger.read() as tx:
        return _get(tx, name)


def revoke(service: Service, name: str, by: Actor) -> Token:
    """A token's name is its id, since it is never given again."""
    authority.owner_only(service, by)
    with service.write() as tx:
        if _get(tx, name).revoked_at:
            raise Conflict(f"The token {name} is already revoked.")
        tokens.revoke(tx, name)
        token = _get(tx, name)
        for feature in service.features:
            feature.on_token_revoked(tx, name, by)
    log.info("token.revoked", extra={"token_name": name})
    return token


def is_taken(tx: Transaction, name: str) -> bool:
    """The history shows who acted by name, so no new name may pass for another actor's."""
    # A restore can bring in what was done by someone whom this installation never had.
    known = tx.history.names() | holders(tx)
    return is_reserved(name) or name.casefold() in map(str.casefold, known)


def is_reserved(name: str) -> bool:
    return name.casefold() in _RESERVED


def holders(tx: Transaction) -> set[str]:
    """The names of all tokens and delegates, revoked or not."""
    return {each.name for each in tokens.every(tx)} | {each.name for each in delegates.every(tx)}


def why_taken(service: Service, tx: Transaction, name: str) -> str:
    """Why no new token or delegate can have this name, or nothing."""
    folded = name.casefold()
    if service.feature_behind(folded):
        return f"“{name}” is taken by background work. Choose another."
    if is_taken(tx, name) or any(each.has_actor(tx, folded) for each in service.features):
        return f"“{name}” is taken, and is never given again. Choose another."
    return ""


def _faults(
    service: Service, tx: Transaction, name: str, scopes: Collection[str]
) -> Iterator[tuple[str, str]]:
    if not _NAME.fullmatch(name):
        yield "name", "Use up to 40 small letters, digits, hyphens and underscores."
    elif fault := why_taken(service, tx, name):
        yield "name", fault
    if not scopes or not set(scopes) <= set(Scope):
        yield "scopes", f"Choose one or more of: {', '.join(Scope)}."


def _get(tx: Transaction, name: str) -> Token:
    if token := tokens.named(tx, name):
        return token
    raise NotFound(f"There is no token {name!r}. `countersign tokens list` names them.")
