"""The form for a new routine, which spares people from writing cron."""

from dataclasses import dataclass
from datetime import time

from assistant.dates.describe import WEEKDAYS
from assistant.errors import Invalid

REPEATS = {
    "weekdays": "Every weekday",
    "daily": "Every day",
    "weekly": "Every week",
    "once": "Once",
    "cron": "By a cron schedule",
}


@dataclass(frozen=True)
class RoutineForm:
    text: str = ""
    repeat: str = "weekdays"
    weekday: str = WEEKDAYS[0]
    time: str = "07:00"
    at: str = ""
    cron: str = ""

    def timing(self) -> dict[str, str]:
        """Either `cron` or `at`."""
        if self.repeat not in REPEATS or self.weekday not in WEEKDAYS:
            raise Invalid({"repeat": "Choose from the list."})
        if self.repeat in ("once", "cron"):
            name, typed = ("at", self.at) if self.repeat == "once" else ("cron", self.cron)
            if not typed:
                raise Invalid({name: "This is empty. Fill it in."})
            return {name: typed}
        days = {"daily": "*", "weekdays": "1-5", "weekly": str(WEEKDAYS.index(self.weekday) + 1)}
        try:
            clock = time.fromisoformat(self.time)
        except ValueError:
            raise Invalid({"time": "Give a time of day, such as 07:00 or 18:30."}) from None
        return {"cron": f"{clock.minute} {clock.hour} * * {days[self.repeat]}"}
