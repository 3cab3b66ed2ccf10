"""Signing in: the owner's token, and codes and sessions that expire."""

import hmac
import secrets
from datetime import timedelta

import sqlalchemy as sa

from assistant.access import submissions, tokens
from assistant.access.guesses import Guesses
from assistant.access.tokens import Caller
from assistant.ledger.database import Ledger, Transaction
from assistant.ledger.tables import Moment, metadata

# A random token of this length is out of reach at any rate of guessing.
LONG_TOKEN = 16

CODE_LIFE = timedelta(minutes=15)
SESSION_LIFE = timedelta(days=30)

# Codes and sessions are random secrets, stored only as digests.
passes = sa.Table(
    "passes",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("expires_at", Moment, nullable=False),
)
# Its one row is random, and was made with the table.
salt = sa.Table("salt", metadata, sa.Column("value", sa.Text, primary_key=True))


class Access:
    def __init__(self, ledger: Ledger, token: str) -> None:
        self.ledger = ledger
        self._token = token
        self._guessable = len(token) < LONG_TOKEN
        self._guesses = Guesses(ledger.clock)

    @property
    def cookie_key(self) -> str:
        """Anyone is given a signed cookie, and could try guesses at the token against that."""
        if not self._guessable:
            return self._digest("cookie", "")
        with self.ledger.read() as tx:
            return self._digest("cookie", tx.connection.execute(sa.select(salt)).scalar_one())

    def identify(self, candidate: str, client: str) -> Caller | None:
        """Whose API token this is. It is looked up each time, so a revocation holds at once."""
        caller = self._named(candidate)
        if caller is None and self._is_token(candidate, client):
            caller = Caller(None)
        if caller is None:
            self._guesses.count(client, self._digest("token", candidate))
        return caller

    def new_code(self) -> str:
        return self._issue("code", CODE_LIFE)

    def is_code(self, secret: str) -> bool:
        return self._is_live("code", secret)

    def would_admit(self, secret: str, client: str) -> bool:
        """Whether `sign_in` would start a session. It uses nothing up."""
        return self.is_code(secret) or self._is_token(secret, client)

    def sign_in(self, secret: str, client: str) -> str | None:
        """Start a session, with the owner's token or a code, which works once."""
        is_code = self.is_code(secret) and self._revoke("code", secret)
        if is_code or self._is_token(secret, client):
            return self._issue("session", SESSION_LIFE)
        self._guesses.count(client)
        return None

    def is_session(self, session: str) -> bool:
        return self._is_live("session", session)

    def sign_out(self, session: str) -> None:
        """It also voids every unused code, or a link left on the screen would sign in again."""
        if not self.is_session(session):
            return
        with self.ledger.write() as tx:
            # A digest does not tell a code from a session, but only a code is so near its end,
            # or a session that has minutes left.
            codes = passes.c.expires_at <= tx.now + CODE_LIFE
            tx.connection.execute(passes.delete().where(codes | self._live(tx, "session", session)))

    def _named(self, candidate: str) -> Caller | None:
        with self.ledger.read() as tx:
            token = tokens.with_secret(tx, candidate)
        return Caller(token) if token else None

    def _is_token(self, candidate: str, client: str) -> bool:
        guess = self._digest("token", candidate)
        right = hmac.compare_digest(guess, self._digest("token", self._token))
        if self._guessable:
            self._guesses.wait_turn(client, guess, right=right)
        return right

    def _is_live(self, purpose: str, secret: str) -> bool:
        with self.ledger.read() as tx:
            live = sa.exists().where(self._live(tx, purpose, secret))
            return bool(tx.connection.scalar(sa.select(live)))

    def _issue(self, purpose: str, life: timedelta) -> str:
        secret = secrets.token_urlsafe(24)
        with self.ledger.write() as tx:
            tx.connection.execute(passes.delete().where(passes.c.expires_at <= tx.now))
            submissions.forget(tx, tx.now - SESSION_LIFE)  # no form outlives its session
            row = {"digest": self._digest(purpose, secret), "expires_at": tx.now + life}
            tx.connection.execute(passes.insert(), row)
        return secret

    def _revoke(self, purpose: str, secret: str) -> bool:
        with self.ledger.write() as tx:
            delete = passes.delete().where(self._live(tx, purpose, secret))
            return tx.connection.execute(delete).rowcount == 1

    def _live(self, tx: Transaction, purpose: str, secret: str) -> sa.ColumnElement[bool]:
        return (passes.c.digest == self._digest(purpose, secret)) & (passes.c.expires_at > tx.now)

    def _digest(self, purpose: str, secret: str) -> str:
        """Keyed with the token, so a new token ends every session and voids every code."""
        message = f"{purpose}:{secret}".encode(errors="replace")
        return hmac.new(self._token.encode(), message, "sha256").hexdigest()
