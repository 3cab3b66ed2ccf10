"""The link of a video call, as an argument. Guests will open it in the owner's name."""

import re
from collections.abc import Iterator
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, ValidationInfo

from assistant.access import delegates
from assistant.actions.fields import Context, Control
from assistant.ledger.database import Transaction
from assistant.ledger.records import Caution, Request

HINT = "A URL that was given, or: usual."
UNKNOWN_LINK = "unknown_link"
_STANDING = {"usual", "standing", "default", "mine", "true", "yes"}
_MAX_LINK = 2000
# Only ASCII, so that no look-alike letter passes for part of a known host.
_URL = re.compile(r"https?://(?:(?![<>\"'\\])[!-~])+", re.IGNORECASE)


def unless_known(
    link: str | None, tx: Transaction, request: Request, *known: str
) -> Iterator[Caution]:
    """A model may make a link up, or take it from a stranger's mail. No rule approves that."""
    if not link or link in known:
        return
    by_delegate = delegates.named(tx, tx.requests.origin(request.id))
    requests = [] if by_delegate else tx.requests.of_thread(request.thread_id)
    actions = tx.actions.of_requests(*(each.id for each in requests))
    said = "\n".join([*(it.text for it in requests), *(it.message or "" for it in actions)])
    bare = re.escape(link.partition("://")[2])
    if not re.search(rf"(?<![\w.@-]){bare}(?![.?]?[\w/=&%#-])", said, re.ASCII):
        host = urlsplit(link).hostname
        message = f"The link to {host} is not your standing one, and you did not type it. Check it."
        yield Caution(UNKNOWN_LINK, message, link)


def _link(text: str, info: ValidationInfo) -> str:
    accounts = Context.of(info).accounts
    if text.lower() in _STANDING and accounts:
        if not accounts.owner.video_link:
            raise ValueError(
                "No standing video link is set. Give a link, leave it out, or set one in Settings."
            )
        return accounts.owner.video_link
    if not text or accounts is None or text == accounts.owner.video_link:
        return text
    link = text.rstrip(".,;)]")  # which no calendar program takes for part of a link
    if len(link) > _MAX_LINK:
        raise ValueError(f"This has {len(link):,} characters. A link may have {_MAX_LINK:,}.")
    if not _URL.fullmatch(link) or not (parts := urlsplit(link)).hostname:
        raise ValueError(
            "This is not a link. Give one that begins with https:// and has no spaces, quotes or "
            "accents, or “usual” for the standing link."
        )
    if "@" in parts.netloc:
        raise ValueError("This link has a name before its host, which can hide it. Remove that.")
    return link


_AS_TEXT = BeforeValidator(lambda value: str(value or "").strip())
VideoLink = Annotated[str, _AS_TEXT, AfterValidator(_link), Control.LINE]
