import mailbox
from datetime import UTC, datetime

from assistant.accounts.mail.maildir import Maildir

NOW = datetime(2027, 1, 6, tzinfo=UTC)
MAIL = b"To: bob@example.com\r\nSubject: Hi\r\n\r\nHello\r\n"


def test_a_copy_is_filed_once_even_after_a_mail_client_has_flagged_it(tmp_path):
    ours = Maildir(tmp_path / "mail")
    ours.file_sent("act_1", MAIL, "sent", NOW)
    theirs = mailbox.Maildir(tmp_path / "mail", create=False).get_folder("Sent")
    [(key, message)] = theirs.items()
    assert (message["Subject"], message.get_flags()) == ("Hi", "S")
    message.add_flag("F")
    theirs[key] = message

    ours.file_sent("act_1", MAIL, "sent", NOW)
    assert [mail.body for mail in ours.sent(0, 10)] == ["Hello\n"]


def test_a_file_that_cannot_be_read_is_named_and_hides_nothing(tmp_path):
    ours = Maildir(tmp_path)
    ours.file_sent("act_1", MAIL, "sent", NOW)
    (tmp_path / ".Sent/new/odd").write_bytes(b"Content-Type: text/plain; charset=none\n\nx")
    subjects = {mail.subject for mail in ours.sent(0, 10)}
    assert subjects == {"Hi", "(The file odd could not be read)"}
