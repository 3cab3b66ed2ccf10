"""The pieces of text that a query asks for. Each must occur, if only inside a longer word."""

from assistant.accounts.mail.decoding import clean
from assistant.errors import Refusal

_MAX_TERMS = 32
_MAX_LENGTH = 320


def terms(text: str) -> list[str]:
    # People put quotes around words and brackets around addresses, and mean neither.
    words = (word.strip('"<>,') or word for word in clean(text).split())
    found = list(dict.fromkeys(words))
    if len(found) > _MAX_TERMS or any(len(term) > _MAX_LENGTH for term in found):
        raise Refusal(
            f"A search takes up to {_MAX_TERMS} words of up to {_MAX_LENGTH} characters. "
            "Give only the telling ones."
        )
    return found
