"""The pieces of text that a query asks for. Each must occur, if only inside a longer word."""

import re

from assistant.accounts.mail.decoding import clean
from assistant.errors import Refusal

_MAX_TERMS = 32
_MAX_LENGTH = 320
_PHRASE_OR_WORD = re.compile(r'"[^"]+"(?!\S)|\S+')


def terms(text: str) -> list[str]:
    # People put brackets around addresses and commas after names, and mean neither.
    pieces = _PHRASE_OR_WORD.findall(" ".join(clean(text).split()))
    words = (piece.strip('"<>, ') or piece for piece in pieces)
    found = list(dict.fromkeys(words))
    if len(found) > _MAX_TERMS or any(len(term) > _MAX_LENGTH for term in found):
        raise Refusal(
            f"A search takes up to {_MAX_TERMS} words of up to {_MAX_LENGTH} characters. "
            "Give only the telling ones."
        )
    return found
