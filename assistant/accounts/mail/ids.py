"""A message's id: the day of its Date header, then a hash of what no move changes.

Nothing has to be remembered, so every machine gives the same id, and the day lets an IMAP
server narrow the search for it.
"""

import hashlib
import re
from collections.abc import Iterable
from datetime import date

from assistant.errors import NotFound

# The days that every server can search for.
FIRST_DAY, LAST_DAY = date(1971, 1, 1), date(2068, 1, 1)
_NO_DAY = "000000"


def make_id(day: date | None, marks: Iterable[bytes]) -> str:
    # Servers fold headers and end lines in their own ways, so white space does not count.
    digest = hashlib.sha256(b"\n".join(mark.translate(None, b" \t\r\n") for mark in marks))
    stamp = f"{day:%y%m%d}" if day and FIRST_DAY <= day <= LAST_DAY else _NO_DAY
    return f"msg_{stamp}{digest.hexdigest()[:12]}"


def day_of(message_id: str) -> date | None:
    """Raises NotFound for what cannot be an id."""
    if not (match := re.fullmatch(r"msg_([0-9]{6})[0-9a-f]{12}", message_id)):
        raise no_message(message_id)
    if match[1] == _NO_DAY:
        return None
    century = "19" if int(match[1][:2]) >= FIRST_DAY.year % 100 else "20"
    try:
        return date.fromisoformat(century + match[1])
    except ValueError:
        raise no_message(message_id) from None


def no_message(message_id: str) -> NotFound:
    return NotFound(f"No message has the id {message_id[:60]!r}. Search for it to get its id.")
