"""The argument `search`: reading it as a model gives it, and making a card's list of it."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Annotated, Any

from pydantic import Field, PlainSerializer, PlainValidator, ValidationError, WithJsonSchema

from assistant.accounts import Accounts
from assistant.accounts.mail import Query, Summary
from assistant.accounts.mail.finding import Findings
from assistant.accounts.mail.folders import ANYWHERE
from assistant.actions.fields import Control, printable_line
from assistant.actions.mail.clearing.selection import Selection
from assistant.actions.mail.filters import Filters
from assistant.dates import describe_day
from assistant.errors import Invalid, NotFound

MOST = 5000  # on one card

_MOST_DENIED = 3  # of the six filters that are true or false
_GAPS = 3
_OWN = ("sent", "drafts")


class CardSearch(Filters):
    limit: Annotated[int, Field(ge=0)] = 0

    def wants(self, name: str) -> bool | None:
        """Here false means not. To pass over it would put more on the card than was asked for."""
        return getattr(self, name) if name in self.model_fields_set else None


def _read_search(value: object) -> CardSearch | None:
    """It is none unless a filter asks for something. Some model servers pass on JSON as text."""
    if isinstance(value, str):
        text, value = value, {"query": value}
        with suppress(ValueError):
            value = json.loads(text) if text.lstrip().startswith(("{", "null")) else value
    try:
        search = CardSearch.model_validate(
            _meant(value) if isinstance(value, dict) else value or {}
        )
    except ValidationError as error:
        names = ", ".join(Filters.model_fields)
        raise ValueError(f"{Invalid.from_validation(error)} The filters are: {names}.") from None
    if not search.model_dump(exclude_defaults=True, exclude={"limit"}):
        return None
    given = search.model_dump(exclude_unset=True)
    denied = [name for name in given if given[name] is False]
    # A model that denies nearly everything is filling in the form of search_email.
    unmeant = set(denied) if len(denied) > _MOST_DENIED else set()
    return CardSearch(**search.model_dump(exclude_unset=True, exclude=unmeant))


def _meant(given: Mapping[str, Any]) -> dict[str, Any]:
    """Without the blanks and the first page, which a model copies from search_email."""
    return {
        name: value
        for name, value in given.items()
        if value is not None and str(value).strip() and (name, value) != ("page", 1)
    }


SearchArgument = Annotated[
    CardSearch | None,
    PlainValidator(_read_search),
    PlainSerializer(lambda it: it.model_dump(exclude_unset=True), when_used="unless-none"),
    # The model has the filters from search_email, and would pay for each copy of them.
    WithJsonSchema({"type": "object"}),
    Control.NONE,
]


def from_inbox(search: CardSearch | None) -> CardSearch | None:
    """Mail that has been filed is where the person wants it."""
    if not search or search.folder or search.awaiting_reply:
        return search
    return search.model_copy(update={"folder": "inbox"})


def found_by(
    accounts: Accounts, search: CardSearch, anchor: datetime, changes: Callable[[Summary], bool]
) -> Selection:
    """The newest of the mails that match, and that the action would change."""
    wanted = min(search.limit or MOST, MOST)
    asked = wanted
    while True:
        found = _find(accounts, search, anchor, asked)
        anywhere = found.query.folder in ("", ANYWHERE)
        # What awaits a reply is the owner's own mail.
        spared = _OWN if anywhere and not search.awaiting_reply else ()
        mails = [mail for mail in found.items if mail.folder.role not in spared]
        changed = list(filter(changes, mails))
        if len(changed) >= wanted or not found.more:
            break
        asked *= 4
    if not anywhere:
        place = mails[0].folder.name if mails else found.query.folder
    else:
        left_out = [*spared, *(() if found.query.folder else ("trash", "junk"))]
        place = "any folder" + " but " * bool(left_out) + ", ".join(map(str.title, left_out))
    words = [*_in_words(found.query, search), f"in {place}"]
    searched = printable_line(", ".join(words), 1000)
    gaps = tuple(printable_line(each, 200) for each in found.unreadable[:_GAPS])
    if not changed:
        finding = "The mail that matches is like that already" if mails else "No mail matches"
        told = [f"{finding}: {searched}.", *gaps, "Try other filters, or a folder."]
        raise Invalid({"search": " ".join(told)})
    beyond = len(changed[wanted:]) + found.total - len(found.items)
    selection = Selection.of(changed[:wanted], accounts, searched)
    return selection.model_copy(update={"beyond": beyond, "gaps": gaps})


def _find(accounts: Accounts, search: CardSearch, anchor: datetime, limit: int) -> Findings:
    try:
        return search.find(accounts, anchor, 0, limit)
    except (Invalid, NotFound) as error:
        raise Invalid({"search": str(error)}) from None


def _in_words(query: Query, search: CardSearch) -> Iterator[str]:
    texts = {"with": query.words, "subject": query.subject, "from": query.sender}
    for label, text in (texts | {"to": query.recipient, "in the account": query.account}).items():
        if text:
            yield f"{label} “{text}”"
    if query.since:
        yield f"since {describe_day(query.since)}"
    if query.before:
        yield f"until {describe_day(query.before - timedelta(days=1))}"
    for wanted, yes, no in (
        (query.bulk, "newsletters and lists", "no newsletters or lists"),
        (query.unread, "unread", "read"),
        (query.flagged, "flagged", "not flagged"),
        (query.has_files, "with files", "without files"),
        (search.wants("needs_reply"), "needs a reply", "needs no reply"),
        (search.wants("awaiting_reply"), "awaits a reply", "awaits no reply"),
    ):
        if wanted is not None:
            yield yes if wanted else no
