"""Warnings that are worked out whenever a card is shown, and belong to no single kind."""

import re
from collections.abc import Iterator
from datetime import datetime

from assistant.accounts.calendars.editing import changing
from assistant.accounts.calendars.editing.series import Details
from assistant.actions.calendar.create_calendar_event import CreateCalendarEvent
from assistant.actions.calendar.update_calendar_event import UpdateCalendarEvent
from assistant.actions.kind import Kind
from assistant.actions.mail.forward_email import ForwardEmail
from assistant.actions.mail.letters import Mailing
from assistant.ledger.records import Caution
from assistant.owner import Owner

_ATTACHED = re.compile(
    r"\b(?:attach(?:ed|ing|ments?)|enclosed"
    r"|anbei|anhang|angehängt\w*|beigefügt\w*|beiliegend\w*"
    r"|ci-jointe?s?|pièces? jointes?"
    r"|adjunt(?:[oa]s?|ad[oa]s?|amos))\b"
    r"|附件|附上|随附|隨附",
    re.IGNORECASE,
)
_QUOTED_LINE = re.compile(r"^>.*", re.MULTILINE)


def notices(kind: Kind, owner: Owner, now: datetime) -> list[Caution]:
    """The kind's own notices, and the general ones. `now` is in the owner's zone."""
    return [*kind.notices(now), *_outside_hours(kind, owner), *_no_attachment(kind)]


def _outside_hours(kind: Kind, owner: Owner) -> Iterator[Caution]:
    event, hours = _newly_timed(kind), owner.hours
    if not (event and isinstance(event.start, datetime) and isinstance(event.end, datetime)):
        return
    start, end = event.start.astimezone(owner.zone), event.end.astimezone(owner.zone)
    opens, closes = (datetime.combine(start, at, owner.zone) for at in (hours.start, hours.end))
    if start.weekday() not in hours.weekdays:
        yield Caution("outside_hours", f"This is on a {start:%A}, which is not a working day.")
    elif start < opens or end > closes:
        usual = f"{opens:%H:%M} to {closes:%H:%M}"
        yield Caution("outside_hours", f"This is outside your working hours, {usual}.")


def _newly_timed(kind: Kind) -> Details | None:
    if isinstance(kind, CreateCalendarEvent):
        return kind.details
    if isinstance(kind, UpdateCalendarEvent) and changing.is_moved(kind.target, kind.wanted):
        return kind.wanted
    return None


def _no_attachment(kind: Kind) -> Iterator[Caution]:
    if not isinstance(kind, Mailing) or (isinstance(kind, ForwardEmail) and kind.terms.attachments):
        return
    # The arguments hold the person's own words. What is quoted or forwarded is in the terms.
    own = "\n".join(kind.model_dump(include={"subject", "body"}).values())
    if found := _ATTACHED.search(_QUOTED_LINE.sub("", own)):
        yield Caution("no_attachment", f"The text says “{found[0]}”, but nothing is attached.")
