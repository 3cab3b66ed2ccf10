"""Telling mail that a program sent from mail that a person wrote."""

import re

from assistant.accounts.mail import mime
from assistant.accounts.mail.headings import Heading

BOUNCE, AUTO_REPLY, LIST, NOTICE = "bounce", "auto-reply", "list", "notice"

_DELIVERY_REPORTS = ("message/delivery-status", "message/global-delivery-status")  # RFC 3464, 6533
_DAEMON = re.compile(r"mailer[-_.]?daemon|mail[-_.]?daemon", re.IGNORECASE)
_NO_REPLY = re.compile(r"(^|[-_.+])(no|do[-_.]?not)[-_.]?reply($|[-_.+])", re.IGNORECASE)
# Two headers are left out on purpose: X-Auto-Response-Suppress and Feedback-ID are also on mail
# that people write.
_RESPONDERS = ("X-Autoreply", "X-Autorespond", "X-Autoresponder", "X-Vacation")
_LISTS = ("List-Id", "List-Unsubscribe", "List-Post", "List-Help", "Mailing-List", "X-Mailing-List")
# What Exchange and others put before the subject. A person's answer to it begins with "Re:".
_AWAY = re.compile(
    r"(auto(matic)?[- ]?(reply|response)|out of (the )?office( auto-?reply)?|automatische antwort"
    r"|abwesenheitsnotiz|réponse automatique|respuesta automática|resposta automática"
    r"|risposta automatica|automatisch antwoord|autosvar|自动回复|自动答复|自動応答)\s*[:：]",
    re.IGNORECASE,
)


def recognise(root: mime.Part, heading: Heading) -> str:
    """One of the four kinds, or nothing for a person's mail."""
    sender = heading.sender.address.partition("@")[0] if heading.sender else ""
    submitted = _keyword(root, "Auto-Submitted")  # RFC 3834
    precedence = _keyword(root, "Precedence") or _keyword(root, "X-Precedence")
    no_return = "".join(root.get("Return-Path", "").split()) == "<>"
    if (
        _reports_delivery(root)
        or "X-Failed-Recipients" in root
        or _DAEMON.fullmatch(sender)
        or (no_return and sender.lower() in ("", "postmaster"))
    ):
        return BOUNCE
    if (
        submitted == "auto-replied"
        or precedence == "auto_reply"
        or root.media_type == "multipart/report"  # such as a read receipt
        or any(name in root and _keyword(root, name) != "no" for name in _RESPONDERS)
        or _AWAY.match(heading.subject)
    ):
        return AUTO_REPLY
    if any(name in root for name in _LISTS):  # RFC 2369, 2919
        return LIST
    if no_return:
        return AUTO_REPLY
    if submitted not in ("", "no"):  # such as an invoice or an alert
        return NOTICE
    # A contact form sends from such an address, and names the person in Reply-To.
    unanswerable = all(
        _NO_REPLY.search(person.address.partition("@")[0])
        for person in heading.reply_to or filter(None, [heading.sender])
    )
    return LIST if precedence in ("bulk", "list", "junk") or (sender and unanswerable) else ""


def _reports_delivery(root: mime.Part) -> bool:
    """Only the message itself counts: a person may forward a bounce."""
    return root.media_type == "multipart/report" and (
        "delivery-status" in root.get("Content-Type", "").lower()
        or any(part.media_type in _DELIVERY_REPORTS for part in root.walk())
    )


def _keyword(root: mime.Part, name: str) -> str:
    """The header's first word, without comments and parameters."""
    word = re.search(r"[\w-]+", re.sub(r"\([^()]*\)", "", root.get(name, "")))
    return word[0].lower() if word else ""
