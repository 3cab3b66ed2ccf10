"""A mailed invitation, update, cancellation or answer in words, for pages and for a model."""

from collections.abc import Iterator, Sequence
from zoneinfo import ZoneInfo

from assistant.accounts import Accounts, calendar_mail
from assistant.accounts.calendar_mail import CalendarMail
from assistant.accounts.calendars.changes import Details
from assistant.accounts.calendars.verdicts import OtherDate, Verdict
from assistant.accounts.connecting import AccountError
from assistant.accounts.mail import Summary
from assistant.accounts.narrowed.calendar import NoCalendar
from assistant.actions.calendar import cards
from assistant.actions.cards import Fact
from assistant.actions.fields import MAX_LINE, printable, printable_line

NOUNS = {
    "request": "Invitation",
    "update": "Update",
    "cancellation": "Cancellation",
    "reply": "Reply",
    "counter": "Proposal of a new time",
    "published": "Event",
    "other": "Calendar message",
}
ANSWERS = {
    "ACCEPTED": "accepted",
    "DECLINED": "declined",
    "TENTATIVE": "tentatively accepted",
    "DELEGATED": "delegated",
    "NEEDS-ACTION": "not answered",
}
_OPEN = {
    "request": "Not answered, and not in your calendar.",
    "update": "Your calendar does not have this change yet.",
    "cancellation": "It is still in your calendar.",
    "reply": "Your calendar does not show this answer yet.",
    "counter": "The event keeps its time unless you take the new one.",
    "published": "It is not in your calendar.",
}
_APPLIED = {
    "cancellation": "It is off your calendar already.",
    "reply": "Your calendar shows this answer already.",
    "counter": "It has been taken or declined already, or proposes no other time.",
}


def label(item: CalendarMail) -> str:
    """What it is. It is put in someone's name only if it has come from them."""
    verdict, noun = item.verdict, NOUNS[item.kind]
    if item.standing in ("stranger", "unreadable", "own") or item.kind in ("published", "other"):
        return noun
    who = printable_line(verdict.who or item.sender, 100)
    if item.kind == "reply" and verdict.answer in ANSWERS:
        return f"{who} has {ANSWERS[verdict.answer]}"
    return f"{noun} from {who}"


def state(item: CalendarMail) -> str:
    """How it stands, in a sentence or two."""
    verdict, cause = item.verdict, printable_line(item.verdict.cause, MAX_LINE)
    answer = ANSWERS.get(verdict.answer, "not answered")
    match item.standing:
        case "open":
            return _OPEN[item.kind]
        case "applied" if item.can_be_answered:
            return f"It is in your calendar, and you have {answer}."
        case "applied":
            return _APPLIED.get(item.kind, "It is in your calendar already.")
        case "answered":
            return f"You have {answer} by mail. It is not in your calendar."
        case "removed":
            return "It was in your calendar, and has been removed."
        case "own":
            return "You sent it."
        case "older":
            return f"It is out of date: {cause}. It changes nothing."
        case "stranger":
            author = "guest" if item.kind in ("reply", "counter") else "organizer"
            return f"It is not from the {author}: {cause}. It changes nothing."
        case "unreadable":
            return f"It cannot be read: {cause}. It changes nothing. Ask the sender for a new one."
        case "unrelated":
            return f"It changes nothing: {cause}."
        case "unsupported":
            return f"Countersign cannot apply it. {cause}"


def facts(verdict: Verdict, zone: ZoneInfo) -> Iterator[Fact]:
    details, before = verdict.details, verdict.before
    if details and before and before.title != details.title:
        yield Fact("Title", cards.title_of(details), cards.title_of(before))
    if details:
        yield from cards.facts(details, zone, before)
    if details and before and before.description.split() != details.description.split():
        yield Fact("Notes", "Changed" if details.description else "Removed")
    if words := scope(verdict):
        yield Fact("Applies to", words)
    yield from other_dates(verdict)
    if verdict.comment:
        yield Fact("Their note", printable_line(verdict.comment, MAX_LINE))


def scope(verdict: Verdict) -> str:
    if verdict.scope != "occurrence":
        return "Every occurrence" if verdict.scope == "series" else ""
    if verdict.onwards:
        return "This occurrence and all later ones"
    more = len(verdict.originals) - 1
    return f"This occurrence and {more} more" if more > 0 else "This occurrence only"


def other_dates(verdict: Verdict) -> Iterator[Fact]:
    """Those that the facts of the series, or of its first changed occurrence, do not show."""
    shown = [*map(_other_date, verdict.other_dates[: cards.MAX_EXCEPTIONS])]
    if rest := verdict.other_dates[cards.MAX_EXCEPTIONS :]:
        shown.append(f"and {len(rest)} more")
    if shown:
        yield Fact("Also changes", "; ".join(shown))


def _other_date(other: OtherDate) -> str:
    was, now = (it and cards.describe_when(it.start, it.end) for it in (other.before, other.after))
    if not (was and now):
        return f"{was} is cancelled" if was else f"{now} is added"
    return f"{was} has other details" if was == now else f"{was} moves to {now}"


def notes(details: Details) -> str:
    """The description, as far as a card has room for it."""
    text = printable(details.description).strip()
    return f"{text[: cards.MAX_DESCRIPTION]}…" if text[cards.MAX_DESCRIPTION :] else text


def line(item: CalendarMail) -> str:
    """For a model. Most of it is other people's words."""
    verdict, parts = item.verdict, []
    if details := verdict.details:
        title = printable_line(cards.title_of(details), 150)
        parts = [f"“{title}”", cards.describe_when(details.start, details.end)]
        if (before := verdict.before) and not before.same_time(details):
            parts.append(f"in place of {cards.describe_when(before.start, before.end)}")
        parts += [f"at {printable_line(details.location, 150)}"] * bool(details.location)
    parts += filter(None, [scope(verdict).lower()])
    parts += [f"and besides {printable_line(it.text, 400)}" for it in other_dates(verdict)]
    parts += [f"with the note “{printable_line(verdict.comment, 200)}”"] * bool(verdict.comment)
    about = f": {', '.join(parts)}" if parts else ""
    return f"{label(item)}{about}. {state(item)} [{item.id}]"


def by_mail(accounts: Accounts, mails: Sequence[Summary]) -> dict[str, list[str]]:
    """The lines for those that are about events. A calendar that is away hides no mail."""
    if isinstance(accounts.calendar, NoCalendar):  # any standing would be made up
        return {}
    shares = ([it for it in mails if it.account == account.name] for account in accounts.each)
    return {key: lines for share in shares for key, lines in _in_account(accounts, share).items()}


def _in_account(accounts: Accounts, mails: Sequence[Summary]) -> dict[str, list[str]]:
    try:
        found = calendar_mail.of_mails(accounts, mails)
    except AccountError as error:
        unknown = f"It is about an event, and cannot be compared with the calendar now. {error}"
        return {mail.id: [unknown] for mail in mails if mail.has_calendar}
    return {each: list(map(line, items)) for each, items in found.items()}
