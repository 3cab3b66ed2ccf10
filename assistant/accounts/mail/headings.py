"""What the headers of a message say, and the id that is made of them."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from email import utils

from assistant.accounts.connecting import Unreadable
from assistant.accounts.contacts import Person
from assistant.accounts.mail import Flag, Folder, Summary, automatic, mime, relays
from assistant.accounts.mail.decoding import ENCODED_WORD, decode, decode_header, raw_bytes
from assistant.errors import NotFound

DELIVERY_HEADER = "X-Countersign-Delivery"
_IDENTIFYING = ("Message-ID", "Date", "From", "To", "Subject")
# Without one of these, it is no mail.
_FIELDS = (
    *_IDENTIFYING,
    *("Cc", "Bcc", "Reply-To", "References", "In-Reply-To", "Content-Type", "Return-Path"),
    DELIVERY_HEADER,
)
_MAX_REFERENCES = 100
# Later releases of Python drop a whole list of addresses for one flaw, unless told not to.
_LENIENT = {"strict": False} if getattr(utils, "supports_strict_parsing", False) else {}
# The days that every server can search for.
FIRST_DAY, LAST_DAY = date(1971, 1, 1), date(2068, 1, 1)
_NO_DAY = "000000"


@dataclass(frozen=True)
class Heading:
    id: str
    message_id: str
    references: tuple[str, ...]
    sender: Person | None
    to: tuple[Person, ...]
    cc: tuple[Person, ...]
    bcc: tuple[Person, ...]
    reply_to: tuple[Person, ...]
    subject: str
    date: datetime | None
    delivery: str
    bulk: bool
    automatic: str = ""
    # Set if the sender is a list or a program that writes under this person's name. The address
    # is only what a header claims, and empty if none does.
    on_behalf_of: Person | None = None
    lists: tuple[str, ...] = ()  # in lower case, the addresses that post to the list it came by
    # As in Summary. Only the outline of its parts can tell these.
    has_calendar: bool = False
    scheduling: bool = False

    @property
    def recipients(self) -> tuple[Person, ...]:
        return self.to + self.cc + self.bcc

    @property
    def people(self) -> tuple[Person, ...]:
        return (self.sender, *self.recipients) if self.sender else self.recipients

    @property
    def correspondents(self) -> tuple[Person, ...]:
        """Its people, each under a name that may be taken to mean that address."""
        return relays.renamed(self.people, self.sender if self.on_behalf_of else None)

    @property
    def links(self) -> frozenset[str]:
        """Messages that share one of these are in the same thread."""
        return frozenset({self.message_id, *self.references} - {""})

    def summary(self, folder: Folder, flags: frozenset[Flag], has_files: bool) -> Summary:
        return Summary(
            id=self.id,
            folder=folder,
            sender=self.sender,
            to=self.to,
            cc=self.cc,
            subject=self.subject,
            date=self.date,
            flags=flags,
            has_files=has_files,
            bulk=self.bulk,
            automatic=self.automatic,
            links=self.links,
            delivery=self.delivery,
            on_behalf_of=self.on_behalf_of,
            reply_to=self.reply_to,
            has_calendar=self.has_calendar,
            scheduling=self.scheduling,
        )


@mime.parsing()
def read_heading(content: bytes) -> Heading:
    """The headers are enough, unless they lack a Message-ID: then the id needs the body."""
    headers, body = mime.split(mime.normalise(content))
    if not any(name in headers for name in _FIELDS):
        raise Unreadable("it has no mail headers" if content.strip() else "it is empty")
    label = headers.get_content_charset("")

    def people(name: str) -> tuple[Person, ...]:
        found = _people(", ".join(headers.get_all(name, [])[:20]), label)
        return tuple(person for person in found if "@" in person.address)

    own = headers.get("Message-ID", "")
    message_id = next(iter(_message_ids(own) or _message_ids(f"<{own}>")), "")
    date = read_date(headers.get("Date", ""))
    fixed = [raw_bytes(headers.get(name, "")) for name in _IDENTIFYING]
    # A bounce may come from a bare name, which still says who is speaking.
    senders = people("From") or _people(headers.get("From", ""), label)
    heading = Heading(
        id=make_id(date.date() if date else None, fixed if message_id else [*fixed, body]),
        message_id=message_id,
        references=_references(headers),
        sender=senders[0] if senders else None,
        to=people("To"),
        cc=people("Cc"),
        bcc=people("Bcc"),
        reply_to=people("Reply-To"),
        subject=decode_header(headers.get("Subject", ""), label),
        date=date,
        # Only mail that was received has a Return-Path, and there the header is a stranger's.
        delivery="" if "Return-Path" in headers else decode_header(headers[DELIVERY_HEADER] or ""),
        bulk=False,
        on_behalf_of=relays.author(headers, senders[0], people) if senders else None,
        lists=relays.lists(headers, senders[:1]),
    )
    kind = automatic.recognise(headers, heading)
    return replace(heading, automatic=kind, bulk=automatic.is_bulk(headers, kind))


def _people(value: str, label: str) -> list[Person]:
    if not value:
        return []
    # Some programs leave commas and the like bare in an encoded name.
    value = ENCODED_WORD.sub(_escape_specials, decode(raw_bytes(value), label))
    pairs = utils.getaddresses([value], **_LENIENT)
    people = (Person("".join(address.split()), decode_header(name)) for name, address in pairs)
    return list(dict.fromkeys(person for person in people if person.address))


def _escape_specials(word: re.Match[str]) -> str:
    return re.sub(r'[,;:<>()@"\[\]]', lambda special: f"={ord(special[0]):02X}", word[0])


def _message_ids(value: str) -> list[str]:
    return re.findall(r"<[^<>]{1,900}>", "".join(decode(raw_bytes(value)).split()))


def _references(headers: mime.Part) -> tuple[str, ...]:
    parents = _message_ids(headers.get("In-Reply-To", ""))[:1]
    chain = list(dict.fromkeys(_message_ids(headers.get("References", "")) + parents))
    del chain[1 : 1 - _MAX_REFERENCES]
    return tuple(chain)


def read_date(value: str) -> datetime | None:
    try:
        date = utils.parsedate_to_datetime(value)
    except (ValueError, OverflowError, IndexError):
        return None
    if not 1900 < date.year < 3000:  # at the ends of the calendar, no zone can be applied
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)


def make_id(day: date | None, parts: Iterable[bytes]) -> str:
    """A message's id: the day of its Date header, then a hash of what no move changes.

    Nothing has to be remembered, so every machine gives the same id, and the day lets an IMAP
    server narrow the search for it.
    """
    # Servers fold headers and end lines in their own ways, so white space does not count.
    digest = hashlib.sha256(b"\n".join(part.translate(None, b" \t\r\n") for part in parts))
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
