import socket
import ssl
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from assistant.accounts import connecting
from assistant.accounts.connecting import AccountError, Login, Unreachable
from assistant.accounts.mail import NotSent
from assistant.accounts.mail.compose import Letter, compose
from assistant.accounts.mail.smtp import Smtp
from tests.support.rig import refused
from tests.support.smtp_server import SmtpServer
from tests.support.waiting import free_port

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data")


def send(client, commit=lambda: None, subject="Hi", body="Hello", to=("bob@example.com",)):
    letter = Letter("me@example.org", to, subject, body)
    content = compose(letter, "act_1", datetime(2027, 1, 6, tzinfo=UTC))
    return client.send("me@example.org", to, content, commit)


@pytest.fixture
def authority():
    return trustme.CA()


@pytest.fixture
def trusted(authority, tmp_path, monkeypatch):
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))


@pytest.fixture(params=[False, True], ids=["STARTTLS", "implicit TLS"])
def secure(request, authority):
    """A server that wants TLS and a password, and a function that makes its client."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)

    def authenticate(server, session, envelope, mechanism, given):
        return AuthResult(
            success=given.password.decode() in ("p@ss/word", "pässwort"), handled=False
        )

    tls = {"ssl_context": context, "auth_require_tls": False}
    if not request.param:
        tls = {"tls_context": context, "require_starttls": True, "auth_required": True}
    with closing(SmtpServer(authenticator=authenticate, **tls)) as server:
        yield server, lambda word: Smtp("127.0.0.1", server.port, request.param, Login("me", word))


@pytest.mark.parametrize(
    ("subject", "body"),
    [
        ("Grüße aus 北京 🎉", "Schöne Grüße\n你好"),
        ("=?utf-8?q?not_encoded=0ABcc:_x@example.com?=", ".\n..\n.leading dot\nFrom here"),
        ("word " * 99 + "end", "x" * 5000),
        ("长" * 300, "trailing space \n\n\tindented"),
    ],
    ids=["unicode", "looks encoded", "long", "long unicode"],
)
def test_the_receiver_reads_exactly_what_was_approved(smtp, subject, body):
    send(Smtp("127.0.0.1", smtp.port), subject=subject, body=body)
    [mail] = smtp.mails
    assert (mail["Subject"], mail.get_content().splitlines()) == (subject, body.splitlines())
    assert (mail["Message-ID"], mail["Bcc"]) == ("<act_1@example.org>", None)
    assert smtp.envelopes[0].content.isascii()


def test_if_the_commit_fails_the_server_never_gets_the_mail(smtp):
    client = Smtp("127.0.0.1", smtp.port)
    with pytest.raises(ZeroDivisionError):
        send(client, commit=lambda: 1 / 0, subject="First")
    send(client, subject="Second")
    assert [mail["Subject"] for mail in smtp.offered] == ["Second"]


def test_one_recipient_put_off_puts_off_the_whole_mail(smtp):
    smtp.refuse["ann@example.com"] = "450 Try later"
    with pytest.raises(NotSent, match="450 Try later") as refusal:
        send(Smtp("127.0.0.1", smtp.port), to=["bob@example.com", "ann@example.com"])
    assert (refusal.value.transient, smtp.offered) == (True, [])


def test_a_server_that_is_down_is_worth_another_try():
    with pytest.raises(NotSent) as refusal:
        send(Smtp("127.0.0.1", free_port()))
    assert refusal.value.code == "account_unreachable"
    assert refusal.value.transient


@pytest.mark.usefixtures("trusted")
def test_mail_goes_over_tls_with_the_right_password_only(secure):
    server, client = secure
    with pytest.raises(NotSent) as refusal:
        send(client("wrong"))
    assert refusal.value.code == "sign_in_refused"
    assert not refusal.value.transient
    send(client("p@ss/word"))
    assert len(server.mails) == 1


def test_an_untrusted_certificate_is_refused(secure):
    server, client = secure
    with pytest.raises(NotSent) as caught:
        send(client("p@ss/word"))
    assert caught.value.code == "untrusted_certificate"
    assert server.mails == []


def test_a_remote_server_without_starttls_is_refused(smtp, monkeypatch):
    monkeypatch.setattr(connecting, "is_loopback", lambda host: False)
    with pytest.raises(NotSent) as caught:
        send(Smtp("127.0.0.1", smtp.port))
    assert caught.value.code == "no_tls"
    assert smtp.mails == []


@pytest.mark.usefixtures("trusted")
def test_a_check_signs_in_and_sends_nothing(secure):
    server, client = secure
    assert "as me" in client("p@ss/word").check() == client("pässwort").check()
    with refused("sign_in_refused") as refusal:
        client("wröng").check()
    assert (type(refusal.value), server.offered) == (AccountError, [])
    with refused("account_unreachable"):
        Smtp("127.0.0.1", free_port()).check()


class TokenServer(SmtpServer):
    async def auth_XOAUTH2(self, server, arguments):  # noqa: N802
        if b64decode(arguments[1]) == b"user=me\x01auth=Bearer good\x01\x01":
            return AuthResult(success=True)
        self.answer_to_refusal = await server.challenge_auth('{"status": "401"}')
        return AuthResult(success=False, handled=False)


def test_an_access_token_takes_the_place_of_the_password():
    with closing(TokenServer(auth_require_tls=False)) as server:
        with pytest.raises(NotSent) as refusal:
            send(Smtp("127.0.0.1", server.port, login=Login("me", token=lambda: "stale")))
        assert refusal.value.code == "sign_in_refused"
        refusal.match("Sign in again")
        assert (refusal.value.transient, server.answer_to_refusal) == (False, b"")
        send(Smtp("127.0.0.1", server.port, login=Login("me", token=lambda: "good")))
        assert len(server.mails) == 1


@pytest.mark.parametrize(("error", "transient"), [(AccountError, False), (Unreachable, True)])
def test_without_a_token_the_mail_is_certainly_not_sent(smtp, error, transient):
    def token():
        raise error("No token.")

    with pytest.raises(NotSent, match="No token") as refusal:
        send(Smtp("127.0.0.1", smtp.port, login=Login("me", token=token)))
    assert (refusal.value.transient, smtp.offered) == (transient, [])


def test_a_server_of_another_kind_is_named_with_where_to_change_its_address():
    def greet():
        with other.accept()[0] as connection:
            connection.sendall(b"* OK IMAP ready\r\n")

    with socket.create_server(("127.0.0.1", 0)) as other, ThreadPoolExecutor() as pool:
        pool.submit(greet)
        with pytest.raises(Unreachable, match=r"did not greet.+under Sending in Settings"):
            Smtp(*other.getsockname()).check()
