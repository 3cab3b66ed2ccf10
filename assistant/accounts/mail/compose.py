"""Writing a mail in the Internet Message Format (RFC 5322)."""

from collections.abc import Sequence
from datetime import datetime
from email import policy
from email.header import Header
from email.message import EmailMessage
from email.utils import format_datetime

_POLICY = policy.SMTP.clone(cte_type="7bit", refold_source="none")


def compose(
    *,
    key: str,
    sender: str,
    to: Sequence[str],
    cc: Sequence[str],
    subject: str,
    body: str,
    date: datetime,
) -> bytes:
    """The same key always gives the same Message-ID, so receivers can spot a second copy."""
    message = EmailMessage(_POLICY)
    # Set raw: the parser behind `message[name] = value` would decode anything shaped like an
    # encoded word, and the header would then differ from the one that was approved.
    message.set_raw("From", sender)
    message.set_raw("To", ",\n ".join(to))
    if cc:
        message.set_raw("Cc", ",\n ".join(cc))
    message.set_raw("Subject", _encode_subject(subject))
    message.set_raw("Date", format_datetime(date))
    message.set_raw("Message-ID", f"<{key}@{sender.rpartition('@')[2]}>")
    message.set_content(body)
    return message.as_bytes()


def _encode_subject(subject: str) -> str:
    if subject.isascii() and "=?" not in subject and len(subject) <= 900:
        return subject
    return Header(subject, "utf-8", header_name="Subject").encode(maxlinelen=76)
