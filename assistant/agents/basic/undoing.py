"""Reading "undo that", and the cancelling of a routine, a follow-up or a mail set for later."""

import re

_OPENING = r"(?:(?:oops|no|sorry|actually|please|(?:can|could|would) you)[,!.]? )*"
_THANKS = re.compile(r",? (?:please|thanks|thank you)$")
_GOES_ON = r"\b(?:routine|follow-? ?up|scheduled (?:e-?)?mail|(?:e-?)?mail\b.* for later)\b"
_ASKING = (
    r"(?:undo|revert|take back)\b(?P<what>.*)",
    r"take (?P<what>that|this|it) back",
    r"(?:put|move) (?P<what>that|this|it|them|those|these)(?: (?:e-?)?mails?| messages?)? back",
    rf"(?:cancel|stop|end|delete) (?P<what>(?=.*{_GOES_ON}).*)",
)
_LONGEST = 200


def to_take_back(text: str) -> str | None:
    """The words for what is meant, which may be empty. None if something else is asked for."""
    if len(text) > _LONGEST:
        return None
    line = _THANKS.sub("", " ".join(text.lower().split()).rstrip(".!?"))
    found = (re.fullmatch(_OPENING + each, line) for each in _ASKING)
    return next((match["what"].strip() for match in found if match), None)
