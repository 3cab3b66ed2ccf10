"""Reading a mail, or its whole thread."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from assistant import untrusted
from assistant.accounts import Accounts
from assistant.accounts.connecting import Unreadable
from assistant.accounts.mail import Attachment, Message, Summary
from assistant.accounts.mail.quoting import Passage, fold
from assistant.accounts.mail.whole_thread import whole_thread
from assistant.accounts.uploads import size_in_words
from assistant.actions.calendar import mailed_words
from assistant.actions.fields import BlankAsDefault, printable, printable_line
from assistant.actions.lookups import lookup
from assistant.actions.mail import originals
from assistant.errors import Invalid, NotFound
from assistant.service.delegates import sources
from assistant.service.requests.turn import Turn

MAX_TEXT = 12_000
MAX_LISTED = 20
MAX_FILES = 50
MAX_THREAD = 100
_LAST_WORDS = 8

_Part = Annotated[int, Field(ge=1, description="Of a long text."), BlankAsDefault]


@lookup(reads="mail")
def read_email(
    turn: Turn,
    message_id: Annotated[str, Field(description="From search_email.")],
    part: _Part = 1,
) -> str:
    """Read a mail and list its files and thread. It stays unread."""
    accounts = turn.service.accounts
    message = accounts.mailbox.read(message_id.strip())
    turn.note_mail_read([message.summary.id])
    parts = _cut(printable(message.text).strip())
    about_events = mailed_words.by_mail(accounts, [message.summary]).get(message.summary.id, ())
    headers = "\n".join([_headers(message, accounts), *about_events])
    text = f"{headers}\n\n{_one_of(parts, part)}"
    lines = [untrusted.wrapped(text, len(text))]
    if part < len(parts):
        lines.append(f"The text goes on in part {part + 1}.")
    thread = whole_thread(accounts, message.summary.id)
    turn.note_sources(sources.of_mails(turn.service, [message.summary, *thread[-MAX_LISTED:]]))
    if len(thread) > 1:
        latest = "\n".join(f"- {_line(each, accounts)}" for each in thread[-MAX_LISTED:])
        lines.append(f"Its thread has {len(thread)} messages. The latest, oldest first:")
        lines.append(untrusted.wrapped(latest, MAX_TEXT))
    return "\n".join(lines)


@lookup(reads="mail")
def read_thread(turn: Turn, message_id: str, part: _Part = 1) -> str:
    """Read every mail of a mail's thread."""
    accounts, message_id = turn.service.accounts, message_id.strip()
    thread = whole_thread(accounts, message_id)
    asked = next((n for n, each in enumerate(thread) if each.id == message_id), len(thread))
    first = min(asked, max(len(thread) - MAX_THREAD, 0))
    shown = thread[first : first + MAX_THREAD]
    for one_of_account in {each.account: each.id for each in shown}.values():
        turn.note_mail_read([one_of_account])
    turn.note_sources(sources.of_mails(turn.service, shown))
    parts = [""]
    for block in _blocks(accounts, shown):
        if parts[-1] and len(parts[-1]) + len(block) > MAX_TEXT:
            parts.append("")
        parts[-1] += f"\n{block}"
    lines = [f"The thread has {len(thread)} mail{'s, oldest first' if thread[1:] else ''}."]
    if first:
        lines.append(f"The first {first} are left out. For those, give the id {thread[0].id}.")
    if later := thread[first + MAX_THREAD :]:
        lines.append(f"The last {len(later)} are left out. For those, give the id {later[0].id}.")
    lines.append(_one_of(parts, part).lstrip())
    if part < len(parts):
        lines.append(f"The thread goes on in part {part + 1} of {len(parts)}.")
    return "\n".join(lines)


