"""An SMTP server that wants a password or a token, and notes every one that it is shown."""

import base64
from contextlib import closing

import pytest
from aiosmtpd.smtp import AuthResult

from tests.support.smtp_server import SmtpServer

PASSWORD = "hunter 2/%40@"


class GuardedSmtp(SmtpServer):
    def __init__(self, tokens=()):
        self.shown, self._tokens = [], tokens
        super().__init__(authenticator=self._authenticate, auth_require_tls=False)

    def answers(self, **changes):
        """For the preset `mail`."""
        given = {"email": "me@example.org", "smtp_url": self.url, "user": "me"}
        return given | {"password": PASSWORD} | changes

    def _authenticate(self, server, session, envelope, mechanism, login):
        self.shown.append(login.password.decode())
        return AuthResult(success=self.shown[-1] == PASSWORD, handled=False)

    async def auth_XOAUTH2(self, server, arguments):  # noqa: N802
        sent = base64.b64decode(arguments[1]).decode()
        self.shown.append(sent.partition("auth=Bearer ")[2].rstrip("\x01"))
        return AuthResult(success=self.shown[-1] in self._tokens, handled=False)


@pytest.fixture
def guarded():
    with closing(GuardedSmtp()) as server:
        yield server
