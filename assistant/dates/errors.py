"""The errors that this package raises."""

from datetime import datetime


class DateError(ValueError):
    """A phrase cannot be resolved. The message tells a person the cause and the fix."""


class UnclearHour(DateError):
    """The hour may be before or after noon. The message is a question for the person."""

    def __init__(self, text: str, earlier: datetime, later: datetime) -> None:
        super().__init__(f'Does "{text}" mean {earlier:%H:%M} or {later:%H:%M}? Say am or pm.')
        self.earlier, self.later = earlier, later
