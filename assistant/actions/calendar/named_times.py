"""An offer whose mail a model has worded. Only the times that its text names are held."""

import re
from collections.abc import Sequence
from datetime import datetime

from assistant.accounts import Accounts
from assistant.actions.calendar import offerable
from assistant.actions.calendar.offering import OfferTerms, now_of
from assistant.dates import describe_time
from assistant.ledger.records import Caution


def names(text: str, start: datetime) -> bool:
    """By its digits, so that the text can be in any language."""
    hours = f"0?{start.hour}|{start.hour % 12 or 12}"
    patterns = (rf"(?<![\d:])0?{start.day}(?![\d:])", rf"(?<!\d)({hours})[:.h]{start:%M}(?!\d)")
    return all(re.search(pattern, text) for pattern in patterns)


def narrowed(offer: OfferTerms, text: str, to: Sequence[str]) -> OfferTerms | None:
    """As the person has left the mail. None if it names no time any more."""
    times = [it for it, span in zip(offer.times, offer.spans, strict=True) if names(text, span[0])]
    if not times:
        return None
    changes = {"times": times, "guests": list(to), "lapse_at": min(offer.lapse_at, times[-1])}
    return offer.model_copy(update=changes)


def look(
    accounts: Accounts, seen: OfferTerms, text: str
) -> tuple[OfferTerms | None, list[Caution]]:
    """Code cannot put another time into the text, so one that is lost gets a warning."""
    now, warnings = now_of(accounts), []
    own = {seen.id, *offerable.offers_to(accounts, seen.guests[0])}
    for span in (each for each in seen.spans if names(text, each[0])):
        offers = f"This offers {describe_time(span[0])}, which"
        if span[0] <= now:
            warnings.append(Caution("past", f"{offers} has passed. Edit the text."))
        elif not offerable.is_untaken(accounts, span, own):
            warnings.append(Caution("clash", f"{offers} is no longer free. Edit the text."))
    if not (ahead := [each for each in seen.times if each > now]):
        return None, warnings
    return OfferTerms.of(accounts, seen.title, seen.guests, seen.minutes, ahead, seen), warnings
