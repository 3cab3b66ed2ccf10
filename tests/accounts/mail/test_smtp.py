import ssl
from contextlib import closing
from datetime import UTC, datetime

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from assistant.accounts.mail import NotSent
from assistant.accounts.mail import smtp as smtp_module
from assistant.accounts.mail.compose import compose
from assistant.accounts.mail.smtp import Smtp
from tests.support.smtp_server import SmtpServer
from tests.support.waiting import free_port

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data")


def send(client, commit=lambda: None, subject="Hi", body="Hello", to=("bob@example.com",)):
    content = compose(
        key="act_1",
        sender="me@example.org",
        to=to,
        cc=[],
        subject=subject,
        body=body,
        date=datetime(2027, 1, 6, tzinfo=UTC),
    )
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
        return AuthResult(success=given.password == b"p@ss/word", handled=False)

    tls = {"ssl_context": context, "auth_require_tls": False}
    if not request.param:
        tls = {"tls_context": context, "require_starttls": True, "auth_required": True}
    with closing(SmtpServer(authenticator=authenticate, **tls)) as server:
        yield server, lambda password: Smtp("127.0.0.1", server.port, request.param, "me", password)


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
    with pytest.raises(NotSent, match="COUNTERSIGN_SMTP_URL") as refusal:
        send(Smtp("127.0.0.1", free_port()))
    assert refusal.value.transient


@pytest.mark.usefixtures("trusted")
def test_mail_goes_over_tls_with_the_right_password_only(secure):
    server, client = secure
    with pytest.raises(NotSent, match="refused the sign-in") as refusal:
        send(client("wrong"))
    assert not refusal.value.transient
    send(client("p@ss/word"))
    assert len(server.mails) == 1


def test_an_untrusted_certificate_is_refused(secure):
    server, client = secure
    with pytest.raises(NotSent, match="not trusted"):
        send(client("p@ss/word"))
    assert server.mails == []


def test_a_remote_server_without_starttls_is_refused(smtp, monkeypatch):
    monkeypatch.setattr(smtp_module, "_is_loopback", lambda host: False)
    with pytest.raises(NotSent, match="does not offer STARTTLS"):
        send(Smtp("127.0.0.1", smtp.port))
    assert smtp.mails == []
