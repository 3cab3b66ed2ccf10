"""The occurrences of a series that is not stored yet, as the account would list them."""

from datetime import datetime, timedelta

from assistant.accounts.calendars import series as reading
from assistant.accounts.calendars.blocks import outline
from assistant.accounts.calendars.editing import NotEditable, objects
from assistant.accounts.calendars.editing.series import Series
from assistant.owner import Owner

# A series may have no end, so the search widens only while it finds nothing.
_SEARCHED_DAYS = (10, 400, 40_000)


def between(series: Series, owner: Owner, start: datetime, end: datetime) -> list[reading.Instance]:
    reader = reading.Series(outline(objects.new(series))[0], owner)
    found = reader.between(start, end)
    if reader.faults:
        raise NotEditable(
            f"The event could not be read after this change: {reader.faults[0].cause}. "
            "Make the change in your calendar program."
        )
    return found


def any_one(series: Series, owner: Owner) -> reading.Instance | None:
    if not series.entries:
        return None
    starts = [series.clock.moment(series.span(entry)[0]) for entry in series.entries]
    for days in _SEARCHED_DAYS:
        if found := between(series, owner, min(starts), max(starts) + timedelta(days)):
            return found[0]
    return None
