import pytest

from assistant.accounts.mail.bodies import read_mail
from tests.support.mailboxes import letter

REPORT = b"""From: Mail System <system@example.com>
Subject: About your mail
Content-Type: multipart/%s; boundary=b

--b

It could not be delivered.
--b
Content-Type: message/%s

Action: failed
--b--
"""


@pytest.mark.parametrize(
    ("headers", "kind"),
    [
        ({}, ""),
        ({"auto_submitted": "no (typed)"}, ""),
        ({"x_auto_response_suppress": "All", "feedback_id": "1:2:fastmail"}, ""),
        ({"subject": "Re: Automatic reply: Budget"}, ""),
        ({"subject": "Out of office next week?"}, ""),
        ({"sender": "postmaster@example.com", "return_path": "<postmaster@example.com>"}, ""),
        ({"sender": "noreply@example.com", "reply_to": "ann@example.com"}, ""),
        ({"sender": "bruno.reply@example.com"}, ""),
        ({"sender": None}, ""),
        ({"sender": "MAILER-DAEMON@example.com", "auto_submitted": "auto-replied"}, "bounce"),
        ({"sender": "postmaster@example.com", "return_path": "<>"}, "bounce"),
        ({"x_failed_recipients": "bob@example.com"}, "bounce"),
        ({"auto_submitted": "(away) Auto-Replied; x=1", "precedence": "bulk"}, "auto-reply"),
        ({"auto_submitted": "auto-generated"}, "notice"),
        ({"x_autoreply": "yes"}, "auto-reply"),
        ({"precedence": "auto_reply"}, "auto-reply"),
        ({"return_path": "< >"}, "auto-reply"),
        ({"subject": "Réponse automatique : Budget"}, "auto-reply"),
        ({"list_id": "<dev.example.com>", "auto_submitted": "auto-generated"}, "list"),
        ({"list_unsubscribe": "<https://example.com/u>"}, "list"),
        ({"precedence": "Bulk"}, "list"),
        ({"sender": "Shop <do-not-reply@example.com>"}, "list"),
    ],
)
def test_headers_tell_a_program_from_a_person(headers, kind):
    assert read_mail(letter(**headers)).automatic == kind


@pytest.mark.parametrize(
    ("outer", "inner", "kind"),
    [
        (b"report", b"delivery-status", "bounce"),
        (b"report", b"disposition-notification", "auto-reply"),
        (b"mixed", b"delivery-status", ""),
    ],
)
def test_a_report_is_automatic_unless_a_person_passes_it_on(outer, inner, kind):
    assert read_mail(REPORT % (outer, inner)).automatic == kind
