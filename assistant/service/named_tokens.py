"""Making, listing and revoking named tokens. Only the owner does."""

import logging
from collections.abc import Collection

from assistant.access import tokens
from assistant.access.tokens import Scope, Token
from assistant.errors import Invalid, NotFound
from assistant.features.rules import service as rules
from assistant.features.rules import store as book
from assistant.ledger.database import Transaction
from assistant.ledger.records import Actor
from assistant.service import Service, names
from assistant.service.requests.submit import BACKGROUND_ORIGINS

log = logging.getLogger(__name__)


def add(service: Service, name: str, scopes: Collection[str]) -> tuple[Token, str]:
    """Returns the token and its secret, which cannot be had again."""
    if not scopes or not set(scopes) <= set(Scope):
        raise Invalid({"scopes": f"Choose one or more of: {', '.join(Scope)}."})
    if name in BACKGROUND_ORIGINS:
        raise Invalid({"name": f"“{name}” is taken by background work. Choose another."})
    with service.write() as tx:
        names.check_for_token(tx, name)
        secret = tokens.add(tx, name, scopes)
        token = _get(tx, name)
    log.info("token.added", extra={"token_name": name})
    return token, secret


def every(service: Service) -> list[Token]:
    with service.ledger.read() as tx:
        return sorted(tokens.every(tx), key=lambda token: token.revoked_at is not None)


def revoke(service: Service, name: str, by: Actor) -> Token:
    """Its rules go with it, so nothing that it has asked for happens without the owner."""
    with service.write() as tx:
        tokens.revoke(tx, name)
        token = _get(tx, name)
        for rule in book.every(tx):
            if rule.origin == name and not rule.revoked_at:
                rules.revoke_in(tx, rule, by)
    log.info("token.revoked", extra={"token_name": name})
    return token


def _get(tx: Transaction, name: str) -> Token:
    if token := tokens.named(tx, name):
        return token
    raise NotFound(f"There is no token {name!r}. `countersign tokens list` names them.")
