"""Sign-in codes and sessions: random secrets that expire, stored only as digests."""

import hmac
import secrets
from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa

from assistant.ledger.database import Ledger
from assistant.ledger.tables import Moment, metadata

CODE_LIFE = timedelta(minutes=15)
SESSION_LIFE = timedelta(days=30)

passes = sa.Table(
    "passes",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("expires_at", Moment, nullable=False),
)


@dataclass(frozen=True)
class Access:
    ledger: Ledger
    token: str

    @property
    def cookie_key(self) -> str:
        return self._digest("cookie", "")

    def is_token(self, candidate: str) -> bool:
        return hmac.compare_digest(
            self._digest("token", candidate), self._digest("token", self.token)
        )

    def new_code(self) -> str:
        return self._issue("code", CODE_LIFE)

    def sign_in(self, code_or_token: str) -> str | None:
        """Start a session. A code works once."""
        if self.is_token(code_or_token) or self._revoke("code", code_or_token):
            return self._issue("session", SESSION_LIFE)
        return None

    def is_session(self, session: str) -> bool:
        with self.ledger.read() as tx:
            live = sa.exists().where(
                passes.c.digest == self._digest("session", session), passes.c.expires_at > tx.now
            )
            return bool(tx.connection.scalar(sa.select(live)))

    def sign_out(self, session: str) -> None:
        self._revoke("session", session)

    def _issue(self, purpose: str, life: timedelta) -> str:
        secret = secrets.token_urlsafe(24)
        with self.ledger.write() as tx:
            tx.connection.execute(passes.delete().where(passes.c.expires_at <= tx.now))
            tx.connection.execute(
                passes.insert().values(
                    digest=self._digest(purpose, secret), expires_at=tx.now + life
                )
            )
        return secret

    def _revoke(self, purpose: str, secret: str) -> bool:
        with self.ledger.write() as tx:
            result = tx.connection.execute(
                passes.delete().where(
                    passes.c.digest == self._digest(purpose, secret), passes.c.expires_at > tx.now
                )
            )
            return result.rowcount == 1

    def _digest(self, purpose: str, secret: str) -> str:
        """Keyed with the token, so a new token ends every session and voids every code."""
        message = f"{purpose}:{secret}".encode(errors="replace")
        return hmac.new(self.token.encode(), message, "sha256").hexdigest()
