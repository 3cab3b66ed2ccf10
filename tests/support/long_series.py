"""A daily series with many exceptions, and each kind of change to it."""

from datetime import datetime, timedelta

from tests.support.meetings import ANNS, MINE, entry

# By name: the tool, who takes part in the series, and the arguments.
CHANGES = {
    "move one": ("update_calendar_event", MINE, {"start_time": "3pm"}),
    "cancel one": ("cancel_calendar_event", MINE, {}),
    "answer one": ("answer_invitation", ANNS, {"answer": "accept"}),
    "move all": ("update_calendar_event", MINE, {"start_time": "3pm", "whole_series": True}),
    "cancel all": ("cancel_calendar_event", MINE, {"whole_series": True}),
    "answer all": ("answer_invitation", ANNS, {"answer": "accept", "whole_series": True}),
}
# Outlook defines its zones in the file, and those take another path than a zone known by name.
DEFINED = "Head office"
_DEFINITION = "\r\n".join(
    (
        f"BEGIN:VTIMEZONE\r\nTZID:{DEFINED}",
        "BEGIN:STANDARD\r\nDTSTART:16010101T030000\r\nRRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10",
        "TZOFFSETFROM:+0200\r\nTZOFFSETTO:+0100\r\nEND:STANDARD",
        "BEGIN:DAYLIGHT\r\nDTSTART:16010101T020000\r\nRRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3",
        "TZOFFSETFROM:+0100\r\nTZOFFSETTO:+0200\r\nEND:DAYLIGHT\r\nEND:VTIMEZONE",
    )
)


def long_series(exceptions, people, zone="Europe/Berlin", uid="review"):
    """Of every ten days after the first, one is cancelled and nine start later."""

    def at(name, day, hour):
        moment = datetime(2027, 1, 12, hour) + timedelta(day)  # noqa: DTZ001
        return f"{name};TZID={zone}:{moment:%Y%m%dT%H%M%S}"

    def one(day, hour, *lines):
        times = at("DTSTART", day, hour), at("DTEND", day, hour + 1)
        return entry(*times, *lines, *people, uid=uid, start=None)

    days = [day for day in range(1, 2 * exceptions) if day % 10][:exceptions]
    cancelled = [at("EXDATE", day, 10) for day in range(10, days[-1], 10)]
    moved = [one(day, 12, at("RECURRENCE-ID", day, 10)) for day in days]
    return [_DEFINITION] * (zone == DEFINED) + [one(0, 10, "RRULE:FREQ=DAILY", *cancelled), *moved]
