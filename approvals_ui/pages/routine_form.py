"""The form for a routine, which makes the usual schedules without cron."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, time
from typing import ClassVar, Self

from approvals_ui.pages import fields
from assistant.dates.describe import WEEKDAYS
from assistant.errors import Invalid
from assistant.features.routines.schedules import Once
from assistant.features.routines.store import Routine
from assistant.service import Service
from assistant.service.requests import submit

_PLAIN = re.compile(r"(\d+) (\d+) \* \* (\*|1-5|[0-7])")
_DAYS = {"daily": "*", "weekdays": "1-5"}


@dataclass(frozen=True)
class RoutineForm:
    WEEKDAYS: ClassVar = WEEKDAYS
    REPEATS: ClassVar = {
        "weekdays": "Every weekday",
        "daily": "Every day",
        "weekly": "Every week",
        "once": "Once",
        "cron": "By a cron schedule",
    }

    text: str = ""
    repeat: str = "weekdays"
    weekday: str = WEEKDAYS[0]
    time: str = "07:00"
    at: str = ""
    cron: str = ""
    picked: datetime | None = None  # what the pickers of `at` start with

    @classmethod
    def posted(cls, form: Mapping[str, str]) -> Self:
        names = ("text", "repeat", "weekday", "time", "cron")
        typed = {name: form[name].strip() for name in names if name in form}
        return cls(**typed, at=fields.moment(form, "at"), picked=None)

    @classmethod
    def of(cls, service: Service, routine: Routine) -> Self:
        schedule = routine.schedule
        if isinstance(schedule, Once):
            picked = service.local(schedule.at)
            pickers = {f"at.{part}": it for part, it in fields.pickers_for(picked).items()}
            return cls(routine.text, "once", at=fields.moment(pickers, "at"), picked=picked)
        if not (plain := _PLAIN.fullmatch(schedule.expression)):
            return cls(routine.text, "cron", cron=schedule.expression)
        minute, hour, days = plain.groups()
        repeat = next((name for name, field in _DAYS.items() if field == days), "weekly")
        weekday = WEEKDAYS[int(days) - 1 if repeat == "weekly" else 0]
        clock = f"{int(hour):02}:{int(minute):02}"
        return cls(routine.text, repeat, weekday, clock, cron=schedule.expression)

    def timing(self) -> dict[str, str]:
        """Either `cron` or `at`. If it raises Invalid, that tells of a fault in the text too."""
        try:
            return self._timing()
        except Invalid as invalid:
            try:
                submit.checked(self.text)
            except Invalid as also:
                raise Invalid(also.fields | invalid.fields) from None
            raise

    def _timing(self) -> dict[str, str]:
        if self.repeat not in self.REPEATS or self.weekday not in WEEKDAYS:
            raise Invalid({"repeat": "Choose from the list."})
        if self.repeat in ("once", "cron"):
            name, typed = ("at", self.at) if self.repeat == "once" else ("cron", self.cron)
            if not typed:
                raise Invalid({name: "This is empty. Fill it in."})
            return {name: typed}
        try:
            clock = time.fromisoformat(self.time)
        except ValueError:
            raise Invalid({"time": "Give a time of day, such as 07:00 or 18:30."}) from None
        days = _DAYS.get(self.repeat) or WEEKDAYS.index(self.weekday) + 1
        return {"cron": f"{clock.minute} {clock.hour} * * {days}"}
