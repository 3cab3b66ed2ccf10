"""Signing in: the owner's token and the delegates', and codes and sessions that expire."""

import hmac
import secrets
from copy import copy
from datetime import timedelta, tzinfo
from typing import Self

import sqlalchemy as sa

from assistant.access import delegates, submissions, tokens
from assistant.access.callers import Caller
from assistant.access.delegates import Delegate
from assistant.access.guesses import Guesses
from assistant.ledger.database import Ledger, Transaction
from assistant.ledger.tables import Moment, Words, metadata

# A random token of this length is out of reach at any rate of guessing.
LONG_TOKEN = 16

CODE_LIFE = timedelta(minutes=15)
DELEGATE_CODE_LIFE = timedelta(days=7)  # the owner has to get the link to them
SESSION_LIFE = timedelta(days=30)

# Codes and sessions are random secrets, stored only as digests.
passes = sa.Table(
    "passes",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("expires_at", Moment, nullable=False),
    sa.Column("delegate", Words),  # None for the owner's
    sa.Column("purpose", sa.Text),  # "code" or "session". Sessions of earlier releases have none.
)
# Its one row is random, and was made with the table.
salt = sa.Table("salt", metadata, sa.Column("value", sa.Text, primary_key=True))


class Access:
    def __init__(self, ledger: Ledger, token: str, zone: tzinfo) -> None:
        self.ledger = ledger
        self._zone = zone  # the owner's, in which a grant's last day ends
        self._token = token
        self._guessable = len(token) < LONG_TOKEN
        self._guesses = Guesses(ledger.clock)

    def in_zone(self, zone: tzinfo) -> Self:
        """It shares the count of wrong guesses."""
        moved = copy(self)
        moved._zone = zone
        return moved

    @property
    def cookie_key(self) -> str:
        """Anyone is given a signed cookie, and could try guesses at the token against that."""
        if not self._guessable:
            return self._digest("cookie", "")
        with self.ledger.read() as tx:
            return self._digest("cookie", tx.connection.execute(sa.select(salt)).scalar_one())

    def identify(self, candidate: str, client: str) -> Caller | None:
        """Whose API token this is. It is looked up each time, so a revocation holds at once."""
        caller = self._named(candidate) or self._person(candidate, client)
        if caller is None:
            self._guesses.count(client, self._digest("token", candidate))
        return caller

    def new_code(self, delegate: str | None = None) -> str:
        """For the owner, or for a delegate, whose earlier codes it voids."""
        if delegate is None:
            return self._issue("code", CODE_LIFE, None)
        with self.ledger.write() as tx:
            tx.connection.execute(passes.delete().where(_codes_of(delegate)))
        return self._issue("code", DELEGATE_CODE_LIFE, delegate)

    def new_link(self, pages_url: str, delegate: str | None = None) -> str:
        return f"{pages_url.rstrip('/')}/sign-in?code={self.new_code(delegate)}"

    def whose_code(self, secret: str) -> Caller | None:
        return self._holder("code", secret)

    def was_made_for(self, code: str, caller: Caller) -> bool:
        """Also for a code that has been used. It proves nothing, since anyone can write one."""
        return code.rpartition(".")[0] == self._tag(None if caller.is_owner else caller.name)

    def whose_session(self, session: str) -> Caller | None:
        """The delegate is looked up each time, so a revocation or the last day holds at once."""
        return self._holder("session", session)

    def would_admit(self, secret: str, client: str) -> Caller | None:
        """For whom `sign_in` would start a session. It uses nothing up."""
        return self.whose_code(secret) or self._person(secret, client)

    def sign_in(self, secret: str, client: str) -> str | None:
        """Start a session, with a person's token or a code, which works once."""
        caller = self.whose_code(secret)
        if not (caller and self._revoke("code", secret)):
            caller = self._person(secret, client)
        if caller:
            return self._issue("session", SESSION_LIFE, None if caller.is_owner else caller.name)
        self._guesses.count(client)
        return None

    def sign_out(self, session: str) -> None:
        """It also voids the owner's codes, or a link left on their screen would sign in again.

        A delegate's link stays, since they cannot make another.
        """
        if caller := self.whose_session(session):
            with self.ledger.write() as tx:
                codes = _codes_of(None) if caller.is_owner else sa.false()
                ended = codes | self._live(tx, "session", session)
                tx.connection.execute(passes.delete().where(ended))

    def end_session(self, session: str) -> None:
        self._revoke("session", session)

    def _named(self, candidate: str) -> Caller | None:
        with self.ledger.read() as tx:
            token = tokens.with_secret(tx, candidate)
        return Caller(token) if token else None

    def _person(self, candidate: str, client: str) -> Caller | None:
        """The owner or the delegate who has this token."""
        with self.ledger.read() as tx:
            delegate = delegates.with_secret(tx, candidate)
        if delegate:
            return self._if_live(delegate)
        return Caller() if self._is_token(candidate, client) else None

    def _if_live(self, delegate: Delegate | None) -> Caller | None:
        now = self.ledger.clock().astimezone(self._zone)
        return Caller(delegate=delegate) if delegate and delegate.is_live(now) else None

    def _is_token(self, candidate: str, client: str) -> bool:
        guess = self._digest("token", candidate)
        right = hmac.compare_digest(guess, self._digest("token", self._token))
        if self._guessable:
            self._guesses.wait_turn(client, guess, right=right)
        return right

    def _holder(self, purpose: str, secret: str) -> Caller | None:
        with self.ledger.read() as tx:
            live = sa.select(passes.c.delegate).where(self._live(tx, purpose, secret))
            if not (row := tx.connection.execute(live).first()):
                return None
            return self._if_live(delegates.named(tx, row.delegate)) if row.delegate else Caller()

    def _issue(self, purpose: str, life: timedelta, delegate: str | None) -> str:
        secret = ".".join(filter(None, [self._tag(delegate), secrets.token_urlsafe(24)]))
        with self.ledger.write() as tx:
            tx.connection.execute(passes.delete().where(passes.c.expires_at <= tx.now))
            submissions.forget(tx, tx.now - SESSION_LIFE)  # no form outlives its session
            row = {"digest": self._stored(purpose, secret), "expires_at": tx.now + life}
            tx.connection.execute(passes.insert(), row | {"delegate": delegate, "purpose": purpose})
        return secret

    def _revoke(self, purpose: str, secret: str) -> bool:
        with self.ledger.write() as tx:
            delete = passes.delete().where(self._live(tx, purpose, secret))
            return tx.connection.execute(delete).rowcount == 1

    def _live(self, tx: Transaction, purpose: str, secret: str) -> sa.ColumnElement[bool]:
        return (passes.c.digest == self._stored(purpose, secret)) & (passes.c.expires_at > tx.now)

    def _stored(self, purpose: str, secret: str) -> str:
        """A delegate's pass, which has a tag before a dot, is digested apart from the owner's.

        A server of an earlier release may still run on this database. It knows no delegates, and
        takes every pass that it finds for the owner's.
        """
        return self._digest(f"delegate's {purpose}" if "." in secret else purpose, secret)

    def _tag(self, delegate: str | None) -> str:
        """It begins a delegate's passes, so that `was_made_for` knows one that is gone."""
        return self._digest("name", delegate)[:8] if delegate else ""

    def _digest(self, purpose: str, secret: str) -> str:
        """Keyed with the token, so a new token ends every session and voids every code."""
        message = f"{purpose}:{secret}".encode(errors="replace")
        return hmac.new(self._token.encode(), message, "sha256").hexdigest()


def _codes_of(delegate: str | None) -> sa.ColumnElement[bool]:
    return (passes.c.purpose == "code") & (passes.c.delegate == delegate)
