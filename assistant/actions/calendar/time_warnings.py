"""Warnings about the time that an event is to take."""

from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta

from assistant.accounts import Accounts, calendar_accounts
from assistant.accounts.calendars import Event, Span
from assistant.accounts.calendars.changes import Details
from assistant.accounts.calendars.clock import Clock
from assistant.accounts.calendars.drafts import Draft
from assistant.accounts.calendars.ids import original_in, series_of
from assistant.accounts.contacts.names import name_words
from assistant.actions.calendar import cards
from assistant.actions.calendar.clashes import MAX_KEPT, Clashing, overlaps, warning
from assistant.dates import describe_span
from assistant.ledger.records import Caution, Clash
from assistant.owner import Owner

LONGEST_USUAL = timedelta(hours=12)
STRETCH = timedelta(weeks=26)  # of a series, which may have no end
# No account says what a calendar is for, so its name has to.
_FOR_WORK = name_words("work office business job arbeit travail trabajo 工作")
_FOR_HOME = name_words(
    "personal private home family kids household birthdays holidays social privat familie "
    "personnel famille familia 个人 私人 家庭"
)


def clashes(
    accounts: Accounts,
    wanted: Details,
    series: Draft | None,
    event_id: str = "",
    *,
    ignoring: Callable[[Event], bool] = lambda event: False,
) -> list[Caution]:
    """`series` is given unless a single occurrence is meant. `event_id` is no clash."""
    clock = Clock(accounts.owner.zone)
    start = clock.moment(wanted.start)
    spans = [(start, clock.moment(wanted.end))]
    if series:
        spans += series.occurrences(accounts.owner, start, start + STRETCH)
    listing = accounts.calendar.between(start, max(end for _, end in spans), fresh=True)
    found = tuple(
        _clash(event, span, accounts)
        for event in listing.events
        if event.busy
        and not ignoring(event)
        and not _is_itself(event.id, event_id, whole_series=series is not None)
        and (span := next((each for each in spans if overlaps(event, each)), None))
    )[:MAX_KEPT]
    warnings: list[Caution] = [
        Clashing(it.code, it.message, clashes=found) for it in warning(found)
    ]
    if listing.caveat:
        warnings.append(Caution("calendar_unreadable", listing.caveat))
    return warnings


def length(wanted: Details) -> list[Caution]:
    """The usual cause is a start that was moved while the end stayed."""
    start, end = wanted.start, wanted.end
    if isinstance(start, datetime) and isinstance(end, datetime) and end - start > LONGEST_USUAL:
        span = describe_span(start, end)
        return [Caution("long", f"This is unusually long: {span}. Check the end.")]
    return []


def past(start: date, now: datetime) -> list[Caution]:
    if isinstance(start, datetime):
        gone = start.timestamp() < now.timestamp()
    else:
        gone = start < now.date()
    return [Caution("past", "This event starts in the past.")] if gone else []


def outside_hours(
    event: Details, owner: Owner, calendar: str = "", calendars: Sequence[str] = ()
) -> list[Caution]:
    """`calendar` is the event's, among those that can be written to."""
    if not (isinstance(event.start, datetime) and isinstance(event.end, datetime)):
        return []
    if _is_private(calendar, calendars):
        return []
    start, end = event.start.astimezone(owner.zone), event.end.astimezone(owner.zone)
    hours = owner.hours
    opens, closes = (datetime.combine(start, at, owner.zone) for at in (hours.start, hours.end))
    if start.weekday() not in hours.weekdays:
        return [Caution("outside_hours", f"This is on a {start:%A}, which is not a working day.")]
    message = f"This is outside your working hours, {opens:%H:%M} to {closes:%H:%M}."
    return [Caution("outside_hours", message)] * (start < opens or end > closes)


def _is_private(calendar: str, calendars: Sequence[str]) -> bool:
    """An only calendar holds the work too, though servers call it "Personal"."""
    words = name_words(calendar)
    return len(calendars) > 1 and bool(words & _FOR_HOME) and not words & _FOR_WORK


def _is_itself(found: str, own: str, *, whole_series: bool) -> bool:
    if series_of(found, in_any_calendar=True) != series_of(own, in_any_calendar=True):
        return False
    return whole_series or original_in(found) == original_in(own)


def _clash(event: Event, wanted: Span, accounts: Accounts) -> Clash:
    start, end = (each.date() if event.all_day else each for each in (event.start, event.end))
    account = f", in the account “{event.account}”" * accounts.several
    private = any(each.private for each in event.with_copies)
    # An account without a calendar keeps its events in the first one's.
    kept_for = calendar_accounts.acting_in(accounts, event).name
    return Clash(
        event.id,
        cards.named(Details(event.title, start, end)) + account,
        "/".join(edge.isoformat() for edge in wanted),
        when=cards.describe_when(start, end),
        public_in="" if private or kept_for != event.account else event.account,
    )
