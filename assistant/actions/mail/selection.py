"""The mail that a card is about: named or searched for once, and from then on a fixed list."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    WithJsonSchema,
)

from assistant.accounts import Accounts
from assistant.accounts.mail import Query, Summary
from assistant.accounts.mail.finding import Findings
from assistant.accounts.mail.folders import ANYWHERE
from assistant.accounts.mail.headings import no_message
from assistant.actions.fields import BlankAsDefault, Control, printable_line
from assistant.actions.mail import originals
from assistant.actions.mail.filters import Filters
from assistant.dates import describe_day
from assistant.errors import Invalid, NotFound

MOST = 5000  # on one card
BATCH = 500  # in one step
UNKNOWN_SENDER = "unknown"

_LISTED = 5  # what a search finds is shown mail by mail if it is no more than this
_SUBJECTS = 3  # of each sender
_DESCRIBED = 200  # senders have their name and subjects on the card, and the rest their address
_GAPS = 3
_OWN = ("sent", "drafts")


class Search(Filters):
    limit: Annotated[int, Field(ge=1), BlankAsDefault] = MOST


def _read_search(value: object) -> Search | None:
    """One without a filter is none. Some model servers pass an object on as its text."""
    if isinstance(value, str):
        text, value = value, {"query": value}
        with suppress(ValueError):
            value = json.loads(text) if text.lstrip().startswith("{") else value
    try:
        search = Search.model_validate(value or {})
    except ValidationError as error:
        names = ", ".join(Filters.model_fields)
        raise ValueError(f"{Invalid.from_validation(error)} The filters are: {names}.") from None
    given = search.model_dump(exclude_defaults=True)
    return search if given.keys() - {"limit"} else None


SearchArgument = Annotated[
    Search | None,
    PlainValidator(_read_search),
    PlainSerializer(lambda it: it.model_dump(exclude_defaults=True), when_used="unless-none"),
    # The model has the filters from search_email, and would pay for each copy of them.
    WithJsonSchema({"type": "object"}),
    Control.NONE,
]


class Sender(BaseModel):
    model_config = ConfigDict(frozen=True)

    address: str  # in lower case
    mail: dict[str, tuple[str, ...]]  # by folder, the ids
    name: str = ""
    subjects: tuple[str, ...] = ()  # of the latest

    @property
    def ids(self) -> list[str]:
        return [each for ids in self.mail.values() for each in ids]


class Selection(BaseModel):
    model_config = ConfigDict(frozen=True)

    senders: tuple[Sender, ...] = ()  # those with the most mail first
    lines: dict[str, str] = {}  # by id, each mail in words, unless a search found many
    searched: str = ""  # in words
    beyond: int = 0  # how many more the search found than the card holds
    gaps: tuple[str, ...] = ()  # what the search could not see
    batch: int = BATCH  # it is stored because the journal names each step by its first mail

    @classmethod
    def of(cls, mails: Sequence[Summary], zone: tzinfo, searched: str = "") -> Self:
        by_address: dict[str, list[Summary]] = defaultdict(list)
        for mail in mails:
            by_address[_address(mail)].append(mail)
        ranked = sorted(by_address.items(), key=lambda item: -len(item[1]))
        senders = tuple(
            _sender(address, own, described=place < _DESCRIBED)
            for place, (address, own) in enumerate(ranked)
        )
        listed = mails if not searched or len(mails) <= _LISTED else ()
        lines = {mail.id: _line(mail, zone) for mail in listed}
        return cls(senders=senders, lines=lines, searched=searched, batch=BATCH)

    @property
    def left_over(self) -> str:
        told = f"The search found {self.beyond:,} more. For those, ask again in a new message."
        return told if self.beyond else ""

    def sources(self, left_out: Collection[str] = ()) -> dict[str, str]:
        """By id, the folder that each mail was in."""
        unticked = set(left_out)
        return {
            each: folder
            for sender in self.senders
            if sender.address not in unticked
            for folder, ids in sender.mail.items()
            for each in ids
        }

    def only(self, wanted: Collection[str]) -> Self:
        kept, senders = set(wanted), []
        for sender in self.senders:
            left = {name: (*filter(kept.__contains__, ids),) for name, ids in sender.mail.items()}
            if mail := {name: ids for name, ids in left.items() if ids}:
                subjects = sender.subjects if mail == sender.mail else ()
                senders.append(sender.model_copy(update={"mail": mail, "subjects": subjects}))
        lines = {each: line for each, line in self.lines.items() if each in kept}
        return self.model_copy(update={"senders": tuple(senders), "lines": lines, "beyond": 0})

    @staticmethod
    def of_first_release(messages: dict[str, str], sources: dict[str, str]) -> dict[str, Any]:
        """Its cards knew no senders, and its journals have a step for each mail."""
        mail = {name: [it for it in sources if sources[it] == name] for name in sources.values()}
        return {
            "senders": [{"address": UNKNOWN_SENDER, "mail": mail}],
            "lines": messages,
            "batch": 1,
        }


def named(accounts: Accounts, message_ids: Sequence[str]) -> list[Summary]:
    found = accounts.mailbox.locate(message_ids)
    if missing := [each for each in message_ids if each not in found]:
        raise no_message(missing[0])
    return [found[each][0] for each in message_ids]


def found_by(
    accounts: Accounts, search: Search, anchor: datetime, changes: Callable[[Summary], bool]
) -> Selection:
    """The newest of the mails that match, and that the action would change."""
    wanted = min(search.limit, MOST)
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
    words = [*_in_words(found.query), *_waits_in_words(search), f"in {place}"]
    searched = printable_line(", ".join(words), 1000)
    gaps = tuple(printable_line(each, 200) for each in found.unreadable[:_GAPS])
    if not changed:
        finding = "The mail that matches is like that already" if mails else "No mail matches"
        told = [f"{finding}: {searched}.", *gaps, "Try other filters, or a folder."]
        raise Invalid({"search": " ".join(told)})
    beyond = len(changed[wanted:]) + found.total - len(found.items)
    selection = Selection.of(changed[:wanted], accounts.owner.zone, searched)
    return selection.model_copy(update={"beyond": beyond, "gaps": gaps})


def _find(accounts: Accounts, search: Search, anchor: datetime, limit: int) -> Findings:
    try:
        return search.find(accounts, anchor, 0, limit)
    except (Invalid, NotFound) as error:
        raise Invalid({"search": str(error)}) from None


def _in_words(query: Query) -> Iterator[str]:
    texts = {"with": query.words, "subject": query.subject, "from": query.sender}
    for label, text in (texts | {"to": query.recipient}).items():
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
    ):
        if wanted is not None:
            yield yes if wanted else no


def _waits_in_words(search: Search) -> list[str]:
    waits = {"needs a reply": search.needs_reply, "awaits a reply": search.awaiting_reply}
    return [words for words, wanted in waits.items() if wanted]


def _address(mail: Summary) -> str:
    address = printable_line(mail.sender.address, 320).lower() if mail.sender else ""
    return address if "@" in address else UNKNOWN_SENDER


def _sender(address: str, mails: Sequence[Summary], *, described: bool) -> Sender:
    by_folder: dict[str, list[str]] = defaultdict(list)
    for each in mails:
        by_folder[each.folder.name].append(each.id)
    mail = {folder: tuple(ids) for folder, ids in by_folder.items()}
    if not described:
        return Sender(address=address, mail=mail)
    # One address may write under many names, as a list does. Then none of them is its own.
    name, *others = {each.sender.name if each.sender else "" for each in mails}
    subjects = (printable_line(originals.subject(each), 80) for each in mails[:_SUBJECTS])
    return Sender(
        address=address,
        mail=mail,
        name="" if others else printable_line(name, 80),
        subjects=tuple(subjects),
    )


def _line(mail: Summary, zone: tzinfo) -> str:
    return (
        f"“{originals.subject(mail)}” from {originals.author(mail)}, "
        f"{originals.sent_at(mail, zone)}"
    )