def _blocks(accounts: Accounts, thread: Sequence[Summary]) -> Iterator[str]:
    """Each mail is wrapped by itself, so that none can pass its words off as another's."""
    about_events = mailed_words.by_mail(accounts, thread)
    kept = accounts.mailbox.read_each([each.id for each in thread], lambda it: _words(it, accounts))
    mails = [kept.get(each.id) or _read_again(each, accounts) for each in thread]
    folded = fold([text for _, text in mails])
    for summary, (headers, _), passages in zip(thread, mails, folded, strict=True):
        first, *rest = _cut(_without_repeats(passages))
        text = "\n".join([headers, *about_events.get(summary.id, ()), "", first])
        yield f"Mail [{summary.id}]:\n{untrusted.wrapped(text, len(text))}"
        for text in rest:
            yield f"Mail [{summary.id}], continued:\n{untrusted.wrapped(text, len(text))}"


def _words(message: Message, accounts: Accounts) -> tuple[str, str]:
    """Its headers and its text. Its files are not kept, since a thread may have many."""
    return _headers(message, accounts), printable(message.text).strip()


def _read_again(summary: Summary, accounts: Accounts) -> tuple[str, str]:
    """By itself, so that the cause of a failure can be named."""
    try:
        return _words(accounts.mailbox.read(summary.id), accounts)
    except (NotFound, Unreadable) as error:
        return (
            f"{_line(summary, accounts)}\nCould not be read: {printable_line(str(error), 200)}",
            "",
        )


def _without_repeats(passages: Sequence[Passage]) -> str:
    lines = []
    for passage in passages:
        if not passage.repeated:
            lines.append(passage.text.strip("\n"))
        elif passage is passages[-1]:
            lines.append("[A quote of an earlier mail]")
        else:  # what follows may answer it
            words = [word for word in passage.text.split() if word.strip(">")]
            end = " ".join(words[-_LAST_WORDS:])[-100:]
            lines.append(f"[A quote of an earlier mail, which ends “{end}”]")
    return "\n".join(lines)


def _cut(text: str) -> list[str]:
    return [text[start : start + MAX_TEXT] for start in range(0, len(text), MAX_TEXT)] or [""]


def _one_of(parts: Sequence[str], number: int) -> str:
    if number > len(parts):
        raise Invalid({"part": f"The last part is {len(parts)}."})
    return parts[number - 1]


def _line(mail: Summary, accounts: Accounts) -> str:
    parts = [
        f"“{printable_line(originals.subject(mail), 150)}” from {originals.author(mail)}",
        f"to {printable_line(', '.join(map(str, mail.to)), 100)}"
        if mail.folder.role == "sent"
        else "",
        _state(mail, accounts),
    ]
    sent = originals.sent_at(mail, accounts.owner.zone)
    return f"{sent}: {', '.join(filter(None, parts))} [{mail.id}]"


def place_of(mail: Summary, accounts: Accounts) -> str:
    account = f" of the account {mail.account}" * accounts.several
    return f"in {printable_line(mail.folder.name, 60)}{account}"


def _state(mail: Summary, accounts: Accounts) -> str:
    return ", ".join([place_of(mail, accounts), *originals.state(mail)])


def _headers(message: Message, accounts: Accounts) -> str:
    mail = message.summary
    headers = {
        "From": originals.author(mail),
        "Reply-To": ", ".join(map(str, mail.reply_to)),
        "To": ", ".join(map(str, mail.to)),
        "Cc": ", ".join(map(str, mail.cc)),
        "Bcc": ", ".join(map(str, message.bcc)),
        "Date": originals.sent_at(mail, accounts.owner.zone),
        "Subject": originals.subject(mail),
        "State": _state(mail, accounts),
    }
    lines = [f"{name}: {printable_line(value, 1000)}" for name, value in headers.items() if value]
    lines += _files("Attached", message.attachments, MAX_FILES)
    lines += _files("Picture in the text", message.pictures, MAX_LISTED // 2)
    return "\n".join(lines)


def _files(label: str, files: Sequence[Attachment], limit: int) -> Iterator[str]:
    for file in files[:limit]:
        facts = f"{file.content_type[:80]}, {size_in_words(len(file.content))}"
        yield f"{label}: {printable_line(file.name, 150)} ({facts}) [{file.id}]"
    if files[limit:]:
        yield f"{label}: {len(files) - limit} more, up to [{files[-1].id}]"
